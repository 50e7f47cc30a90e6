"""What `doctor` prints. However large the program, it fits a screen or two."""

from __future__ import annotations

from typing import NamedTuple

from .._base.counts import count, first_few
from .._base.stderr import escape
from .._explain import problems, tree_text
from .._explain.isolated import isolated_libraries
from .._explain.model import Setter
from .._explain.why_text import where
from . import colour, processes
from .processes import Reply

_MOST_PROBLEMS = 6
_MOST_CAUSES = 5
_MOST_LISTED = 5
_MOST_TREE_LINES = 30
_MOST_OTHER_TREES = 2
_MOST_DIFFERING_LINES = 5


class Found(NamedTuple):
    """A problem, and the processes that have it."""

    problem: problems.Problem
    processes: list[Reply]


class Diagnosis(NamedTuple):
    """What `doctor` has found in all of a command's processes."""

    problems: list[Found]
    groups: list[list[Reply]]  # the processes that have the same tree
    unmatched: list[tuple[str, str]]  # each an option and an entry


def render(diagnosis: Diagnosis) -> list[str]:
    """Return the problems, then what else is worth knowing, then the trees."""
    total = len(diagnosis.problems)
    heading = f"logguard: {count(total, 'problem') if total else 'no problem'} found"
    lines = [colour.paint(heading, colour.RED if total else colour.GREEN)]
    lines += _problems(diagnosis)
    lines += _section("Never reach your handlers", _isolated(diagnosis.groups))
    entries = [f'  "{entry}" in {option}' for option, entry in diagnosis.unmatched]
    lines += _section("Entries that matched nothing", _shortened(entries))
    return lines + _trees(diagnosis.groups)


def _section(heading: str, lines: list[str]) -> list[str]:
    if not lines:
        return []
    return ["", colour.paint(escape(heading), colour.BOLD), *map(escape, lines)]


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
