"""Finds changes by comparing logging's state with what it was at the last look."""

from __future__ import annotations

import sys
from gc import get_referents
from operator import is_

from ..._base.frames import raise_if_programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hooks import Library
    from .setting_types import Change, Reading, Setting

_FIRST_FOLLOWED = 64
_LAST_FOLLOWED = 64


class Snapshot:
    """Remembers global logging state, and says what has changed since it last looked.

    Named loggers can be many, so they are not part of it. Only the lists of a few
    are *followed*, since a list can change without an assignment.
    """

    def __init__(self, libraries: list[Library], followed: Setting) -> None:
        self._libraries = libraries
        # By id: an object, and the last reading of each of its settings.
        self._seen: dict[int, tuple[object, dict[Setting, Reading]]] = {}
        # For the cheap test: the lists and dicts behind the settings, and their parts.
        self._containers: tuple[object, ...] = ()
        self._parts: list[object] | None = None
        # By the id of each followed logger: its list, and a copy of that.
        self._followed_setting = followed
        self._lists: dict[int, list[object]] = {}
        self._copies: dict[int, list[object]] = {}
        # The id of the object, and its setting, that a hook is writing just now.
        self.being_written: tuple[int, Setting] | None = None
        # Kept until the next sweep, since to let go of a handler takes the lock.
        self._overlooked: list[Change] = []
        self.sweep()

    def is_unchanged(self, exactly: bool) -> bool:
        """Return whether `sweep()` would surely find nothing. Every import asks twice.

        It has to be quick, so it reads no setting. It has the collector list what the
        watched dicts and lists refer to, and compares that with the last sweep's list.
        A proxy can fool `==`. So identities are compared if `exactly` is set, or if
        wrapt, which makes such proxies, has been imported.
        """
        try:
            earlier = self._parts
            if earlier is None or self._lists != self._copies:
                return False
            parts = get_referents(*self._containers)
            if exactly or "wrapt" in sys.modules:
                return len(parts) == len(earlier) and all(map(is_, parts, earlier))
            return parts == earlier
        except Exception as error:
            raise_if_programs(error)
            return False

    def sweep(self) -> list[Change]:
        """Return every change since the last look."""
        self._invalidate()
        self._overlooked.clear()
        pairs = [pair for library in self._libraries for pair in library.swept()]
        containers = [
            part for library in self._libraries for part in library.containers()
        ]
        for subject, setting in pairs:
            containers += setting.containers(subject)
        parts = get_referents(*containers)  # first, as a thread may write meanwhile

        followed = [self._seen[key] for key in self._lists]
        pairs += [(logger, self._followed_setting) for logger, _ in followed]
        changes = []
        for subject, setting in pairs:
            changes += self._reread(subject, setting)
        for key in self._seen.keys() - {id(subject) for subject, _ in pairs}:
            self._forget(key)
        self._containers = tuple(containers)
        self._parts = parts
        return changes

    def edited(self) -> list[tuple[object, Setting]]:
        """Return each object and setting that has had a direct edit. It needs no lock.

        Another thread may be in the middle of a hooked write, which is no such edit.
        """
        found = []
        for key, (subject, readings) in list(self._seen.items()):
            for setting, then in list(readings.items()):
                if not setting.diff(subject, then, setting.read(subject)):
                    continue
                # In this order, since that write may be ending just now.
                is_hooked = self.being_written == (key, setting)
                if not is_hooked and readings[setting] is then:
                    found.append((subject, setting))
        return found

    def overlook(self, edited: list[tuple[object, Setting]]) -> None:
        """Take what `edited()` has found as no change. It needs no lock."""
        for subject, setting in edited:
            self._overlooked += self._reread(subject, setting)

    def look(self, subject: object, setting: Setting) -> tuple[Reading, list[Change]]:
        """Return the values of one setting, and the changes since it was last read."""
        _, readings = self._seen.get(id(subject), (None, {}))
        if setting not in readings:
            return setting.read(subject), []
        changes = self._reread(subject, setting)
        if setting.containers(subject) and setting is not self._followed_setting:
            # The list may be a new one, and a member that left must be free to go.
            self._invalidate()
            for change in changes:
                for member in change.removed():
                    self._forget(id(member))
        return readings[setting], changes

    def readings(self) -> list[tuple[object, Setting, Reading]]:
        """Return each object and setting with its values, as of the last look."""
        return [
            (subject, setting, reading)
            for subject, readings in self._seen.values()
            for setting, reading in readings.items()
        ]

    def follow(self, logger: object) -> list[Change]:
        """Compare a named logger's handlers at each sweep from now on.

        Only the first loggers and the latest are followed. If one between those is
        dropped to make room, its last changes are returned.
        """
        if id(logger) not in self._lists:
            self._reread(logger, self._followed_setting)
        if len(self._lists) <= _FIRST_FOLLOWED + _LAST_FOLLOWED:
            return []
        dropped = list(self._lists)[_FIRST_FOLLOWED]
        dropped_logger, _ = self._seen[dropped]
        changes = self._reread(dropped_logger, self._followed_setting)
        self._forget(dropped)
        return changes

    def _reread(self, subject: object, setting: Setting) -> list[Change]:
        key = id(subject)
        _, readings = self._seen.setdefault(key, (subject, {}))
        then = readings.get(setting)
        if then is not None and setting.is_surely_unchanged(subject, then):
            return []
        now = readings[setting] = setting.read(subject)
        if setting is self._followed_setting:
            (members,) = now.values()
            self._lists[key] = members.home
            self._copies[key] = members.home[:]
        if then is None:
            return []
        return setting.diff(subject, then, now)

    def _invalidate(self) -> None:
        """Make the next checkpoint sweep."""
        self._parts = None
        self._containers = ()

    def _forget(self, key: int) -> None:
        for table in self._lists, self._copies, self._seen:
            table.pop(key, None)
