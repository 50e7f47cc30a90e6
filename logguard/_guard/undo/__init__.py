"""Step 4: takes a blamed change out again, and keeps its package working."""
