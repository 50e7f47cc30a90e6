"""Keeps the filters of a library's handler at work, once that has been taken off.

A filter may hide secrets by changing the record, as litellm's does with API keys. If it
went with its handler, the application's handlers would write the keys. So one hook on
`Logger.filter()` runs such filters. It has returned before any handler gets the record,
and so handlers see the stack that they would see unguarded.

No filter is kept where a handler of yours stood ahead of it, and so got each record
unedited anyway.

The hook is put on at the first filter. It outlives the guard, as the undoing does.
"""

from __future__ import annotations

import logging
import weakref
from collections.abc import Iterable
from gc import get_referents
from itertools import takewhile
from typing import Any, NamedTuple

from .._base.frames import get_frame, hide_frame, is_a, peek, raise_if_programs
from .._guard.blame.case import Blame, Case
from .._guard.record.history import Write
from .._guard.watch.handlers import Queues, filters_of, propagation
from .._guard.watch.logging_settings import LOGGER_HANDLERS, ROOT_HANDLERS
from .._guard.watch.setting_types import (
    Change,
    Setting,
    handlers_of,
    holds,
    is_null,
    without,
)

# A function in `calls` may run for every request, and add one more handler each time.
_MOST_FOR_ONE_LINE = 32
# An argument's __str__ may log as a filter runs. But so may the filter, without end.
_MOST_NESTED = 3


class _Kept(NamedTuple):
    """A handler that has been taken off."""

    handler: logging.Handler
    logger: logging.Logger | None  # None for lastResort
    may_drop: bool  # whether its logger is protected, and so its verdicts count
    line: object  # the one that added it
    change: Change  # which added it, or the handler that feeds it


_kept: list[_Kept] = []  # replaced as a whole, since log calls read it with no lock
_yours: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()  # by id
_hook: object = None


def note_yours(write: Write, blame: Blame, case: Case) -> None:
    """Learn which of a logger's handlers are yours. Under the lock it is too late."""
    if write.change.key != "handlers" or not write.history.base:
        return
    from .._guard.blame.yours import have_you_added

    logger = write.change.subject
    for handler in write.history.base:
        if have_you_added(logger, "handlers", handler, case.recorder, case.owners):
            _yours[id(handler)] = handler


def keep_filters(change: Change, blame: Blame) -> None:
    """Keep the handlers that a change has added. Call it just before the undo."""
    if change.setting in (ROOT_HANDLERS, LOGGER_HANDLERS):
        logger = change.subject
        ahead_of_yours = list(takewhile(_is_not_yours, handlers_of(logger)))
        going = [added for added in change.added() if holds(ahead_of_yours, added)]
    elif change.key == "lastResort" and change.after is logging.lastResort:
        logger, going = None, [change.after]
    else:
        return
    is_named = change.setting is LOGGER_HANDLERS
    is_protected = is_named and blame.options.protects(str(change.subject.name))
    line = blame.file, blame.line, id(logger)
    queues = Queues()
    for handler in going:
        if not is_a(handler, "Handler"):
            continue
        may_drop = is_protected and not is_null(handler)
        _keep(_Kept(handler, logger, may_drop, line, change))
        for fed in queues.behind(handler)[1:]:
            _keep(_Kept(fed, logger, False, line, change))


def _is_not_yours(handler: object) -> bool:
    return id(handler) not in _yours or is_null(handler)


def let_go(change: Change) -> None:
    """Forget the handlers of a change that was undone only for a while."""
    global _kept
    _kept = [kept for kept in _kept if kept.change is not change]


def expect_filter(subject: object, setting: Setting) -> None:
    """Hear of a write, which may give a kept handler filters in a new list."""
    is_to_filters = setting.name == "handler.filters"
    if is_to_filters and holds((kept.handler for kept in _kept), subject):
        _hook_loggers()


def renew_hook(scope: object, lasting: object) -> None:
    """Put the hook on again, if it went with a library's patch of the same method."""
    if _hook:
        _hook_loggers()


def _keep(new: _Kept) -> None:
    global _kept
    others = [kept for kept in _kept if not _is_repeated_by(kept, new)]
    same_line = [kept for kept in others if kept.line == new.line]
    if len(same_line) >= _MOST_FOR_ONE_LINE:
        others = without(others, same_line[:1])
    _kept = [*others, new]
    if filters_of(new.handler):
        _hook_loggers()
    else:
        vars(new.handler)["filters"] = _NoFiltersYet()


def _is_repeated_by(earlier: _Kept, new: _Kept) -> bool:
    """Return whether a line has run again, and made filters just like its last."""
    if earlier.handler is new.handler:
        return earlier.logger is new.logger
    if earlier.line != new.line or earlier.handler.level != new.handler.level:
        return False
    # What a filter refers to is its class or its code, and the values that it uses.
    parts = get_referents(*filters_of(new.handler))
    try:
        return bool(parts) and parts == get_referents(*filters_of(earlier.handler))
    except Exception as error:
        raise_if_programs(error)
        return False


class _NoFiltersYet(list[Any]):
    """The filters of a kept handler. The guard may be off when the first comes."""

    def append(self, member: Any) -> None:
        _hook_loggers()
        super().append(member)

    def insert(self, index: Any, member: Any) -> None:
        _hook_loggers()
        super().insert(index, member)

    def extend(self, members: Iterable[Any]) -> None:
        _hook_loggers()
        super().extend(members)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return list, (self[:],)


def _hook_loggers() -> None:
    global _hook
    logger_class: Any = logging.Logger
    patch = vars(logger_class).get("filter")  # logging's own is only inherited
    if patch and patch is _hook:
        return

    def filter(logger: Any, record: Any) -> Any:
        try:
            result = (patch or logger_class.__base__.filter)(logger, record)
        except BaseException as error:
            hide_frame(error)
            raise
        if not result or not _kept or filter is not _hook or _is_nested_too_deep():
            return result
        if is_a(result, "LogRecord"):  # from 3.12, it may be another
            record = result
        return _run_kept(logger, record) and result

    filter.__module__, filter.__qualname__ = "logging", "Logger.filter"  # for pickle
    _hook = logger_class.filter = filter


def _is_nested_too_deep() -> bool:
    """Count the filters' runs on the stack: a signal or a fork could spoil a tally."""
    code, count = _run_kept.__code__, 0
    frame = get_frame().f_back
    while frame:  # quicker than `outward()`
        count += frame.f_code is code
        frame = frame.f_back
    return count >= _MOST_NESTED


def _run_kept(logger: logging.Logger, record: logging.LogRecord) -> bool:
    """Run the filters that a record would have met. Return False to drop it.

    It is dropped if a protected logger's filters refused it, and none of the handlers
    that were there would have written it.
    """
    level = peek(record, "levelno")
    if not isinstance(level, int):  # logging is going to refuse it
        return True
    holders: list[Any] = list(propagation(logger))
    offered = [handler for holder in holders for handler in holder.handlers]
    present = [handler for handler in offered if level >= handler.level]
    # To run a filter twice could make one that drops repeats drop them all.
    run_anyway = getattr(present[0], "filters", ()) if present else ()
    is_refused = is_written = False
    for holder in holders if offered else [*holders, None]:
        for kept in _kept:
            if kept.logger is not holder or holds(present, kept.handler):
                continue
            passes = _passes(kept.handler, record, skipped=run_anyway)
            if kept.may_drop and level >= kept.handler.level:
                is_refused |= not passes
                is_written |= passes
    return is_written or not is_refused


def _passes(handler: Any, record: logging.LogRecord, skipped: Iterable[Any]) -> bool:
    """Run all of a handler's filters, even after one has said no."""
    passes = True
    for member in filters_of(handler):
        if holds(skipped, member):
            continue
        try:
            result = getattr(member, "filter", member)(record)
        except Exception as error:  # it may never have met such a record
            raise_if_programs(error)
            continue
        if is_a(result, "LogRecord"):  # as a filter may return, from 3.12
            vars(record).update(vars(result))
        passes = passes and bool(result)
    return passes
