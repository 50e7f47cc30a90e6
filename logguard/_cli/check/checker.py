"""Checks packages side by side, each in fresh interpreters that run the probe."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from ..._base.stderr import escape
from ..._journal.merge import Merged
from ..subcommand import takes_escapes
from . import interpreter
from .probe import Job

Event = dict[str, Any]  # probe.py says which there are

_POLL_SECONDS = 0.01


class Plan(NamedTuple):
    """How each package is checked."""

    python: str
    submodules: bool
    timeout: float  # for each module
    exclude: list[str]


def check_all(targets: dict[str, bool], plan: Plan) -> Outcome:
    """Return what checking all the targets has come to, in their order.

    Each says whether it may be found in the working directory.
    """
    stop = threading.Event()
    progress = _Progress(len(targets))

    def check(target: str) -> Outcome:
        checker = Checker(plan, progress.show, stop)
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
        with self._lock, contextlib.suppress(OSError):
            if takes_escapes(sys.stderr):
                width = shutil.get_terminal_size().columns - 1
                sys.stderr.write(f"\r\x1b[K{escape(text)[:width]}")
                sys.stderr.flush()


class Outcome:
    """What checking has come to."""

    def __init__(self) -> None:
        self.merged = Merged()
        self.modules: set[str] = set()
        self.excluded: set[str] = set()
        self.accepted: set[str] = set()  # the offenders that `allow` or `known` hides
        self.unchecked: dict[str, str] = {}  # the reason, by module

    def update(self, other: Outcome) -> None:
        """Add what checking another package has come to."""
        for key, seen in other.merged.findings.items():
            self.merged.findings.setdefault(key, seen)
        self.merged.notes |= other.merged.notes
        self.modules |= other.modules
        self.excluded |= other.excluded
        self.accepted |= other.accepted
        self.unchecked |= other.unchecked


class Checker:
    """Imports a package with logging untouched, and then with logging configured."""

    def __init__(
        self, plan: Plan, progress: Callable[[str], None], stop: threading.Event
    ) -> None:
        self._plan = plan
        self._progress = progress
        self._stop = stop
        self._outcome = Outcome()
        self._offenders: set[str] = set()  # in the present start state
        self._hung: list[str] = []  # not waited for twice

    def check(self, target: str, with_cwd: bool) -> Outcome:
        """Check a module and, if they are wanted, those below it."""
        for configured in False, True:
            self._offenders = set()
            job = Job(
                target,
                configured,
                self._plan.submodules,
                queue=[target],
                skip=[],
                suspended=[],
                with_cwd=with_cwd,
                exclude=self._plan.exclude,
            )
            suspects = self._sweep(job)
            # In one import, the first basicConfig() hides the next. So those imports
            # are made again with the known offenders suspended, until none is new.
            while self._plan.submodules and suspects and self._has_new_offender(job):
                known = list(self._offenders)
                job = job._replace(descend=False, queue=suspects, suspended=known)
                suspects = self._sweep(job)
        return self._outcome

    def _has_new_offender(self, job: Job) -> bool:
        return len(self._offenders) > len(job.suspended)

    def _sweep(self, job: Job) -> list[str]:
        """Import a job's modules. Return those whose finding may hide another."""
        queue = deque(self._not_hung(job.queue))
        suspects: list[str] = []
        while queue:
            rest = job._replace(queue=list(queue), skip=self._hung)
            suspects += self._follow(rest, queue)
        return suspects

    def _follow(self, job: Job, queue: deque[str]) -> list[str]:
        """Follow one interpreter while it lives, and keep the queue in step."""
        suspects = []
        has_finding = False
        with contextlib.closing(_events(job, self._plan, self._stop)) as events:
            for event in events:
                self._outcome.merged.add(event)
                if "offender" in event:
                    self._offenders.add(event["offender"])
                    has_finding = True
                elif "accepted" in event:
                    self._outcome.accepted.add(event["accepted"])
                elif "excluded" in event:
                    self._outcome.excluded.update(event["excluded"])
                elif "started" in event:
                    self._outcome.modules.add(queue[0])
                    state = "configured" if job.configured else "untouched"
                    self._progress(f"checking {queue[0]} ({state} logging)")
                elif "ended" in event and queue:
                    name = queue.popleft()
                    if has_finding and not event.get("alone"):
                        suspects.append(name)
                    has_finding = False
                    children = self._not_hung(event.get("children", []))
                    queue.extendleft(reversed(children))
                    self._note_failure(name, event, job)
        return suspects

    def _note_failure(self, name: str, event: Event, job: Job) -> None:
        if event.get("hung"):
            self._hung.append(name)
        is_first_try = not job.suspended
        if event["reason"] and is_first_try:
            self._outcome.unchecked.setdefault(name, event["reason"])

    def _not_hung(self, names: list[str]) -> list[str]:
        return [name for name in names if name not in self._hung]


def _events(job: Job, plan: Plan, stop: threading.Event) -> Generator[Event]:
    """Yield what one interpreter tells.

    If it dies or hangs, the last event ends the module that it was at. Raises
    InterruptedError once `stop` is set.
    """
    with tempfile.TemporaryDirectory(
        prefix="logguard-", ignore_cleanup_errors=True
    ) as folder:
        Path(folder, "job").write_text(json.dumps(job))
        with (
            open(Path(folder, "events"), "w+b") as file,
            interpreter.started(plan.python, "probe", folder) as process,
        ):
            deadline = time.monotonic() + interpreter.START_UP_SECONDS
            unfinished = b""
            while True:
                status = process.poll()  # first, so that its last words are read
                *lines, unfinished = (unfinished + file.read()).split(b"\n")
                yield from map(json.loads, lines)
                if lines:
                    deadline = time.monotonic() + plan.timeout
                elif status is not None:
                    reason = f"it ends the interpreter, with {_fate(status)}"
                    yield {"ended": True, "reason": reason}
                    return
                elif time.monotonic() > deadline:
                    reason = f"it timed out: still importing after {plan.timeout:g} s"
                    yield {"ended": True, "reason": reason, "hung": True}
                    return
                if stop.wait(0 if lines else _POLL_SECONDS):
                    raise InterruptedError


def _fate(status: int) -> str:
    if status >= 0:
        return f"status {status}"
    return f"signal {-status} ({signal.strsignal(-status)})"
