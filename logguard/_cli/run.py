"""`logguard run`."""

from __future__ import annotations

import argparse
import os
import tempfile

from .._base.stderr import say, say_line
from .._config.options import Options
from .._doctor import exchange
from .._guard.report import journal
from .._journal.annotations import annotate
from . import launch, processes
from .report import job_entries, read_journals, render_job
from .subcommand import Subcommand, chosen_mode

_HELP = """Run a command with all its Python processes guarded, then report once.

examples:
  logguard run -- python train.py
  logguard run --mode revert -- torchrun --nproc-per-node 2 train.py

exit status: the command's. If that is 0: 1 for findings in strict, and 2 if no
process was guarded. In strict it is also 2 after an internal error, for a bad
`calls` entry, and if a launcher's Python was not reached."""


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "logguard run [-h] [--mode MODE] -- COMMAND..."
    parser.add_argument(
        "--mode", help="warn, defend, revert or strict (default: LOGGUARD, then warn)"
    )


def _run(arguments: argparse.Namespace) -> int:
    options = chosen_mode(arguments.mode, default="warn")
    tell = journal.say_note if options.as_json else say_line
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
            status, doubts = _run_command(arguments.command, variables, options)
        except launch.CannotRun as error:
            tell(str(error))
            return error.status
        merged = read_journals(folder, earlier, tell)
    if not merged.processes:
        problem = "0 processes on 0 hosts were guarded, so nothing was checked"
        tell(f"{problem}: {launch.NO_PYTHON}")
        return status or 2
    if options.as_json:
        journal.say_entries(job_entries(merged))
    else:
        say(render_job(merged, options))
    for line in doubts:
        tell(line)
    if options.mode == "strict":
        annotate(merged.reported)
        if merged.has_fault:
            return status or 2
        if merged.findings:
            return status or 1
    if status:
        return status
    return 2 if merged.errors or doubts else 0


def _run_command(
    command: list[str], variables: dict[str, str], options: Options
) -> tuple[int, list[str]]:
    """Return the command's status and, under strict, why it may not pass."""
    if options.mode != "strict":
        return launch.run(command, variables).status, []
    run = processes.hear(command, [exchange.RUN], variables)
    return run.status, run.doubts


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
