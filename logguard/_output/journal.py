"""The journal: one JSON Lines file for each guarded process. docs/jobs.md gives the format."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from io import FileIO  # not open(), which a test may have mocked

from .. import _shield
from . import ranks

FORMAT = 1


class Journal:
    """The file is opened for each write: a program may close every descriptor, or never exit cleanly."""

    def __init__(self, folder: str) -> None:
        self._folder, self._broken = folder, False
        self.start()

    def start(self) -> None:
        """Begin this process's file."""
        self._host = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", "")
        # Containers share host names and pids, so the name has a random part in place of a lock.
        host = "".join(c if c.isalnum() else "-" for c in self._host[:64])
        self._path = os.path.join(self._folder, f"{host}-{os.getpid()}-{os.urandom(6).hex()}.jsonl")
        self.write([{}])

    def discard(self) -> None:
        try:
            os.remove(self._path)
        except OSError:
            pass

    def write(self, entries: Iterable[dict[str, object]]) -> None:
        process = {"format": FORMAT, "host": self._host, "pid": os.getpid(), "rank": ranks.rank()}
        data = "".join(json.dumps(process | entry) + "\n" for entry in entries).encode()
        if data and not self._broken:
            try:
                try:
                    file = FileIO(self._path, "a")
                except FileNotFoundError:
                    os.makedirs(self._folder, exist_ok=True)
                    file = FileIO(self._path, "a")
                with file:
                    while data:
                        data = data[file.write(data) :]
            except OSError as error:
                self._broken = True
                _shield.say_once(
                    f"LOGGUARD_REPORT: cannot write to {self._folder}: {error.strerror}", Journal
                )
