"""The file through which `why` and `doctor` hear from each process of a command.

Its first line is the request. Each process then appends messages, one to a line, so the
order of the lines is the order of events. A process keeps the file open, and so can
still write after it has dropped its privileges. One that cannot append, as on a full
disk, says so by writing over the file's first byte.
"""

from __future__ import annotations

import os
import sys
import zlib
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable
from io import FileIO
from os import fstat, getpid, write  # bound now, as a test may mock them
from time import monotonic_ns

from .._base.frames import is_forked_to_exec, raise_if_programs
from .._base.json_text import to_json

if sys.platform == "win32":
    from .._base.windows import Turns

VARIABLE = "LOGGUARD_WHY"  # logguard.pth and _startup.py know it too

# The kinds of request. The first takes a logger and a level, and the second a text.
WHY = "why"
MESSAGE = "message"
DOCTOR = "doctor"
RUN = "run"  # which asks only about programs

WHOLE, NOT_WHOLE = b"+", b"!"  # the first byte

# The kinds of message. These have plain text.
STARTED = "started"  # with the id of the parent process
FORKED = "forked"  # with the name of the process whose state this one starts from
UNREAD = "unread"  # why the last state is not the present one
UNCOUNTED = "uncounted"  # why some log calls are missing
ENDED = "ended"
PROJECT = "project"  # it has run some of the project's code
STATE = "state"  # with what `compress()` makes of JSON
# These have JSON.
PROGRAM = "program"
STARTS = "starts"
BECOMES = "becomes"
FORECAST = "forecast"  # a line's first record, in case the process does not outlive it
RECORD = "record"
COUNTS = "counts"
INCIDENT = "incident"


def request_line(kind: str, *arguments: str) -> bytes:
    """Return the first line of the file."""
    parts = [os.fsencode(part).hex() for part in (kind, *arguments)]
    return WHOLE + f"{','.join(parts)}\n".encode()


def compress(text: str) -> str:
    """Return a short form of a state. Each of many workers may send a large one."""
    return b2a_base64(zlib.compress(text.encode()), newline=False).decode()


def expand(data: bytes) -> str:
    """Return the text that `compress()` was given. Raises ValueError."""
    try:
        return zlib.decompress(a2b_base64(data)).decode()
    except zlib.error as error:
        raise ValueError(error) from None


class Sender:
    """One process's end of the file. Raises OSError if the command is over."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._write: Callable[[int, bytes], int] = write
        if sys.platform == "win32":
            self._write = Turns(path).write
        with open(path, "rb") as file:
            parts = file.readline()[1:].decode().strip().split(",")
        self.request = [os.fsdecode(bytes.fromhex(part)) for part in parts]
        self._open()
        self._name = _new_name()
        self.has_children = False  # whether this process has forked
        self.tell(STARTED, str(os.getppid()))
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forked)

    def _forked(self) -> None:
        """Go on as a new process."""
        parent, self._name = self._name, _new_name()
        self.has_children = False
        if not is_forked_to_exec():  # which would never tell of its end
            self.tell(FORKED, parent)

    def send(self, kind: str, content: object) -> None:
        """Append a message that has JSON."""
        self.tell(kind, to_json(content))

    def tell(self, kind: str, text: str = "") -> None:
        """Append a message."""
        one_line = text.replace("\n", " ")
        line = f"{self._name} {kind} {one_line}\n".encode(errors="replace")
        try:
            if not self._is_open():
                self._open()
            is_sent = self._write(self._descriptor, line) == len(line)
        except OSError as error:
            raise_if_programs(error)
            is_sent = False
        if not is_sent:
            self._mark_as_lost()

    def _mark_as_lost(self) -> None:
        try:
            with FileIO(self._path, "r+") as file:
                file.write(NOT_WHOLE)
        except OSError as error:  # the process has outlived its command
            raise_if_programs(error)

    def _open(self) -> None:
        flags = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)
        self._descriptor = os.open(self._path, flags)
        self._status = fstat(self._descriptor)

    def _is_open(self) -> bool:
        """A daemon closes every descriptor, and may use the number for another file."""
        try:
            return os.path.samestat(fstat(self._descriptor), self._status)
        except OSError:
            return False


def _new_name() -> str:
    """Return a name for this process. Its id stays the same through exec()."""
    return f"{getpid()}-{monotonic_ns()}"
