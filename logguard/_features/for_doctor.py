"""The findings that no guard has undone, for `doctor`. It keeps no handler alive."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.frames import MISSING
from .._guard.watch import handlers
from .._guard.watch.logging_settings import CLOSED
from .._guard.watch.setting_types import holds

if TYPE_CHECKING:
    from .._guard.blame.case import Blame
    from .._guard.record.origins import Origin
    from .._guard.record.recorder import Recorder
    from .._guard.undo.undoer import LastingChange
    from .._guard.watch.setting_types import Setting

_MOST = 20_000


class Left(NamedTuple):
    """One change that stayed, with its values as text."""

    subject: Callable[[], Any]
    setting: Setting
    key: Any
    before: str
    after: str
    blame: Blame
    origin: Origin
    is_never_undone: bool


class LeftInPlace:
    """Keeps each line's last change to each value."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._left: dict[object, Left] = {}

    def add(self, lasting: LastingChange) -> None:
        """Remember a change, unless it is undone or is only worth a note."""
        change, blame, setting = lasting.change, lasting.blame, lasting.change.setting
        if lasting.reverted or blame.is_unwatched:
            return
        place = id(change.subject), setting, change.key, blame.file, blame.line
        self._left[place] = Left(
            weakref.ref(change.subject),
            setting,
            change.key,
            setting.show(change.before),
            setting.show(change.after),
            blame._replace(acts_at=None),
            lasting.origin,
            blame.stays,
        )
        if len(self._left) > _MOST:
            del self._left[next(iter(self._left))]

    def in_effect(self) -> list[Left]:
        """Return the changes that nobody has replaced since."""
        return list(filter(self._is_in_effect, list(self._left.values())))

    def _is_in_effect(self, left: Left) -> bool:
        subject, setting = left.subject(), left.setting
        if subject is None:
            return False
        if setting is CLOSED:
            return holds(handlers.in_use(), subject) and handlers.drops_records(subject)
        now = setting.read(subject).get(left.key, MISSING)
        for member in setting.members(now):
            if self._recorder.origin_now(subject, left.key, member) is left.origin:
                return True
        is_last_change = self._recorder.origin_now(subject, left.key) is left.origin
        return is_last_change and setting.show(now) == left.after
