"""The code that passes a log call on, and the libraries that log in their own way."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable
from inspect import CO_VARARGS
from types import FrameType, ModuleType
from typing import Any
from weakref import WeakValueDictionary

from ..._base.frames import get_frame, is_machinery, module_of, outward, peek
from .lookup_hook import LookupHook

_WRAPPER_MODULES = ("absl.logging",)


def is_log_method(frame: FrameType) -> bool:
    """Return whether a frame runs a logger's or an adapter's method with arguments."""
    code = frame.f_code
    takes_message = code.co_argcount > 1 or code.co_flags & CO_VARARGS
    if not code.co_argcount or not takes_message or code.co_name == "isEnabledFor":
        return False
    if code.co_varnames[0] != "self":  # which spares reading most frames' variables
        return False
    kind = type(frame.f_locals.get("self"))
    return issubclass(kind, logging.Logger | logging.LoggerAdapter)


def real_caller(frame: FrameType) -> FrameType:
    """Return the frame whose log call some wrappers have passed on to this one."""
    while frame.f_back and _passes_on(frame):
        frame = frame.f_back
    return frame


def _passes_on(frame: FrameType) -> bool:
    if is_machinery(frame) or module_of(frame) in _WRAPPER_MODULES:
        return True
    return is_log_method(frame)


class OtherLibraries:
    """Notices that loguru or structlog is in use, without following its records."""

    def __init__(self) -> None:
        self.unfollowed: set[str] = set()  # those that have written records themselves
        # By id: the handlers that have handed a record to loguru.
        self.bridges: WeakValueDictionary[int, Any] = WeakValueDictionary()
        self.is_preformatted = False  # whether structlog has given logging whole lines
        self.on_change: Callable[[], object] = bool
        # It takes the logger, the level, and the frame that has dropped a call.
        self.on_drop: Callable[[logging.Logger, int, FrameType], object] | None = None

    def hook(self, module: ModuleType) -> None:
        """Hook a library that has been imported."""
        if module.__name__ == "loguru":
            LookupHook.put_on(module._handler.Handler, "emit", self._emitting)
            LookupHook.put_on(type(module.logger), "_log", self._logging)
        else:
            LookupHook.put_on(
                module.BoundLoggerBase, "_process_event", self._processing
            )
            self._hook_drops(module.DropEvent)

    def _emitting(self, sink: object, frame: FrameType) -> None:
        self._note_unfollowed("loguru")

    def _logging(self, logger: object, frame: FrameType) -> None:
        """Note a handler of logging's that is handing its record to loguru."""
        for caller in outward(frame):
            if caller.f_globals is vars(logging) and caller.f_code.co_name == "handle":
                handler = caller.f_locals["self"]
                self.bridges[id(handler)] = handler
                return

    def _processing(self, bound: object, frame: FrameType) -> None:
        if not issubclass(type(peek(bound, "_logger")), logging.Logger):
            self._note_unfollowed("structlog")
        elif not self.is_preformatted:
            self.is_preformatted = True
            self.on_change()

    def _note_unfollowed(self, name: str) -> None:
        if name not in self.unfollowed:
            self.unfollowed.add(name)
            self.on_change()

    def _hook_drops(self, drop_event: Any) -> None:
        """filter_by_level() reads a logger's level itself, and raises DropEvent."""
        original = drop_event.__init__

        @functools.wraps(original)
        def __init__(error: BaseException, *args: object) -> None:
            original(error, *args)
            raiser = get_frame(1)
            if raiser.f_code.co_name == "filter_by_level" and is_machinery(raiser):
                self._dropped(raiser)

        drop_event.__init__ = __init__

    def _dropped(self, frame: FrameType) -> None:
        logger, method = map(frame.f_locals.get, frame.f_code.co_varnames[:2])
        name = "ERROR" if method == "exception" else str(method).upper()
        level = logging._nameToLevel.get(name)
        if self.on_drop and level and isinstance(logger, logging.Logger):
            self.on_drop(logger, level, frame)


other_libraries = OtherLibraries()
