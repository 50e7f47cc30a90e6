"""The last lines of a report: what was done, and what the user can do."""

from __future__ import annotations

import os
import re
import sys
from typing import TYPE_CHECKING

from .._base.json_text import to_readable_json
from .._base.paths import inside
from .._base.shell import assignment
from .._base.words import listed
from .._config.pyproject import nearest, table_in
from .._owners.packages import Code, locate
from .instead import write_instead

if TYPE_CHECKING:
    from .._config.options import Options
    from .._findings import Finding
    from .results import Reported

_MOST_TARGETS = 3  # for one setting
_MOST_ENTRIES = 3  # for one package


def advice(reported: list[Reported], entries: list[str], options: Options) -> list[str]:
    """Return the advice for the findings of one module, which `entries` cover."""
    first = reported[0]
    lines = _remarks(reported, options)
    if options.entry_point.is_trial:
        return lines + _for_authors(reported)
    if first.is_own:
        lines += _for_authors(reported)
    own = []
    if first.first_party:
        opening = "if the package is your own, say so"
        own = _paste(opening, "first_party", [first.first_party], options)
    state = _state(reported, options)
    if options.fails:
        return [*lines, f"  {state}", *own]  # `to_pass()` follows the last module
    accept = _accept(reported)
    return lines + own + _paste(f"{state}{accept}", "allow", entries, options)


def to_pass(
    reported: list[Reported], entries: list[str], options: Options
) -> list[str]:
    """Return the last advice of a run that fails. Under `known`, undoing goes on."""
    opening = "to let this run pass, and change nothing else, mark it as known"
    how, *to_paste = _known_with(entries, options)
    lines = [
        f"logguard: {opening} {how}",
        *(f"    {line}" for line in to_paste),
        "  `allow` would pass it too, but keeps the change in production",
    ]
    # A trial's blocks are for the authors, so what a user can do comes here.
    others = [item for item in reported if not item.is_own]
    if options.entry_point.is_trial and others:
        lines.append(f"  {_state(others, options)}")
    return lines


def entries_by_module(
    findings: list[Finding], options: Options
) -> dict[str, list[str]]:
    """Return the entries of `allow` or `known` that cover each module's findings.

    They are as narrow as can be pasted, so that a later change still shows. But a
    package that would need many is named as a whole.
    """
    by_package: dict[str, dict[str, list[Finding]]] = {}
    for finding in findings:
        package = package_name_for(Code(finding.module, finding.file), options)
        modules = by_package.setdefault(package, {})
        modules.setdefault(finding.module, []).append(finding)
    entries: dict[str, list[str]] = {}
    for package, modules in by_package.items():
        narrow = {name: _narrow_entries(own, options) for name, own in modules.items()}
        are_many = sum(map(len, narrow.values())) > _MOST_ENTRIES
        entries |= {name: [package] for name in modules} if are_many else narrow
    return entries


def no_longer_run(filters: list[str]) -> str:
    """Return the warning on the filters of a handler that has been taken off."""
    names = list(dict.fromkeys(filters))
    what = f"its filters {listed(names)} no longer run"
    if len(names) == 1:
        what = f"its filter {names[0]} no longer runs"
    return f"{what}; if that kept secrets out of your logs, filter your own handlers"


def name_for(code: Code, options: Options) -> str:
    """Return the entry for a module. For a plug-in loaded by path, that is a folder."""
    is_importable = _is_plain(code.module) and locate(*code).base is not None
    if is_importable or not code.file or not os.path.isabs(code.file):
        return re.sub(r"[^\w.-]+", "*", code.module)
    base = os.path.dirname(options.pyproject) if options.pyproject else options.cwd
    folder = os.path.dirname(code.file)
    path = code.file if folder == base else folder
    if base and inside(path, base):
        path = os.path.relpath(path, base)
    # Commas and the shell's special characters become wildcards.
    return re.sub(r"""[,"$`!]""", "*", path.replace(os.sep, "/"))


def package_name_for(code: Code, options: Options) -> str:
    """Return the entry for the whole package of a module."""
    location = locate(*code)
    return location.package if location.base else name_for(code, options)


def _for_authors(reported: list[Reported]) -> list[str]:
    """Return how to end a change in the package itself, and how to see it."""
    ways = write_instead(item.finding.setting for item in reported)
    lines = ["  in the package, do this instead", *(f"    {way}" for way in ways)]
    command = reported[0].command
    if command:
        lines += ["  to see the change without logguard, run", f"    {command}"]
    return lines


def _remarks(reported: list[Reported], options: Options) -> list[str]:
    """Return what an undo has left alone, and what else it has put back."""
    lines = []
    is_any_undone = _is_any_undone(reported)
    left = _left_in_place(reported)
    if is_any_undone and left:
        reason = "since the package may depend on it"
        lines.append(f"  left in place, {reason}: {', '.join(left)}")
    for name in dict.fromkeys(name for item in reported for name in item.streams):
        lines.append(f"  sys.{name} is put back too: the package had replaced it")
    filters = [name for item in reported for name in item.filters]
    if filters and not options.entry_point.is_trial:
        lines.append(f"  its handler is taken off, so {no_longer_run(filters)}")
    if is_any_undone and reported[0].left and not options.entry_point.is_trial:
        others = listed(list(reported[0].left))
        lines.append(
            f"  its change to {others} is still in effect: see the note on that"
        )
    return lines


def _state(reported: list[Reported], options: Options) -> str:
    """Return that the changes are undone, or else how they can be."""
    if all(item.never_undone for item in reported):
        return "it is never undone, since the package may depend on it"
    if options.entry_point.is_trial or not _is_any_undone(reported):
        return _remedy(options)
    if reported[0].left:
        return "`logging` itself is put back"
    return "the rest is undone" if _left_in_place(reported) else "undone"


def _accept(reported: list[Reported]) -> str:
    """Return the words that lead from `_state()` to an entry of `allow`."""
    if all(item.never_undone for item in reported):
        return "; accept it"
    if not _is_any_undone(reported):
        return ", or accept it"
    if reported[0].left:
        return "; to keep that change too, accept it"
    return "; to keep the change, accept it"


def _known_with(entries: list[str], options: Options) -> list[str]:
    """Return how to add to `known`, and then the lines to paste."""
    if not options.pyproject:
        everything = [*map(str, options.known), *entries]
        return ["with", assignment("LOGGUARD_KNOWN", ",".join(everything))]
    name = _pyproject_name(options.pyproject, options.cwd)
    quoted = ", ".join(map(to_readable_json, entries))
    table = table_in(options.pyproject)
    if table is None:
        return [f"by adding to {name}:", "[tool.logguard]", f"known = [{quoted}]"]
    where = f"under [tool.logguard] in {name}:"
    earlier = table.get("known")
    if earlier is None:
        return [f"by adding {where}", f"known = [{quoted}]"]
    if isinstance(earlier, str):
        line = f"known = [{to_readable_json(earlier)}, {quoted}]"
        return [f"by replacing `known` {where}", line]
    return [f"by adding to `known` {where}", f"{quoted},"]


def _is_any_undone(reported: list[Reported]) -> bool:
    return any(item.finding.reverted for item in reported)


def _left_in_place(reported: list[Reported]) -> list[str]:
    findings = [item.finding for item in reported]
    return list(dict.fromkeys(one.setting for one in findings if not one.reverted))


def _remedy(options: Options) -> str:
    if hasattr(sys, "ps1"):  # a notebook or the prompt, where it is too late by now
        return f"restart, and {options.entry_point.remedy} before the import"
    return options.entry_point.remedy


def _paste(
    opening: str, option: str, entries: list[str], options: Options
) -> list[str]:
    if not options.pyproject:
        variable = assignment(f"LOGGUARD_{option.upper()}", ",".join(entries))
        return [f"  {opening} with", f"    {variable}"]
    quoted = ", ".join(map(to_readable_json, entries))
    table = f"[tool.logguard] in {_pyproject_name(options.pyproject, options.cwd)}"
    key = option.replace("_", "-")
    return [f"  {opening} by adding to `{key}` under {table}:", f"    {quoted}"]


def _pyproject_name(path: str, cwd: str | None) -> str:
    """Return "pyproject.toml", or its relative path if there is a nearer one."""
    if not cwd or path == nearest(cwd):
        return "pyproject.toml"
    return os.path.relpath(path, cwd)


def _narrow_entries(findings: list[Finding], options: Options) -> list[str]:
    first = findings[0]
    name = first.module
    if not _is_plain(name):
        name = name_for(Code(first.module, first.file), options)
    entries = []
    for setting in dict.fromkeys(finding.setting for finding in findings):
        targets = dict.fromkeys(f.target for f in findings if f.setting == setting)
        can_be_listed = len(targets) <= _MOST_TARGETS and all(map(_is_plain, targets))
        if setting.startswith("logger.") and can_be_listed:
            entries += [f"{name}:{setting}:{target}" for target in targets]
        else:
            entries.append(f"{name}:{setting}")
    return entries


def _is_plain(name: str) -> bool:
    """Return whether a name can stand in an entry as it is."""
    return re.fullmatch(r"[\w.-]+", name) is not None
