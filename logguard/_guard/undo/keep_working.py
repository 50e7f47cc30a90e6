"""Keeps a package working once its changes have been undone.

It may need its own logger class: salt and pip call methods that only theirs has, on
loggers that they create later.

It may have replaced stdout or stderr with a stream that logs. With its handlers gone,
that stream would reach lastResort, which writes to stderr, and never return.
"""

from __future__ import annotations

import functools
import logging
import sys
from io import SEEK_END, TextIOWrapper
from typing import Any, ClassVar, NamedTuple

from ..._base.folders import in_site_packages
from ..._base.frames import callers, get_frame, is_a, module_of, peek, within
from ..watch.scopes import Scope


class _Reserved(NamedTuple):
    own: type  # the package's class
    restored: type  # the one that everyone else was given


class Chooser(logging.Logger):
    """Picks the class of each new logger by who asks for it.

    It is a class and no function, so that a program can subclass it.
    """

    _replaced: ClassVar[type[logging.Logger] | None] = None  # the manager's own class
    _reserved: ClassVar[dict[str, _Reserved]] = {}  # by package

    def __new__(cls, name: str, *args: Any, **kwargs: Any) -> Any:
        if cls is not Chooser:
            return super().__new__(cls)
        kind: Any = cls._replaced or logging.getLoggerClass()
        reserved = _reserved_for(name, cls._reserved)
        if reserved:
            is_unchanged = cls._replaced or kind is reserved.restored
            kind = reserved.own if is_unchanged else _both(kind, reserved.own)
        return kind(name, *args, **kwargs)


def reserve_logger_class(kind: type[logging.Logger], package: str) -> None:
    """Give a package its own class for the loggers that it creates from now on."""
    manager = logging.Logger.manager
    if not hasattr(manager.loggerClass, "_reserved"):
        Chooser._replaced = manager.loggerClass
        manager.loggerClass = Chooser
    if not hasattr(kind, "_reserved"):
        Chooser._reserved[package] = _Reserved(kind, logging.getLoggerClass())


def _reserved_for(name: str, by_package: dict[str, _Reserved]) -> _Reserved | None:
    """Return the class for the package that asks, or that the logger is named after."""
    askers = []
    for frame in callers(get_frame()):  # it may ask through an installed helper
        askers.append(module_of(frame))
        if not in_site_packages(frame.f_code.co_filename):
            break
    for asker in *askers, name:
        for package, reserved in list(by_package.items()):
            if within(asker, package):
                return reserved
    return None


@functools.lru_cache(maxsize=32)
def _both(newer: type, older: type) -> type:
    """Combine two classes. Unguarded, the newer could have built on the older."""
    if issubclass(newer, older):
        return newer
    try:
        return type(newer.__name__, (newer, older), {})
    except TypeError:
        return older


class Swap(NamedTuple):
    """A stream that a package has replaced."""

    name: str  # in `sys`
    earlier: object
    replacement: object  # the offender's


def replaced_streams(scope: Scope) -> list[Swap]:
    """Return each stream that is no longer the one with which a scope began."""
    swaps = [
        Swap("stdout", scope.stdout, getattr(sys, "stdout", None)),
        Swap("stderr", scope.stderr, getattr(sys, "stderr", None)),
    ]
    return [swap for swap in swaps if swap.replacement is not swap.earlier]


def reconnect(handler: Any, scope: Scope) -> None:
    """Have a handler that comes back write where it did, and over nobody's lines.

    The package may have wrapped stdout anew by detach(), or written to the same file.
    """
    stream = peek(handler, "stream")
    for swap in replaced_streams(scope):
        if stream is swap.earlier and is_dead(stream):
            handler.stream = swap.replacement
    is_open_file = is_a(handler, "FileHandler") and peek(stream, "closed") is False
    if is_open_file and stream.seekable():
        stream.seek(0, SEEK_END)


def is_dead(stream: object) -> bool:
    """Return whether a stream is closed or detached."""
    return type(stream) is TextIOWrapper and peek(stream, "closed") is not False


def put_back_streams(swaps: list[Swap]) -> None:
    """Take the offender's streams away, unless someone has set others since."""
    for swap in swaps:
        if getattr(sys, swap.name, None) is swap.replacement:
            setattr(sys, swap.name, swap.earlier)


def give_back_streams(swaps: list[Swap]) -> None:
    """Give the offender its streams again, unless someone has set others since."""
    for swap in swaps:
        if getattr(sys, swap.name, None) is swap.earlier:
            setattr(sys, swap.name, swap.replacement)
