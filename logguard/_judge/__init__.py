"""Decides who answers for a change, and undoes it. Loaded at the first change."""
