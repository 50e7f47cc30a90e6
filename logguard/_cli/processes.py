"""Runs a command for `why` or `doctor`, and groups the answers of its processes."""

from __future__ import annotations

import contextlib
import os
import secrets
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from .._base.stderr import say_line
from .._explain.answer.groups import grouped
from .._explain.answer.process import Process, Receiver
from .._explain.exchange import VARIABLE, request_line
from . import launch
from .subcommand import NoAnswer

_STRAGGLER_SECONDS = 2
_ORDINARY_ENDS = (0, 130, 143, 0xC000013A)  # Ctrl-C, SIGTERM, and Ctrl-C on Windows
_MOST_TROUBLES = 3


class Run(NamedTuple):
    """The command's exit status, and those of its processes that have told anything."""

    status: int
    processes: list[Process]

    @property
    def has_failed(self) -> bool:
        """Return whether the command ended in an error."""
        return self.status not in _ORDINARY_ENDS

    @property
    def troubles(self) -> list[str]:
        """Return a line for each reason why some processes' answers are not whole."""
        groups = grouped(self.processes, lambda process: process.trouble)
        groups.pop("", None)
        lines = []
        for trouble, group in list(groups.items())[:_MOST_TROUBLES]:
            others = f" and {len(group) - 1} more" if len(group) > 1 else ""
            lines.append(f"in process {group[0].pid}{others}, {trouble}")
        return lines

    def say_caveats(self) -> None:
        """Say on stderr what the answer that follows may lack."""
        if self.has_failed:
            say_line(f"the command exited with status {self.status}")
        for line in self.troubles:
            say_line(line)


def ask(command: Sequence[str], *request: str, stdout: int | None = None) -> Run:
    """Run a command, and hear from it. Raises NoAnswer if no process tells anything."""
    with _exchange_file(request_line(*request)) as file:
        status = launch.run(command, {VARIABLE: file.name}, stdout)
        started = _wait_for_stragglers(Receiver(file))
    errors = [one.state["error"] for one in started if "error" in one.state]
    told = [one for one in started if one.state or one.records or one.trouble]
    answering = [one for one in told if "error" not in one.state]
    if errors and not answering:
        raise NoAnswer(errors[0])
    if started and not answering:
        raise NoAnswer("the Python process was killed before it had touched logging")
    if not answering:
        raise NoAnswer(launch.NO_PYTHON)
    return Run(status, sorted(answering, key=lambda process: process.rank or 0))


@contextlib.contextmanager
def _exchange_file(request: bytes) -> Iterator[BinaryIO]:
    """Yield the file. A worker of another user can open it, but only by its name."""
    with tempfile.TemporaryDirectory(
        prefix="logguard-", ignore_cleanup_errors=True
    ) as folder:
        path = os.path.join(folder, secrets.token_hex())
        with open(path, "xb") as file:
            file.write(request)
        os.chmod(path, 0o666)
        os.chmod(folder, 0o711)
        with open(path, "rb") as file:
            yield file


def _wait_for_stragglers(receiver: Receiver) -> list[Process]:
    deadline = time.monotonic() + _STRAGGLER_SECONDS
    while time.monotonic() < deadline:
        running = [one.pid for one in receiver.processes() if not one.has_ended]
        if not any(map(_is_alive, running)):
            break
        time.sleep(0.02)
    return receiver.processes()


def _is_alive(pid: int) -> bool:
    if sys.platform == "win32":
        from .._base import windows

        return windows.is_alive(pid)
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
