"""Why a finding is never undone, and the lines with which the user can take it out."""

from __future__ import annotations

from ..._base.json_text import to_readable_json
from ..._base.words import STANDARD_LEVELS, listed
from ..._findings import Finding

_MOST_LINES = 12


def why_they_stay(findings: list[Finding]) -> list[str]:
    """Return the lines of a report on one module's findings that no mode undoes."""
    lines = []
    for reason in dict.fromkeys(map(_reason, findings)):
        settings = [
            finding.setting for finding in findings if _reason(finding) == reason
        ]
        names = listed(list(dict.fromkeys(settings)))
        lines.append(f"  never undone, since {reason}: {names}")
    code = [line for finding in findings for line in _to_take_out(finding)]
    if len(code) > _MOST_LINES:
        code[_MOST_LINES:] = ["# and so on"]
    if code:
        lines.append("  to take that out yourself, add after the import")
    return lines + [f"    {line}" for line in code]


def _reason(finding: Finding) -> str:
    if finding.setting == "record_factory" or finding.target == "Logger.makeRecord":
        return "the package may depend on it"
    return "it may keep secrets out of your logs"


def _to_take_out(finding: Finding) -> list[str]:
    holder, _, attribute = finding.setting.partition(".")
    if holder == "logger":
        logger = f"logging.getLogger({to_readable_json(finding.target)})"
        if attribute == "level":
            return [f"{logger}.setLevel({_level(finding.before)})"]
        return [f"{logger}.{attribute} = {finding.before}"]
    if attribute == "formatter":
        return ["handler.setFormatter(formatter)  # your own two"]
    if finding.setting == "record_factory":
        return [
            "logging.setLogRecordFactory(saved)"
            "  # before the import: saved = logging.getLogRecordFactory()"
        ]
    if finding.setting in ("patched", "options"):
        place = f"logging.{finding.target.removeprefix('logging.')}"
        saved = f"saved_{place.rpartition('.')[2]}"
        return [f"{place} = {saved}  # before the import: {saved} = {place}"]
    return []


def _level(name: str) -> str:
    if name in STANDARD_LEVELS.values():
        return f"logging.{name}"
    return name if name.isdecimal() else to_readable_json(name)
