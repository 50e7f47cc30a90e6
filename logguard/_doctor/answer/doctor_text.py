"""The answer of `doctor` as text, which usually fits one screen."""

from __future__ import annotations

from collections import Counter

from ..._base.frames import within
from ..._base.grouping import grouped
from ..._base.shell import assignment
from ..._base.stderr import escape
from ..._base.words import count, first_few, listed, plural
from .. import model
from ..model import DROPPED, FAILED, MOST_ENTRIES, WRITTEN
from . import flood, tree_text
from .cut_off import fix_of
from .diagnosis import Diagnosis, Found, tree_of, unfollowed_lines
from .groups import name_of
from .problem import OR_REVERT, Problem, after, where
from .process import Process

_MOST_PROBLEMS = 6
_MOST_CAUSES = 5
_MOST_EFFECTS = 2
_MOST_FIXES = 3
_MOST_STATEMENTS = 12  # in one fix
_MOST_LISTED = 5
_MOST_TREE_LINES = 30
_MOST_OTHER_TREES = 2
_MOST_DIFFERING_LINES = 5
_MOST_REASONS = 3

_FATES = (WRITTEN, DROPPED, FAILED)


def render(diagnosis: Diagnosis, with_calls: bool, with_tree: bool) -> list[str]:
    """Return the verdict, the problems, what else is worth knowing, and the trees.

    Only headings start at the margin.
    """
    # Each entry has one cause, and one fix.
    entries = [*grouped(diagnosis.problems, lambda found: found.problem.entry).values()]
    total = count(len(entries), "problem") if entries else "no problem"
    lines = [f"logguard: {total} found"]
    if with_calls:
        lines += map(escape, extent(diagnosis))
    lines += _problems(entries, sum(map(len, diagnosis.groups)))
    lines += _section("Never reach your handlers", _cut_off(diagnosis, with_calls))
    if not with_calls:
        lines += _section("Would be written twice", _could_double(diagnosis))
    lines += _section("One library quietens another", _quieting(diagnosis))
    lines += _section("Changed on import, with no harm seen", _harmless(diagnosis))
    lines += _section("No guard ran", on_idle_mode(diagnosis))
    if with_calls:
        lines += _section("Log calls", _calls(diagnosis, is_brief=bool(entries)))
    unmatched = [f'  "{entry}" in {option}' for option, entry in diagnosis.unmatched]
    lines += _section("Entries that matched nothing", _shortened(unmatched))
    if with_tree or not entries:
        lines += _trees(diagnosis.groups)
    return lines


def extent(diagnosis: Diagnosis) -> list[str]:
    """Return what the verdict rests on, and what it does not cover."""
    names = Counter(process.name for process in diagnosis.processes)
    programs = [
        name if number == 1 else f"{name} ({count(number, 'process')})"
        for name, number in names.items()
    ]
    calls = sum(record["count"] for record in diagnosis.records)
    seen = f"{calls:,} {plural(calls, 'log call')}" if calls else "no log call"
    lines = [f"  reached {first_few(programs, _MOST_LISTED)}, and saw {seen}"]
    lines += unfollowed_lines(diagnosis.processes)
    number = len(diagnosis.cut_off)
    keep = "1 library keeps its" if number == 1 else f"{number} libraries keep their"
    active = listed([one.library for one in diagnosis.cut_off if one.records])
    if number:
        logged = f"; {active} logged in this run" if active else ""
        lines.append(f"  {keep} records from your handlers{logged}")
    return lines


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


def _problems(entries: list[list[Found]], process_count: int) -> list[str]:
    lines = []
    for (problem, group), *others in entries[:_MOST_PROBLEMS]:
        heading = f"{problem.kind}: {problem.symptom}"
        if len(group) < process_count:
            heading += f" ({name_of(group)})"
        rest = [other.problem for other in others]
        details = (
            _also(problem, rest) + _causes(problem, rest) + _fixes([problem, *rest])
        )
        lines += _section(heading, details)
    if len(entries) > _MOST_PROBLEMS:
        lines += ["", f"and {len(entries) - _MOST_PROBLEMS} more, which --json lists"]
    return lines


def _also(first: Problem, others: list[Problem]) -> list[str]:
    """Return what else the cause of a problem does."""
    alike = [other for other in others if other.root_cause == first.root_cause]
    names = [other.logger for other in alike if other.logger != first.logger]
    lines = [f"  so too for {first_few(names, 3)}"] if names else []
    rest = [
        other for other in others if other not in alike or other.logger == first.logger
    ]
    lines += [f"  also {other.kind}: {other.symptom}" for other in rest[:_MOST_EFFECTS]]
    if len(rest) > _MOST_EFFECTS:
        lines.append(f"  and {len(rest) - _MOST_EFFECTS} more, which --json lists")
    return lines


def _causes(first: Problem, others: list[Problem]) -> list[str]:
    """Return the lines behind a problem, and behind the others of its cause."""
    causes = list(first.causes)
    places = {line["place"] for _, line in causes}
    for label, line in (cause for other in others for cause in other.causes):
        if line["place"] not in places and first.kind != "not_set_up":
            places.add(line["place"])
            causes.append((label, line))
    lines = []
    for label, line in causes[:_MOST_CAUSES]:
        lines.append(f"  {label} {line['place']}")
        if line["source"]:
            lines.append(f"      {line['source']}")
    if len(causes) > _MOST_CAUSES:
        lines.append(f"  and {len(causes) - _MOST_CAUSES} more lines")
    return lines


def _fixes(problems: list[Problem]) -> list[str]:
    """Return what to do about the problems of one cause: first in the user's code."""
    by_advice: dict[str, dict[str, None]] = {}
    has_many_fixes = problems[0].remedy or problems[0].kind == "duplicate"
    for problem in problems if has_many_fixes else problems[:1]:
        by_advice.setdefault(problem.advice, {})[problem.to_paste or ""] = None
    lines = []
    for advice, code in list(by_advice.items())[:_MOST_FIXES]:
        if all(code) and len(code) <= _MOST_STATEMENTS:
            lines += [f"  fix: {advice}", f"      {'; '.join(code)}"]
        else:
            lines.append(f"  fix: {advice.removesuffix(', with')}")
    if problems[0].remedy:
        lines += [f"  {OR_REVERT}", f"      {problems[0].remedy}"]
    return lines


def _quieting(diagnosis: Diagnosis) -> list[str]:
    """Return each quieting, with the calls that it dropped and the way to end it."""
    lines = []
    quieting = [found for found in diagnosis.harmless if found.is_quieting]
    # What root's level drops would not have been written in any case.
    floor = min(
        (tree_of(group)["loggers"][0]["level"] for group in diagnosis.groups), default=0
    )
    dropped = [
        record
        for record in diagnosis.records
        if record["fate"] == DROPPED and record["level"] >= floor
    ]
    for found in quieting[:_MOST_LISTED]:
        calls = sum(
            record["count"]
            for record in dropped
            if within(record["logger"], found.logger)
        )
        lines += [
            f"  {found.library} at {found.line['place']}, {found.change}",
            f"    it dropped {count(calls, 'call')}, which may have held secrets",
            f"    to bring them back: {found.restore}  # {after(found.changed)}",
        ]
    if len(quieting) > _MOST_LISTED:
        lines.append(f"  and {len(quieting) - _MOST_LISTED} more")
    return lines


def _harmless(diagnosis: Diagnosis) -> list[str]:
    harmless = [found for found in diagnosis.harmless if not found.is_quieting]
    by_library = grouped(harmless, lambda found: found.library)
    lines = []
    for library, (first, *others) in by_library.items():
        more = f", and {len(others)} more" if others else ""
        lines.append(f"  {library} at {first.line['place']}, {first.change}{more}")
    return _shortened(lines)


def _calls(diagnosis: Diagnosis, is_brief: bool) -> list[str]:
    """Return the totals, who wrote the most, and what dropped the most."""
    records = diagnosis.records
    if not records:
        return []
    most = 1 if is_brief else _MOST_REASONS
    totals = model.calls_by(records, lambda record: record["fate"])
    lines = ["  " + ", ".join(f"{totals[fate]:,} {fate}" for fate in _FATES)]
    placed = [record for record in records if record["file"] is not None]
    trees = list(map(tree_of, diagnosis.groups))
    for writer in flood.loudest(placed, trees):
        lines.append(f"  {writer.records:,} written by logger {writer.logger}")
        if writer.to_paste:
            lines.append(f"      to quieten it: {writer.to_paste}  # {writer.place}")
    dropped = [record for record in placed if record["fate"] == DROPPED]
    by_reason = model.calls_by(dropped, lambda record: record["reason"])
    for reason, number in by_reason.most_common(most):
        lines.append(f"  {number:,} dropped: {reason}")
    if len(placed) < len(records):
        lines.append(
            f"  past {MOST_ENTRIES:,} entries in a process, the rest are only summed"
        )
    return lines


def _cut_off(diagnosis: Diagnosis, with_calls: bool) -> list[str]:
    """Return each library that logged past the user's handlers, and count the rest."""
    shown = [one for one in diagnosis.cut_off if one.records or not with_calls]
    lines = []
    for one in shown:
        records = f", {count(one.records, 'record')}" if one.records else ""
        lines.append(f"  {one.library}{records}, cut off {where(one.setter)}")
        lines += fix_of(one)
    silent = len(diagnosis.cut_off) - len(shown)
    if silent:
        libraries = "1 library" if silent == 1 else f"{silent} libraries"
        lines.append(f"  {libraries} that logged nothing, which --json lists")
    return lines


def _could_double(diagnosis: Diagnosis) -> list[str]:
    lines = []
    for problem in diagnosis.could_double:
        lines += [f"  {problem.symptom}", *_fixes([problem._replace(remedy=None)])]
    return lines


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
    rest = [process for group in others[_MOST_OTHER_TREES:] for process in group]
    if rest:
        lines += ["", f"and other trees ({name_of(rest)}), which --json lists"]
    return lines
