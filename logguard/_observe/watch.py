"""Snapshot and diff: the one detector of changes."""

from __future__ import annotations

import logging
import sys
from gc import get_referents
from operator import is_

from .._stack import clock
from .settings import (
    BY_MUTATOR,
    HANDLERS,
    LOGGER_HANDLERS,
    LOGGERS,
    MANAGER,
    MISSING,
    MODULE,
    NAMESPACES,
    ROOT,
    SETTINGS,
    peek,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .settings import Change, Setting

    Reading = dict[Any, Any]

_HELD_BY = {
    holder: [setting for setting in SETTINGS if setting.holder == holder]
    for holder in (ROOT, LOGGERS, HANDLERS, MANAGER, MODULE, NAMESPACES)
}
# Loggers and handlers can be many. Assigning to one is always witnessed, so only their lists need reading.
_SWEPT = {**_HELD_BY, HANDLERS: [setting for setting in _HELD_BY[HANDLERS] if not setting.scalar]}
_MOST_FOLLOWED = 128
_GLOBALS = vars(logging).values()


_VALID_VERSION_TAG = 1 << 19
_flags = vars(type)["__flags__"].__get__


class Watch:
    """Remembers global logging state, and says what has changed since it last looked."""

    def __init__(self, classes: list[type], tripwire: type | None) -> None:
        self.root: logging.Logger = logging.root
        self.manager = logging.Logger.manager
        self._namespaces, self._tripwire = [logging, *classes], tripwire
        # A subject and its reading. eventlet looks for logging's lock to replace it, but not in a tuple.
        self._seen: dict[tuple[int, Setting], list[Any]] = {}
        self._containers: tuple[object, ...] = ()
        self._names: list[object] = []  # the values in logging's globals
        self._held: list[object] = []  # and those in the containers
        # Named loggers that are followed, by id: since when (-1 if for good), their lists, and copies.
        self.followed: dict[int, int] = {}
        self.last_followed = -1
        self._lists: list[list[object]] = []
        self._copies: list[list[object]] = []
        self.sweep()

    def unchanged(self, exactly: bool) -> bool:
        """The cheap test of every checkpoint.

        A proxy that compares equal can fool it, so it pays for identity if `exactly`, or if wrapt is in use.
        """
        try:
            names, held = [*_GLOBALS], get_referents(*self._containers)
            if names != self._names or held != self._held or self._lists != self._copies:
                return False
            if self._tripwire is not None and not _flags(self._tripwire) & _VALID_VERSION_TAG:
                return False
            if exactly or "wrapt" in sys.modules:
                return all(map(is_, names, self._names)) and all(map(is_, held, self._held))
            return True
        except Exception:
            return False

    def sweep(self) -> list[Change]:
        """Every change since the last look."""
        # Programs and tests replace these two, sometimes with things that are not loggers at all.
        if issubclass(type(logging.root), logging.Logger):
            self.root = logging.root
        if issubclass(type(manager := getattr(logging.Logger, "manager", None)), logging.Manager):
            self.manager = manager  # type: ignore[assignment]
        handlers = peek(self.root, "handlers")
        subjects: dict[str, Iterable[object]] = {
            ROOT: [self.root],
            HANDLERS: handlers[:] if isinstance(handlers, list) else (),
            MANAGER: [self.manager],
            MODULE: [logging],
            NAMESPACES: self._namespaces,
        }
        pairs = [(x, setting) for holder in subjects for x in subjects[holder] for setting in _SWEPT[holder]]
        if wire := self._tripwire:
            hasattr(wire, "mro")  # any lookup sets the flag
        # The collector reads the root logger without building its __dict__, which would slow every log call.
        own = [part for part in get_referents(self.root) if type(part) is dict and "level" in part]
        held = [c for x, s in pairs if not (wire and type(x) is type) for c in s.containers(x)]
        self._containers = (self.root, *own, *held)
        self._names, self._held = [*_GLOBALS], get_referents(*self._containers)
        pairs += [(self._seen[number, LOGGER_HANDLERS][0], LOGGER_HANDLERS) for number in self.followed]
        seen, self._seen = self._seen, {}
        return [change for x, setting in pairs for change in self._reread(x, setting, seen)]

    def look(self, subject: object, setting: Setting) -> tuple[Reading, list[Change]]:
        """Read one setting of one object. Returns the reading, and any changes since the last look."""
        if (id(subject), setting) not in self._seen:
            return setting.read(subject), []
        changes = self._reread(subject, setting, self._seen)
        if setting.holder == ROOT and not setting.scalar:
            # The list may be a new one, and a handler that has left it must be free to go.
            self._containers, self._held = (), [None]
            for handler in (handler for change in changes for handler in change.removed()):
                for held in _SWEPT[HANDLERS]:
                    self._seen.pop((id(handler), held), None)
        return self._seen[id(subject), setting][1], changes

    def follow(self, logger: object, for_good: bool = False) -> list[Change]:
        """Watch a named logger's handlers too, until the running module ends, or `for_good`.

        Returns the changes to one that had to make room.
        """
        if logger is self.root:
            return []
        if id(logger) not in self.followed:
            self.followed[id(logger)] = self.last_followed = next(clock)
            self._lists.append([])
            self._copies.append([])
            self._reread(logger, LOGGER_HANDLERS, {})
        if for_good and [*self.followed.values()].count(-1) < _MOST_FOLLOWED / 2:
            self.followed[id(logger)] = -1
        if len(self.followed) <= _MOST_FOLLOWED:
            return []
        oldest = next(number for number, since in self.followed.items() if since >= 0)
        _, changes = self.look(self._seen[oldest, LOGGER_HANDLERS][0], LOGGER_HANDLERS)
        self._forget(oldest)
        return changes

    def unfollow(self, since: int) -> None:
        for number in [number for number, time in self.followed.items() if time > since]:
            self._forget(number)

    def values(self) -> list[tuple[Setting, Any]]:
        """As of the last look."""
        return [(setting, value) for (_, setting), (_, now) in self._seen.items() for value in now.values()]

    def setting_for(self, subject: object, name: str) -> Setting | None:
        """The setting that assigning this attribute, or calling this mutator, changes."""
        if isinstance(subject, logging.Handler):
            holder = HANDLERS
        elif isinstance(subject, logging.Logger):
            holder = ROOT if subject is self.root or subject is logging.root else LOGGERS
        else:
            holder = MODULE if subject is logging else MANAGER if subject is self.manager else ""
        return BY_MUTATOR.get((holder, name))

    def _reread(self, subject: object, setting: Setting, seen: dict[Any, list[Any]]) -> list[Change]:
        then = seen.pop(key := (id(subject), setting), None)
        if then and setting.holder == HANDLERS and not any([*setting.containers(subject), *then[1].values()]):
            self._seen[key] = then  # there may be hundreds, nearly all without a filter
            return []
        now = setting.read(subject)
        self._seen[key] = [subject, now]
        if setting is LOGGER_HANDLERS:
            index = [*self.followed].index(id(subject))
            self._lists[index] = home = now["handlers"].home
            self._copies[index] = home[:]
        return diff(subject, setting, then[1], now) if then else []

    def _forget(self, number: int) -> None:
        index = [*self.followed].index(number)
        del (
            self.followed[number],
            self._lists[index],
            self._copies[index],
            self._seen[number, LOGGER_HANDLERS],
        )


def diff(subject: object, setting: Setting, then: Reading, now: Reading) -> list[Change]:
    if len(then) == len(now) and all(map(is_, then.values(), now.values())):
        return []
    values = [(key, then.get(key, MISSING), now.get(key, MISSING)) for key in {**then, **now}]
    moved = [(key, a, b) for key, a, b in values if a is not b and not setting.same(a, b)]
    return [change for key, a, b in moved for change in setting.changes(subject, key, a, b)]
