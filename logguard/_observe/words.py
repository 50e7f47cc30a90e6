"""Settings and their values, in words. It runs none of the program's code."""

from __future__ import annotations

import logging
import sys
from types import BuiltinFunctionType, FunctionType
from typing import TYPE_CHECKING, Any

from .settings import (
    CLOSED,
    HANDLERS,
    LEVELS,
    LOGGERS,
    MISSING,
    NAMESPACES,
    ROOT,
    ROOT_HANDLERS,
    Change,
    Filters,
    Flag,
    Level,
    Setting,
    peek,
)

if TYPE_CHECKING:
    from .._findings import Finding

_NUMBERS = {name: number for number, name in LEVELS.items()}


def target(change: Change) -> str:
    holder, subject = change.setting.holder, change.subject
    if change.setting.target or holder == ROOT:
        return change.setting.target or "root"
    if holder == LOGGERS:
        return str(subject.name)
    if holder == NAMESPACES:
        return f"{subject.__name__}.{change.key}"
    return describe(subject) if holder == HANDLERS else str(LEVELS.get(change.key, change.key))


def show(setting: Setting, value: Any) -> str:
    if setting is CLOSED:
        return "closed" if value is True else "open"
    if isinstance(setting, Flag):
        return str(bool(value))
    if isinstance(setting, Level):
        return level_name(value)
    return describe(value) if setting.scalar else f"[{', '.join(map(describe, value))}]"


def consequence(setting: Setting, finding: Finding) -> str:
    if setting is ROOT_HANDLERS and finding.before == "[]":
        return "your own basicConfig() now does nothing, and all records go to this package's handler"
    if setting is ROOT_HANDLERS and _only_adds(finding):
        return "all records also go to this package's handler, so some may appear twice"
    if isinstance(setting.effect, dict):
        return setting.effect.get(finding.after, setting.effect[""]).format_map(vars(finding))
    effect = setting.effect.format_map(vars(finding))
    return _threshold(finding, effect) if isinstance(setting, Level) else effect


def is_never_undone(setting: Setting, finding: Finding) -> bool:
    """Setting.stays(), for a finding that is only text by now."""
    if isinstance(setting, Filters):
        return _only_adds(finding)
    return setting.kept in setting.attributes or finding.target.endswith(f".{setting.kept}")


def _only_adds(finding: Finding) -> bool:
    return finding.before == "[]" or finding.after.startswith(finding.before[:-1] + ", ")


def _threshold(finding: Finding, which: str) -> str:
    before, after = _NUMBERS.get(finding.before), _NUMBERS.get(finding.after)
    inherits = finding.setting == "logger.level"
    if inherits and after == 0:
        return f"records {which} now follow its parent's level"
    if before is None or after is None or (inherits and before == 0):
        return f"records {which} now get through from {finding.after} up, and no others"
    names = [LEVELS[n] for n in sorted(LEVELS) if n and min(before, after) <= n < max(before, after)]
    span = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]])) or "the lowest"
    return f"{span} records {which} {'now get through' if after < before else 'are now dropped'}"


def level_name(level: object) -> str:
    if not isinstance(level, int):
        return describe(level)
    return str(LEVELS.get(level) or logging._levelToName.get(level) or int(level))


def describe(value: Any) -> str:
    """A short text for any value."""
    kind = type(value)
    if value is MISSING:
        return "(not set)"
    if value is None or issubclass(kind, (int, float, str)):
        return str(value)
    if issubclass(kind, logging.Handler):
        stream = peek(value, "stream")
        standard = [f"<{name}>" for name in ("stderr", "stdout") if stream is getattr(sys, name, None)]
        places = peek(value, "baseFilename"), *(standard if stream else ()), getattr(stream, "name", None)
        place = [place for place in places if isinstance(place, str)][:1]
        name = [f"name={value._name!r}"] if isinstance(peek(value, "_name"), str) else []
        return f"{kind.__name__}({', '.join(place + name)})"
    if issubclass(kind, logging.Formatter) and isinstance(peek(value, "_fmt"), str):
        return f"{kind.__name__}({value._fmt!r})"
    if kind is FunctionType:
        return _function(value)
    named = value if issubclass(kind, (type, BuiltinFunctionType)) else kind
    return f"{named.__module__}.{named.__qualname__}"


def _function(function: Any) -> str:
    """By its code, since functools.wraps copies the name of what it replaces."""
    module, code = str(function.__globals__.get("__name__")), function.__code__
    if module.startswith("logguard.") and hasattr(function, "__wrapped__"):
        return describe(function.__wrapped__)
    return f"{module}.{getattr(code, 'co_qualname', code.co_name).rpartition('<locals>.')[2]}"
