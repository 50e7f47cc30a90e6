"""`logguard why`."""

from __future__ import annotations

import argparse
import tempfile

from .._explain import exchange
from . import launch
from .subcommand import Subcommand

_HELP = """Run a command, then say whether a record would be shown, and why.

The answer is for the command's first Python process, as it exits.

examples:
  logguard why httpx INFO -- python app.py
  logguard why root 10 -- python -m myapp

exit status: 0 answered, 2 could not"""


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "logguard why [-h] LOGGER LEVEL -- COMMAND..."
    parser.add_argument("logger", metavar="LOGGER", help="a logger's name, or root")
    parser.add_argument("level", metavar="LEVEL", help="a level's name or number")


def _run(arguments: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="logguard-") as folder:
        exchange.ask(folder, arguments.logger, arguments.level)
        launch.run(arguments.command, {exchange.VARIABLE: folder})
        print(exchange.collect(folder))
    return 0


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run, takes_command=True)
