"""Small tools that every other folder uses. They know nothing of what is watched."""
