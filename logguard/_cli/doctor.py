"""`logguard doctor`."""

from __future__ import annotations

import argparse
import os
import sys

from .._base.paths import working_directory
from .._config.load import load
from .._config.options import ENVIRONMENT
from .._explain import exchange, model, problems, tree_text
from . import doctor_text, processes
from .doctor_text import Diagnosis, Found
from .processes import Reply
from .subcommand import Subcommand, add_json_flag, print_json

_HELP = """Run a command, then say what is wrong with its logging, and who did it.

It changes nothing in the command, and looks at each Python process as that exits.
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
    replies = processes.ask(arguments.command, exchange.DOCTOR, stdout=stdout)
    diagnosis = _diagnose(replies)
    if arguments.json:
        print_json(
            problems=list(map(_problem_json, diagnosis.problems)),
            trees=list(map(_tree_json, diagnosis.groups)),
        )
    else:
        print(*doctor_text.render(diagnosis), sep="\n")
    return 1 if diagnosis.problems else 0


def _diagnose(replies: list[Reply]) -> Diagnosis:
    for reply in replies:
        reply["tree"] = reply["examination"]["tree"]
        reply["loggers"] = tree_text.entries(reply["tree"])
        reply["problems"] = problems.find(reply["examination"])
    if any(map(_has_root_handlers, replies)):
        # A master may import the application, and leave the set-up to its workers.
        for reply in replies:
            if not _has_root_handlers(reply):
                reply["problems"] = [
                    one for one in reply["problems"] if one.kind != "no_handler"
                ]
    relevant = processes.without_bystanders(
        replies, lambda reply: reply["problems"] or model.is_set_up(reply["tree"])
    )
    found: dict[object, Found] = {}
    for reply in relevant:
        for problem in reply["problems"]:
            key = problem.kind, problem.logger, problem.places, problem.to_paste
            group = found.setdefault(key, Found(problem, [])).processes
            if not group or group[-1] is not reply:
                group.append(reply)
    groups = processes.grouped(relevant, lambda reply: str(reply["loggers"]))
    return Diagnosis(list(found.values()), list(groups.values()), _unmatched(replies))


def _has_root_handlers(reply: Reply) -> bool:
    return bool(reply["tree"]["loggers"][0]["handlers"])


def _unmatched(replies: list[Reply]) -> list[tuple[str, str]]:
    """Return each option and entry that has matched nothing in any process."""
    matched: dict[tuple[str, str], bool] = {}
    for reply in replies:
        for option, entry, has_matched in reply["examination"]["entries"]:
            matched[option, entry] = matched.get((option, entry), False) or has_matched
    return [key for key, has_matched in matched.items() if not has_matched]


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


def _tree_json(group: list[Reply]) -> dict[str, object]:
    return {**_group_json(group), "loggers": tree_text.to_json(group[0]["tree"])}


def _group_json(group: list[Reply]) -> dict[str, object]:
    return {"processes": len(group), "ranks": processes.ranks_of(group)}


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run, takes_command=True)
