"""The `logguard` command: its arguments and its help."""

from __future__ import annotations

import argparse
import contextlib
import io
import math
import os
import sys
from collections.abc import Sequence
from typing import Any

from .. import __version__
from .._guard import GUARD
from .._stderr import note
from . import subcommands

_HELP = {
    "": """Find and undo the import that changed your logging.

examples:
  logguard check penman                       does this package touch my logging?
  logguard why httpx INFO -- python app.py    why do I see this message, or why not?
  logguard run -- torchrun train.py           guard a whole job, and report once
  logguard report ./journal                   merge the journals of many processes

To guard a program with no code change, set LOGGUARD=warn, revert or strict.""",
    "check": """Say whether importing a package changes global logging.

Checking a package runs its code, with your rights: check only what you would import.
Each module is imported in fresh interpreters, with logging untouched and with logging configured.

examples:
  logguard check penman
  logguard check torch.backends --submodules --timeout 120
  logguard check PyYAML --json

exit status: 0 clean, 1 findings, 2 could not check""",
    "why": """Run a command, then say whether a record would be shown, and which lines decide that.

The answer is for the command's first Python process, as it exits. Filters are assumed to pass.

examples:
  logguard why httpx INFO -- python app.py
  logguard why root 10 -- python -m myapp

exit status: 0 answered, 2 could not""",
    "run": """Run a command with all of its Python processes guarded, then print one report on stderr.

examples:
  logguard run -- python train.py
  logguard run --mode revert -- torchrun --nproc-per-node 2 train.py

exit status: the command's; if that is 0, then 1 for findings in strict, and 2 if no process was guarded""",
    "report": """Merge the journals that guarded processes wrote to a folder.

examples:
  LOGGUARD=warn LOGGUARD_REPORT=/shared/journal python train.py
  logguard report /shared/journal

exit status: 0 clean, 1 findings, 2 unreadable or empty""",
}


def main(argv: Sequence[str] | None = None) -> int:
    _stand_down()
    arguments = vars(_parse(list(sys.argv[1:] if argv is None else argv)))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = getattr(subcommands, arguments.pop("subcommand"))(**arguments)
        print(end="", flush=True)
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python's own last flush fails too
        return 141
    except (ValueError, LookupError, OSError) as error:
        note(str(error))
        return 2


def _stand_down() -> None:
    """With LOGGUARD exported this process is guarded too, but it is no part of the user's job."""
    GUARD.uninstall()
    while GUARD.journals:
        GUARD.journals.popitem()[1].discard()


def _parse(argv: list[str]) -> argparse.Namespace:
    def described(name: str) -> dict[str, Any]:
        description, _, examples = _HELP[name].partition("\n\nexamples:")
        formatter = argparse.RawDescriptionHelpFormatter
        return {"description": description, "epilog": f"examples:{examples}", "formatter_class": formatter}

    parser = argparse.ArgumentParser(prog="logguard", **described(""))
    parser.add_argument("--version", action="version", version=f"logguard {__version__}")
    subparsers = parser.add_subparsers(dest="subcommand", metavar="{check,why,run,report}", required=True)
    check, why, run, report = (
        subparsers.add_parser(name, help=_HELP[name].partition("\n")[0], **described(name))
        for name in ("check", "why", "run", "report")
    )
    check.add_argument("names", nargs="+", metavar="MODULE", help="a module, or a distribution")
    check.add_argument("--submodules", action="store_true", help="also each module in it, except __main__")
    check.add_argument(
        "--timeout", type=_seconds, default=60.0, metavar="S", help="for each module (default: 60)"
    )
    why.usage = "logguard why [-h] LOGGER LEVEL -- COMMAND..."
    why.add_argument("logger", metavar="LOGGER", help="a logger's name, or root")
    why.add_argument("level", metavar="LEVEL", help="a level's name or number")
    run.usage = "logguard run [-h] [--mode MODE] -- COMMAND..."
    run.add_argument("--mode", help="warn, revert or strict (default: LOGGUARD, then warn)")
    report.add_argument("folder", metavar="DIR", help="the folder that LOGGUARD_REPORT named")
    for subparser in check, report:
        subparser.add_argument(
            "--json", action="store_true", dest="as_json", help="print JSON, and nothing else"
        )
    for subparser in why, run:
        subparser.add_argument(
            "command", nargs=argparse.REMAINDER, metavar="COMMAND", help="with its arguments"
        )
    # argparse would take a `--` out of the command's own arguments too.
    split = argv.index("--") if "--" in argv and argv[0] in ("why", "run") else len(argv)
    arguments = parser.parse_args(argv[:split])
    if "command" in arguments:
        arguments.command += argv[split + (not arguments.command) :]
        if not arguments.command:
            subparsers.choices[arguments.subcommand].error("give a command to run, after --")
    return arguments


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not valid; use a number of seconds above 0")
