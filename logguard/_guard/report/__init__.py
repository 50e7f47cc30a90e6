"""Step 6: tells the user, as text, in the journal, and merged over processes."""
