"""Writes the journal's lines: to a file for each process, or to stderr."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from io import FileIO  # not open(), which a test may have mocked

from ..._base.frames import raise_if_programs
from ..._base.internal import internal_work
from ..._base.json_text import to_json
from ..._base.stderr import say
from ..._base.unmocked import os, variable
from . import ranks

FORMAT = 1  # which docs/messages.md describes


def say_entries(entries: Iterable[Mapping[str, object]]) -> None:
    """Write entries to the real stderr, since a stand-in may wrap them in other text.

    Each is one write, as workers share that stream.
    """
    if sys.__stderr__:
        for line in _lines(entries):
            say(line, sys.__stderr__)


def say_note(text: str) -> None:
    """Write to stderr, as an entry, what would else be one line of text."""
    say_entries([{"note": text}])


class Journal:
    """This process's file in a folder.

    It is opened for each write: a program may close every descriptor, or be killed.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._is_broken = False
        self.start()

    def start(self) -> None:
        """Begin a new file, whose first line says that the process was guarded."""
        host = "".join(
            letter if letter.isalnum() else "-" for letter in _host_name()[:64]
        )
        # Containers share host names and pids, so a random part stands in for a lock.
        name = f"{host}-{os.getpid()}-{os.urandom(6).hex()}.jsonl"
        self._path = os.path.join(self._folder, name)
        self.write([{}])

    def discard(self) -> None:
        """Remove the file."""
        try:
            os.remove(self._path)
        except OSError:
            pass

    def write(self, entries: Iterable[Mapping[str, object]]) -> None:
        """Append entries. A folder that cannot be written costs one line on stderr."""
        lines = [f"{line}\n" for line in _lines(entries)]
        if not lines or self._is_broken:
            return
        try:
            self._append("".join(lines).encode())
        except OSError as error:
            raise_if_programs(error)
            self._is_broken = True
            problem = f"cannot write to {self._folder}: {error.strerror}"
            internal_work.say_once(f"LOGGUARD_REPORT: {problem}", Journal)

    def _append(self, data: bytes) -> None:
        if not os.path.exists(self._folder):
            os.makedirs(self._folder, exist_ok=True)
        with FileIO(self._path, "a") as file:
            while data:
                data = data[file.write(data) :]


def _lines(entries: Iterable[Mapping[str, object]]) -> list[str]:
    process = {
        "format": FORMAT,
        "host": _host_name(),
        "pid": os.getpid(),
        "rank": ranks.rank(),
    }
    return [to_json({**process, **entry}) for entry in entries]


def _host_name() -> str:
    if sys.platform == "win32":
        return variable("COMPUTERNAME")
    return os.uname().nodename
