"""Runs the probe in a fresh interpreter, and outlives whatever a module does there."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from .probe import Job

Event = dict[str, Any]  # probe.py says which there are

# The working directory could shadow our own imports, so it joins sys.path after them.
_START = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "import logguard._cli.check.probe as probe; probe.main()"
)
_START_UP_SECONDS = 60
_POLL_SECONDS = 0.01
_UNWANTED_VARIABLES = (
    "LOGGUARD",
    "LOGGUARD_REPORT",
    "LOGGUARD_WHY",
    "PYTHON_LAZY_IMPORTS",
)


def events(job: Job, timeout: float, stop: threading.Event) -> Generator[Event]:
    """Yield what one interpreter tells.

    If it dies or hangs, the last event ends the module that it was at. Raises
    InterruptedError once `stop` is set.
    """
    with tempfile.TemporaryDirectory(prefix="logguard-") as folder:
        Path(folder, "job").write_text(json.dumps(job))
        with (
            open(Path(folder, "events"), "w+b") as file,
            _interpreter(folder) as process,
        ):
            deadline = time.monotonic() + _START_UP_SECONDS
            unfinished = b""
            while True:
                status = process.poll()  # first, so that its last words are read
                *lines, unfinished = (unfinished + file.read()).split(b"\n")
                yield from map(json.loads, lines)
                if lines:
                    deadline = time.monotonic() + timeout
                elif status is not None:
                    yield {
                        "ended": True,
                        "reason": f"it ends the interpreter, with {_fate(status)}",
                    }
                    return
                elif time.monotonic() > deadline:
                    reason = f"it timed out: still importing after {timeout:g} s"
                    yield {"ended": True, "reason": reason, "hung": True}
                    return
                if stop.wait(0 if lines else _POLL_SECONDS):
                    raise InterruptedError


@contextlib.contextmanager
def _interpreter(folder: str) -> Iterator[subprocess.Popen[bytes]]:
    """Start it in a group of its own, so that what a package starts ends with it."""
    environ = dict(os.environ)
    for name in _UNWANTED_VARIABLES:
        environ.pop(name, None)
    process = subprocess.Popen(
        [sys.executable, "-c", _START, folder],
        env=environ,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        with contextlib.suppress(OSError, AttributeError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _fate(status: int) -> str:
    if status >= 0:
        return f"status {status}"
    return f"signal {-status} ({signal.strsignal(-status)})"
