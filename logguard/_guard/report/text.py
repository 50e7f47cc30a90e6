"""Findings and notes as text."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ..._base.frames import is_stdlib_file
from ..._base.grouping import grouped
from ..._base.stderr import escape
from ..._config.options import Options
from ..._findings import Finding
from ..watch.hooks import SETTINGS_BY_NAME
from .advice import advice, to_pass
from .entries import entries_by_module
from .places import MOST_SOURCE, cut, place
from .results import Note, Reported

_MOST_LISTED = 3  # changes of one kind, before they become one line
_MOST_STEPS = 8


def render(
    reported: list[Reported],
    options: Options,
    remark: Callable[[Reported], str] | None = None,
    is_last_word: bool = True,
) -> str:
    """Return one block for each module. `remark` gives a last line for each place.

    Only the last word of a run that fails says how to let it pass.
    """

    def place_of(item: Reported) -> tuple[object, object, str]:
        return item.finding.file, item.finding.line, remark(item) if remark else ""

    entries = entries_by_module([item.finding for item in reported], options)
    lines = []
    for group in by_module(reported):
        lines.append(f"logguard: {_headline(group[0])}")
        for at_one_place in grouped(group, place_of).values():
            first = at_one_place[0]
            lines += _changes(at_one_place)
            lines += _place(first)
            if remark:
                lines.append(f"  {remark(first)}")
        lines += _route(group[0].finding, options.entry_point.is_trial)
        lines += advice(group, entries[group[0].finding.module], options)
    if options.fails and entries and is_last_word:
        each_once = dict.fromkeys(entry for own in entries.values() for entry in own)
        lines += to_pass(reported, list(each_once), options)
    return "\n".join(map(escape, lines))


def render_note(note: Note) -> str:
    """Return a note, with its further lines indented."""
    lines = [f"logguard: {note.text}", *(f"  {line}" for line in note.details)]
    return "\n".join(map(escape, lines))


def one_line(reported: list[Reported]) -> str:
    """Return the findings of one module as one line, and whether they are undone."""
    is_undone = any(item.finding.reverted for item in reported) and not reported[0].left
    return f"{summary(reported)}; undone" if is_undone else summary(reported)


def summary(reported: list[Reported]) -> str:
    """Return what one module has changed, and where."""
    first = reported[0].finding
    settings = ", ".join(dict.fromkeys(item.finding.setting for item in reported))
    where = f"in {first.module} at {place(first.file, first.line)}"
    return f"{_headline(reported[0])}: {settings}, {where}"


def by_module(reported: Iterable[Reported]) -> list[list[Reported]]:
    """Return the findings of each module."""
    return list(grouped(reported, lambda item: item.finding.module).values())


def _headline(item: Reported) -> str:
    finding = item.finding
    who = finding.distribution or finding.module
    if finding.version:
        who += f" {finding.version}"
    return f"{who} changed global logging {item.occasion or 'on import'}"


def _changes(reported: list[Reported]) -> list[str]:
    lines = []
    alike = grouped(
        reported, lambda item: (item.finding.setting, item.finding.reverted)
    )
    for group in alike.values():
        findings = [item.finding for item in group]
        if len(findings) > _MOST_LISTED:
            lines.append(f"  {_many_changes(findings)}")
        else:
            lines += [f"  {_one_change(finding)}" for finding in findings]
        setting = SETTINGS_BY_NAME.get(findings[0].setting)
        if group[0].effect or group[0].is_beside:  # a journal of 0.5 has no effect
            lines.append(f"    {group[0].effect or 'your own set-up works beside it'}")
        elif setting:  # a journal may come from a release that watches more
            opening = "for example, " if len(findings) > 1 else ""
            lines.append(f"    {opening}{setting.consequence(findings[0])}")
    return lines


def _one_change(finding: Finding) -> str:
    looks_the_same = finding.before == finding.after
    after = f"another {finding.after}" if looks_the_same else finding.after
    return f"{_label(finding)}: {finding.before} -> {after}"


def _label(finding: Finding) -> str:
    holder, _, attribute = finding.setting.partition(".")
    if holder == "root":
        return f"root {attribute}"
    if holder in ("logger", "handler"):
        return f"{holder} {finding.target} {attribute}"
    if finding.target in (finding.setting, attribute):
        return finding.setting
    return f"{finding.setting} ({finding.target})"


def _many_changes(findings: list[Finding]) -> str:
    names = ", ".join(finding.target for finding in findings[:_MOST_LISTED])
    targets = f"{names} and {len(findings) - _MOST_LISTED} more"
    before = _common({finding.before for finding in findings})
    after = _common({finding.after for finding in findings})
    return f"{findings[0].setting} of {targets}: {before} -> {after}"


def _common(values: set[str]) -> str:
    return values.pop() if len(values) == 1 else "..."


def _place(item: Reported) -> list[str]:
    finding = item.finding
    if finding.line is None:
        return [
            f"  in   {place(finding.file, None)} (no call into logging shows the line)"
        ]
    lines = [f"  at   {place(finding.file, finding.line)}"]
    if item.source:
        lines.append(f"         {cut(item.source, MOST_SOURCE)}")
    callers = [(file, line) for file, line in finding.stack if not is_stdlib_file(file)]
    if callers and callers[-1][0] != finding.file:
        lines.append(f"         which calls logging through {place(*callers[-1])}")
    return lines


def _route(finding: Finding, is_trial: bool) -> list[str]:
    places = []
    for file, line in finding.stack:
        if (file, line) == (finding.file, finding.line):
            break
        is_our_command = is_trial and file == "<string>"
        if not is_stdlib_file(file) and not is_our_command:
            places.append(place(file, line))
    if not places:
        return []
    if len(places) > _MOST_STEPS:
        places[4:-3] = [f"({len(places[4:-3])} more)"]
    return [f"  via  {' > '.join([*places, finding.module])}"]
