"""Sees changes, and records where they were made. It blames nobody."""
