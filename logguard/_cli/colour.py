"""Colour on stdout, where that is a terminal and NO_COLOR is not set."""

from __future__ import annotations

import os
import sys

BOLD = "1"
RED = "1;31"
GREEN = "1;32"


def paint(text: str, colour: str) -> str:
    """Return a text in colour. It must have been escaped already."""
    is_terminal = sys.stdout is not None and sys.stdout.isatty()
    is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{colour}m{text}\x1b[0m" if is_terminal and is_wanted else text
