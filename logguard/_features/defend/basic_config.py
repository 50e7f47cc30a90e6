"""Lets your basicConfig() work, though root has the handlers of libraries."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from ..._base.frames import get_frame, raise_if_from_signal
from ..._base.internal import internal_work
from ..._guard.watch.handlers import is_console


class Wake:
    """Entered around a basicConfig() that would do nothing, under logging's lock.

    basicConfig() does nothing unless root's list of handlers is empty. To take the
    handlers off for a while would lose what other threads log meanwhile. So the list
    only says that it is empty, and only to basicConfig().

    `on_success` is told whether the call has added handlers, or only set the level.
    """

    def __init__(
        self,
        handlers: list[logging.Handler],
        arguments: dict[str, Any],
        on_success: Callable[[bool], None],
    ) -> None:
        self._handlers = handlers  # as they were judged, before the lock was taken
        self._consoles = list(filter(is_console, handlers))
        self._arguments = arguments
        self._on_success = on_success
        self._is_awake = False

    def __enter__(self) -> None:
        root = logging.root
        if root.handlers != self._handlers:  # another thread was first
            return
        if self._arguments.keys() <= {"level", "force"}:
            try:
                if self._arguments.get("level") is not None:
                    root.setLevel(self._arguments["level"])
            except (TypeError, ValueError) as error:
                _forgive(error)
                return
            if any(console.level <= root.level for console in self._consoles):
                self._on_success(False)
                return
        self._is_awake = True
        object.__setattr__(root, "handlers", _SeemsEmpty(root.handlers))

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(logging.root.handlers, _SeemsEmpty):
            logging.root.handlers.give_way()
        # A call can fail after it has added its handler.
        if self._is_awake and (not error or logging.root.handlers != self._handlers):
            self._on_success(True)
        if isinstance(error, Exception):
            _forgive(error)
        return isinstance(error, Exception)


class _SeemsEmpty(list[logging.Handler]):
    """Stands in for root's list, until basicConfig() has asked for its length."""

    def __init__(self, real: list[logging.Handler]) -> None:
        super().__init__(real)
        self._real = real

    def __len__(self) -> int:
        if get_frame(1).f_code.co_name != "basicConfig":
            return super().__len__()
        self.give_way()
        return 0

    def give_way(self) -> None:
        object.__setattr__(logging.root, "handlers", self._real)


def _forgive(error: Exception) -> None:
    """Unguarded, the call would have done nothing, and so must not stop the program."""
    raise_if_from_signal(error)
    problem = f"your basicConfig() failed, and the program goes on: {error!r}"
    with internal_work:
        internal_work.say_once(problem, Wake, is_fault=False)
