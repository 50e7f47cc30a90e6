"""Merges the journals of many processes into one list of findings and notes."""

from __future__ import annotations

import json
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any

from .._base.unmocked import os
from .._config.options import Options
from .._findings import identity
from .._guard.report import text
from .._guard.report.journal import FORMAT
from .._guard.report.results import Note, Reported
from .read import read_note, read_reported, short

_MOST_LINE_BYTES = 16 * 1024 * 1024


class Processes:
    """Some of a job's processes."""

    def __init__(self) -> None:
        self.ranks: set[int] = set()
        self.hosts: set[str] = set()
        self.processes = 0
        self._last_file = ""

    def count(self, file: str, host: str, rank: int | None) -> None:
        """Count the process that wrote a file, once however often it is met."""
        self.hosts.add(host)
        if rank is not None:
            self.ranks.add(rank)
        if file != self._last_file:
            self._last_file = file
            self.processes += 1


class Seen(Processes):
    """A finding, and the processes that had it."""

    def __init__(self, reported: Reported) -> None:
        super().__init__()
        self.reported = reported
        self.finding = reported.finding


class Merged(Processes):
    """Each finding and note once, and the processes that were guarded."""

    def __init__(self) -> None:
        super().__init__()
        self.findings: dict[object, Seen] = {}
        self.notes: dict[Note, None] = {}  # a set that keeps its order
        self.skipped: list[str] = []  # what a killed process left half written
        self.errors: list[str] = []

    @property
    def reported(self) -> list[Reported]:
        """Return the findings, without their processes."""
        return [seen.reported for seen in self.findings.values()]

    @property
    def has_fault(self) -> bool:
        """Return whether a note says that something went unguarded."""
        return any(note.is_fault for note in self.notes)

    def add(self, entry: Mapping[str, Any]) -> Seen | None:
        """Take in one entry, and return its finding if it has one."""
        if "note" in entry:
            self.notes[read_note(entry)] = None
        if "finding" not in entry:
            return None
        seen = Seen(read_reported(entry))
        return self.findings.setdefault(identity(seen.finding), seen)

    def read(self, folder: str, ignore: Container[str] = ()) -> None:
        """Take in every journal in a folder. What cannot be read goes to `errors`."""
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            self.errors.append(f"{folder}: cannot be read: {error.strerror}")
            return
        for name in names:
            if not name.endswith(".jsonl") or name in ignore:
                continue
            path = os.path.join(folder, name)
            try:
                self._read_file(path)
            except OSError as error:
                self.errors.append(f"{path}: cannot be read: {error.strerror}")
            except ValueError as error:
                self.errors.append(str(error))

    def without(self, other: Merged) -> Merged:
        """Return the findings and notes that another does not have."""
        rest = Merged()
        for key, seen in self.findings.items():
            if key not in other.findings:
                rest.findings[key] = seen
        rest.notes = {note: None for note in self.notes if note not in other.notes}
        return rest

    def render(
        self, options: Options, remark: Callable[[Seen], str] | None = None
    ) -> str:
        """Return the report. `remark` gives a last line for each place."""

        def remark_on(item: Reported) -> str:
            return remark(self.findings[identity(item.finding)]) if remark else ""

        blocks = text.render(self.reported, options, remark_on if remark else None)
        return "\n".join(filter(None, [blocks, *map(text.render_note, self.notes)]))

    def _read_file(self, path: str) -> None:
        for where, entry in self._entries(path):
            try:
                host, rank = _process(entry)
                seen = self.add(entry)
            except (KeyError, TypeError, ValueError) as error:
                problem = f"not a journal entry: {short(repr(error))}"
                raise ValueError(f"{where}: {problem}") from None
            self.count(path, host, rank)
            if seen:
                seen.count(path, host, rank)

    def _entries(self, path: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield each entry of a file, after its `file:line`."""
        with open(path, "rb") as file:
            lines = iter(lambda: file.readline(_MOST_LINE_BYTES + 1), b"")
            for number, line in enumerate(lines, 1):
                where = f"{path}:{number}"
                if len(line) > _MOST_LINE_BYTES:
                    raise ValueError(f"{where}: not a journal entry: it is over 16 MB")
                if not line.strip():
                    continue
                try:
                    entry = json.loads(line)
                except (ValueError, RecursionError):
                    if line.endswith(b"\n"):
                        raise ValueError(
                            f"{where}: not a journal entry: it is not JSON"
                        ) from None
                    self.skipped.append(
                        f"{where}: skipped a last line that was cut short"
                    )
                    return
                _check_format(entry, where)
                yield where, entry


def _check_format(entry: object, where: str) -> None:
    number = entry.get("format") if isinstance(entry, dict) else None
    if type(number) is not int:
        raise ValueError(f"{where}: not a journal entry: it has no format number")
    if number != FORMAT:
        problem = f"journal format {number} needs a newer logguard"
        raise ValueError(f"{where}: {problem}; this reads {FORMAT}")


def _process(entry: Mapping[str, Any]) -> tuple[str, int | None]:
    host, rank = entry["host"], entry["rank"]
    if not isinstance(host, str) or not isinstance(rank, int | None):
        raise TypeError("host must be text, and rank a number")
    return short(host), rank
