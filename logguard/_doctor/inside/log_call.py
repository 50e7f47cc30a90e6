"""One log call, and what each handler did with its record."""

from __future__ import annotations

import logging
import weakref
from typing import Any

from ..._base.frames import is_a, peek
from ..._base.internal import internal_work
from ..._guard.watch import handlers
from ..._guard.watch.setting_types import holds
from ..model import ASIDE, BUFFERED, CLOSED, DISCARDED, QUEUED, SKIPPED, WRITTEN

Steps = tuple[tuple["HandlerView | None", str], ...]


class HandlerView:
    """One handler, and what it does with a record that gets past its filters."""

    __slots__ = ("handler", "onward", "outcome", "steps", "stream")

    def __init__(self, handler: logging.Handler, is_aside: bool = False) -> None:
        self.handler = weakref.ref(handler)
        self.stream = id(peek(handler, "stream"))  # closing and rotating change it
        self.outcome = (
            ASIDE if is_aside and not _is_in_use(handler) else _outcome_of(handler)
        )
        self.onward: list[weakref.ref[logging.Handler]] | None = None
        self.steps: Steps = ((self, self.outcome),)  # ready to be added to a call's

    def is_still(self, handler: logging.Handler) -> bool:
        """Return whether this is a handler's view, and its outcome still holds."""
        if self.handler() is not handler:
            return False
        if self.outcome == BUFFERED:
            return not handlers.drops_records(handler)
        return self.stream == id(peek(handler, "stream"))

    def next_handlers(self) -> list[logging.Handler]:
        """Return the handlers behind a queue or a buffer, which are slow to find."""
        handler = self.handler()
        if handler and (self.onward is None or self.outcome == BUFFERED):
            found = handlers.Queues().next_handlers(handler)
            self.onward = list(map(weakref.ref, found))
        return [one for reference in self.onward or () if (one := reference())]


class LogCall:
    """One log call. `steps` has each handler that its record came to, with the outcome.

    A step with None is the logger's own filters. Of two steps with one handler, the
    later counts. The class holds the usual values, which makes a call quicker to build.
    """

    has_record = False  # false if a level, or a disabled logger, stopped it first
    steps: Steps = ()
    copies = 1  # how many copies of its record are alive
    error: Failure | None = None
    message = ""  # for `why --message`
    is_own = True  # false for a record that came from another process
    is_open = False  # true if the process ends before the call does

    def __init__(self, logger: Any, level: int, file: str, line: int) -> None:
        self.logger: logging.Logger = logger
        self.level = level
        self.file = file
        self.line = line


class Failure:
    """What is kept of an error. The error itself would keep the record alive."""

    def __init__(self, error: BaseException) -> None:
        self.kind = type(error).__name__
        self.text = ""
        with internal_work:
            self.text = str(error)
        self.is_in_message = False  # whether the arguments did not fit the message
        traceback = error.__traceback__
        while traceback:
            self.is_in_message |= traceback.tb_frame.f_code.co_name == "getMessage"
            traceback = traceback.tb_next


def _is_in_use(handler: logging.Handler) -> bool:
    """A Logger subclass may have its own callHandlers(), for the usual handlers."""
    return handler is logging.lastResort or holds(handlers.in_use(), handler)


def _outcome_of(handler: logging.Handler) -> str:
    with internal_work:
        if handlers.drops_records(handler):
            return CLOSED
        if handlers.discards(handler):
            return DISCARDED
        if handlers.may_choose(handler):
            return SKIPPED  # until it formats the record
        if is_a(handler, "BufferingHandler"):
            return BUFFERED
        is_local = type(peek(handler, "queue")).__module__ in ("queue", "_queue")
        if is_local and is_a(handler, "QueueHandler"):
            return QUEUED
    return WRITTEN
