"""`logguard doctor`."""

from __future__ import annotations

import argparse
import os
import sys

from .._base.stderr import say_line
from .._config.options import ENVIRONMENT
from .._doctor import exchange, model
from .._doctor.answer import tree_text
from .._doctor.answer.cut_off import CutOff
from .._doctor.answer.diagnosis import (
    Diagnosis,
    Found,
    diagnose,
    tree_of,
    unfollowed,
)
from .._doctor.answer.doctor_text import extent, on_idle_mode, render
from .._doctor.answer.groups import ranks_of
from .._doctor.answer.problem import OR_REVERT
from .._doctor.answer.process import Process
from .._load_options import load
from . import processes
from .subcommand import NoAnswer, Subcommand, add_json_flag, print_answer, print_json

_RECORD_KEYS = ("logger", "level", "file", "line", "fate", "count", "reason")

_HELP = """Run a command, then say what is wrong with its logging, and who did it.

It changes nothing in the command. In each Python process, it follows every log call.
Stop a server with Ctrl-C to get the answer.

examples:
  logguard doctor -- python app.py
  logguard doctor -- gunicorn -w 2 shop.wsgi
  logguard doctor --json -- python -m myapp

exit status: 0 no problem, 1 problems, 2 no verdict"""


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "logguard doctor [-h] [--json] [--tree] -- COMMAND..."
    add_json_flag(parser)
    parser.add_argument(
        "--tree",
        action="store_true",
        help="list the loggers, even if there are problems",
    )


def _run(arguments: argparse.Namespace) -> int:
    stdout = sys.stderr.fileno() if arguments.json else None
    run = processes.ask(arguments.command, exchange.DOCTOR, stdout=stdout)
    found = diagnose(run.processes)
    if not found.problems:
        _check_all_clear(run)
    run.say_caveats()
    if arguments.json:
        for line in _on_lent_mode(run) + on_idle_mode(found):
            say_line(line.strip())
        print_json(
            problems=[_problem_json(problem, run) for problem in found.problems],
            records=list(map(_record_json, found.records)),
            trees=list(map(_tree_json, found.groups)),
            cut_off=list(map(_cut_off_json, found.cut_off)),
            programs=list(dict.fromkeys(process.name for process in found.processes)),
            unfollowed=unfollowed(found.processes),
        )
    else:
        print_answer(_text(found, run, arguments.tree), is_bad=bool(found.problems))
    return 1 if found.problems else 0


def _check_all_clear(run: processes.Run) -> None:
    """Raise NoAnswer if finding no problem says nothing."""
    if run.doubts or run.troubles:
        raise NoAnswer(f"no verdict: {'; '.join(run.doubts + run.troubles)}")
    if run.has_failed:
        raise NoAnswer(
            f"no verdict: the command exited with status {run.status}, "
            "and no problem was found as far as it got"
        )


def _text(found: Diagnosis, run: processes.Run, with_tree: bool) -> list[str]:
    lines = render(found, with_calls=True, with_tree=with_tree)
    lent_mode = _on_lent_mode(run)
    if not lent_mode and any("LOGGUARD" in line for line in lines):
        lent_mode = [f"  {line}" for line in run.how_to_install()]
    end_of_verdict = 1 + len(extent(found))
    return lines[:end_of_verdict] + lent_mode + lines[end_of_verdict:]


def _on_lent_mode(run: processes.Run) -> list[str]:
    """Return a warning, if LOGGUARD has worked only because logguard was lent."""
    options = load(ENVIRONMENT, {}, os.environ, None, with_file=False)
    install = run.how_to_install() if options.mode_given and options.undoes else []
    if not install:
        return []
    warning = f"{options.mode} worked in this run only because doctor lent logguard"
    return [f"  {line}" for line in (warning, *install)]


def _record_json(record: model.Record) -> dict[str, object]:
    return {key: value for key, value in record.items() if key in _RECORD_KEYS}


def _problem_json(found: Found, run: processes.Run) -> dict[str, object]:
    problem = found.problem
    advice = " ".join(filter(None, [problem.advice, problem.to_paste]))
    install = [line.strip() for line in run.how_to_install()]
    if problem.remedy:
        advice += f"; {' '.join([*install, OR_REVERT, problem.remedy])}"
    return {
        "kind": problem.kind,
        "logger": problem.logger,
        "places": problem.places,
        "symptom": problem.symptom,
        "advice": advice,
        **_group_json(found.processes),
    }


def _cut_off_json(one: CutOff) -> dict[str, object]:
    return {
        "library": one.library,
        "records": one.records,
        "places": tree_text.places_of(one.setter),
        "advice": " ".join(filter(None, [one.advice, one.to_paste])),
    }


def _tree_json(group: list[Process]) -> dict[str, object]:
    return {**_group_json(group), "loggers": tree_text.to_json(tree_of(group))}


def _group_json(group: list[Process]) -> dict[str, object]:
    return {"processes": len(group), "ranks": ranks_of(group)}


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run, takes_command=True)
