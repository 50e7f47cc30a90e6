"""Keeps a record from being written to the console twice, or in a loop."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable
from typing import Any

from ..._base.frames import hide_frame, is_logguards, outward, peek
from ..._base.internal import internal_work
from ..._guard.undo.keep_working import Swap
from ..._guard.watch import handlers
from ..._guard.watch.hooks import Library
from .whose import Whose

_LOGGING = vars(logging)


def is_written_by_yours(logger: logging.Logger, level: int, whose: Whose) -> bool:
    """Return whether a console handler of yours writes a logger's records."""
    return any(
        level >= handler.level
        and _writes_all_to_console(handler)
        and whose.have_you_added(holder, "handlers", handler)
        for holder, handler in handlers.on_the_way(logger)
    )


def _writes_all_to_console(handler: logging.Handler) -> bool:
    if handler.filters or not handlers.is_console(handler):
        return False
    if handlers.has_own_way_in(handler) or handlers.may_choose(handler):
        return False
    is_closed = peek(peek(handler, "stream"), "closed") is True
    return not (
        is_closed or handlers.drops_records(handler) or handlers.discards(handler)
    )


def logger_at_root(handler: object) -> logging.Logger | None:
    """Return the logger whose record a handler is getting from root's list just now.

    The handler may be on another logger too, or get its records from a queue.
    """
    visit = _variables_of("callHandlers")
    if visit.get("hdlr") is not handler or visit["c"] is not logging.root:
        return None
    logger: logging.Logger = visit["self"]
    # If another thread has added a handler since, the record may have passed that one.
    so_far = handlers.on_the_way(logger)[visit["found"] - 1 :]
    return logger if so_far and so_far[0].handler is handler else None


def hook_filter(
    kind: type, hooks: Library, skips: Callable[[Any, logging.LogRecord], bool]
) -> None:
    """Have a class of handler ask `skips()`, once all of its own filters have run.

    Those must run in any case, since they may hide a secret from later handlers too.
    """
    owner: Any = next(base for base in kind.__mro__ if "filter" in vars(base))
    if owner is logging.Filterer:  # which loggers use as well
        owner = logging.Handler
    if hooks.is_patched(owner, "filter"):
        return
    own = vars(owner).get("filter")

    def filter(handler: Any, record: logging.LogRecord) -> object:
        try:
            method = own.__get__(handler) if own else super(owner, handler).filter
            result = method(record)
        except BaseException as error:
            hide_frame(error)
            raise
        has_last_word = type(handler).filter is filter
        return False if result and has_last_word and skips(handler, record) else result

    hooks.patch(owner, "filter", filter)


def divert(swap: Swap, is_yours: Callable[[object], bool]) -> None:
    """Have a library's stream that logs pass your handlers' text to the earlier one.

    Kivy's sys.stderr logs each line, so your handler would get its own lines back.
    """
    write: Any = peek(swap.replacement, "write")
    earlier: Any = swap.earlier
    if is_logguards(write):
        return

    def diverting_write(text: str) -> object:
        writer = _variables_of("handle").get("self")
        is_diverted = False
        if isinstance(writer, logging.Handler) and writer is not logging.lastResort:
            with internal_work:
                is_diverted = is_yours(writer)
        if not is_diverted:
            return write(text)
        if earlier:  # it is None under pythonw
            earlier.write(text)
            earlier.flush()
        return len(text)

    attributes = peek(swap.replacement, "__dict__")
    if isinstance(attributes, dict):
        attributes["write"] = diverting_write
    else:
        kind = type(swap.replacement)
        members = {"__slots__": (), "write": staticmethod(diverting_write)}
        swap.replacement.__class__ = type(kind.__name__, (kind,), members)


def _variables_of(function: str) -> Any:
    """Return the variables of the innermost call of one of logging's functions."""
    for frame in outward(sys._getframe()):
        if frame.f_globals is _LOGGING and frame.f_code.co_name == function:
            return frame.f_locals
    return {}
