"""The options: their frozen form, and how they are read."""
