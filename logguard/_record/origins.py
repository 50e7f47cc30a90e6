"""Who set each value that is in effect. It keeps no logger or handler alive."""

from __future__ import annotations

import weakref

from .._watch.setting_types import MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .._watch.setting_types import Change, Setting
    from .stacks import Origin

CREATED = "created"  # the key for where a handler or a logger was made

_MOST_OVERWRITES = 32  # for each subject, and for calls of basicConfig()


class Overwrite:
    """A change in which two packages had a part. Notes on calls are made from these.

    Say that the application sets root's level to INFO, and `sdk.connect()` then sets it
    to DEBUG. `origin` is the line in sdk, `earlier` is the application's, and `value`
    is INFO. For a list, `value` is the member that went or came.
    """

    def __init__(
        self, change: Change, origin: Origin, earlier: Origin | None, value: object
    ) -> None:
        self.setting: Setting = change.setting
        self.key = change.key
        self.origin = origin
        self.earlier = earlier
        self.is_removal = any(member is value for member in change.removed())
        self.plain_value = MISSING  # one such as a level, which no weak reference takes
        self._reference: Callable[[], object] | None = None
        try:
            self._reference = weakref.ref(value)
        except TypeError:
            self.plain_value = value

    def is_about(self, value: object) -> bool:
        """Return whether a value or a member is the one that went or came."""
        if self._reference:
            return value is not None and self._reference() is value
        if self.setting.replaces_whole:
            return self.setting.same(self.plain_value, value)
        return self.plain_value is value


class IgnoredConfig:
    """A basicConfig() that did nothing, and who had set root's handlers and level."""

    def __init__(
        self, origin: Origin, handlers: list[Origin | None], level: Origin | None
    ) -> None:
        self.level = level
        self.origin = origin
        self.handlers = handlers


class _Entry(weakref.ref["Any"]):
    """A weak reference to a logger or a handler, with what is known of that."""

    __slots__ = ("number", "origins", "overwrites")

    number: int  # the id, which cannot be asked for once the object is gone
    origins: dict[object, Origin]
    overwrites: dict[object, Overwrite]


class Origins:
    """The origin of each value and each member of a list, and who replaced whose."""

    def __init__(self) -> None:
        # By id, as a handler's class may define equality, or no hash.
        self._entries: dict[int, _Entry] = {}
        self._gone: list[Any] = []  # the entries whose subject has been collected
        self.ignored_configs: dict[object, IgnoredConfig] = {}
        # Whether a call may have overridden someone. If not, no rule need be loaded.
        self.may_have_overrides = False

    def find(
        self, subject: object, key: object, member: object = None
    ) -> Origin | None:
        """Return the origin of an attribute's value, or of one member of its list."""
        entry = self._entries.get(id(subject))
        if not entry or entry() is not subject:
            return None
        return entry.origins.get(key if member is None else (key, id(member)))

    def remember(self, subject: object, key: object, origin: Origin) -> None:
        """Keep an origin for as long as its subject lives."""
        self._entry(subject).origins[key] = origin

    def commit(self, change: Change, origin: Origin) -> None:
        """Keep the origin of a change that will not be undone."""
        table = self._entry(change.subject).origins
        if change.setting.replaces_whole:
            self._note_overwrite(change, origin, table.get(change.key), change.before)
        table[change.key] = origin
        for member in change.removed():
            earlier = table.pop((change.key, id(member)), None)
            self._note_overwrite(change, origin, earlier, member)
        for member in change.added():
            table[change.key, id(member)] = origin
            self._note_overwrite(change, origin, None, member)

    def overwrites(self) -> list[tuple[object, list[Overwrite]]]:
        """Return each subject that has overwrites, with those, oldest first."""
        found = []
        for entry in list(self._entries.values()):
            subject = entry()
            if entry.overwrites and subject is not None:
                found.append((subject, list(entry.overwrites.values())))
        return found

    def ignore_config(self, ignored: IgnoredConfig) -> bool:
        """Keep a basicConfig() that did nothing. Return whether its line is new."""
        key = ignored.origin.lines()
        if key in self.ignored_configs or len(self.ignored_configs) >= _MOST_OVERWRITES:
            return False
        self.ignored_configs[key] = ignored
        return True

    def _note_overwrite(
        self, change: Change, origin: Origin, earlier: Origin | None, value: object
    ) -> None:
        is_call = origin.crosses_packages()
        replaces_another = earlier is not None and earlier.package != origin.package
        if not is_call and not replaces_another:
            return
        if is_call and (replaces_another or change.setting.may_override(change)):
            self.may_have_overrides = True
        overwrites = self._entry(change.subject).overwrites
        overwrite = Overwrite(change, origin, earlier, value)
        lines = origin.lines(), earlier and earlier.lines()
        key = change.key, overwrite.is_removal, lines
        # The same lines again take the place of their last time, at the end.
        if overwrites.pop(key, None) or len(overwrites) < _MOST_OVERWRITES:
            overwrites[key] = overwrite

    def _entry(self, subject: object) -> _Entry:
        while self._gone:
            gone = self._gone.pop()
            if self._entries.get(gone.number) is gone:
                del self._entries[gone.number]
        entry = self._entries.get(id(subject))
        if not entry:
            # The callback is C code: in Python code, a signal's error would be lost.
            entry = _Entry(subject, self._gone.append)
            entry.number, entry.origins, entry.overwrites = id(subject), {}, {}
            self._entries[entry.number] = entry
        return entry
