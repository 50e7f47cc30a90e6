"""Stand-ins that show production's state, while pytest still gets every record."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from typing_extensions import Self, override

from .._base.frames import module_of, within
from .._base.internal import internal_work

if TYPE_CHECKING:
    from .provoked import Provoked


def is_pytests(handler: object) -> bool:
    """Return whether a handler is one that production does not have."""
    return within(type(handler).__module__, "_pytest")


class Handlers(list[Any]):
    """A list that yields its hidden handlers only to the code that hands out records.

    It tells `provoked` whenever the hiding may have changed an answer.
    """

    def __init__(
        self, visible: list[Any], hidden: list[Any], provoked: Provoked
    ) -> None:
        super().__init__(visible)
        self.hidden = hidden
        self._provoked = provoked

    @override
    def __iter__(self) -> Iterator[Any]:
        asker = sys._getframe(1)
        if asker.f_code.co_name == "callHandlers":
            return itertools.chain(self.hidden[:], super().__iter__())
        if self._may_mislead():
            self._provoked.searched(asker, self.hidden)
        return super().__iter__()

    @override
    def __len__(self) -> int:
        self._asked_if_empty()
        return super().__len__()

    @override
    def __eq__(self, other: object) -> bool:
        self._asked_if_empty()
        return super().__eq__(other)

    @override
    def __ne__(self, other: object) -> bool:
        self._asked_if_empty()
        return super().__ne__(other)

    # pytest may add or remove a handler while another thread imports.

    @override
    def __contains__(self, handler: object) -> bool:
        return handler in self.hidden or super().__contains__(handler)

    @override
    def append(self, handler: Any) -> None:
        if is_pytests(handler):
            self.hidden.append(handler)
        else:
            super().append(handler)

    @override
    def remove(self, handler: Any) -> None:
        if handler in self.hidden:
            self.hidden.remove(handler)
        else:
            super().remove(handler)

    @override
    def copy(self) -> Self:  # as removeHandler() does, from 3.14
        return type(self)(self[:], self.hidden, self._provoked)

    def _may_mislead(self, depth: int = 2) -> bool:
        is_logguard = within(module_of(sys._getframe(depth)), "logguard")
        return bool(self.hidden) and not is_logguard and not internal_work.is_active()

    def _asked_if_empty(self) -> None:
        if not self[:] and self._may_mislead(depth=3):
            self._provoked.told_empty(sys._getframe(2))


class Level(int):
    """Production's level, which lets records through as pytest's does."""

    pytests: int

    @classmethod
    def of(cls, productions: int, pytests: int) -> Self:
        """Return a level that reads as the first, and acts as the second."""
        level = cls(productions)
        level.pytests = getattr(pytests, "pytests", pytests)
        return level

    @override
    def __le__(self, other: int) -> bool:
        is_deciding = sys._getframe(1).f_code.co_name == "isEnabledFor"
        return (self.pytests if is_deciding else int(self)) <= other
