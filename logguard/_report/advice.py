"""The last lines of a report: what was done, and what the user can do."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from .._libraries.catalog import BY_NAME

if TYPE_CHECKING:
    from .._config.options import Options
    from .._findings import Finding
    from .._results import Reported


def advice(reported: list[Reported], options: Options) -> list[str]:
    """Return the advice for the findings of one module."""
    findings = [item.finding for item in reported]
    is_any_undone = any(finding.reverted for finding in findings)
    left = dict.fromkeys(
        finding.setting for finding in findings if not finding.reverted
    )
    lines = []
    if is_any_undone and left:
        lines.append(
            f"  left in place, since the package may depend on it: {', '.join(left)}"
        )

    if options.way.is_trial:
        opening = f"{options.way.remedy}, or accept it"
    elif is_any_undone:
        undone = "the rest is undone" if left else "undone"
        opening = f"{undone}; to keep the change, accept it"
    elif all(map(_is_never_undone, findings)):
        opening = "it is never undone, since the package may depend on it; accept it"
    else:
        opening = f"{options.way.remedy}, or accept it"
    return lines + _paste(opening, "allow", _allow_entries(findings), options)


def pastable(module: str) -> str:
    """Return a module's name as an entry that no list or shell would split."""
    return re.sub(r"[^\w.-]+", "*", module)


def _paste(
    opening: str, option: str, entries: list[str], options: Options
) -> list[str]:
    if not options.pyproject:
        return [
            f"  {opening} with",
            f'    LOGGUARD_{option.upper()}="{",".join(entries)}"',
        ]
    quoted = ", ".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
    table = "[tool.logguard] in pyproject.toml"
    return [f"  {opening} by adding to `{option}` under {table}:", f"    {quoted}"]


def _allow_entries(findings: list[Finding]) -> list[str]:
    entries = (f"{pastable(finding.module)}:{finding.setting}" for finding in findings)
    return list(dict.fromkeys(entries))


def _is_never_undone(finding: Finding) -> bool:
    setting = BY_NAME.get(finding.setting)
    return setting is None or setting.is_never_undone(finding)
