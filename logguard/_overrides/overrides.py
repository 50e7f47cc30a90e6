"""Finds where a library has overridden the application's set-up."""

from __future__ import annotations

import enum
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.frames import MISSING
from .._blame.case import code_of
from .._blame.whose_logger import is_own_name
from .._owners.ownership import Owners, covering_change
from .._record.origins import CONFIGURE, CREATED
from .._watch.handlers import Queues
from .._watch.logging_settings import CLOSED, LOGGER_DISABLED, ROOT_HANDLERS, ROOT_LEVEL
from .._watch.setting_types import Holder
from . import checks
from .causes import Cause, cause_of, launcher_cause, user_frame

if TYPE_CHECKING:
    from .._config.entries import Name
    from .._record.origins import Frame, IgnoredConfig, Origin, Overwrite
    from .._record.recorder import Recorder
    from .._watch.setting_types import Setting

# The functions that set logging up, or loguru, after a library has taken it down.
_SET_UP_ANEW = {*CONFIGURE, "add"}


class Kind(enum.Enum):
    """What a library has done to the application's set-up."""

    BLOCKED = enum.auto()  # its handler made basicConfig() do nothing
    SET_LEVEL = enum.auto()  # and the level that it set beside that handler stays
    OVERWROTE = enum.auto()
    REMOVED = enum.auto()
    DOUBLED = enum.auto()
    CLOSED = enum.auto()
    DISABLED = enum.auto()
    CHANGED = enum.auto()  # loguru or structlog, where their defaults count as well


class Override(NamedTuple):
    """One thing that a library did. `yours` is where the application had set it."""

    kind: Kind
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
        """Return what has been overwritten, removed, doubled, closed or disabled."""
        found = [*self._doubled(), *self._closed()]
        return self.overwritten() + self._not_allowed(found) + self.disabled()

    def overwritten(self) -> list[Override]:
        """Return the values that were overwritten, and the members removed."""
        return self._not_allowed(list(self._overwritten()))

    def disabled(self) -> list[Override]:
        """Return the user's loggers that a library has disabled."""
        found = []
        for logger, origin in checks.disabled(self._recorder, self._owners):
            key = "disabled"
            cause = cause_of(origin, LOGGER_DISABLED, key, self._owners)
            if cause and not is_own_name(logger.name, cause.code):
                made = self._user_frame(self._origins.find(logger, CREATED))
                found.append(
                    Override(Kind.DISABLED, LOGGER_DISABLED, logger, key, cause, made)
                )
        return self._not_allowed(found)

    def blocking(self, ignored: IgnoredConfig) -> list[Override]:
        """Return what libraries did to make the application's basicConfig() a no-op."""
        yours = self._user_frame(ignored.origin)
        # With a handler of the application's there, it would have done nothing anyway.
        if not yours or any(map(self._user_frame, ignored.handlers)):
            return []
        suspects: list[tuple[Kind, Setting, Origin | None]]
        suspects = [(Kind.BLOCKED, ROOT_HANDLERS, one) for one in ignored.handlers]
        suspects.append((Kind.SET_LEVEL, ROOT_LEVEL, ignored.level))
        found = []
        for kind, setting, origin in suspects:
            key = setting.attributes[0]
            cause = cause_of(origin, setting, key, self._owners)
            if cause:
                found.append(Override(kind, setting, logging.root, key, cause, yours))
        found = self._not_allowed(found)
        # A level counts only if the call that set it has added a handler too.
        calls = [one.cause.call for one in found if one.kind is Kind.BLOCKED]
        return [one for one in found if one.cause.call in calls]

    def _user_frame(self, origin: Origin | None) -> Frame | None:
        return user_frame(origin, self._owners)

    def _overwritten(self) -> Iterator[Override]:
        """Yield at most one override for each value, and one for each lost member."""
        for subject, overwrites in self._origins.overwrites():
            found: dict[object, Override] = {}
            for overwrite in overwrites:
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
        yours = self._user_frame(overwrite.earlier)
        if overwrite.earlier and overwrite.earlier.is_implied:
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
        if (
            not cause
            and yours
            and overwrite.earlier
            and yours is overwrite.earlier.caller
        ):
            cause = launcher_cause(origin, overwrite.is_removal, self._owners)
        is_by_name = setting.holder == Holder.MODULE_NAME
        if not cause or (is_by_name and is_own_name(str(key), cause.code)):
            return None
        if not yours:
            return Override(Kind.CHANGED, setting, subject, key, cause, None)
        kind = Kind.REMOVED if overwrite.is_removal else Kind.OVERWROTE
        return Override(
            kind, setting, subject, key, cause, yours, overwrite.plain_value
        )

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
        later = [one for one in origins if one and one.time > overwrite.origin.time]
        return any(not _SET_UP_ANEW.isdisjoint(origin.routines) for origin in later)

    def _doubled(self) -> Iterator[Override]:
        """Yield each handler on root that a library has added beside the user's."""
        root, key = logging.root, "handlers"
        for group in checks.doubled(root, Queues()).values():
            yours = None
            for attached in group:
                origin = self._origins.find(root, key, attached.handler)
                cause = cause_of(origin, ROOT_HANDLERS, key, self._owners)
                if cause and yours:
                    yield Override(Kind.DOUBLED, ROOT_HANDLERS, root, key, cause, yours)
                yours = yours or self._user_frame(origin)

    def _closed(self) -> Iterator[Override]:
        for handler in {id(one): one for _, one in checks.closed()}.values():
            made = self._user_frame(self._origins.find(handler, CREATED))
            closed = self._origins.find(handler, "closed")
            cause = cause_of(closed, CLOSED, "closed", self._owners)
            if cause and made:
                yield Override(Kind.CLOSED, CLOSED, handler, "closed", cause, made)

    def _not_allowed(self, overrides: list[Override]) -> list[Override]:
        left = []
        for override in overrides:
            entries = self._allowed_by(override)
            self._matched.update(map(str, entries))
            if not entries:
                left.append(override)
        return left

    def _allowed_by(self, override: Override) -> list[Name]:
        """Return the entries for the library that was called, or for its helper."""
        cause = override.cause
        allow = self._owners.options.allow
        entries = []
        for code in {cause.code, *map(code_of, cause.frames[-1:])}:
            entries += covering_change(
                code, allow, override.setting.name, override.target
            )
        return entries
