"""Finds where a library has overridden the application's set-up."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._base.frames import MISSING, peek, within
from ..._features import for_doctor
from ..._features.asked_call import user_frame
from ..._features.for_doctor import Overwrite
from ..._guard.blame.case import code_of
from ..._guard.blame.whose_logger import is_own_name
from ..._guard.owners.ownership import Owners, covering_change
from ..._guard.owners.packages import Code
from ..._guard.record.origins import CONFIGURE, CREATED, Frame, Origin
from ..._guard.record.recorder import Recorder
from ..._guard.watch.logging_settings import CLOSED, LOGGER_DISABLED
from ..._guard.watch.setting_types import Holder, Setting
from . import checks
from .causes import Cause, cause_of, launcher_cause

# The functions that set logging up, or loguru, after a library has taken it down.
_SET_UP_ANEW = {*CONFIGURE, "add"}

_OVERWROTE = "overwrote your {what}{values}"
_REMOVED = "removed one of your {what}"
_DISABLED = "disabled your logger {target}, which now drops its records"
_CHANGED = "changed {what}"  # loguru or structlog, where their defaults count as well


class Override(NamedTuple):
    """One thing that a library did. `yours` is where the application had set it."""

    wording: str  # the rest of a sentence about the library
    setting: Setting
    subject: Any
    key: object
    cause: Cause
    yours: Frame | None
    before: Any = MISSING  # the application's value, if it is a plain one

    @property
    def target(self) -> str:
        """Return which logger, handler or attribute is meant."""
        return self.setting.target(self.subject, self.key)

    def in_words(self) -> str:
        """Return what the library did."""
        setting, values = self.setting, ""
        what = f"setting {setting.name}"
        if setting.library:
            what = f"{setting.library} {self.target}"
        elif setting.holder == Holder.ROOT:
            what = f"root {self.key}"
        elif setting.holder in (Holder.LOGGER, Holder.HANDLER):
            what = f"{self.key} of {self.target}"
        if isinstance(self.before, int):  # a level or a switch
            now = setting.read(self.subject).get(self.key, MISSING)
            values = f": {setting.show(self.before)} -> {setting.show(now)}"
        return self.wording.format(what=what, values=values, target=self.target)


class Overrides:
    """Reads the origins of the values in effect.

    An override that `allow` covers is left out, and its entry is added to `matched`.
    """

    def __init__(self, recorder: Recorder, owners: Owners, matched: set[str]) -> None:
        self._matched = matched
        self._recorder = recorder
        self._origins = recorder.origins
        self._owners = owners

    def in_effect(self) -> list[Override]:
        """Return what has been overwritten, removed or disabled."""
        found = [*self._overwritten(), *self._disabled()]
        return [override for override in found if not self._is_allowed(override)]

    def _disabled(self) -> Iterator[Override]:
        """Yield the user's loggers that a library has disabled, one by one."""
        for logger, origin in checks.disabled(self._recorder, self._owners):
            key = "disabled"
            cause = cause_of(origin, LOGGER_DISABLED, key, self._owners)
            if cause and not is_own_name(logger.name, cause.code):
                made = self._user_frame(self._origins.find(logger, CREATED))
                yield Override(_DISABLED, LOGGER_DISABLED, logger, key, cause, made)

    def _user_frame(self, origin: Origin | None) -> Frame | None:
        return user_frame(origin, self._owners)

    def _overwritten(self) -> Iterator[Override]:
        """Yield at most one override for each value, and one for each lost member."""
        for subject, table in for_doctor.overwrites.items():
            found: dict[object, Override] = {}
            for overwrite in table.values():
                override = self._override_in(subject, overwrite)
                if not override:
                    continue
                member = overwrite.earlier if overwrite.is_removal else None
                value = overwrite.key, member
                if override.yours or value not in found:
                    found[value] = override
            yield from found.values()

    def _override_in(self, subject: object, overwrite: Overwrite) -> Override | None:
        """Return the override, if a library overwrote the user's value unasked.

        For loguru and structlog, a value that nobody had set counts as well.
        """
        setting, key = overwrite.setting, overwrite.key
        earlier = overwrite.earlier or self._maker_if_raised(subject, overwrite)
        yours = self._user_frame(earlier)
        if earlier and earlier.is_implied:
            yours = None  # the basicConfig() that a log call implies is nobody's set-up
        is_on_default = bool(setting.library) and not overwrite.earlier
        if setting is CLOSED or not (yours or is_on_default):
            return None
        now = setting.read(subject).get(key, MISSING)
        origin: Origin | None = overwrite.origin
        if setting.replaces_whole:  # whoever wrote last answers for it
            origin = self._origins.find(subject, key)
        if not self._is_in_effect(subject, overwrite, now):
            return None
        cause = cause_of(origin, setting, key, self._owners)
        is_set_directly = overwrite.earlier and yours is overwrite.earlier.caller
        if not cause and yours and is_set_directly:
            cause = launcher_cause(origin, overwrite.is_removal, self._owners)
        is_by_name = setting.holder == Holder.MODULE_NAME
        if not cause or (is_by_name and is_own_name(str(key), cause.code)):
            return None
        if yours:
            wording = _REMOVED if overwrite.is_removal else _OVERWROTE
            before = overwrite.plain_value
            return Override(wording, setting, subject, key, cause, yours, before)
        # On import, the guard itself has a note on that.
        if cause.caller and self._is_used_by_you(setting.library):
            return Override(_CHANGED, setting, subject, key, cause, None)
        return None

    def _maker_if_raised(self, subject: Any, overwrite: Overwrite) -> Origin | None:
        """Return who made a handler, if a call has raised its default level."""
        is_level = overwrite.setting.name == "handler.level"
        if not is_level or subject.level <= overwrite.plain_value:
            return None
        origin = self._origins.find(subject, "level")
        cause = cause_of(origin, overwrite.setting, "level", self._owners)
        # On import, that is a finding.
        return self._origins.find(subject, CREATED) if cause and cause.caller else None

    def _is_used_by_you(self, library: str) -> bool:
        """Return whether a module of the user's has imported loguru or structlog."""
        for name, module in sys.modules.copy().items():
            namespace = peek(module, "__dict__")
            values = list(namespace.values()) if type(namespace) is dict else []
            uses_it = any(_comes_from(value, library) for value in values)
            if uses_it and self._owners.is_yours(Code(name, namespace.get("__file__"))):
                return True
        return False

    def _is_in_effect(self, subject: object, overwrite: Overwrite, now: Any) -> bool:
        if overwrite.setting.replaces_whole:
            return not overwrite.is_about(now)
        is_there = any(map(overwrite.is_about, now))
        if not overwrite.is_removal:
            return is_there
        return not is_there and not self._is_set_up_anew(subject, overwrite, now)

    def _is_set_up_anew(
        self, subject: object, overwrite: Overwrite, members: Any
    ) -> bool:
        """Return whether the application has set up logging anew since a removal."""
        origins = [
            self._origins.find(subject, overwrite.key, member) for member in members
        ]
        if not all(map(self._user_frame, origins)):
            return False
        later = [
            origin
            for origin in origins
            if origin and origin.time > overwrite.origin.time
        ]
        return any(not _SET_UP_ANEW.isdisjoint(origin.routines) for origin in later)

    def _is_allowed(self, override: Override) -> bool:
        """Return whether `allow` names the library that was called, or its helper."""
        cause, allow = override.cause, self._owners.options.allow
        entries = []
        for code in {cause.code, *map(code_of, cause.frames[-1:])}:
            entries += covering_change(
                code, allow, override.setting.name, override.target
            )
        self._matched.update(map(str, entries))
        return bool(entries)


def _comes_from(value: object, library: str) -> bool:
    return value is sys.modules[library] or within(str(type(value).__module__), library)
