"""What every subcommand has, and what several share: JSON, help and colour."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

BOLD = "1"
RED = "1;31"
GREEN = "1;32"


class NoAnswer(Exception):
    """A subcommand has nothing to go by. The text says why."""


class Subcommand(NamedTuple):
    """`run` returns the exit status. NoAnswer, ValueError and OSError give 2."""

    help: str  # a summary line, more text, and then "examples:"
    add_arguments: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], int]
    takes_command: bool = False  # whether it ends in `-- COMMAND...`


def help_options(text: str) -> dict[str, Any]:
    """Return the arguments for a parser that shows its examples after its options."""
    description, heading, examples = text.partition("examples:")
    return {
        "description": description.strip(),
        "epilog": heading + examples,
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    """Add `--json`."""
    parser.add_argument(
        "--json", action="store_true", help="print JSON, and nothing else"
    )


def print_json(**content: object) -> None:
    """Print the one JSON object of `--json`."""
    print(json.dumps({"format": 1, **content}, indent=2))


def paint(text: str, colour: str) -> str:
    """Return a text in colour. It must have been escaped already."""
    is_terminal = sys.stdout is not None and sys.stdout.isatty()
    is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{colour}m{text}\x1b[0m" if is_terminal and is_wanted else text
