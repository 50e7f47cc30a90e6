"""Step 5: tells the user, as text and in the journal."""
