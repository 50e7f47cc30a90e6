"""Runs in the `logguard` command: turns what the processes have told into an answer."""
