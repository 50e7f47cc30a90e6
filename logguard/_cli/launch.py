"""Runs the user's command as if logguard were not in between."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

_PASSED_ON = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGALRM")
_BYSTANDER = """
import os, signal
for number in (blocked := signal.pthread_sigmask(signal.SIG_BLOCK, [])):
    signal.signal(number, lambda number, frame: os.write(1, bytes([number])))
signal.pthread_sigmask(signal.SIG_UNBLOCK, blocked)
os.write(1, bytes(1))
os.read(0, 1)
"""


def run(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """Returns its exit status, as a shell would give it. Raises OSError if it cannot start."""
    # One that is ignored, as under nohup, stays ignored for the command.
    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]
    received: list[int] = []
    with _bystander(numbers) as sent_to_group:
        earlier = {n: signal.signal(n, lambda number, frame: received.append(number)) for n in numbers}
        try:
            process = subprocess.Popen(command, env={**os.environ, **variables}, close_fds=False)
            while (status := _wait(process)) is None:
                if received:
                    time.sleep(0.05)  # for the bystander
                    ours, shared = [received.pop(0) for _ in received[:]], sent_to_group()
                    for number in ours:
                        if number in shared and not _has_left_group(process.pid):
                            shared.remove(number)
                        else:
                            process.send_signal(number)
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _wait(process: subprocess.Popen[bytes]) -> int | None:
    try:
        return process.wait(0.05)
    except subprocess.TimeoutExpired:
        return None


@contextlib.contextmanager
def _bystander(numbers: list[int]) -> Iterator[Callable[[], list[int]]]:
    """Tells which signals went to our whole group, as Ctrl-C does. A second one often means "quit now".

    The only way to know is to ask another process of the group.
    """
    if sys.platform == "win32":
        yield lambda: [signal.SIGINT]
        return
    mask, pipe = signal.pthread_sigmask(signal.SIG_BLOCK, numbers), subprocess.PIPE  # it inherits the mask
    try:
        process = subprocess.Popen([sys.executable, "-ISc", _BYSTANDER], stdin=pipe, stdout=pipe, bufsize=0)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    with process:
        told = process.stdout
        assert told
        told.read(1)  # that it is ready
        os.set_blocking(told.fileno(), False)
        yield lambda: list(told.read() or b"")


def _has_left_group(pid: int) -> bool:
    try:
        return os.getpgid(pid) != os.getpgrp()
    except (OSError, AttributeError):
        return False
