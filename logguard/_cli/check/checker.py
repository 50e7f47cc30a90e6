"""Checks one package: which of its modules to import, in which interpreter."""

from __future__ import annotations

import contextlib
import threading
from collections import deque
from collections.abc import Callable

from ..._report.merge import Merged
from . import interpreter
from .probe import Job


class Outcome:
    """What checking has come to."""

    def __init__(self) -> None:
        self.merged = Merged()
        self.modules: set[str] = set()
        self.unchecked: dict[str, str] = {}  # the reason, by module

    def update(self, other: Outcome) -> None:
        """Add what checking another package has come to."""
        for key, seen in other.merged.findings.items():
            self.merged.findings.setdefault(key, seen)
        self.merged.notes |= other.merged.notes
        self.modules |= other.modules
        self.unchecked |= other.unchecked


class Checker:
    """Imports a package with logging untouched, and then with logging configured."""

    def __init__(
        self,
        submodules: bool,
        timeout: float,
        progress: Callable[[str], None],
        stop: threading.Event,
    ) -> None:
        self._submodules = submodules
        self._timeout = timeout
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
                self._submodules,
                queue=[target],
                skip=[],
                suspended=[],
                with_cwd=with_cwd,
            )
            suspects = self._sweep(job)
            # In one import, the first basicConfig() hides the next. So those imports
            # are made again with the known offenders suspended, until none is new.
            while (
                self._submodules
                and suspects
                and len(self._offenders) > len(job.suspended)
            ):
                job = job._replace(
                    descend=False, queue=suspects, suspended=list(self._offenders)
                )
                suspects = self._sweep(job)
        return self._outcome

    def _sweep(self, job: Job) -> list[str]:
        """Import a job's modules. Return those that had a finding and ran others."""
        queue = deque(self._not_hung(job.queue))
        suspects: list[str] = []
        while queue:
            suspects += self._follow(
                job._replace(queue=list(queue), skip=self._hung), queue
            )
        return suspects

    def _follow(self, job: Job, queue: deque[str]) -> list[str]:
        """Follow one interpreter while it lives, and keep the queue in step."""
        suspects = []
        has_finding = False
        with contextlib.closing(
            interpreter.events(job, self._timeout, self._stop)
        ) as events:
            for event in events:
                self._outcome.merged.add(event)
                if "offender" in event:
                    self._offenders.add(event["offender"])
                    has_finding = True
                elif "started" in event:
                    self._outcome.modules.add(queue[0])
                    state = "configured" if job.configured else "untouched"
                    self._progress(f"checking {queue[0]} ({state} logging)")
                elif "ended" in event and queue:
                    name = queue.popleft()
                    if has_finding and not event.get("alone"):
                        suspects.append(name)
                    has_finding = False
                    queue.extendleft(
                        reversed(self._not_hung(event.get("children", [])))
                    )
                    self._note_failure(name, event, job)
        return suspects

    def _note_failure(self, name: str, event: interpreter.Event, job: Job) -> None:
        if event.get("hung"):
            self._hung.append(name)
        is_first_try = not job.suspended
        if event["reason"] and is_first_try:
            self._outcome.unchecked.setdefault(name, event["reason"])

    def _not_hung(self, names: list[str]) -> list[str]:
        return [name for name in names if name not in self._hung]
