"""Where logging's handlers send their records. It runs none of the program's code."""

from __future__ import annotations

import gc
import logging
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._base.frames import MISSING, is_a, peek, within
from ..._base.unmocked import os
from .setting_types import handlers_of, holds, is_null, without

CONSOLE = "the console"

_CONSOLE_FILES = (
    "/dev/stdout",
    "/dev/stderr",
    "/dev/fd/1",
    "/dev/fd/2",
    "/proc/self/fd/1",
    "/proc/self/fd/2",
)
_DEVNULL = (os.devnull, os.path.abspath(os.devnull))  # which differ on Windows


def destination(handler: logging.Handler) -> str | None:
    """Return a handler's file, or CONSOLE for stdout and stderr, or else None."""
    file = peek(handler, "baseFilename")
    if isinstance(file, str):
        return CONSOLE if file in _CONSOLE_FILES else os.path.realpath(file)
    return place_of(stream_of(handler))


def place_of(stream: object) -> str | None:
    """Return a stream's file, or CONSOLE for stdout and stderr, or else None."""
    name = peek(stream, "name")
    if name in _CONSOLE_FILES:
        return CONSOLE
    if isinstance(name, str) and os.path.isfile(name):  # sys.stdout may be a file too
        return os.path.realpath(name)
    standard: list[object] = [sys.stdout, sys.stderr]
    if not hasattr(sys, "ps1"):  # a notebook's first streams lead to no cell
        standard += [sys.__stdout__, sys.__stderr__]
    return CONSOLE if stream is not None and holds(standard, stream) else None


def is_console(handler: logging.Handler) -> bool:
    """Return whether a handler writes to stdout or stderr."""
    return destination(handler) == CONSOLE


def is_pytest_handler(handler: object) -> bool:
    """Return whether a handler is one of pytest's, which production does not have."""
    return within(type(handler).__module__, "_pytest")


def stream_of(handler: logging.Handler) -> object:
    """Return the stream to which a handler would write just now."""
    stream = peek(handler, "stream")
    if stream is MISSING:  # rich has a console, with None for the standard streams
        file = peek(peek(handler, "console"), "_file")
        return sys.stdout if file is None else file
    if type(stream).__module__ == "werkzeug.local":  # Flask's handler has a proxy
        return stream._get_current_object()
    return stream


def discards(handler: logging.Handler) -> bool:
    """Return whether a handler takes records, and is known to write them nowhere."""
    kind = type(handler)
    if is_null(handler) or getattr(kind, "handle", None) is logging.NullHandler.handle:
        return True
    names = peek(handler, "baseFilename"), peek(peek(handler, "stream"), "name")
    if any(name in _DEVNULL for name in names):
        return True
    if peek(peek(handler, "console"), "quiet") is True:  # rich's
        return True
    if kind.__module__ == "django.utils.log":  # which mails errors to the ADMINS
        return not sys.modules["django.conf"].settings.ADMINS
    return False


def has_own(handler: object, method: str) -> bool:
    """Return whether a handler's class has its own method in place of logging's."""
    module = getattr(getattr(type(handler), method, None), "__module__", "")
    return not within(str(module), "logging") and not within(str(module), "logguard")


def filters_of(handler: object) -> list[Any]:
    """Return a handler's filters or, if it has a filter() of its own, the handler."""
    if not is_a(handler, "Handler"):
        return []
    return (
        [handler] if has_own(handler, "filter") else [*getattr(handler, "filters", ())]
    )


def has_own_way_in(handler: logging.Handler) -> bool:
    """Return whether a handler decides in its own code which records it takes."""
    return has_own(handler, "handle") or has_own(handler, "filter")


def may_choose(handler: logging.Handler) -> bool:
    """Return whether a StreamHandler has its own emit(), which may skip records."""
    return isinstance(handler, logging.StreamHandler) and has_own(handler, "emit")


def drops_records(handler: Any) -> bool:
    """Return whether a handler is closed, and of a kind that does not open again."""
    if peek(handler, "_closed") is not True:
        return False
    if is_a(handler, "FileHandler"):
        return handler.stream is None and handler.mode == "w"
    return peek(handler, "target") is None


def can_write(handler: logging.Handler) -> bool:
    """Return whether a handler may write what it takes, and is not closed for good."""
    is_stream_closed = peek(peek(handler, "stream"), "closed") is True
    return not (is_stream_closed or drops_records(handler) or discards(handler))


def writes_all_of(handler: logging.Handler, other: logging.Handler) -> bool:
    """Return whether one handler writes each record of another, to the same place."""
    if handler.filters or handler.level > other.level:
        return False
    if has_own_way_in(handler) or may_choose(handler) or not can_write(handler):
        return False
    place = destination(other)
    return place is not None and destination(handler) == place


def may_mask(handler: logging.Handler) -> bool:
    """Return whether a handler has a filter, or a formatter of its own class."""
    return bool(filters_of(handler)) or is_custom(getattr(handler, "formatter", None))


def is_custom(formatter: Any) -> bool:
    """Return whether a formatter is of another class than logging's, or is patched."""
    if type(formatter) is not logging.Formatter:
        return formatter is not None
    return peek(formatter.format, "__func__") is not logging.Formatter.format


def loggers() -> list[logging.Logger]:
    """Return the root logger, and then every named one."""
    named: list[Any] = list(logging.root.manager.loggerDict.values())
    return [logging.root, *(value for value in named if hasattr(value, "handlers"))]


def propagation(logger: logging.Logger) -> Iterator[logging.Logger]:
    """Yield the loggers whose handlers get a logger's records, itself first."""
    current: logging.Logger | None = logger
    while current:
        yield current
        current = current.parent if current.propagate else None


class Attached(NamedTuple):
    """A handler, and the logger that has it."""

    logger: logging.Logger
    handler: logging.Handler


def on_the_way(logger: logging.Logger) -> list[Attached]:
    """Return the handlers that a logger's records are offered to, in their order."""
    return [
        Attached(holder, handler)
        for holder in propagation(logger)
        for handler in handlers_of(holder)
    ]


class Queues:
    """Finds what listens to a QueueHandler. Before 3.12 only the collector knows."""

    def __init__(self) -> None:
        self._listeners: list[Any] | None = None

    def listeners(self, handler: logging.Handler) -> list[Any]:
        """Return the QueueListeners of this process that read a handler's queue."""
        if not is_a(handler, "QueueHandler"):
            return []
        if self._listeners is None:
            kind = sys.modules["logging.handlers"].QueueListener
            self._listeners = [
                value for value in gc.get_objects() if issubclass(type(value), kind)
            ]
        queue = peek(handler, "queue")
        return [
            listener for listener in self._listeners if peek(listener, "queue") is queue
        ]

    def next_handlers(self, handler: logging.Handler) -> list[logging.Handler]:
        """Return the handlers to which a queue's or a MemoryHandler's records go on."""
        found = [
            target
            for listener in self.listeners(handler)
            for target in listener.handlers
        ]
        if is_a(handler, "MemoryHandler"):
            found.append(peek(handler, "target"))
        return [member for member in found if is_a(member, "Handler")]

    def behind(self, handler: logging.Handler) -> list[logging.Handler]:
        """Return a handler, and each that gets its records from it in turn."""
        found = [handler]
        for member in found:  # which grows meanwhile
            found += without(self.next_handlers(member), found)
        return found


def in_use() -> Iterator[logging.Handler]:
    """Yield each handler that is on a logger, or gets its records from one that is."""
    queues = Queues()
    for logger in loggers():
        for handler in handlers_of(logger):
            yield from queues.behind(handler)
