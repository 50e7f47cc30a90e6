"""Parses the command line. Each subcommand is one module, listed in `_SUBCOMMANDS`."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence

from .. import __version__
from .._base.stderr import say_line
from .._guard.process import GUARD
from . import diff, doctor, report, run, why
from .check import command as check
from .subcommand import NoAnswer, Subcommand, help_options

_SUBCOMMANDS: dict[str, Subcommand] = {
    "doctor": doctor.SUBCOMMAND,
    "why": why.SUBCOMMAND,
    "diff": diff.SUBCOMMAND,
    "check": check.SUBCOMMAND,
    "run": run.SUBCOMMAND,
    "report": report.SUBCOMMAND,
}

_HELP = """Find and undo the import that changed your logging.

examples:
  logguard doctor -- python app.py          what is wrong with my logging?
  logguard why httpx INFO -- python app.py  why do I see this message, or why not?
  logguard diff -- python app.py            what would LOGGUARD=revert change?
  logguard check penman                     does this package touch my logging?
  logguard run -- torchrun train.py         guard a whole job, and report once
  logguard report ./journal                 merge the journals of many processes

To guard a program with no code change, set LOGGUARD=warn, defend, revert or strict."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    _stand_down()
    arguments = _parse(list(sys.argv[1:] if argv is None else argv))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _SUBCOMMANDS[arguments.subcommand].run(arguments)
        print(end="", flush=True)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python's last flush fails too
        return 141
    except (ValueError, NoAnswer, OSError) as error:
        say_line(str(error))
        return 2
    # A crash on Windows has a status such as 0xC0000005, and exit() takes it signed.
    return status - 2**32 if status >= 2**31 else status


def _stand_down() -> None:
    """With LOGGUARD exported this process is guarded too, but is no part of the job."""
    GUARD.uninstall()
    while GUARD.journals:
        _, journal = GUARD.journals.popitem()
        journal.discard()


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="logguard", **help_options(_HELP))
    parser.add_argument(
        "--version", action="version", version=f"logguard {__version__}"
    )
    subparsers = parser.add_subparsers(
        dest="subcommand", metavar=f"{{{','.join(_SUBCOMMANDS)}}}", required=True
    )
    for name, subcommand in _SUBCOMMANDS.items():
        summary = subcommand.help.partition("\n")[0]
        subparser = subparsers.add_parser(
            name, help=summary, **help_options(subcommand.help)
        )
        subcommand.add_arguments(subparser)

    chosen = _SUBCOMMANDS.get(argv[0]) if argv else None
    if not chosen or not chosen.takes_command:
        return parser.parse_args(argv)
    # argparse would also take a `--` out of the command's own arguments.
    split = argv.index("--") if "--" in argv else len(argv)
    subparser = subparsers.choices[argv[0]]
    subparser.add_argument(
        "command",
        nargs=argparse.REMAINDER,
        metavar="COMMAND",
        help="with its arguments",
    )
    arguments = parser.parse_args(argv[:split])
    if arguments.command:
        arguments.command += argv[split:]
    else:
        arguments.command = argv[split + 1 :]
    if not arguments.command:
        subparser.error("give a command to run, after --")
    return arguments
