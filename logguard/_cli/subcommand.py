"""What every subcommand has, and what several share: JSON, help and colour."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TextIO

from .._base.paths import working_directory
from .._config.options import EntryPoint, Options
from .._load_options import load

_FLAG = EntryPoint("--mode", "undo it with logguard run --mode revert")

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


def print_answer(lines: list[str], is_bad: bool) -> None:
    """Print a verdict in colour, and the headings below it in bold."""
    first, *others = lines
    print(paint(first, RED if is_bad else GREEN))
    for line in others:
        is_heading = line and not line.startswith(" ")
        print(paint(line, BOLD) if is_heading else line)


def chosen_mode(flag: str | None, default: str) -> Options:
    """Return the options with the mode of `--mode` or LOGGUARD, and not of the file."""
    arguments, cwd = {"mode": flag}, working_directory()
    load(_FLAG, arguments, os.environ, cwd)  # one error now, and not one per process
    options = load(_FLAG, arguments, os.environ, cwd, with_file=False)
    if options.mode_given and options.mode != "off":
        return options
    if flag is not None:
        raise ValueError(
            f"--mode: {flag!r} would guard nothing; use warn, defend, revert or strict"
        )
    return options.replace(mode=default)


def takes_escapes(stream: TextIO | None) -> bool:
    """Return whether a stream is a terminal that acts on escape codes."""
    if stream is None or not stream.isatty() or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32":
        from .._base import windows

        return windows.console_takes_escapes(stream)
    return True


def paint(text: str, colour: str) -> str:
    """Return a text in colour. It must have been escaped already."""
    if os.environ.get("NO_COLOR") or not takes_escapes(sys.stdout):
        return text
    return f"\x1b[{colour}m{text}\x1b[0m"
