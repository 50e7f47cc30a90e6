"""LOGGUARD_DEBUG: one line for each change that is seen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base import words  # noqa: F401 (which `show()` would import under the lock)
from .._base.stderr import say_line
from .places import place

if TYPE_CHECKING:
    from .._record.stacks import Origin
    from .._watch.setting_types import Change


def explain(change: Change, origin: Origin | None, decision: str) -> None:
    """Say what changed and where, and then what was decided about it."""
    setting = change.setting
    what = f"{setting.name or change.key} of {change.target()}"
    values = f"{setting.show(change.before)} -> {setting.show(change.after)}"
    say_line(f"debug: {what}: {values}, {_where(origin)}; {decision}")


def _where(origin: Origin | None) -> str:
    if origin and origin.caller:
        return f"at {place(origin.caller.file, origin.caller.line)}"
    if origin and origin.importing:
        return f"in {origin.importing[0]}"
    return "at a line that is not known"
