"""`logguard diff`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator

from .._base.stderr import say_line
from .._doctor import exchange
from .._doctor.answer import changes
from .._doctor.answer.diagnosis import unfollowed_lines
from .._doctor.model import MOST_ENTRIES
from . import processes
from .subcommand import (
    NoAnswer,
    Subcommand,
    add_json_flag,
    chosen_mode,
    print_answer,
    print_json,
)

_HELP = """Run a command twice, and say what a guard would change in its logs.

It runs unguarded and then in the mode, both times with empty stdin, so all that the
command does is done twice. It compares where the records of each line of code went. It
does not compare their formats, or how many there were.

examples:
  logguard diff -- python app.py
  logguard diff --mode defend --json -- python app.py

exit status: 0 the same, 1 different, 2 the runs could not be compared: one failed,
nothing was logged, or the command is pytest"""


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "logguard diff [-h] [--mode MODE] [--json] -- COMMAND..."
    parser.add_argument(
        "--mode", help="defend, revert, strict or warn (default: LOGGUARD, then revert)"
    )
    add_json_flag(parser)


def _run(arguments: argparse.Namespace) -> int:
    mode = chosen_mode(arguments.mode, default="revert").mode
    # An empty LOGGUARD leaves a program's own install() as it is in production.
    before = _run_once(arguments, "", "first run of two, unguarded")
    after = _run_once(arguments, mode, f"second run, under {mode}")
    comparison = changes.compare(before.processes, after.processes)
    obstacles = list(_obstacles(before, after, comparison))
    doubts = list(dict.fromkeys(_doubts(before) + _doubts(after)))
    if doubts and not comparison.changes:
        raise NoAnswer(f"could not compare: {'; '.join(doubts + obstacles)}")
    for line in doubts:
        say_line(line)
    unfollowed = unfollowed_lines(before.processes + after.processes)
    if arguments.json:
        for line in changes.extent(comparison) + unfollowed:
            say_line(line.strip())
        print_json(changes=list(map(_to_json, comparison.changes)))
    else:
        first, *lines = changes.render(comparison, mode, is_whole=not obstacles)
        is_bad = bool(comparison.changes or obstacles)
        print_answer([first, *unfollowed, *lines], is_bad)
    if obstacles:
        sys.stdout.flush()  # so that this is the last word
        raise NoAnswer(f"could not compare: {'; '.join(obstacles)}")
    return 1 if comparison.changes else 0


def _run_once(arguments: argparse.Namespace, mode: str, which: str) -> processes.Run:
    say_line(which)
    stdout = sys.stderr.fileno() if arguments.json else None
    return processes.ask(
        arguments.command, exchange.DOCTOR, stdout=stdout, mode=mode, has_stdin=False
    )


def _obstacles(
    before: processes.Run, after: processes.Run, comparison: changes.Comparison
) -> Iterator[str]:
    """Yield each reason why the runs say too little of what a guard would change."""
    if before.has_failed or after.has_failed:
        which = "both runs" if before.has_failed == after.has_failed else "one run"
        yield f"{which} failed (status {before.status}, and then {after.status})"
    if any(process.state.get("is_pytest") for process in before.processes):
        yield "pytest's own handlers hide what production does; give the program itself"
    if not comparison.compared:
        yield "no line of code logged in both runs"


def _doubts(run: processes.Run) -> list[str]:
    doubts = run.doubts + run.troubles
    records = (record for process in run.processes for record in process.records)
    if any(record["file"] is None for record in records):
        doubts.append(f"a process logged from more than {MOST_ENTRIES:,} places")
    return doubts


def _to_json(change: changes.ChangedLine) -> dict[str, object]:
    return {
        **change.where._asdict(),
        "before": change.before,
        "after": change.after,
        "change": change.kind,
    }


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run, takes_command=True)
