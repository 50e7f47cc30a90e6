"""The file through which `why` and `doctor` hear from each process of a command.

Its first line is the request. Each process then appends messages, one to a line, so the
order of the lines is the order of events. A process keeps the file open, and so can
still write after it has dropped its privileges.
"""

from __future__ import annotations

import os
import sys
from os import fstat, getpid  # bound now, as a test may mock them
from time import monotonic_ns

from .._base.frames import raise_if_programs
from .._base.json_text import to_json

if sys.platform == "win32":
    from .._base.windows import append
else:
    from os import write as append

VARIABLE = "LOGGUARD_WHY"  # logguard.pth and _startup.py know it too

# The kinds of request. The first takes a logger and a level, and the second a text.
WHY = "why"
MESSAGE = "message"
DOCTOR = "doctor"

# The kinds of message. These have plain text.
STARTED = "started"  # with the id of the parent process
FORKED = "forked"  # with the name of the process whose state this one starts from
UNREAD = "unread"  # why the last state is not the present one
UNCOUNTED = "uncounted"  # why some log calls are missing
ENDED = "ended"
# These have JSON.
STATE = "state"
FORECAST = "forecast"  # a line's first record, in case the process does not outlive it
RECORD = "record"
COUNTS = "counts"
INCIDENT = "incident"


def request_line(kind: str, *arguments: str) -> bytes:
    """Return the first line of the file."""
    parts = [os.fsencode(part).hex() for part in (kind, *arguments)]
    return f"{','.join(parts)}\n".encode()


class Sender:
    """One process's end of the file. Raises OSError if the command is over."""

    def __init__(self, path: str) -> None:
        self._path = path
        with open(path, "rb") as file:
            parts = file.readline().decode().strip().split(",")
        self.request = [os.fsdecode(bytes.fromhex(part)) for part in parts]
        self._open()
        self._name = _new_name()
        self.has_children = False  # whether this process has forked
        self.tell(STARTED, str(os.getppid()))

    def forked(self) -> None:
        """Go on as a new process."""
        parent, self._name = self._name, _new_name()
        self.has_children = False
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
            append(self._descriptor, line)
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
