"""Runs in the user's process: the hooks on log calls, their fates, and the set-up."""
