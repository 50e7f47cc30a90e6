"""Hides pytest's handlers and level from third-party imports.

With those in view, a library's basicConfig() would do nothing, and so go unnoticed.
They still get every record meanwhile.
"""

from __future__ import annotations

import itertools
import logging
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

from ..._base.frames import (
    get_frame,
    is_a,
    is_machinery,
    module_of,
    outward,
    peek,
    within,
)
from ..._base.internal import current_thread, internal_work
from ..._guard.watch.handlers import is_pytest_handler, loggers
from ..._guard.watch.setting_types import handlers_of, without
from .caused_by_hiding import CausedByHiding

if TYPE_CHECKING:
    from types import FrameType

    from typing_extensions import Self  # which a Python that is lent logguard may lack

    from ..._guard.watch.setting_types import Change


_TEST_TOOLS = ("_pytest.", "unittest._log")
_RESTORING = ("__exit__", "_finalize")  # where a test tool puts a value back


class Handlers(list[Any]):
    """A list that yields its hidden handlers only to the code that hands out records.

    It tells `caused` whenever the hiding may have changed an answer.
    """

    def __init__(
        self, visible: list[Any], hidden: list[Any], caused: CausedByHiding
    ) -> None:
        super().__init__(visible)
        self.hidden = hidden
        self._caused = caused

    def __iter__(self) -> Iterator[Any]:
        asker = get_frame(1)
        if asker.f_code.co_name == "callHandlers":
            return itertools.chain(self.hidden[:], super().__iter__())
        if self._may_mislead():
            self._caused.searched(asker, self.hidden)
        return super().__iter__()

    def __len__(self) -> int:
        self._asked_if_empty()
        return super().__len__()

    def __eq__(self, other: object) -> bool:
        self._asked_if_empty()
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        self._asked_if_empty()
        return super().__ne__(other)

    # pytest may add or remove a handler while another thread imports.

    def __contains__(self, handler: object) -> bool:
        return handler in self.hidden or super().__contains__(handler)

    def append(self, handler: Any) -> None:
        if is_pytest_handler(handler):
            self.hidden.append(handler)
        else:
            super().append(handler)

    def remove(self, handler: Any) -> None:
        if handler in self.hidden:
            self.hidden.remove(handler)
        else:
            super().remove(handler)

    def copy(self) -> Self:  # as removeHandler() does, from 3.14
        return type(self)(self[:], self.hidden, self._caused)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """Copy and pickle as the plain list that production would have."""
        return list, (self[:],)

    def _may_mislead(self, depth: int = 2) -> bool:
        is_logguard = within(module_of(get_frame(depth)), "logguard")
        return bool(self.hidden) and not is_logguard and not internal_work.is_active()

    def _asked_if_empty(self) -> None:
        if not self[:] and self._may_mislead(depth=3):
            self._caused.told_empty(get_frame(2))


class ProductionLevel(int):
    """Production's level, which lets records through as pytest's does."""

    under_pytest: int

    @classmethod
    def of(cls, in_production: int, under_pytest: int) -> Self:
        """Return a level that reads as production's, and filters as pytest's."""
        level = cls(in_production)
        level.under_pytest = getattr(under_pytest, "under_pytest", under_pytest)
        return level

    def __le__(self, other: int) -> bool:
        is_deciding = get_frame(1).f_code.co_name == "isEnabledFor"
        return (self.under_pytest if is_deciding else int(self)) <= other


def _give_real_level(holder: Any) -> None:
    """After `log.setLevel(root.level)`, leave the level that a plain run would."""
    level = peek(holder, "level")
    if type(level) is ProductionLevel and holder is not logging.root:
        holder.level = level.under_pytest


def _mark_thread(threads: set[int], is_member: bool) -> None:
    if is_member:
        threads.add(current_thread())
    else:
        threads.discard(current_thread())


class _Hiding(NamedTuple):
    logger: logging.Logger
    real: list[Any]  # the list that it had
    hidden: list[Any]


class ProductionView:
    """Hides pytest's handlers and level for as long as any thread runs guarded code."""

    def __init__(self) -> None:
        self._threads: set[int] = set()  # those that are running guarded code
        self._threads_inside: set[int] = set()  # and those that it has called back
        self._hidings: list[_Hiding] = []  # the root logger's comes first
        self._production_level: int | None = None  # while root has one of pytest's
        self._set_by_tools: set[tuple[str, object]] = set()  # logger names and keys
        self._caused = CausedByHiding()

    def is_set_by_a_test_tool(self, logger: Any, key: str) -> bool:
        """Return whether a named logger has its value from caplog or the like."""
        return (logger.name, key) in self._set_by_tools

    def hides(self, handler: object) -> bool:
        """Return whether this thread's code is not supposed to know of a handler."""
        return current_thread() in self._threads and is_pytest_handler(handler)

    def follow(self, guarded: list[bool]) -> bool:
        """Hear, for each scope that this thread is now in, whether it is third-party.

        Return whether `adjust()` now has a library's changes to take back.
        """
        _mark_thread(self._threads, bool(guarded) and guarded[-1])
        _mark_thread(self._threads_inside, any(guarded))
        return self._can_take_back()

    def is_due(self) -> bool:
        """Return whether `adjust()` has anything to do."""
        return bool(self._threads) != bool(self._hidings) or self._can_take_back()

    def adjust(self) -> bool:
        """Show logging as the running code should see it. Return whether it changed."""
        if not self.is_due():  # another thread was first
            return False
        if not self._threads_inside:
            self._caused.take_back()
        if not self._threads:
            self._reveal()
        elif not self._hidings:
            self._hide()
        return True

    def configuring(self, force: bool) -> Callable[[], None] | None:
        """Notice a basicConfig() that pytest's handlers would have made do nothing."""
        root_has_hidden = bool(self._hidings and self._hidings[0].hidden)
        if force or not root_has_hidden or logging.root.handlers:
            return None
        return self._caused.configuring()

    def written(self, changes: list[Change], frame: FrameType) -> None:
        """Keep track of what the hiding has caused, and of what test tools set."""
        caller = next(itertools.filterfalse(is_machinery, outward(frame)), None)
        by_tool = caller is not None and module_of(caller).startswith(_TEST_TOOLS)
        is_restoring = caller is not None and caller.f_code.co_name in _RESTORING
        for change in changes:
            is_caused = self._caused.note(change, frame)
            if change.subject is logging.root and change.key == "level":
                self._root_level_written(change, is_caused, by_tool, is_restoring)
            elif change.subject is not logging.root:
                self._logger_written(change, by_tool, is_restoring)
            for holder in change.subject, *change.added():
                _give_real_level(holder)

    def _can_take_back(self) -> bool:
        return not self._threads_inside and self._caused.has_changes()

    def _root_level_written(
        self, change: Change, is_caused: bool, by_tool: bool, is_restoring: bool
    ) -> None:
        if is_caused:
            logging.root.level = ProductionLevel.of(change.after, change.before)
        if not by_tool:
            self._production_level = None
        elif self._production_level is None and not is_restoring:
            self._production_level = int(change.before)

    def _logger_written(
        self, change: Change, by_tool: bool, is_restoring: bool
    ) -> None:
        members = change.added() + change.removed()
        is_on_logger = is_a(change.subject, "Logger")
        if not is_on_logger or any(map(is_pytest_handler, members)):
            return
        value = change.subject.name, change.key
        if by_tool and not is_restoring:
            self._set_by_tools.add(value)
        elif by_tool or not self._threads:
            self._set_by_tools.discard(value)

    def _hide(self) -> None:
        root = logging.root
        self._hide_handlers(root)
        # From 9.2, pytest also puts its handlers on loggers that do not propagate.
        for logger in loggers()[1:]:
            if any(map(is_pytest_handler, handlers_of(logger))):
                self._hide_handlers(logger)
        level = self._production_level
        if level is not None and level != root.level and type(root.level) is int:
            root.level = ProductionLevel.of(level, root.level)

    def _hide_handlers(self, logger: logging.Logger) -> None:
        real = logger.handlers
        hidden = list(filter(is_pytest_handler, handlers_of(logger)))
        self._hidings.append(_Hiding(logger, real, hidden))
        if isinstance(real, list):  # a test may have put a mock there
            logger.handlers = Handlers(without(real, hidden), hidden, self._caused)

    def _reveal(self) -> None:
        while self._hidings:
            logger, real, hidden = self._hidings.pop()
            if not isinstance(logger.handlers, Handlers):
                real = logger.handlers  # a library has assigned a list of its own
            if isinstance(real, list):
                real[:] = hidden + without(logger.handlers, hidden)
                logger.handlers = real
            hidden.clear()
        root = logging.root
        if isinstance(root.level, ProductionLevel):
            self._production_level = int(root.level)
            root.level = root.level.under_pytest
