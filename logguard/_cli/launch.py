"""Runs the user's command as if logguard were not in between."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence

_PASSED_ON = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGALRM")
_BYSTANDER = """
import os, signal, time
while asked := os.read(0, 1):
    time.sleep(0.02)
    os.write(1, b"y" if asked[0] in signal.sigpending() and signal.sigwait(asked) else b"n")
"""


def run(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """Returns its exit status, as a shell would give it. Raises OSError if it cannot start."""
    process: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, frame: object) -> None:
        had_it = went_to_group(number)
        if process is None:
            early.append(number)
        elif not had_it or _has_left_group(process.pid):
            process.send_signal(number)

    # One that is ignored, as under nohup, stays ignored for the command.
    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]
    with _bystander(numbers) as went_to_group:
        earlier = {number: signal.signal(number, pass_on) for number in numbers}
        try:
            process = subprocess.Popen(command, env={**os.environ, **variables}, close_fds=False)
            for number in early:
                process.send_signal(number)
            status = process.wait()
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
    return status if status >= 0 else 128 - status


@contextlib.contextmanager
def _bystander(numbers: list[int]) -> Iterator[Callable[[int], bool]]:
    """Tells whether a signal went to our whole group, as Ctrl-C does. A second one often means "quit now".

    The only way to know is to ask another process of the group.
    """
    if sys.platform == "win32":
        yield lambda number: number == signal.SIGINT
        return
    mask, pipe = signal.pthread_sigmask(signal.SIG_BLOCK, numbers), subprocess.PIPE  # it inherits the mask
    try:
        process = subprocess.Popen([sys.executable, "-ISc", _BYSTANDER], stdin=pipe, stdout=pipe, bufsize=0)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def ask(number: int) -> bool:
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(OSError):
            process.stdin.write(bytes([number]))
        return process.stdout.read(1) == b"y"

    with process:
        yield ask
        process.kill()


def _has_left_group(pid: int) -> bool:
    try:
        return os.getpgid(pid) != os.getpgrp()
    except (OSError, AttributeError):
        return False
