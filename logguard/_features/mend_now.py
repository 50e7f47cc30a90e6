"""The line that mends logging in a running notebook, where a restart costs work."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from .._base.words import STANDARD_LEVELS
from .._guard.watch.handlers import loggers
from .._guard.watch.logging_settings import ROOT_HANDLERS, ROOT_LEVEL

if TYPE_CHECKING:
    from .._guard.watch.snapshot import Snapshot

# Whether a library may have set a subject's value, or added that member of its list.
# None says that nobody saw who did.
IsForeign = Callable[[object, object, object], bool | None]

# A logger class and a record factory stay, since their package may depend on them.
_STATEMENTS = {
    "logger.disabled": (
        "[setattr(log, 'disabled', False) "
        "for log in logging.root.manager.loggerDict.values()]"
    ),
    "level_names": (
        f"[logging.addLevelName(*pair) for pair in {list(STANDARD_LEVELS.items())}]"
    ),
    "root.disabled": "logging.root.disabled = False",
    "disable": "logging.disable(logging.NOTSET)",
    "capture_warnings": "logging.captureWarnings(False)",
}


def changed_settings(snapshot: Snapshot, is_foreign: IsForeign) -> list[str]:
    """Return the names of the settings that others have taken from their defaults."""
    names = []
    for subject, setting, reading in snapshot.readings():
        if setting in (ROOT_HANDLERS, ROOT_LEVEL) and is_root_ordinary(is_foreign):
            continue
        for key, value in reading.items():
            if not setting.default or setting.show(value) == setting.default:
                continue
            members = setting.members(value) or [None]
            if all(is_foreign(subject, key, member) is not False for member in members):
                names.append(setting.name)
    for number, name in STANDARD_LEVELS.items():
        is_renamed = logging._levelToName.get(number) != name
        if is_renamed and is_foreign(logging, number, None) is not False:
            names.append("level_names")
            break
    disabled = [logger for logger in loggers()[1:] if logger.disabled]
    if any(is_foreign(logger, "disabled", None) is not False for logger in disabled):
        names.append("logger.disabled")
    return names


def is_root_ordinary(is_foreign: IsForeign) -> bool:
    """Return whether root is at INFO with one handler, and nobody saw who set that.

    That is as likely the user's own set-up as a library's, and no line may spoil it.
    """
    root = logging.root
    if root.level != logging.INFO or len(root.handlers) != 1:
        return False
    return is_foreign(root, "handlers", root.handlers[0]) is None


def mending_line(changed: list[str]) -> str:
    """Return the line that takes those changes away, or "" if none can be."""
    statements = [code for name, code in _STATEMENTS.items() if name in changed]
    # The user may have asked for INFO, unless that is just what a library has set.
    is_flooded = "root.level" in changed and logging.root.level == logging.INFO
    level = "WARNING" if is_flooded or not logging.root.handlers else "INFO"
    if "root.handlers" in changed:
        statements.append(f"logging.basicConfig(level=logging.{level}, force=True)")
    elif "root.level" in changed:
        statements.append(f"logging.root.setLevel(logging.{level})")
    return "; ".join(["import logging", *statements]) if statements else ""
