"""Step 1: notices that logging has changed, through hooks and a snapshot."""
