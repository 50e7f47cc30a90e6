"""What is built on the guard, with one file or folder for each feature."""
