"""The answer of `doctor` as text, which fits a screen or two."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

from ..._base.shell import assignment, together
from ..._base.stderr import escape
from ..._base.words import count, first_few
from .. import model
from ..model import DROPPED, FAILED, MOST_ENTRIES, WRITTEN, Setter
from . import to_paste, tree_text
from .diagnosis import Diagnosis, Found, tree_of
from .groups import name_of
from .problem import Problem
from .process import Process
from .why_text import where

_MOST_PROBLEMS = 6
_MOST_CAUSES = 5
_MOST_LISTED = 5
_MOST_TREE_LINES = 30
_MOST_OTHER_TREES = 2
_MOST_DIFFERING_LINES = 5
_MOST_WRITERS = 3

_FATES = (WRITTEN, DROPPED, FAILED)


def render(diagnosis: Diagnosis, with_calls: bool = True) -> list[str]:
    """Return the problems, then what else is worth knowing, then the trees.

    Only headings start at the margin.
    """
    total = len(diagnosis.problems)
    heading = f"logguard: {count(total, 'problem') if total else 'no problem'} found"
    lines = [heading, *_problems(diagnosis)]
    lines += _section("No guard ran", on_idle_mode(diagnosis))
    if with_calls:
        lines += _section("Log calls", _calls(diagnosis.records))
    lines += _section("Never reach your handlers", _isolated(diagnosis.groups))
    entries = [f'  "{entry}" in {option}' for option, entry in diagnosis.unmatched]
    lines += _section("Entries that matched nothing", _shortened(entries))
    return lines + _trees(diagnosis.groups)


def on_idle_mode(diagnosis: Diagnosis) -> list[str]:
    """Return the lines on a mode in pyproject.toml that nothing has started."""
    mode = diagnosis.idle_mode
    if not mode:
        return []
    return [
        f'  pyproject.toml has mode = "{mode}", but that starts nothing by itself',
        f"  call logguard.install() first, or set {assignment('LOGGUARD', mode)}",
    ]


def _section(heading: str, lines: list[str]) -> list[str]:
    if not lines:
        return []
    return ["", escape(heading), *map(escape, lines)]


def _shortened(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LISTED:
        return lines
    return [*lines[:_MOST_LISTED], f"  and {len(lines) - _MOST_LISTED} more"]


def _problems(diagnosis: Diagnosis) -> list[str]:
    """Return the problems. Those of many loggers from the same lines are one."""
    alike: dict[object, list[Found]] = {}
    for found in diagnosis.problems:
        alike.setdefault(found.problem.root_cause, []).append(found)
    process_count = sum(map(len, diagnosis.groups))
    lines = []
    for (problem, group), *others in list(alike.values())[:_MOST_PROBLEMS]:
        heading = f"{problem.kind}: {problem.symptom}"
        if len(group) < process_count:
            heading += f" ({name_of(group)})"
        names = [other.problem.logger for other in others]
        details = [f"  so too for {first_few(names, 3)}"] if names else []
        lines += _section(heading, details + _details(problem))
    if len(alike) > _MOST_PROBLEMS:
        lines += ["", f"and {len(alike) - _MOST_PROBLEMS} more, which --json lists"]
    return lines


def _details(problem: Problem) -> list[str]:
    lines = []
    for label, line in problem.causes[:_MOST_CAUSES]:
        lines.append(f"  {label} {line['place']}")
        if line["source"]:
            lines.append(f"      {line['source']}")
    if len(problem.causes) > _MOST_CAUSES:
        lines.append(f"  and {len(problem.causes) - _MOST_CAUSES} more lines")
    lines.append(f"  fix: {problem.advice}")
    if problem.to_paste:
        lines.append(f"      {problem.to_paste}")
    return lines


def _calls(records: list[model.Record]) -> list[str]:
    """Return the totals, who wrote the most, and what dropped the most."""
    if not records:
        return ["  none was made"]
    totals = _summed(records, lambda record: record["fate"])
    lines = ["  " + ", ".join(f"{totals[fate]:,} {fate}" for fate in _FATES)]
    listed = [record for record in records if record["file"] is not None]
    written = [record for record in listed if record["fate"] == WRITTEN]
    by_logger = _summed(written, lambda record: record["logger"])
    for name, number in by_logger.most_common(_MOST_WRITERS):
        lines.append(f"  {number:,} written by logger {name}")
        lines += _how_to_quieten([one for one in written if one["logger"] == name])
    dropped = [record for record in listed if record["fate"] == DROPPED]
    by_reason = _summed(dropped, lambda record: record["reason"])
    for reason, number in by_reason.most_common(_MOST_WRITERS):
        lines.append(f"  {number:,} dropped: {reason}")
    if len(listed) < len(records):
        lines.append(
            f"  past {MOST_ENTRIES:,} entries in a process, the rest are only summed"
        )
    return lines


def _how_to_quieten(records: list[model.Record]) -> list[str]:
    """Return the advice for one logger, if a library's line logs there the most."""
    levels = _summed(records, lambda record: record["level"])
    ((level, _),) = levels.most_common(1)
    busiest = next(record for record in records if record["level"] == level)
    if busiest["by_user"]:
        return []
    return [f"      to quieten it: {to_paste.quieten(busiest)}"]


def _summed(
    records: list[model.Record], key: Callable[[model.Record], Any]
) -> Counter[Any]:
    sums: Counter[Any] = Counter()
    for record in records:
        sums[key(record)] += record["count"]
    return sums


def _isolated(groups: list[list[Process]]) -> list[str]:
    libraries: dict[str, Setter] = {}
    for group in groups:
        libraries |= tree_text.isolated_libraries(tree_of(group))
    lines = []
    for name, setter in libraries.items():
        remedy = together(setter["remedy"], assignment("LOGGUARD_PROTECT", name))
        lines.append(f"  {name}, cut off {where(setter)}: {remedy}")
    return _shortened(lines)


def _trees(groups: list[list[Process]]) -> list[str]:
    """Return the first group's tree, and how each of the others differs from it."""
    if not groups:
        return []
    first, *others = groups
    loggers = tree_text.entries(tree_of(first))
    is_alone = not others and len(first) == 1
    heading = "Loggers" if is_alone else f"Loggers ({name_of(first)})"
    lines = _section(heading, tree_text.render(loggers, _MOST_TREE_LINES))
    for group in others[:_MOST_OTHER_TREES]:
        theirs = tree_text.entries(tree_of(group))
        differing = {
            name: theirs.get(name, ["nothing is set"])
            for name in {**theirs, **loggers}
            if theirs.get(name) != loggers.get(name)
        }
        heading = f"Loggers that differ ({name_of(group)})"
        lines += _section(heading, tree_text.render(differing, _MOST_DIFFERING_LINES))
    rest = [one for group in others[_MOST_OTHER_TREES:] for one in group]
    if rest:
        lines += ["", f"and other trees ({name_of(rest)}), which --json lists"]
    return lines
