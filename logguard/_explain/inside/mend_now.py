"""The line that mends logging in a running notebook, where a restart costs work."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..._watch.handlers import loggers

if TYPE_CHECKING:
    from ..._watch.snapshot import Snapshot

# Whether a library may have set a subject's value, or added that member of its list.
IsForeign = Callable[[object, str, object], bool]

# A logger class and a record factory stay, since their package may depend on them.
_STATEMENTS = {
    "logger.disabled": (
        "[setattr(log, 'disabled', False) "
        "for log in logging.root.manager.loggerDict.values()]"
    ),
    "root.disabled": "logging.root.disabled = False",
    "disable": "logging.disable(logging.NOTSET)",
    "capture_warnings": "logging.captureWarnings(False)",
}


def changed_settings(snapshot: Snapshot, is_foreign: IsForeign) -> list[str]:
    """Return the names of the settings that others have taken from their defaults."""
    names = []
    for subject, setting, reading in snapshot.readings():
        for key, value in reading.items():
            if not setting.default or setting.show(value) == setting.default:
                continue
            members = setting.members(value) or [None]
            if all(is_foreign(subject, key, member) for member in members):
                names.append(setting.name)
    disabled = [logger for logger in loggers()[1:] if logger.disabled]
    if any(is_foreign(logger, "disabled", None) for logger in disabled):
        names.append("logger.disabled")
    return names


def mending_line(changed: list[str]) -> str:
    """Return the line that takes those changes away, or "" if none can be."""
    statements = [code for name, code in _STATEMENTS.items() if name in changed]
    if "root.handlers" in changed:
        is_flooded = "root.level" in changed and logging.root.level < logging.WARNING
        level = "WARNING" if is_flooded else "INFO"
        statements.append(f"logging.basicConfig(level=logging.{level}, force=True)")
    elif "root.level" in changed:
        statements.append("logging.root.setLevel(logging.WARNING)")
    return "; ".join(["import logging", *statements]) if statements else ""
