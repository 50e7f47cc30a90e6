"""Shows imports the root logger that production has: without pytest's handlers, which still get records."""

from __future__ import annotations

import itertools
import logging
import sys
from _thread import get_ident
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .._judge import policy
from .._observe.settings import in_production, without
from .._stack import callers, module_of, within

if TYPE_CHECKING:
    from types import FrameType

    from .._config import Options
    from .._observe.witness import Finish
    from .._stack import Scope


class _Veiled(list[Any]):
    """A list of handlers that yields the hidden ones only to the code that hands out records."""

    hidden: list[Any] = []  # noqa: RUF012 (each has its own)

    def __iter__(self) -> Iterator[Any]:
        delivering = sys._getframe(1).f_code.co_name == "callHandlers"
        return itertools.chain(self.hidden[:] if delivering else (), super().__iter__())

    # pytest may add or remove a handler while another thread imports.
    def __contains__(self, handler: object) -> bool:
        return handler in self.hidden or super().__contains__(handler)

    def append(self, handler: Any) -> None:
        (self.hidden.append if Veil.is_scaffolding(handler) else super().append)(handler)

    def remove(self, handler: Any) -> None:
        (self.hidden.remove if handler in self.hidden else super().remove)(handler)

    def copy(self) -> _Veiled:  # as removeHandler() does, from 3.14
        return _veiled(self[:], self.hidden)


def _veiled(visible: list[Any], hidden: list[Any]) -> _Veiled:
    veiled = _Veiled(visible)
    veiled.hidden = hidden
    return veiled


class _Lowered(int):
    """A level that pytest has set. A library that sets the same number has still changed production's."""

    in_production: object


class Veil:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._threads: set[int] = set()  # those that run guarded code now
        self._hidden: list[Any] = []
        self._real: list[Any] | None = None
        self._provoked: list[tuple[list[Any], int, int]] = []
        self._taken_back: list[Any] = []  # kept, as dropping a handler can close its stream

    @staticmethod
    def is_scaffolding(handler: object) -> bool:
        return within(type(handler).__module__, "_pytest")

    def hides(self, handler: object) -> bool:
        return get_ident() in self._threads and self.is_scaffolding(handler)

    def guarded(self, scope: Scope | None) -> list[bool]:
        """For each scope that this thread is in, whether it gets the veil."""
        return [not policy.is_ours(outer, self._options) for outer in (scope.chain() if scope else ())]

    def adjust(self, guarded: list[bool]) -> bool:
        """Draw or lift the veil. Returns whether that may have changed the root logger."""
        was_drawn, provoked = self._real is not None, bool(self._provoked)
        (self._threads.add if guarded[-1:] == [True] else self._threads.discard)(get_ident())
        root = logging.root
        if self._threads and self._real is None:
            self._real = root.handlers
            self._hidden[:] = filter(self.is_scaffolding, self._real)
            root.handlers = _veiled(without(self._real, self._hidden), self._hidden)
        elif not self._threads and self._real is not None:
            real = self._real if isinstance(root.handlers, _Veiled) else root.handlers
            real[:] = self._hidden + without(root.handlers, self._hidden)
            root.handlers, self._real, self._hidden[:] = real, None, []
        if not self._threads and not any(guarded):
            self._take_back()
        return provoked or was_drawn != bool(self._threads)

    def configuring(self, force: bool) -> Finish:
        """Note what a basicConfig() does that pytest's handlers would have prevented."""
        root = logging.root
        if force or not self._hidden or root.handlers:
            return None
        level = root.level
        return lambda: self._provoked.append((root.handlers[:], level, root.level))

    def _take_back(self) -> None:
        root = logging.root
        while self._provoked:
            handlers, before, after = self._provoked.pop()
            root.handlers[:] = without(root.handlers, handlers)
            self._taken_back += handlers
            if root.level is after is not before:
                root.level = before
                for logger in [root, *root.manager.loggerDict.copy().values()]:
                    getattr(logger, "_cache", {}).clear()

    def written(self, subject: object, before: dict[str, object], frame: FrameType | None) -> None:
        caller = next(callers(frame), None)
        if not (isinstance(subject, logging.Logger) and "level" in before and caller):
            return
        lowering = within(module_of(caller), "_pytest") and caller.f_code.co_name not in (
            "__exit__",
            "_finalize",
        )
        if lowering and type(subject.level) is int and subject.level != in_production(before["level"]):
            subject.level = level = _Lowered(subject.level)
            level.in_production = in_production(before["level"])
