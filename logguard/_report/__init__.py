"""Tells the user: as text, in the journal, and merged over many processes."""
