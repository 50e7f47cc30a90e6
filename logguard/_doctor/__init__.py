"""A plain-data model of the logger tree, and what reads it."""
