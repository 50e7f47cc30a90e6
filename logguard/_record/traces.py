"""What is kept of one package's change to another's set-up, for the notes on calls."""

from __future__ import annotations

import weakref

from .._settings import MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._settings import Change, Setting
    from .steps import Origin


class Trace:
    """A change that one package made for another, or to a value of another's.

    It is about the value or the member that went, which `earlier` had set, or else
    about the member that came.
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
        """Return whether this is the value, or the member, that it is about."""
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
