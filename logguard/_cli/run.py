"""`logguard run`."""

from __future__ import annotations

import argparse
import os
import tempfile

from .._base.paths import working_directory
from .._base.stderr import say, say_line
from .._config.load import load
from .._config.options import EntryPoint, Options
from . import launch
from .report import read_journals, render_job
from .subcommand import Subcommand

_HELP = """Run a command with all its Python processes guarded, then report once.

examples:
  logguard run -- python train.py
  logguard run --mode revert -- torchrun --nproc-per-node 2 train.py

exit status: the command's. If that is 0: 1 for findings in strict, and 2 if no
process was guarded."""

_RUN = EntryPoint("--mode", "undo it with logguard run --mode revert")


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "logguard run [-h] [--mode MODE] -- COMMAND..."
    parser.add_argument(
        "--mode", help="warn, defend, revert or strict (default: LOGGUARD, then warn)"
    )


def _run(arguments: argparse.Namespace) -> int:
    options = _load(arguments.mode)
    with tempfile.TemporaryDirectory(
        prefix="logguard-", ignore_cleanup_errors=True
    ) as scratch:
        folder = _writable(options.journal) or scratch
        earlier = set(os.listdir(folder))
        variables = {
            "LOGGUARD": options.mode,
            "LOGGUARD_QUIET": "1",
            "LOGGUARD_REPORT": folder,
        }
        try:
            status = launch.run(arguments.command, variables)
        except launch.CannotRun as error:
            say_line(str(error))
            return error.status
        merged = read_journals(folder, ignore=earlier)
    if not merged.processes:
        problem = "0 processes on 0 hosts were guarded, so nothing was checked"
        say_line(f"{problem}: {launch.NO_PYTHON}")
        return status or 2
    say(render_job(merged, options))
    if status:
        return status
    if merged.findings and options.mode == "strict":
        return 1
    return 2 if merged.errors else 0


def _load(mode: str | None) -> Options:
    """Return the options, without the mode that pyproject.toml may have."""
    arguments, cwd = {"mode": mode}, working_directory()
    load(_RUN, arguments, os.environ, cwd)  # one error now, and not one per process
    options = load(_RUN, arguments, os.environ, cwd, with_file=False)
    if options.mode != "off":
        return options
    if mode is not None:
        raise ValueError(
            f"--mode: {mode!r} would guard nothing; use warn, defend, revert or strict"
        )
    return options.replace(mode="warn")


def _writable(folder: str | None) -> str | None:
    if not folder:
        return None
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        say_line(f"LOGGUARD_REPORT: cannot write to {folder}: {error.strerror}")
        return None
    return folder


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run, takes_command=True)
