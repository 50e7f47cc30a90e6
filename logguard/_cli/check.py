"""`logguard check`: imports modules in fresh interpreters, and outlives whatever they do."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

from .._output.merge import Merged

# The working directory joins sys.path only after our own imports, which it could shadow.
_START = "import sys; sys.path[:] = filter(None, sys.path); import logguard._cli.probe as p; p.main()"
_START_UP_SECONDS = 60


class Check:
    def __init__(self, submodules: bool, timeout: float, progress: Callable[[str], None]) -> None:
        self._submodules, self._timeout, self._progress = submodules, timeout, progress
        self.merged = Merged()
        self.modules: set[str] = set()
        self.unchecked: dict[str, str] = {}
        self._hung: list[str] = []  # not waited for twice

    def run(self, target: str) -> None:
        for configured in False, True:
            job: dict[str, Any] = {
                "target": target,
                "configured": configured,
                "sidelined": [],
                "descend": self._submodules,
            }
            offenders: set[str] = set()
            suspects = self._sweep(job, [target], offenders, self.unchecked)
            # Inside one import, the first basicConfig() hides the next. So those imports are made again,
            # with the offenders known so far kept out of the way, until no new one turns up.
            while self._submodules and suspects and len(offenders) > len(job["sidelined"]):
                job |= {"sidelined": list(offenders), "descend": False}
                suspects = self._sweep(job, suspects, offenders, {})

    def _sweep(
        self, job: dict[str, Any], names: list[str], offenders: set[str], unchecked: dict[str, str]
    ) -> list[str]:
        """Returns the modules whose import had a finding and ran other modules too."""
        queue, suspects = deque(name for name in names if name not in self._hung), []
        while queue:
            found = False
            with contextlib.closing(
                self._events({**job, "queue": list(queue), "skip": self._hung})
            ) as events:
                for event in events:
                    if "offender" in event:
                        self.merged.add(event)
                        offenders.add(event["offender"])
                        found = True
                    elif "started" in event:
                        self.modules.add(queue[0])
                        state = "configured" if job["configured"] else "untouched"
                        self._progress(f"checking {queue[0]} ({state} logging)")
                    elif "ended" in event and queue:
                        name = queue.popleft()
                        suspects += [name] if found and not event.get("alone") else []
                        queue.extendleft(
                            c for c in reversed(event.get("children", ())) if c not in self._hung
                        )
                        self._hung += [name] if event.get("hung") else []
                        if event["reason"]:
                            unchecked.setdefault(name, event["reason"])
                        found = False
        return suspects

    def _events(self, job: dict[str, Any]) -> Generator[dict[str, Any]]:
        """What one interpreter tells. If it dies or hangs, the last event ends the module that it was at."""
        with tempfile.TemporaryDirectory(prefix="logguard-") as folder:
            events, plan = Path(folder, "events"), Path(folder, "job")
            events.touch()
            plan.write_text(json.dumps({**job, "events": str(events)}))
            with _interpreter(plan) as process, events.open("rb") as file:
                deadline, pending = time.monotonic() + _START_UP_SECONDS, b""
                while True:
                    status = process.poll()
                    *lines, pending = (pending + file.read()).split(b"\n")
                    yield from map(json.loads, lines)
                    if lines:
                        deadline = time.monotonic() + self._timeout
                    elif status is not None:
                        yield {"ended": None, "reason": f"it ends the interpreter, with {_fate(status)}"}
                        return
                    elif time.monotonic() > deadline:
                        reason = f"it timed out: still importing after {self._timeout:g} s"
                        yield {"ended": None, "reason": reason, "hung": True}
                        return
                    else:
                        time.sleep(0.01)


@contextlib.contextmanager
def _interpreter(plan: Path) -> Iterator[subprocess.Popen[bytes]]:
    """It runs in a group of its own, so that what the package starts ends with it."""
    unwanted = "LOGGUARD", "LOGGUARD_REPORT", "LOGGUARD_WHY"
    environ = {name: value for name, value in os.environ.items() if name not in unwanted}
    void = subprocess.DEVNULL
    command = [sys.executable, "-c", _START, str(plan)]
    process = subprocess.Popen(
        command, env=environ, stdin=void, stdout=void, stderr=void, start_new_session=True
    )
    try:
        yield process
    finally:
        with contextlib.suppress(OSError, AttributeError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _fate(status: int) -> str:
    return f"status {status}" if status >= 0 else f"signal {-status} ({signal.strsignal(-status)})"
