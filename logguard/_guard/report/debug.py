"""The lines of LOGGUARD_DEBUG: one for each change, with what was decided and why."""

from __future__ import annotations

from ..._base import words  # noqa: F401 (`show()` must not import it under the lock)
from ..._base.stderr import say_line
from ..blame import rules
from ..blame.case import Decision
from ..record.history import Write
from ..record.origins import Origin
from ..watch.setting_types import Change
from .places import place


def say_decision(write: Write, decision: Decision) -> None:
    """Tell of a write that the rules have judged."""
    blame = decision.blame
    if not blame or blame.is_tolerated:
        outcome = "not a finding"
    elif blame.is_unwatched or not blame.acts_at:
        outcome = "not a finding, but a note"
    elif rules.known_by(blame, write.change):
        outcome = "not a finding, since it is known"
    else:
        outcome = "a finding, if it lasts"
    say_change(write.change, write.origin, f"{outcome}: {decision.reason}")


def say_change(change: Change, origin: Origin | None, decision: str) -> None:
    """Say what changed and where, and then what was decided about it."""
    setting = change.setting
    what = f"{setting.name or change.key} of {change.target()}"
    values = f"{setting.show(change.before)} -> {setting.show(change.after)}"
    where = "at a line that is not known"
    if origin and origin.caller:
        where = f"at {place(origin.caller.file, origin.caller.line)}"
    elif origin and origin.importing:
        where = f"in {origin.importing[0]}"
    say_line(f"debug: {what}: {values}, {where}; {decision}")
