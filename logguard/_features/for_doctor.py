"""What `doctor` will want to know later, and the guard itself has no use for.

It is kept in every guarded process, since a program may call `logguard.doctor()` at any
time. It keeps no logger or handler alive.
"""

from __future__ import annotations

import logging
import weakref

from .._base.frames import MISSING
from .._guard.process import GUARD
from .._guard.record.origins import BySubject, origin_at
from .._guard.watch.scopes import innermost
from .._guard.watch.setting_types import handlers_of, is_null

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from .._guard.record.origins import Origin
    from .._guard.undo.undoer import LastingChange
    from .._guard.watch.setting_types import Change

_MOST = 32  # overwrites for each subject, and calls of basicConfig()

overwrites = BySubject()  # of `Overwrite`, oldest first
staying = BySubject()  # of `StayingChange`
ignored_configs: dict[object, IgnoredConfig] = {}  # once for each line


class Overwrite:
    """A change in which two packages had a part.

    Say that the application sets root's level to INFO, and `sdk.connect()` then sets it
    to DEBUG. `origin` is the line in sdk, `earlier` is the application's, and `value`
    is INFO. For a list, `value` is the member that went or came.
    """

    def __init__(
        self, change: Change, origin: Origin, earlier: Origin | None, value: object
    ) -> None:
        self.setting = change.setting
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


class StayingChange:
    """A library's change that was not undone, with its values as text."""

    def __init__(self, lasting: LastingChange) -> None:
        self.setting = lasting.change.setting
        self.key = lasting.change.key
        self.before = self.setting.show(lasting.change.before)
        earlier = lasting.change.before
        self.plain_before = int(earlier) if isinstance(earlier, int) else None
        self.after = self.setting.show(lasting.change.after)
        self.blame = lasting.blame._replace(acts_at=None)
        self.origin = lasting.origin


class IgnoredConfig:
    """A basicConfig() that does nothing, and who has set root's handlers and level."""

    def __init__(self, arguments: dict[str, object], frame: FrameType) -> None:
        assert GUARD.pipeline
        self.has_level = arguments.get("level") is not None
        root, origins = logging.root, GUARD.pipeline.recorder().origins
        self.origin = origin_at(innermost(frame), frame, shrinks=True)
        self.handlers = [
            origins.find(root, "handlers", handler) for handler in handlers_of(root)
        ]
        self.level = origins.find(root, "level")


def forget() -> None:
    """Start anew, along with the guard's own record."""
    for table in overwrites, staying, ignored_configs:
        table.clear()


def note_overwrites(change: Change, origin: Origin) -> None:
    """Remember whose value or members a change has replaced."""
    if not GUARD.pipeline:
        return
    find = GUARD.pipeline.recorder().origins.find
    subject, key = change.subject, change.key
    replaced = (
        [(find(subject, key), change.before)] if change.setting.replaces_whole else []
    )
    # The loss of a NullHandler changes no log.
    replaced += [
        (find(subject, key, old), old) for old in change.removed() if not is_null(old)
    ]
    replaced += [(None, new) for new in change.added()]
    for earlier, value in replaced:
        if origin.crosses_packages() or (earlier and earlier.package != origin.package):
            overwrite = Overwrite(change, origin, earlier, value)
            lines = (
                key,
                overwrite.is_removal,
                origin.lines(),
                earlier and earlier.lines(),
            )
            table = overwrites.of(subject)
            # The same lines again take the place of their last time, at the end.
            if table.pop(lines, None) or len(table) < _MOST:
                table[lines] = overwrite


def note_what_stays(scope: object, changes: list[LastingChange]) -> None:
    """Remember each line's last change to each value, unless that has been undone."""
    for lasting in changes:
        change, blame = lasting.change, lasting.blame
        if not lasting.reverted and not blame.is_unwatched:
            place = change.setting, change.key, blame.file, blame.line
            staying.of(change.subject)[place] = StayingChange(lasting)


def note_ignored_config(arguments: dict[str, object], frame: FrameType) -> None:
    """Remember a basicConfig() that is about to do nothing."""
    if len(ignored_configs) < _MOST:
        ignored = IgnoredConfig(arguments, frame)
        ignored_configs.setdefault(ignored.origin.lines(), ignored)
