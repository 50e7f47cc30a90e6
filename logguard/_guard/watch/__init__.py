"""Step 1: notices imports and changes to logging, through hooks and a snapshot."""
