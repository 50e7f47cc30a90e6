"""Lets your basicConfig() work, though root has the handlers of libraries."""

from __future__ import annotations

import logging
import sys
from typing import Any

from ..._base.frames import raise_if_from_signal
from ..._base.internal import internal_work


class Beside:
    """Entered around the call, under logging's lock.

    basicConfig() does nothing unless root's list of handlers is empty. To take the
    handlers off for a while would lose what other threads log meanwhile. So the list
    only says that it is empty, and only to basicConfig().
    """

    def __init__(
        self,
        handlers: list[logging.Handler],
        arguments: dict[str, Any],
        has_console: bool,
    ) -> None:
        self._handlers = handlers  # as they were judged, before the lock was taken
        self._level = arguments.get("level")
        self._is_only_level = has_console and arguments.keys() <= {"level", "force"}

    def __enter__(self) -> None:
        root = logging.root
        if root.handlers != self._handlers:  # another thread was first
            return
        if not self._is_only_level:
            object.__setattr__(root, "handlers", _SeemsEmpty(root.handlers))
        elif self._level is not None:
            try:
                root.setLevel(self._level)
            except (TypeError, ValueError) as error:
                _forgive(error)

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(logging.root.handlers, _SeemsEmpty):
            logging.root.handlers.give_way()
        if isinstance(error, Exception):
            _forgive(error)
            return True
        return False


class _SeemsEmpty(list[logging.Handler]):
    """Stands in for root's list, until basicConfig() has asked for its length."""

    def __init__(self, real: list[logging.Handler]) -> None:
        super().__init__(real)
        self._real = real

    def __len__(self) -> int:
        if sys._getframe(1).f_code.co_name != "basicConfig":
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
        internal_work.say_once(problem, Beside, is_fault=False)
