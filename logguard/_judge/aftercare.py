"""Keeps an offending package working once its change is out of force."""

from __future__ import annotations

import functools
import itertools
import logging
import sys
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, ClassVar

from .._names import in_site_packages
from .._observe.settings import ROOT_HANDLERS, Change, peek
from .._stack import callers, module_of, within

if TYPE_CHECKING:
    from .._stack import Scope

    Streams = dict[str, tuple[object, object]]  # by name in `sys`: the earlier one, and the package's

# Dropping a handler can close it. They are kept by place, so a block in a loop keeps only its last.
_detached: dict[object, list[object]] = {}


def tend(change: Change, package: str, place: object, root: Scope) -> Streams:
    """Returns the streams that had to go with the change."""
    if change.setting.name == "logger_class" and isinstance(change.after, type):
        _reserve(change.after, package)
    if change.key == "handlers":
        _detached[place, id(change.subject)] = change.added()
    return _put_back_streams(package, root) if change.setting is ROOT_HANDLERS else {}


def _put_back_streams(package: str, root: Scope) -> Streams:
    """A stderr that logs, with no handler left but lastResort, which writes to stderr, would never return."""
    streams: Streams = {}
    for name, earlier in zip(("stdout", "stderr"), root.streams, strict=True):
        now = getattr(sys, name, None)
        if now is not earlier and (within(type(now).__module__, package) or _logs(now)):
            streams[name] = earlier, now
            _detached[name] = [now]
            setattr(sys, name, earlier)
    return streams


def _logs(stream: object) -> bool:
    """Whether a stream's attributes, or the names that its write() uses, lead to logging."""
    write = getattr(type(stream), "write", None)
    used = (
        [write.__globals__.get(name) for name in write.__code__.co_names]
        if isinstance(write, FunctionType)
        else []
    )
    attributes = peek(stream, "__dict__")
    values = [*used, *(attributes.values() if isinstance(attributes, dict) else ())]
    holders = [value.__self__ if type(value) is MethodType else value for value in values]
    return any(h is logging or issubclass(type(h), (logging.Logger, logging.LoggerAdapter)) for h in holders)


def give_back(streams: Streams) -> None:
    for name, (earlier, theirs) in streams.items():
        if getattr(sys, name, None) is earlier:
            setattr(sys, name, theirs)


def _reserve(kind: type[logging.Logger], package: str) -> None:
    """salt and pip call methods that only their own logger class has, on loggers that they create later."""
    manager = logging.Logger.manager
    chooser: Any = manager.loggerClass
    if not hasattr(chooser, "_reserved"):
        manager.loggerClass = chooser = _chooser(chooser)
    if not hasattr(kind, "_reserved"):
        chooser._reserved[package] = kind, logging.getLoggerClass()


def _chooser(replaced: type[logging.Logger] | None) -> type[logging.Logger]:
    class Logger(logging.Logger):
        """Picks a class by who asks. It is a class so that it can be subclassed, or set again."""

        # For each package: its class, and the one that everyone else was given instead.
        _reserved: ClassVar[dict[str, tuple[type, type]]] = {}

        def __new__(cls, name: str, *args: Any, **kwargs: Any) -> Any:
            if cls is not Logger:
                return super().__new__(cls)
            current: Any = replaced or logging.getLoggerClass()
            askers = [name]
            for frame in callers(sys._getframe()):  # the package may ask through an installed helper
                askers.insert(-1, module_of(frame))
                if frame.f_code.co_name == "<module>" or not in_site_packages(frame.f_code.co_filename):
                    break
            for asker, (package, (kind, restored)) in itertools.product(askers, list(cls._reserved.items())):
                if within(asker, package):
                    unchanged = replaced or current is restored
                    return (kind if unchanged else _both(current, kind))(name, *args, **kwargs)
            return current(name, *args, **kwargs)

    return Logger


@functools.lru_cache(maxsize=32)
def _both(newer: type, older: type) -> type:
    """Unguarded, a class that is set later could have built on the package's."""
    try:
        return newer if issubclass(newer, older) else type(newer.__name__, (newer, older), {})
    except TypeError:
        return older
