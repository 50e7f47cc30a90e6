"""The last lines of a report: what was done, and what the user can do."""

from __future__ import annotations

import json
import os
import re
import sys
from typing import TYPE_CHECKING

from .._base.paths import inside
from .._base.words import listed
from .._config.pyproject import nearest
from .._owners.packages import Code, locate

if TYPE_CHECKING:
    from .._config.options import Options
    from .._findings import Finding
    from .results import Reported

_MOST_TARGETS = 3


def advice(reported: list[Reported], options: Options) -> list[str]:
    """Return the advice for the findings of one module."""
    findings = [item.finding for item in reported]
    is_any_undone = any(finding.reverted for finding in findings)
    left = dict.fromkeys(one.setting for one in findings if not one.reverted)
    lines = []
    if is_any_undone and left:
        lines.append(
            f"  left in place, since the package may depend on it: {', '.join(left)}"
        )

    for name in dict.fromkeys(name for item in reported for name in item.streams):
        lines.append(f"  sys.{name} is put back too: the package had replaced it")

    if options.entry_point.is_trial:
        opening = f"{options.entry_point.remedy}, or accept it"
    elif is_any_undone and reported[0].left:
        others = listed(list(reported[0].left))
        lines.append(
            f"  its change to {others} is still in effect: see the note on that"
        )
        opening = "`logging` itself is put back; to keep that change too, accept it"
    elif is_any_undone:
        undone = "the rest is undone" if left else "undone"
        opening = f"{undone}; to keep the change, accept it"
    elif all(item.never_undone for item in reported):
        opening = "it is never undone, since the package may depend on it; accept it"
    else:
        opening = f"{_remedy(options)}, or accept it"
    own = reported[0].first_party
    if own and not options.entry_point.is_trial:
        lines += _paste(
            "if the package is your own, say so", "first_party", [own], options
        )
    return lines + _paste(opening, "allow", _allow_entries(findings, options), options)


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


def _remedy(options: Options) -> str:
    if hasattr(sys, "ps1"):  # a notebook or the prompt, where it is too late by now
        return f"restart, and {options.entry_point.remedy} before the import"
    return options.entry_point.remedy


def _paste(
    opening: str, option: str, entries: list[str], options: Options
) -> list[str]:
    if not options.pyproject:
        return [
            f"  {opening} with",
            f'    LOGGUARD_{option.upper()}="{",".join(entries)}"',
        ]
    quoted = ", ".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
    table = f"[tool.logguard] in {_pyproject_name(options.pyproject, options.cwd)}"
    key = option.replace("_", "-")
    return [f"  {opening} by adding to `{key}` under {table}:", f"    {quoted}"]


def _pyproject_name(path: str, cwd: str | None) -> str:
    """Return "pyproject.toml", or its relative path if there is a nearer one."""
    if not cwd or path == nearest(cwd):
        return "pyproject.toml"
    return os.path.relpath(path, cwd)


def _allow_entries(findings: list[Finding], options: Options) -> list[str]:
    """Return entries as narrow as can be pasted, so that a later change still shows."""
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
