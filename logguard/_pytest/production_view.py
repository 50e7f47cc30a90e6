"""Shows imports the root logger that production has, while pytest still gets every record."""

from __future__ import annotations

import itertools
import logging
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from .._frames import is_machinery, module_of, outward, within
from .._internal import get_ident, internal_work
from .._settings import without
from .provoked import Provoked

if TYPE_CHECKING:
    from types import FrameType

    from .._libraries import Finish
    from .._settings import Change


class _Handlers(list[Any]):
    """A list that yields the hidden handlers only to the code that hands out records."""

    def __init__(
        self, visible: list[Any], hidden: list[Any], misled: Callable[[FrameType], None]
    ) -> None:
        super().__init__(visible)
        self._hidden, self._misled = hidden, misled

    def __iter__(self) -> Iterator[Any]:
        if sys._getframe(1).f_code.co_name == "callHandlers":
            return itertools.chain(self._hidden[:], super().__iter__())
        self._asked()
        return super().__iter__()

    def __len__(self) -> int:
        self._asked()
        return super().__len__()

    def __eq__(self, other: object) -> bool:
        self._asked()
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        self._asked()
        return super().__ne__(other)

    def _asked(self) -> None:
        asker = sys._getframe(2)
        ours = internal_work.is_active() or within(module_of(asker), "logguard")
        if self._hidden and not super().__len__() and not ours:
            self._misled(asker)

    # pytest may add or remove a handler while another thread imports.
    def __contains__(self, handler: object) -> bool:
        return handler in self._hidden or super().__contains__(handler)

    def append(self, handler: Any) -> None:
        (
            self._hidden.append
            if ProductionView.is_scaffolding(handler)
            else super().append
        )(handler)

    def remove(self, handler: Any) -> None:
        (self._hidden.remove if handler in self._hidden else super().remove)(handler)

    def copy(self) -> _Handlers:  # as removeHandler() does, from 3.14
        return _Handlers(self[:], self._hidden, self._misled)


class _Level(int):
    """Production's level, which lets records through as pytest's does."""

    pytests: int

    @classmethod
    def of(cls, productions: int, pytests: int) -> _Level:
        level = cls(productions)
        level.pytests = getattr(pytests, "pytests", pytests)
        return level

    def __le__(self, other: int) -> bool:
        deciding = sys._getframe(1).f_code.co_name == "isEnabledFor"
        return (self.pytests if deciding else int(self)) <= other


class ProductionView:
    def __init__(self) -> None:
        self._threads: set[int] = set()  # those that run guarded code now
        self._hidden: list[Any] = []
        self._real: list[Any] | None = None
        self._level: int | None = (
            None  # production's, while the root logger has one of pytest's
        )
        self._staged: set[tuple[str, object]] = set()
        self._provoked = Provoked()

    @staticmethod
    def is_scaffolding(handler: object) -> bool:
        return within(type(handler).__module__, "_pytest")

    def is_set_by_a_test_tool(self, logger: Any, key: str) -> bool:
        """Whether a test tool set the value that a named logger has."""
        return (logger.name, key) in self._staged

    def hides(self, handler: object) -> bool:
        return get_ident() in self._threads and self.is_scaffolding(handler)

    def adjust(self, guarded: list[bool]) -> bool:
        """Draw or lift the veil. Returns whether that may have changed the root logger."""
        was_drawn = self._real is not None
        (self._threads.add if guarded[-1:] == [True] else self._threads.discard)(
            get_ident()
        )
        taken_back = (
            not self._threads and not any(guarded) and self._provoked.take_back()
        )
        if self._threads and self._real is None:
            self._draw(logging.root)
        elif not self._threads and self._real is not None:
            self._lift(logging.root, self._real)
        return taken_back or was_drawn != bool(self._threads)

    def _draw(self, root: logging.Logger) -> None:
        self._real = root.handlers
        self._hidden[:] = filter(self.is_scaffolding, self._real)
        root.handlers = _Handlers(
            without(self._real, self._hidden), self._hidden, self._provoked.misled
        )
        if self._level not in (None, root.level) and type(root.level) is int:
            root.level = _Level.of(self._level or 0, root.level)

    def _lift(self, root: logging.Logger, real: list[Any]) -> None:
        real = real if isinstance(root.handlers, _Handlers) else root.handlers
        real[:] = self._hidden + without(root.handlers, self._hidden)
        root.handlers, self._real, self._hidden[:] = real, None, []
        if isinstance(root.level, _Level):
            self._level, root.level = int(root.level), root.level.pytests

    def configuring(self, force: bool) -> Finish:
        """pytest's handlers would have made this basicConfig() do nothing."""
        return (
            None
            if force or not self._hidden or logging.root.handlers
            else self._provoked.configuring()
        )

    def written(self, changes: list[Change], frame: FrameType | None) -> None:
        for change in changes:
            if self._provoked.note(change, frame) and (change.subject, change.key) == (
                logging.root,
                "level",
            ):
                logging.root.level = _Level.of(change.after, change.before)
        caller = next((f for f in outward(frame) if not is_machinery(f)), None)
        by_tool = bool(
            caller and module_of(caller).startswith(("_pytest.", "unittest._log"))
        )
        restoring = bool(caller and caller.f_code.co_name in ("__exit__", "_finalize"))
        for change in (
            change for change in changes if isinstance(change.subject, logging.Logger)
        ):
            if change.subject is not logging.root:
                if by_tool or not self._threads:
                    note = (
                        self._staged.add
                        if by_tool and not restoring
                        else self._staged.discard
                    )
                    note((change.subject.name, change.key))
            elif change.key == "level" and not by_tool:
                self._level = None
            elif change.key == "level" and self._level is None and not restoring:
                self._level = int(change.before)
