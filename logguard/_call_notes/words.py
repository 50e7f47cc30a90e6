"""What a library has done to the application's set-up, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._watch.setting_types import MISSING, Holder
from .overrides import Defeat, Kind

if TYPE_CHECKING:
    pass

_DEEDS = {
    Kind.BLOCKED: "put a handler on root, so your basicConfig() does nothing",
    Kind.SET_LEVEL: "set the root level, which your basicConfig() then leaves as it is",
    Kind.OVERWROTE: "overwrote your {what}{values}",
    Kind.REMOVED: "removed one of your {what}",
    Kind.DOUBLED: "added a handler on root beside yours, so each line is written twice",
    Kind.CLOSED: "closed your handler {target}, which now drops its records",
    Kind.DISABLED: "disabled your logger {target}, which now drops its records",
    Kind.CHANGED: "changed {what}",
}


def deed(defeat: Defeat) -> str:
    """Return what the library did, as the rest of a sentence about it."""
    template = _DEEDS[defeat.kind]
    return template.format(
        what=_what(defeat), values=_values(defeat), target=defeat.target
    )


def _what(defeat: Defeat) -> str:
    setting = defeat.setting
    if setting.library:
        return f"{setting.library} {defeat.target}"
    if setting.holder == Holder.ROOT:
        return f"root {defeat.key}"
    if setting.holder in (Holder.LOGGER, Holder.HANDLER):
        return f"{defeat.key} of {defeat.target}"
    return f"setting {setting.name}"


def _values(defeat: Defeat) -> str:
    if not isinstance(defeat.before, int):  # a level or a switch
        return ""
    now = defeat.setting.read(defeat.subject).get(defeat.key, MISSING)
    return f": {defeat.setting.show(defeat.before)} -> {defeat.setting.show(now)}"
