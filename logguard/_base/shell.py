"""Variables as the user's shell sets them. On Windows, that is PowerShell."""

from __future__ import annotations

import os

_NEED_NO_QUOTES = ("LOGGUARD", "LOGGUARD_WATCH")


def assignment(name: str, value: str) -> str:
    """Return what sets one variable."""
    if os.name == "nt":
        return f'$env:{name}="{value}"'
    return f"{name}={value}" if name in _NEED_NO_QUOTES else f'{name}="{value}"'


def together(*assignments: str | None) -> str:
    """Return the line that sets several variables. An empty one is left out."""
    separator = "; " if os.name == "nt" else " "
    return separator.join(filter(None, assignments))


REVERT = assignment("LOGGUARD", "revert")
