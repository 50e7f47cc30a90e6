"""The lock on logguard's record of what logging looks like."""

from __future__ import annotations

import _thread
import gc
import sys
from time import monotonic, sleep

from ._frames import is_running, module_of, outward, runs_stdlib, within
from ._internal import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    Holder = tuple[int, FrameType]  # a thread, and the frame that took the lock

_POLL_SECONDS = 0.0005
_LOOK_AFTER_SECONDS = 0.02
_GIVE_UP_SECONDS = 2


class StateLock:
    """A lock that is held only while logguard's own code runs.

    What is let go of under it is kept alive until it is free, and where there are
    threads the collector waits too. Python can still run a signal handler or a
    property there, and Ctrl-C may skip any release. So a thread that has to wait looks
    at what the holder is doing, and takes the lock from one that is in other code.
    """

    def __init__(self) -> None:
        self._slot: dict[None, Holder] = {}  # setdefault() tests and sets in one step
        self._has_paused_collector = False
        self._kept: list[object] = []
        self._deferred: list[Callable[[], object]] = []

    def __enter__(self) -> None:
        self.acquire(sys._getframe(1))

    def __exit__(self, *error: object) -> None:
        self.release(sys._getframe(1))

    def acquire(self, frame: FrameType) -> None:
        """Take the lock for `frame`, unless one of its callers has it."""
        ours = get_ident(), frame
        started = monotonic()
        while True:
            holder = self._slot.setdefault(None, ours)
            if holder is ours:
                self._pause_collector()
                if self._slot.get(None) is ours:  # a collection may have come first
                    return
                continue
            if is_running(holder[1]):
                return
            if _is_worth_waiting_for(holder, monotonic() - started):
                sleep(_POLL_SECONDS)
            elif self._slot.get(None) is holder:
                self._slot.pop(None, None)

    def release(self, frame: FrameType) -> None:
        """Give up the lock, if `frame` has it."""
        holder = self._slot.get(None)
        if holder and holder[1] is frame:
            kept, self._kept = self._kept, []
            deferred, self._deferred = self._deferred, []
            if self._has_paused_collector:
                self._has_paused_collector = False
                gc.enable()
            self._slot.pop(None, None)
            kept.clear()
            for function in deferred:
                function()

    def recover(self) -> None:
        """Do the release that Ctrl-C or a fork has skipped, if there is one."""
        if self._has_paused_collector:
            with self:
                pass

    def keep_alive(self, value: object) -> None:
        """Hold a value until the lock is free, as dropping it may run a finalizer."""
        self._kept.append(value)

    def defer(self, function: Callable[[], object]) -> None:
        """Call a function once the lock is free."""
        self._deferred.append(function)

    def _pause_collector(self) -> None:
        # Collecting a handler waits for logging's lock, whose holder may wait for ours.
        if _thread._count() and gc.isenabled():
            self._has_paused_collector = True
            gc.disable()


def _is_worth_waiting_for(holder: Holder, waited: float) -> bool:
    thread, frame = holder
    if thread == get_ident() or waited > _GIVE_UP_SECONDS:
        return False
    if waited < _LOOK_AFTER_SECONDS:
        return True
    for current in outward(sys._current_frames().get(thread)):
        if current is frame:
            return True
        if not _is_own_work(current):
            break
    return False


def _is_own_work(frame: FrameType) -> bool:
    if frame.f_code.co_name in ("__del__", "_removeHandlerRef"):  # finalizers
        return False
    return within(module_of(frame), "logguard") or runs_stdlib(frame)


state_lock = StateLock()
