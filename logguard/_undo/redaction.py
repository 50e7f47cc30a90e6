"""Keeps the filters of a library's handler at work, once `protect` has taken it off.

A filter may hide secrets by changing the record, as litellm's does with API keys. The
handlers that come after it then get the changed record too.
"""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import TYPE_CHECKING, Any

from .._base.frames import peek, raise_if_programs
from .._base.words import describe
from .._watch.handlers import FilterRunner, on_the_way
from .._watch.lock import logging_lock
from .._watch.logging_settings import LOGGER_HANDLERS, ROOT_HANDLERS
from .._watch.setting_types import holds

if TYPE_CHECKING:
    from .._blame.case import Blame
    from .._watch.setting_types import Change, Setting


class KeptFilters(FilterRunner):
    """The first of a logger's handlers. It runs the filters of those that went."""

    def __init__(self) -> None:
        # Handler.__init__() would wait for logging's lock.
        logging.Filterer.__init__(self)
        vars(self).update(level=0, formatter=None, lock=None, _name=None, _closed=False)
        # By the line that added them, since a function in `calls` may run many times.
        self.replaced: dict[object, list[logging.Handler]] = {}

    def handle(self, record: logging.LogRecord) -> bool:
        for handlers in list(self.replaced.values()):
            for member in _filters_of(handlers):
                _let_change(member, record)
        # Logging counts this as a handler, and so would not turn to lastResort.
        last_resort = logging.lastResort
        if not last_resort or record.levelno < last_resort.level:
            return True
        if self._is_alone(sys._getframe(1)):
            last_resort.handle(record)
        return True

    def _is_alone(self, call_handlers: FrameType) -> bool:
        """Return whether a record meets only such stand-ins, and this one last."""
        logger = call_handlers.f_locals.get("self")
        if not isinstance(logger, logging.Logger):
            return False
        handlers = [attached.handler for attached in on_the_way(logger)]
        are_stand_ins = all(isinstance(one, KeptFilters) for one in handlers)
        return are_stand_ins and handlers[-1:] == [self]


class Redaction:
    """Gives a protected logger its stand-in, once a handler that went has a filter.

    `accept` hears of each list that it edits, which must not count as a change.
    """

    def __init__(self, accept: Callable[[object, Setting], None]) -> None:
        self._accept = accept
        # By the line that added them, and their logger.
        self._gone: dict[object, tuple[logging.Logger, list[logging.Handler]]] = {}

    def taken_off(self, change: Change, blame: Blame) -> None:
        """Hear that a change is undone. Call it under the lock."""
        handlers = change.added() if _is_protected(change, blame) else []
        if not handlers:
            return
        key = blame.file, blame.line, id(change.subject)
        self._gone[key] = change.subject, handlers
        if _filters_of(handlers):
            self._stand_in(key)

    def gets_filter(self, handler: object) -> None:
        """Hear that a handler is about to get a filter."""
        for key, (_, handlers) in list(self._gone.items()):
            if holds(handlers, handler):
                with logging_lock():
                    self._stand_in(key)

    def _stand_in(self, key: object) -> None:
        logger, handlers = self._gone[key]
        kept = next(
            (one for one in logger.handlers if isinstance(one, KeptFilters)), None
        )
        if not kept:
            kept = KeptFilters()
            logger.handlers.insert(0, kept)
            self._accept(logger, LOGGER_HANDLERS)
        kept.replaced[key] = handlers


def stopped_filters(change: Change, blame: Blame) -> list[str]:
    """Return the names of the filters that no longer run once a change is undone."""
    if change.setting not in (ROOT_HANDLERS, LOGGER_HANDLERS):
        return []
    if _is_protected(change, blame):
        return []
    return list(map(describe, _filters_of(change.added())))


def _is_protected(change: Change, blame: Blame) -> bool:
    if change.setting is not LOGGER_HANDLERS:
        return False
    return blame.options.protects(str(change.subject.name))


def _filters_of(handlers: Iterable[object]) -> list[Any]:
    lists = (peek(handler, "filters") for handler in handlers)
    return [member for one in lists if isinstance(one, list) for member in one]


def _let_change(member: Any, record: logging.LogRecord) -> None:
    """Run a filter for what it does to a record. Its verdict was for its handler."""
    try:
        result = getattr(member, "filter", member)(record)
    except Exception as error:  # it may never have met a record of this level
        raise_if_programs(error)
        return
    if isinstance(result, logging.LogRecord):  # as a filter may return, from 3.12
        vars(record).update(vars(result))
