"""Runs the six steps in a live process, as imports and blocks start and end."""
