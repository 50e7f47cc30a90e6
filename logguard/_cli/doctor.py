"""`logguard doctor`."""

from __future__ import annotations

import argparse
import os
import sys
from typing import NamedTuple

from .._base.paths import working_directory
from .._base.stderr import escape
from .._base.words import count, first_few
from .._config.load import load
from .._config.options import ENVIRONMENT
from .._explain import exchange, model, problems, tree_text
from .._explain.model import Setter
from .._explain.tree_text import isolated_libraries
from .._explain.why_text import where
from . import processes
from .processes import Reply
from .subcommand import BOLD, GREEN, RED, Subcommand, add_json_flag, paint, print_json

_MOST_PROBLEMS = 6
_MOST_CAUSES = 5
_MOST_LISTED = 5
_MOST_TREE_LINES = 30
_MOST_OTHER_TREES = 2
_MOST_DIFFERING_LINES = 5

_HELP = """Run a command, then say what is wrong with its logging, and who did it.

It changes nothing in the command, and looks at each Python process as that exits.
Stop a server with Ctrl-C to get the answer.

examples:
  logguard doctor -- python app.py
  logguard doctor -- gunicorn -w 2 shop.wsgi
  logguard doctor --json -- python -m myapp

exit status: 0 no problem, 1 problems, 2 could not"""


class Found(NamedTuple):
    """A problem, and the processes that have it."""

    problem: problems.Problem
    processes: list[Reply]


class Diagnosis(NamedTuple):
    """What `doctor` has found in all of a command's processes."""

    problems: list[Found]
    groups: list[list[Reply]]  # the processes that have the same tree
    unmatched: list[tuple[str, str]]  # each an option and an entry


def _render(diagnosis: Diagnosis) -> list[str]:
    """Return the problems, then what else is worth knowing, then the trees."""
    total = len(diagnosis.problems)
    heading = f"logguard: {count(total, 'problem') if total else 'no problem'} found"
    lines = [paint(heading, RED if total else GREEN)]
    lines += _problems(diagnosis)
    lines += _section("Never reach your handlers", _isolated(diagnosis.groups))
    entries = [f'  "{entry}" in {option}' for option, entry in diagnosis.unmatched]
    lines += _section("Entries that matched nothing", _shortened(entries))
    return lines + _trees(diagnosis.groups)


def _section(heading: str, lines: list[str]) -> list[str]:
    if not lines:
        return []
    return ["", paint(escape(heading), BOLD), *map(escape, lines)]


def _shortened(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LISTED:
        return lines
    return [*lines[:_MOST_LISTED], f"  and {len(lines) - _MOST_LISTED} more"]


def _problems(diagnosis: Diagnosis) -> list[str]:
    """Return the problems. Those of many loggers from the same lines are one."""
    alike: dict[object, list[Found]] = {}
    for found in diagnosis.problems:
        alike.setdefault((found.problem.kind, found.problem.places), []).append(found)
    process_count = sum(map(len, diagnosis.groups))
    lines = []
    for (problem, group), *others in list(alike.values())[:_MOST_PROBLEMS]:
        heading = f"{problem.kind}: {problem.symptom}"
        if len(group) < process_count:
            heading += f" ({processes.name_of(group)})"
        names = [other.problem.logger for other in others]
        details = [f"  so too for {first_few(names, 3)}"] if names else []
        lines += _section(heading, details + _details(problem))
    if len(alike) > _MOST_PROBLEMS:
        lines += ["", f"and {len(alike) - _MOST_PROBLEMS} more, which --json lists"]
    return lines


def _details(problem: problems.Problem) -> list[str]:
    lines = []
    for label, line in problem.causes[:_MOST_CAUSES]:
        lines.append(f"  {label} {line['place']}")
        if line["source"]:
            lines.append(f"      {line['source']}")
    lines.append(f"  fix: {problem.advice}")
    if problem.to_paste:
        lines.append(f"      {problem.to_paste}")
    return lines


def _isolated(groups: list[list[Reply]]) -> list[str]:
    libraries: dict[str, Setter] = {}
    for group in groups:
        libraries |= isolated_libraries(group[0]["tree"])
    lines = [
        f"  {name}, cut off {where(setter)}: "
        f'{setter["remedy"]} LOGGUARD_PROTECT="{name}"'
        for name, setter in libraries.items()
    ]
    return _shortened(lines)


def _trees(groups: list[list[Reply]]) -> list[str]:
    """Return the first group's tree, and how each of the others differs from it."""
    first, *others = groups
    loggers = first[0]["loggers"]
    is_alone = not others and len(first) == 1
    heading = "Loggers" if is_alone else f"Loggers ({processes.name_of(first)})"
    lines = _section(heading, tree_text.render(loggers, _MOST_TREE_LINES))
    for group in others[:_MOST_OTHER_TREES]:
        theirs = group[0]["loggers"]
        differing = {
            name: theirs.get(name, ["nothing is set"])
            for name in {**theirs, **loggers}
            if theirs.get(name) != loggers.get(name)
        }
        heading = f"Loggers that differ ({processes.name_of(group)})"
        lines += _section(heading, tree_text.render(differing, _MOST_DIFFERING_LINES))
    rest = [reply for group in others[_MOST_OTHER_TREES:] for reply in group]
    if rest:
        lines += [
            "",
            f"and other trees ({processes.name_of(rest)}), which --json lists",
        ]
    return lines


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
        print(*_render(diagnosis), sep="\n")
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
