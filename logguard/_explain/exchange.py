"""`logguard why`: a folder takes the question to the command's first Python, and brings the answer back."""

from __future__ import annotations

import atexit
import os
import signal

from .._guard import GUARD
from .._internal import internal_work

VARIABLE = "LOGGUARD_WHY"
NO_PYTHON = "the command started no Python that has logging-guard installed (and runs without -S)"


def ask(folder: str, logger: str, level: str) -> None:
    _write(folder, "question", f"{level}\0{logger}")


def collect(folder: str) -> str:
    """Raises LookupError, with the reason, if there is no answer."""
    if answer := _read(folder, "answer"):
        return answer
    if _read(folder, "claim"):
        raise LookupError(
            _read(folder, "error")
            or "the Python process was killed before it could answer"
        )
    raise LookupError(NO_PYTHON)


def answer_at_exit(folder: str) -> None:
    """In the command: watch without acting, if this is its first Python process."""
    pid = str(os.getpid())
    try:
        _write(folder, "claim", pid)
    except OSError:
        if _read(folder, "claim") != pid:  # it is ours still after an exec
            return
    import logging  # noqa: F401 (first, so that the answer comes before its exit hook closes every handler)

    def answer() -> None:
        with internal_work:
            if str(os.getpid()) == pid:
                from .why import explain

                level, _, logger = _read(folder, "question").partition("\0")
                try:
                    _write(folder, "answer", explain(logger, level))
                except ValueError as error:
                    _write(folder, "error", str(error))

    def leave(status: int) -> None:
        answer()
        leave_at_once(status)

    def terminate(number: int, frame: object) -> None:
        answer()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    if (
        signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    ):  # how a server is usually stopped
        signal.signal(signal.SIGTERM, terminate)
    leave.__module__, leave.__qualname__ = "os", "_exit"
    GUARD.hold("why")
    atexit.register(answer)
    leave_at_once, os._exit = os._exit, leave  # type: ignore[assignment]


def _write(folder: str, name: str, text: str) -> None:
    with open(
        os.path.join(folder, name), "x", encoding="utf-8", errors="surrogateescape"
    ) as file:
        file.write(text)


def _read(folder: str, name: str) -> str:
    try:
        with open(
            os.path.join(folder, name), encoding="utf-8", errors="surrogateescape"
        ) as file:
            return file.read()
    except OSError:
        return ""
