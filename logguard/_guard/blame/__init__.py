"""Step 3: decides whether a change is a finding, and who answers for it."""
