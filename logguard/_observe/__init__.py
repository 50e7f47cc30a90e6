"""Sees what happens to logging, and where. It blames nobody."""

# First, since the guard loads this package's modules as logging's import ends: none may be half loaded then.
import logging  # noqa: F401
