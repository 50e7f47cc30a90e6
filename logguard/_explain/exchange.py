"""The folder through which `why` and `doctor` ask each process of a command.

It holds the request, a marker for each Python that is yet to end, and the replies.
"""

from __future__ import annotations

import io
import os

from .._base.internal import current_thread
from .._base.paths import read_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VARIABLE = "LOGGUARD_WHY"  # logguard.pth and _startup.py know it too

# The kinds of request. The first takes a logger and a level, and the second a text.
WHY = "why"
MESSAGE = "message"
DOCTOR = "doctor"


class Exchange:
    """One such folder."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def ask(self, kind: str, *arguments: str) -> None:
        """Write the request."""
        self._write("request", "\0".join([kind, *arguments]))

    def request(self) -> list[str]:
        """Return the request's kind and arguments. Raises OSError once it is over."""
        return self._read("request").split("\0")

    def announce(self) -> None:
        """Say that this process is going to reply."""
        self._write(f"{os.getpid()}.started", "")

    def leave(self) -> None:
        """Say that this process's reply is its last."""
        try:
            os.remove(self._path(f"{os.getpid()}.started"))
        except OSError:  # a forked child has no marker
            pass

    def reply(self, content: dict[str, object]) -> None:
        """Write this process's reply, in place of any earlier one."""
        import json

        try:
            part = f"{os.getpid()}.part{current_thread()}"
            self._write(part, json.dumps(content))
            os.replace(self._path(part), self._path(f"{os.getpid()}.reply"))
        except OSError:  # the process has outlived its command
            pass

    def replies(self) -> list[Any]:
        """Return the replies so far, by process id."""
        import json

        return [
            json.loads(self._read(f"{pid}.reply"))
            for pid in sorted(self._pids("reply"))
        ]

    def unfinished(self) -> set[int]:
        """Return the processes that have been killed, or are still running."""
        return self._pids("started")

    def _pids(self, ending: str) -> set[int]:
        names = (name.partition(".") for name in os.listdir(self._folder))
        return {int(pid) for pid, _, rest in names if rest == ending}

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)

    def _write(self, name: str, text: str) -> None:
        with io.open(self._path(name), "wb") as file:  # noqa: UP020 (open may be mocked)
            file.write(os.fsencode(text))

    def _read(self, name: str) -> str:
        return os.fsdecode(read_bytes(self._path(name)))
