"""Reads journals back, merges them into one report, and marks findings in CI."""
