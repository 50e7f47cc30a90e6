"""Step 2: keeps each change, and the line that made it. It blames nobody."""
