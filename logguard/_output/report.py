"""Findings as text."""

from __future__ import annotations

import json
import linecache
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from .._observe import words
from .._observe.settings import BY_NAME
from .._stack import is_stdlib
from .._stderr import escape

if TYPE_CHECKING:
    from .._findings import Finding

_UNDO = {
    "environment": "LOGGUARD=revert",
    "install": 'logguard.install("revert")',
    "guard": 'logguard.guard("revert")',
    "pytest": "--logguard=revert",
    "run": "logguard run --mode revert",
}
_FEW = 3


def source_line(finding: Finding) -> str:
    if not finding.file or not finding.line:
        return ""
    try:
        linecache.checkcache(finding.file)
        namespace = getattr(sys.modules.get(finding.module), "__dict__", None)  # for its loader, in a zip
        return linecache.getline(finding.file, finding.line, namespace).strip()
    except Exception:
        return ""


def render(
    findings: Iterable[Finding],
    way: str,
    has_pyproject: bool,
    *,
    source: Callable[[Finding], str] = source_line,
    remark: Callable[[Finding], str] = lambda finding: "",
) -> str:
    """One block for each module. `way` is how the guard was started, and `remark` adds a line to a place."""
    blocks = []
    for group in _grouped(findings, lambda finding: finding.module):
        lines = [f"logguard: {_headline(group[0], way)}"]
        for place in _grouped(group, lambda finding: (finding.file, finding.line, remark(finding))):
            lines += _changes(place) + _place(place[0], source(place[0]))
            lines += [f"  {text}" for text in [remark(place[0])] if text]
        lines += _route(group[0], way) + _advice(group, way, has_pyproject)
        blocks.append("\n".join(map(escape, lines)))
    return "\n".join(blocks)


def one_line(findings: Sequence[Finding], way: str) -> str:
    """For findings of one module."""
    first, settings = findings[0], ", ".join(dict.fromkeys(finding.setting for finding in findings))
    outcome = "; undone" if any(finding.reverted for finding in findings) else ""
    return (
        f"{_headline(first, way)}: {settings}, in {first.module} at {place(first.file, first.line)}{outcome}"
    )


def by_module(findings: Iterable[Finding]) -> list[list[Finding]]:
    return _grouped(findings, lambda finding: finding.module)


def place(file: str | None, line: int | None) -> str:
    return shorten(file or "an unknown file") + (f":{line}" if line else "")


def shorten(file: str) -> str:
    """A path from where its package starts, or from the working directory."""
    if installed := re.match(r".*(?:site|dist)-packages[/\\](.+)", file):
        return installed.group(1)
    try:
        starts = [os.getcwd()], [entry for entry in sys.path if isinstance(entry, str) and entry]
    except OSError:
        return file
    for folders in starts:
        prefixes = [os.path.join(folder, "") for folder in folders if os.path.dirname(folder) != folder]
        if prefix := max(filter(file.startswith, prefixes), key=len, default=""):
            return file[len(prefix) :]
    return file


def entry(module: str) -> str:
    """A module as a name in the settings. A plug-in's name may hold what a list, or a shell, would split."""
    return re.sub(r"[^\w.-]+", "*", module)


def _grouped(findings: Iterable[Finding], key: Callable[[Finding], object]) -> list[list[Finding]]:
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(key(finding), []).append(finding)
    return list(groups.values())


def _headline(finding: Finding, way: str) -> str:
    who = " ".join(filter(None, [finding.distribution or finding.module, finding.version]))
    return f"{who} changed global logging {'in a guard() block' if way == 'guard' else 'on import'}"


def _changes(findings: list[Finding]) -> list[str]:
    lines = []
    for group in _grouped(findings, lambda finding: (finding.setting, finding.reverted)):
        setting = BY_NAME.get(group[0].setting)  # a journal may come from a release that watches more
        if len(group) > _FEW:
            lines.append(f"  {_many(group)}")
        else:
            lines += [
                f"  {_label(f)}: {f.before} -> {'another ' * (f.before == f.after)}{f.after}" for f in group
            ]
        if setting:
            lines.append(f"    {'for example, ' * (len(group) > 1)}{words.consequence(setting, group[0])}")
    return lines


def _label(finding: Finding) -> str:
    holder, dot, attribute = finding.setting.partition(".")
    if not dot:
        return (
            finding.setting if finding.setting == finding.target else f"{finding.setting} ({finding.target})"
        )
    return f"root {attribute}" if holder == "root" else f"{holder} {finding.target} {attribute}"


def _many(findings: list[Finding]) -> str:
    first, names = findings[0], ", ".join(finding.target for finding in findings[:_FEW])
    before, after = ({getattr(f, side) for f in findings} for side in ("before", "after"))
    values = f": {first.before if len(before) == 1 else '...'} -> {first.after if len(after) == 1 else '...'}"
    return f"{first.setting} of {names} and {len(findings) - _FEW} more{values}"


def _place(finding: Finding, source: str) -> list[str]:
    if finding.line is None:
        return [f"  in   {place(finding.file, None)} (no call into logging shows the line)"]
    lines = [f"  at   {place(finding.file, finding.line)}"]
    lines += [f"         {source[:200]}{'...' * (len(source) > 200)}"] if source else []
    callers = [step for step in finding.stack if not is_stdlib(step[0])]
    if callers and callers[-1][0] != finding.file:
        lines.append(f"         which calls logging through {place(*callers[-1])}")
    return lines


def _route(finding: Finding, way: str) -> list[str]:
    steps = list(finding.stack)
    if (here := (finding.file, finding.line)) in steps:
        steps = steps[: steps.index(here)]
    places = [place(*step) for step in steps if not is_stdlib(step[0])]
    if len(places) > 8:
        places[4:-3] = [f"({len(places) - 7} more)"]
    return [f"  via  {' > '.join([*places, finding.module])}"] if places else []


def _advice(findings: list[Finding], way: str, has_pyproject: bool) -> list[str]:
    undone = [finding for finding in findings if finding.reverted]
    left = list(dict.fromkeys(finding.setting for finding in findings if not finding.reverted))
    lines = []
    if undone and left:
        lines.append(f"  left in place, since the package may depend on it: {', '.join(left)}")
    if way == "check":
        opening = f"a program can undo it with {_UNDO['environment']}, or accept it"
    elif undone:
        opening = f"{'the rest is ' * bool(left)}undone; to keep the change, accept it"
    elif all(words.is_never_undone(BY_NAME[f.setting], f) for f in findings if f.setting in BY_NAME):
        opening = "it is never undone, since the package may depend on it; accept it"
    else:
        opening = f"undo it with {_UNDO[way]}, or accept it"
    entries = list(dict.fromkeys(f"{entry(finding.module)}:{finding.setting}" for finding in findings))
    if not has_pyproject:
        return [*lines, f"  {opening} with", f'    LOGGUARD_ALLOW="{",".join(entries)}"']
    pasted = ", ".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
    return [
        *lines,
        f"  {opening} by adding to `allow` under [tool.logguard] in pyproject.toml:",
        f"    {pasted}",
    ]
