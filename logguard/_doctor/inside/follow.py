"""Hooks on the path of a log call, which see what becomes of it.

They are on only under `doctor` and `why`. They format no message and run no filter, and
each has returned by the time that a handler emits, so handlers see the same stack.

A call is over when its record is collected, with any copies. That is at once, unless a
queue or a buffer holds the record. The listener then hears of each handler's outcome.
"""

from __future__ import annotations

import copy
import logging
import os
import sys
import weakref
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, Protocol

from ..._base.frames import get_frame, hide_frame, outward
from ..._guard.watch import handlers
from .. import model
from .log_call import Failure, HandlerView, LogCall
from .lookup_hook import LookupHook
from .tally import Counter
from .wrappers import is_log_method, real_caller


class Listener(Protocol):
    def wants(self, call: LogCall, message: Callable[[], object]) -> bool:
        """Return whether a call is to be counted. It is asked only by `why`."""

    def started(self, call: LogCall) -> None:
        """A line makes its first record."""

    def counter_for(self, call: LogCall) -> Counter | None:
        """Return what counts this call, which is over, and those just like it."""

    def opened(self, handler: logging.FileHandler, frame: FrameType) -> None:
        """A handler is about to open its file."""


_LOGGING = vars(logging)
_MONITORING_ID = 4  # one that has no conventional use


class _Link(weakref.ref["Any"]):
    """A weak reference to a record. Formatters would list an attribute on it."""

    __slots__ = ("call", "number")

    call: LogCall
    number: int


class Follower:
    """Follows every log call of this process. With `is_choosy`, only those wanted."""

    def __init__(self, listener: Listener, is_choosy: bool) -> None:
        self._listener = listener
        self._is_choosy = is_choosy
        self._links: dict[int, _Link] = {}  # by the id of a record
        self._views: dict[int, HandlerView] = {}  # by the id of a handler
        self._counters: dict[object, Any] = {}  # by all that decides a call's fate
        self._lines: set[object] = set()
        self._level_classes: set[type] = set()  # those whose isEnabledFor() is hooked
        self._pid = os.getpid()
        self._clock = 0
        self._last_copied = (
            0.0  # when the newest record that went into a queue was made
        )

    def start(self) -> None:
        """Put the hooks on. After a reload of logging, that is needed again."""
        self._handle = logging.Handler.handle.__code__
        self._level_classes.clear()
        self.hook_levels(logging.Logger)
        self._hook_filters()
        self._hook_errors()
        self._hook_copies()
        self._hook_opening()

    def forget(self) -> None:
        """Logging has changed, so the same call may have another fate from now on."""
        self._counters.clear()

    def forked(self) -> None:
        """Start anew in a child process."""
        self.forget()
        self._links.clear()
        self._lines.clear()
        self._pid = os.getpid()

    def finish(self) -> None:
        """Count the calls whose records are still alive as the process ends."""
        calls = dict.fromkeys(link.call for link in list(self._links.values()))
        self._links.clear()
        for call in calls:
            call.is_open = True
            self._end(call)

    def count_dropped(self, logger: Any, level: int, wrapper: FrameType) -> None:
        """Count a call that a wrapper has dropped for its level."""
        self._count(self._dropped(logger, level, wrapper))

    def hook_levels(self, logger_class: type) -> None:
        """Hook the isEnabledFor() of a class of logger, which may be its own."""
        kind: Any = next(
            base for base in logger_class.__mro__ if "isEnabledFor" in vars(base)
        )
        if kind in self._level_classes:
            return
        self._level_classes.add(kind)
        original = kind.isEnabledFor
        counters = self._counters

        def isEnabledFor(logger: Any, level: int) -> bool:
            if counters and level not in logger._cache and not logger.disabled:
                counters.clear()  # some level has been set
            try:
                if original(logger, level):
                    return True
            except BaseException as error:
                hide_frame(error)
                raise
            method = get_frame(1)
            if method.f_globals is not _LOGGING:
                return self._asked(logger, level, method)
            caller = method.f_back
            while caller and caller.f_globals is _LOGGING:
                method, caller = caller, caller.f_back
            if caller and method.f_code.co_name == "isEnabledFor":  # an adapter's
                return self._asked(logger, level, caller)
            if caller:
                key = id(caller.f_code), caller.f_lasti, id(logger), level
                known = counters.get(key)
                counter = known[0] if known else self._dropped(logger, level, method)
                if counter:  # this is `_count()`, written out for speed
                    counter.count += 1
                    counter.last = self._clock = self._clock + 1
                    if counter.count >= counter.due:
                        counter.send()
            return False

        kind.isEnabledFor = isEnabledFor

    def _asked(self, logger: Any, level: int, asker: FrameType) -> bool:
        """Say no to other code than logging's. Only a wrapper's question is a call."""
        if is_log_method(asker):
            self.count_dropped(logger, level, asker)
        return False

    def _dropped(self, logger: Any, level: int, method: FrameType) -> Any:
        """Return the counter for a dropped call of a method such as info()."""
        caller = real_caller(method)
        key = id(caller.f_code), caller.f_lasti, id(logger), level
        known = self._counters.get(key)
        if known:
            return known[0]
        call = LogCall(logger, level, caller.f_code.co_filename, caller.f_lineno)
        if self._is_choosy:
            is_wanted = self._listener.wants(call, lambda: _message(method, caller))
            return self._listener.counter_for(call) if is_wanted else None
        counter = self._listener.counter_for(call)
        # The code and the logger are kept, since their ids are in the key.
        self._remember(key, (counter, caller.f_code, logger))
        return counter

    def _hook_filters(self) -> None:
        """A logger asks its filters, and so does each handler that takes a record."""
        original, logger_class = logging.Filterer.filter, logging.Logger
        links, views = self._links, self._views

        def filter(holder: Any, record: Any) -> object:
            link = links.get(id(record))
            view = None
            if isinstance(holder, logger_class):
                link = link or self._begin(holder, record)
            elif link:
                view = views.get(id(holder))
                if not view or not view.is_still(holder):
                    view = self._new_view(holder)
            try:
                result: object = original(holder, record)
            except BaseException as error:
                if link and view:
                    self._fail(holder, link.call, error)
                elif link:
                    self._filtered(link.call, None, False)
                hide_frame(error)
                raise
            if link and result is not True and result is not record:
                self._filtered(link.call, view, result)
            if link and view and result:
                link.call.steps += view.steps
            return result

        logging.Filterer.filter = filter  # type: ignore[assignment, method-assign]

    def _begin(self, logger: logging.Logger, record: Any) -> _Link | None:
        try:
            call = LogCall(logger, int(record.levelno), record.pathname, record.lineno)
            if record.process != self._pid and record.process is not None:
                call.is_own = False
            elif self._last_copied and record.created <= self._last_copied:
                call.is_own = _is_being_made()  # or it is back from a queue, pickled
            place = call.file, call.line
            is_new = place not in self._lines
        except (AttributeError, TypeError):  # no log call has made this record
            return None
        if self._is_choosy and not self._listener.wants(call, lambda: record):
            return None
        call.has_record = True
        if is_new and len(self._lines) < model.MOST_ENTRIES:
            self._lines.add(place)
            self._listener.started(call)
        return self._link(record, call)

    def _link(self, record: object, call: LogCall) -> _Link | None:
        try:
            link = _Link(record, self._collected)
        except TypeError:
            return None
        link.call = call
        link.number = id(record)
        self._links[link.number] = link
        return link

    def _link_copy(self, record: object, call: LogCall) -> None:
        if self._link(record, call):
            call.copies += 1

    def _filtered(
        self, call: LogCall, view: HandlerView | None, result: object
    ) -> None:
        if not result:
            call.steps += ((view, model.FILTERED),)
        elif isinstance(result, logging.LogRecord) and id(result) not in self._links:
            self._link_copy(result, call)  # from 3.12 it takes the first record's place

    def _collected(self, link: _Link) -> None:
        if self._links.get(link.number) is link:
            del self._links[link.number]
            call = link.call
            call.copies -= 1
            if not call.copies:
                self._end(call)

    def _end(self, call: LogCall) -> None:
        key = id(call.logger), call.level, call.file, call.line, call.is_own, call.steps
        known = self._counters.get(key)
        if not known or call.error or call.is_open:
            known = self._listener.counter_for(call), call.logger
            if not call.error and not call.is_open:
                self._remember(key, known)
        self._count(known[0])

    def _count(self, counter: Counter | None) -> None:
        if counter:
            counter.count += 1
            counter.last = self._clock = self._clock + 1
            if counter.count >= counter.due:
                counter.send()

    def _remember(self, key: object, known: object) -> None:
        if len(self._counters) > 2 * model.MOST_ENTRIES:
            self._counters.clear()
        self._counters[key] = known

    def _new_view(self, handler: object) -> HandlerView | None:
        if not isinstance(handler, logging.Handler):
            return None
        if len(self._views) > model.MOST_ENTRIES:
            self._views.clear()
        view = self._views[id(handler)] = HandlerView(handler, _is_aside())
        if view.outcome == model.SKIPPED:
            LookupHook.put_on(type(handler), "format", self._formatting)
        if handlers.has_own(handler, "handleError"):
            LookupHook.put_on(type(handler), "handleError", self._handling_error)
        return view

    def _formatting(self, handler: logging.Handler, frame: FrameType) -> None:
        """A StreamHandler's own emit() formats a record, and so writes it."""
        call = self._call_in(frame)
        view = self._views.get(id(handler))
        if call and view and (view, model.SKIPPED) in call.steps:
            call.steps += ((view, model.WRITTEN),)

    def _handling_error(self, handler: logging.Handler, frame: FrameType) -> None:
        self._fail(handler, self._call_in(frame), sys.exc_info()[1])

    def _call_in(self, frame: FrameType) -> LogCall | None:
        """Return the call whose record a handler is at work on, or on a copy of."""
        for current in outward(frame):
            for value in list(current.f_locals.values()):
                link = self._links.get(id(value))
                if link:
                    return link.call
            if current.f_code is self._handle:
                break
        return None

    def _fail(self, handler: Any, call: LogCall | None, error: object) -> None:
        if not call or not isinstance(error, Exception):
            return
        if not call.error:
            call.error = Failure(error)
            call.steps += ((HandlerView(handler), model.FAILED),)

    def _hook_errors(self) -> None:
        """Hook handleError(), and the errors that leave a handler without it."""
        original = logging.Handler.handleError

        def handleError(handler: Any, record: Any) -> None:
            link = self._links.get(id(record))
            if not link:  # as in a listener, for a record from another process
                link = self._begin(logging.root, record)
                if link:
                    link.call.is_own = False
            self._fail(handler, link.call if link else None, sys.exc_info()[1])
            original(handler, record)

        def unwinding(code: object, offset: int, error: BaseException) -> None:
            if code is self._handle:
                frame = get_frame(1)
                self._fail(frame.f_locals["self"], self._call_in(frame), error)

        def release(handler: Any) -> None:
            original_release(handler)
            error = sys.exc_info()[1]
            traceback = error and error.__traceback__
            if traceback and traceback.tb_frame.f_code is self._handle:
                self._fail(handler, self._call_in(traceback.tb_frame), error)

        logging.Handler.handleError = handleError  # type: ignore[assignment, method-assign]
        if sys.version_info < (3, 13):  # where handle() calls release() in a `finally`
            original_release = logging.Handler.release
            logging.Handler.release = release  # type: ignore[assignment, method-assign]
        elif not sys.monitoring.get_tool(_MONITORING_ID):
            event = sys.monitoring.events.PY_UNWIND
            sys.monitoring.use_tool_id(_MONITORING_ID, "logguard")
            sys.monitoring.register_callback(_MONITORING_ID, event, unwinding)
            sys.monitoring.set_events(_MONITORING_ID, event)

    def _hook_copies(self) -> None:
        """A QueueHandler puts a copy of the record into its queue."""

        def __copy__(record: Any) -> object:
            parts = record.__reduce_ex__(4)
            other = copy._reconstruct(record, None, *parts)  # type: ignore[attr-defined]
            link = self._links.get(id(record))
            if link:
                self._link_copy(other, link.call)
                self._last_copied = max(self._last_copied, record.created)
            return other

        logging.LogRecord.__copy__ = __copy__  # type: ignore[attr-defined]

    def _hook_opening(self) -> None:
        def opening(handler: Any, frame: FrameType) -> None:
            self._listener.opened(handler, frame)

        LookupHook.put_on(logging.FileHandler, "_open", opening)


def _message(method: FrameType, caller: FrameType) -> object:
    """Return a dropped call's text, by logging's or structlog's name for it."""
    for frame in outward(method):
        if frame is caller:
            break
        for name in "msg", "event":
            if name in frame.f_locals:
                return frame.f_locals[name]
    return None


def _functions_of_logging() -> Iterator[tuple[str, FrameType]]:
    for frame in outward(get_frame()):
        if frame.f_globals is _LOGGING:
            yield frame.f_code.co_name, frame


def _is_being_made() -> bool:
    """Return whether a log call has given a logger its record, and not other code."""
    return any(name == "_log" for name, _ in _functions_of_logging())


def _is_aside() -> bool:
    """Return whether a logger's record comes to a handler, but not from its list."""
    for name, frame in _functions_of_logging():
        if name == "callHandlers":
            return False
        if name == "handle" and isinstance(frame.f_locals["self"], logging.Logger):
            return True
    return False  # as for a queue's listener
