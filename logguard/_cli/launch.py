"""Runs the user's command as if logguard were not in between."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .._base.paths import INHERITED_FILE, working_directory
from .._base.stderr import say_line
from .._config import pyproject
from . import environment, lent

NO_PYTHON = (
    "the command started no Python that logguard could reach. It needs CPython 3.10 or "
    "later, without -S. Under -I or -E, or if the command sets PYTHONPATH, install "
    "logging-guard into that Python, from its path or git URL"
)

_PASSED_ON = (
    "SIGINT",
    "SIGQUIT",
    "SIGBREAK",
    "SIGTERM",
    "SIGHUP",
    "SIGUSR1",
    "SIGUSR2",
    "SIGALRM",
)
_STOPPING = {signal.SIGINT, signal.SIGTERM}
# As a shell tells of SIGINT, SIGKILL and SIGTERM, and as Windows tells of Ctrl-C.
_ORDINARY_ENDS = (0, 130, 137, 143, 0xC000013A)
_POLL_SECONDS = 0.05

# It starts with the signals blocked, and writes the number of each that it gets.
_BYSTANDER = """
import os, signal
blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [])
for number in blocked:
    signal.signal(number, lambda number, frame: os.write(1, bytes([number])))
signal.pthread_sigmask(signal.SIG_UNBLOCK, blocked)
os.write(1, bytes(1))
os.read(0, 1)
"""


class End(NamedTuple):
    """A command's exit status, as a shell would give it."""

    status: int
    has_failed: bool  # other than by Ctrl-C or a signal


class CannotRun(OSError):
    """The command did not start. `status` is what a shell would give."""

    def __init__(self, program: str, error: OSError) -> None:
        super().__init__(f"cannot run {program}: {error.strerror}")
        self.status = 127 if isinstance(error, FileNotFoundError) else 126


def run(
    command: Sequence[str],
    variables: Mapping[str, str],
    stdout: int | None = None,
    has_stdin: bool = True,
) -> End:
    """Run a command with more variables, and return how it ended."""
    numbers = _signals_to_pass_on()
    was_stopped = False
    with _bystander(numbers) as sent_to_group, _catching(numbers) as received:
        process = _start(command, variables, stdout, has_stdin)
        while not _has_ended(process):
            if received:
                time.sleep(_POLL_SECONDS)  # for the bystander
                was_stopped |= not _STOPPING.isdisjoint(received)
                _pass_on(received, sent_to_group(), process)
        was_stopped |= not _STOPPING.isdisjoint(received)
    status = process.returncode
    if status < 0:
        return End(128 - status, has_failed=False)
    return End(status, has_failed=status not in _ORDINARY_ENDS and not was_stopped)


def _start(
    command: Sequence[str],
    variables: Mapping[str, str],
    stdout: int | None,
    has_stdin: bool,
) -> subprocess.Popen[bytes]:
    if environment.is_own_by_accident(command[0]):
        say_line(
            f"`{command[0]}` is logguard's own here, in {sys.prefix}, and lacks your "
            f"project's packages; give a path, such as {environment.USUAL_PYTHON}"
        )
    path = os.pathsep.join(filter(None, [lent.FOLDER, os.environ.get("PYTHONPATH")]))
    environ = {**os.environ, **variables, "PYTHONPATH": path}
    settings = pyproject.find(working_directory(), os.environ.get(INHERITED_FILE))
    if settings:  # for a child that runs elsewhere, as in a test's temporary folder
        environ[INHERITED_FILE] = settings.path
    if sys.platform == "win32":
        # subprocess would look beside this interpreter first, and not on PATH.
        command = [shutil.which(command[0]) or command[0], *command[1:]]
    stdin = None if has_stdin else subprocess.DEVNULL
    try:
        return subprocess.Popen(
            command, env=environ, stdin=stdin, stdout=stdout, close_fds=False
        )
    except OSError as error:
        raise CannotRun(command[0], error) from None


def _signals_to_pass_on() -> list[int]:
    """Leave out one that is ignored, as under nohup: it stays so for the command."""
    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    return [
        number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN
    ]


@contextlib.contextmanager
def _catching(numbers: list[int]) -> Iterator[list[int]]:
    """Yield a list that fills with the signals that arrive."""
    received: list[int] = []
    earlier = {}
    for number in numbers:
        earlier[number] = signal.signal(
            number, lambda caught, _: received.append(caught)
        )
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(_POLL_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True


def _pass_on(
    received: list[int], sent_to_group: list[int], process: subprocess.Popen[bytes]
) -> None:
    """Send the command each signal that it has not had already."""
    for _ in range(len(received)):
        number = received.pop(0)
        if number in sent_to_group and not _has_left_group(process.pid):
            sent_to_group.remove(number)
        elif sys.platform != "win32" or number == signal.SIGTERM:
            # Windows can send no other, and its keys reach the whole console.
            process.send_signal(number)


@contextlib.contextmanager
def _bystander(numbers: list[int]) -> Iterator[Callable[[], list[int]]]:
    """Yield a function that returns the signals that went to our whole group.

    Ctrl-C does, and passing it on would make a second one, which often means "quit
    now". The only way to know is to ask another process of the group.
    """
    if sys.platform == "win32":
        yield list
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)  # which it inherits
    try:
        process = subprocess.Popen(
            [sys.executable, "-ISc", _BYSTANDER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    with process:
        told = process.stdout
        assert told
        told.read(1)  # that it is ready
        os.set_blocking(told.fileno(), False)
        yield lambda: list(told.read() or b"")


def _has_left_group(pid: int) -> bool:
    if sys.platform == "win32":
        return False
    try:
        return os.getpgid(pid) != os.getpgrp()
    except OSError:
        return False
