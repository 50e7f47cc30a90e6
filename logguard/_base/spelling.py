"""The spellings that pip takes for a distribution's name."""

from __future__ import annotations

from .unmocked import re


def normal(name: str) -> str:
    """Return one spelling for all those of a name."""
    return re.sub(r"[-_.]+", "_", name).lower()
