"""Compares two runs for `diff`: where did each line's records go?"""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from ..._base.stderr import escape
from ..._base.words import count, first_few, level_name, listed
from ..._guard.report.places import place, shorten
from ..model import LAST_RESORT
from .process import Process

LOST, GAINED, OTHER = "lost", "gained", "other"
_KINDS = (LOST, GAINED, OTHER)  # the worst comes first
_HEADINGS = {
    LOST: "Lost",
    GAINED: "Gained",
    OTHER: "Written by another handler, or another number of times",
}
_WITHOUT_A_LINE = {
    "": "an unknown line",
    LAST_RESORT: "none, so Python's fallback to stderr",
}
_MOST_LOGGERS = 8

# Each place that one record was written to, with the line that added that handler.
Way = tuple[tuple[str, str], ...]


class LogLine(NamedTuple):
    """A line of code, as it logs on one logger and level."""

    logger: str
    level: int
    file: str
    line: int | None


class ChangedLine(NamedTuple):
    """A line whose records go elsewhere in the second run."""

    where: LogLine
    before: list[str]
    after: list[str]
    kind: str
    added: tuple[str, str]  # where the handlers were added, before and after


class Comparison(NamedTuple):
    """The changes, and how many lines ran in both runs or in only one."""

    changes: list[ChangedLine]
    compared: int
    vanished: int  # of those, the ones that were written, and then made no record
    only_before: int
    only_after: int


def compare(before: Iterable[Process], after: Iterable[Process]) -> Comparison:
    """Return what differs between the processes of two runs."""
    first, second = _ways(before), _ways(after)
    # A call under `if log.isEnabledFor(...)` leaves no trace once its level is off.
    vanished = [where for where in first if where not in second and any(first[where])]
    second |= {where: [()] for where in vanished}
    shared = [where for where in first if where in second]
    changes = [
        _change(where, first[where], second[where])
        for where in shared
        if set(first[where]) != set(second[where])
    ]
    changes.sort(key=lambda change: (_KINDS.index(change.kind), str(change.where)))
    only_before, only_after = len(first) - len(shared), len(second) - len(shared)
    return Comparison(changes, len(shared), len(vanished), only_before, only_after)


def _ways(processes: Iterable[Process]) -> dict[LogLine, list[Way]]:
    """Return the different ways that each line's records took, the earliest first."""
    found: dict[LogLine, list[Way]] = {}
    for process in processes:
        for record in process.records:
            file, places = record["file"], record["places"]
            if file is None or places is None:  # its call was not seen to its end
                continue
            where = LogLine(record["logger"], record["level"], file, record["line"])
            way = tuple((name, added) for name, added in places)
            if way not in found.setdefault(where, []):
                found[where].append(way)
    return found


def _change(where: LogLine, before: list[Way], after: list[Way]) -> ChangedLine:
    """Return the worst change. A line may log both before and after a set-up."""
    gone = [way for way in before if way not in after] or before
    new = [way for way in after if way not in before] or after
    pairs = itertools.zip_longest(gone, new)
    changes = [
        _between(
            where, gone[-1] if old is None else old, new[-1] if now is None else now
        )
        for old, now in pairs
    ]
    return min(changes, key=lambda change: _KINDS.index(change.kind))


def _between(where: LogLine, old: Way, new: Way) -> ChangedLine:
    before, after = [name for name, _ in old], [name for name, _ in new]
    kind = OTHER
    if set(before) - set(after):
        kind = LOST
    elif set(after) - set(before):
        kind = GAINED
    return ChangedLine(where, before, after, kind, (_added_at(old), _added_at(new)))


def _added_at(way: Way) -> str:
    return " + ".join(_WITHOUT_A_LINE.get(added, added) for _, added in way)


def render(comparison: Comparison, mode: str, is_whole: bool) -> list[str]:
    """Return the answer, summed by logger. Only headings start at the margin."""
    total = len(comparison.changes)
    differ = count(total, "log line") if total else "no log line"
    verdict = f"{differ} would go elsewhere"
    if not is_whole:
        verdict = f"no verdict; as far as could be compared, {verdict}"
    lines = [f"logguard: under {mode}, {verdict}", *extent(comparison)]
    for kind in _KINDS:
        changes = [change for change in comparison.changes if change.kind == kind]
        if changes:
            lines += ["", _HEADINGS[kind], *_by_logger(changes)]
    return list(map(escape, lines))


def extent(comparison: Comparison) -> list[str]:
    """Return what the answer rests on."""
    compared = count(comparison.compared, "line")
    lines = [f"  the command ran twice; {compared} of code could be compared"]
    if comparison.vanished:
        lines.append(
            f"  {comparison.vanished} of those made no record when guarded, and count "
            "as lost; such a line may simply not have run"
        )
    if comparison.only_before or comparison.only_after:
        lines.append(
            f"  not compared: {comparison.only_before} that logged only unguarded, "
            f"and {comparison.only_after} only guarded"
        )
    return [*lines, "  formats, and the number of records, are not compared"]


def _by_logger(changes: list[ChangedLine]) -> list[str]:
    groups: dict[object, list[ChangedLine]] = {}
    for change in changes:
        key = change.where.logger, *change.before, None, *change.after
        added = change.added if change.kind == OTHER else None
        groups.setdefault((key, added), []).append(change)
    lines = []
    for group in list(groups.values())[:_MOST_LOGGERS]:
        first = group[0]
        levels = sorted({change.where.level for change in group})
        places = [place(change.where.file, change.where.line) for change in group]
        lines += [
            f"  {first.where.logger}, {listed(list(map(level_name, levels)))}: "
            f"{_in_words(first.before)} -> {_in_words(first.after)}",
            f"    at {first_few(list(dict.fromkeys(places)), 2)}",
        ]
        if first.kind == OTHER:  # where the places alone may look the same
            lines.append(f"    handlers added at {' -> '.join(first.added)}")
    if len(groups) > _MOST_LOGGERS:
        lines.append(f"  and {len(groups) - _MOST_LOGGERS} more, which --json lists")
    return lines


def _in_words(places: list[str]) -> str:
    return " + ".join(map(shorten, places)) or "nowhere"
