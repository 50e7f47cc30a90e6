"""`logguard doctor`."""

from __future__ import annotations

import argparse
import os
import sys

from .._base.paths import working_directory
from .._config.load import load
from .._config.options import ENVIRONMENT
from .._explain import diagnosis, exchange, model, tree_text
from .._explain.diagnosis import Found
from .._explain.process import Process
from . import processes
from .doctor_text import Diagnosis, render, tree_of
from .subcommand import NoAnswer, Subcommand, add_json_flag, print_json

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
    found = _diagnose(run.processes)
    if not found.problems:
        _check_all_clear(run)
    run.say_caveats()
    if arguments.json:
        print_json(
            problems=list(map(_problem_json, found.problems)),
            records=list(map(_record_json, found.records)),
            trees=list(map(_tree_json, found.groups)),
        )
    else:
        print(*render(found), sep="\n")
    return 1 if found.problems else 0


def _check_all_clear(run: processes.Run) -> None:
    """Raise NoAnswer if finding no problem says nothing."""
    if run.troubles:
        raise NoAnswer(f"no verdict: {'; '.join(run.troubles)}")
    if run.has_failed and not any(map(_uses_logging, run.processes)):
        raise NoAnswer(
            f"no verdict: the command exited with status {run.status} "
            "before it had set up logging or logged"
        )


def _uses_logging(process: Process) -> bool:
    if process.records or process.is_set_up:
        return True
    loggers = process.tree["loggers"] if process.tree else []
    setters = [logger["handlers_set"] or logger["level_set"] for logger in loggers]
    return any(setter and setter["by_user"] for setter in setters)


def _diagnose(everyone: list[Process]) -> Diagnosis:
    problems = diagnosis.find(everyone)
    troubled = {process for found in problems for process in found.processes}
    relevant = processes.without_bystanders(
        [process for process in everyone if process.tree],
        lambda process: process in troubled or _uses_logging(process),
    )
    groups = processes.grouped(
        relevant, lambda one: str(tree_text.entries(tree_of([one])))
    )
    records = diagnosis.summed_records(everyone)
    return Diagnosis(problems, records, list(groups.values()), _unmatched(everyone))


def _unmatched(everyone: list[Process]) -> list[tuple[str, str]]:
    """Return each option and entry that has matched nothing in any process."""
    matched: dict[tuple[str, str], bool] = {}
    for process in everyone:
        entries = process.state["examination"]["entries"] if process.tree else ()
        for option, entry, has_matched in entries:
            matched[option, entry] = matched.get((option, entry), False) or has_matched
    return [key for key, has_matched in matched.items() if not has_matched]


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
    return {"processes": len(group), "ranks": processes.ranks_of(group)}


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run, takes_command=True)
