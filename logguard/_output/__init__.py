"""Findings out, as text and as journals, and journals back in."""
