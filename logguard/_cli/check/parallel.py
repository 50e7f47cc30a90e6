"""Checks many packages side by side, one on each core."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from ..._base.stderr import escape
from .checker import Checker, Outcome


def check_all(targets: dict[str, bool], submodules: bool, timeout: float) -> Outcome:
    """Return what checking all the targets has come to, in their order.

    Each says whether it may be found in the working directory.
    """
    stop = threading.Event()
    progress = _Progress(len(targets))

    def check(target: str) -> Outcome:
        checker = Checker(submodules, timeout, progress.show, stop)
        checked = checker.check(target, targets[target])
        progress.count_one()
        return checked

    outcome = Outcome()
    pool = ThreadPoolExecutor(_cores())
    try:
        for checked in pool.map(check, targets):
            outcome.update(checked)
    finally:
        stop.set()  # after Ctrl-C, each thread ends its interpreter
        pool.shutdown(cancel_futures=True)
        progress.clear()
    return outcome


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Progress:
    """One line on stderr that is written over, if that is a terminal."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._done = 0
        self._lock = threading.Lock()

    def count_one(self) -> None:
        with self._lock:
            self._done += 1

    def show(self, text: str) -> None:
        self._write(f"{self._done} of {self._total} done; {text}")

    def clear(self) -> None:
        self._write("")

    def _write(self, text: str) -> None:
        with self._lock, contextlib.suppress(OSError, AttributeError):
            if sys.stderr.isatty():
                width = shutil.get_terminal_size().columns - 1
                sys.stderr.write(f"\r\x1b[K{escape(text)[:width]}")
                sys.stderr.flush()
