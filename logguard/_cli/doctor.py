"""`logguard doctor`."""

from __future__ import annotations

import argparse
import os
import sys

from .._base.paths import working_directory
from .._base.stderr import say_line
from .._config.load import load
from .._config.options import ENVIRONMENT
from .._explain import exchange, model
from .._explain.answer import tree_text
from .._explain.answer.diagnosis import (
    Diagnosis,
    Found,
    diagnose,
    tree_of,
    uses_logging,
)
from .._explain.answer.doctor_text import on_idle_mode, render
from .._explain.answer.groups import ranks_of
from .._explain.answer.process import Process
from . import processes
from .subcommand import (
    BOLD,
    GREEN,
    RED,
    NoAnswer,
    Subcommand,
    add_json_flag,
    paint,
    print_json,
)

_RECORD_KEYS = ("logger", "level", "file", "line", "fate", "count", "reason")

_HELP = """Run a command, then say what is wrong with its logging, and who did it.

It changes nothing in the command. In each Python process, it follows every log call.
Stop a server with Ctrl-C to get the answer.

examples:
  logguard doctor -- python app.py
  logguard doctor -- gunicorn -w 2 shop.wsgi
  logguard doctor --json -- python -m myapp

exit status: 0 no problem, 1 problems, 2 could not"""


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "logguard doctor [-h] [--json] -- COMMAND..."
    add_json_flag(parser)


def _run(arguments: argparse.Namespace) -> int:
    # So that a bad option is one error now, and not one from each process.
    load(ENVIRONMENT, {}, os.environ, working_directory())
    stdout = sys.stderr.fileno() if arguments.json else None
    run = processes.ask(arguments.command, exchange.DOCTOR, stdout=stdout)
    found = diagnose(run.processes)
    if not found.problems:
        _check_all_clear(run)
    run.say_caveats()
    if arguments.json:
        for line in on_idle_mode(found):
            say_line(line.strip())
        print_json(
            problems=list(map(_problem_json, found.problems)),
            records=list(map(_record_json, found.records)),
            trees=list(map(_tree_json, found.groups)),
        )
    else:
        _print_text(found)
    return 1 if found.problems else 0


def _check_all_clear(run: processes.Run) -> None:
    """Raise NoAnswer if finding no problem says nothing."""
    if run.troubles:
        raise NoAnswer(f"no verdict: {'; '.join(run.troubles)}")
    if run.has_failed and not any(map(uses_logging, run.processes)):
        raise NoAnswer(
            f"no verdict: the command exited with status {run.status} "
            "before it had set up logging or logged"
        )


def _print_text(found: Diagnosis) -> None:
    first, *lines = render(found)
    print(paint(first, RED if found.problems else GREEN))
    for line in lines:
        is_heading = line and not line.startswith(" ")
        print(paint(line, BOLD) if is_heading else line)


def _record_json(record: model.Record) -> dict[str, object]:
    return {key: value for key, value in record.items() if key in _RECORD_KEYS}


def _problem_json(found: Found) -> dict[str, object]:
    problem = found.problem
    return {
        "kind": problem.kind,
        "logger": problem.logger,
        "places": problem.places,
        "symptom": problem.symptom,
        "advice": " ".join(filter(None, [problem.advice, problem.to_paste])),
        **_group_json(found.processes),
    }


def _tree_json(group: list[Process]) -> dict[str, object]:
    return {**_group_json(group), "loggers": tree_text.to_json(tree_of(group))}


def _group_json(group: list[Process]) -> dict[str, object]:
    return {"processes": len(group), "ranks": ranks_of(group)}


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run, takes_command=True)
