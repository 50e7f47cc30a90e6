"""Keeps the filters of a library's handler at work, once `protect` has taken it off.

A filter may hide secrets by changing the record, as litellm's does with API keys. The
handlers that come after it then get the changed record too.
"""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .._base.frames import peek, raise_if_programs
from .._base.words import describe
from .._watch.handlers import FilterRunner, on_the_way
from .._watch.logging_settings import LOGGER_HANDLERS, ROOT_HANDLERS

if TYPE_CHECKING:
    from .._blame.case import Blame
    from .._watch.setting_types import Change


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
        if (
            last_resort
            and record.levelno >= last_resort.level
            and self._is_alone(record)
        ):
            last_resort.handle(record)
        return True

    def _is_alone(self, record: logging.LogRecord) -> bool:
        """Return whether the record meets only such stand-ins, and this one last."""
        logger = logging.root.manager.loggerDict.get(record.name)
        if not isinstance(logger, logging.Logger):
            return False
        handlers = [attached.handler for attached in on_the_way(logger)]
        are_stand_ins = all(isinstance(one, KeptFilters) for one in handlers)
        return are_stand_ins and handlers[-1:] == [self]


def keep_filters(change: Change, blame: Blame) -> None:
    """Go on running the filters of handlers that were added to a protected logger."""
    handlers = change.added()
    if not _is_protected(change, blame) or not _filters_of(handlers):
        return
    present = change.subject.handlers
    kept = next((one for one in present if isinstance(one, KeptFilters)), None)
    if not kept:
        kept = KeptFilters()
        present.insert(0, kept)
    kept.replaced[blame.file, blame.line] = handlers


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
