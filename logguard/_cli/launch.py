"""Runs the user's command as if logguard were not in between."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence

_PASSED_ON = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGALRM")


def run(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """Returns its exit status, as a shell would give it. Raises OSError if it cannot start."""
    process: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, frame: object) -> None:
        if process is None:
            early.append(number)
        elif signal.Signals(number).name not in _PASSED_ON[:2] or not _has_keyboard():
            process.send_signal(number)

    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    # One that is ignored, as under nohup, stays ignored for the command.
    earlier = {n: signal.signal(n, pass_on) for n in numbers if signal.getsignal(n) is not signal.SIG_IGN}
    try:
        process = subprocess.Popen(command, env={**os.environ, **variables}, close_fds=False)
        for number in early:
            process.send_signal(number)
        status = process.wait()
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _has_keyboard() -> bool:
    """If so, the command has had the Ctrl-C too, and a second one would cut its clean-up short."""
    if os.name == "nt":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
