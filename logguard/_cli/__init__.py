"""The `logguard` command. main.py lists the subcommands."""

# First, since a guard loads some of our modules as the import of logging ends. None
# of them may be half loaded then.
import logging  # noqa: F401
