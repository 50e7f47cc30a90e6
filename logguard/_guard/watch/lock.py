"""Logging's own lock, under which logguard reads and writes logging's state.

With no second lock there is no order to get wrong, and logging renews this one after a
fork. Import nothing while it is held: another thread may be logging as it imports.

dictConfig() holds it while it imports, builds handlers and closes the old ones. So its
holder may be waiting for this very thread, and nothing here waits for it without end.
"""

from __future__ import annotations

import logging
from _thread import RLock
from time import monotonic

from ..._base.frames import raise_if_programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager
    from typing import Any

_GLOBALS = vars(logging)  # the lock itself is not kept, since gevent replaces it
_MOST_SECONDS = 1.0
_NEVER = float("-inf")

_last_refusal = _NEVER


def if_lock_is_free(work: Callable[[], object], seconds: float = 0) -> bool:
    """Do some work under the lock. If the lock is taken, only return False."""
    lock = _present_lock()
    if lock._is_owned():
        work()
        return True
    try:
        if not lock.acquire(timeout=seconds):
            return False
        work()
        return True
    finally:
        try:  # with no test first, since Ctrl-C could come between the two
            lock.release()
        except RuntimeError as error:
            raise_if_programs(error)


def logging_lock(must_wait: bool = False) -> AbstractContextManager[object]:
    """Return the lock, for a thread that has changed logging and so must go on.

    Whoever keeps it for a second is in the program's code, and not at work on
    logguard's record. The caller then gets a stand-in. So do those that follow at once,
    or else each of an import's changes would cost another second.

    `must_wait` is for a call that would wait for the lock in any case.
    """
    global _last_refusal
    is_stuck = monotonic() - _last_refusal < _MOST_SECONDS
    if must_wait or if_lock_is_free(bool, 0 if is_stuck else _MOST_SECONDS):
        _last_refusal = _NEVER
        lock: AbstractContextManager[object] = _present_lock()
        return lock
    _last_refusal = monotonic()
    return RLock()


def _present_lock() -> Any:
    """Return the lock, or a stand-in if the program has put None or the like there."""
    lock = _GLOBALS.get("_lock")
    return lock if hasattr(lock, "_is_owned") else RLock()


def has_lock() -> bool:
    """Return whether this thread holds the lock, as it does inside dictConfig()."""
    return bool(_present_lock()._is_owned())
