"""The options: their frozen form, their entries, and the file that may hold them."""
