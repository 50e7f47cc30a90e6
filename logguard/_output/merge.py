"""Reads journals, one line at a time, into one list of findings."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Container, Mapping
from typing import Any

from .._findings import Finding, from_json, identity
from .._stderr import escape
from . import report
from .journal import FORMAT


class Tally:
    """Some of a job's processes."""

    def __init__(self) -> None:
        self.ranks: set[int] = set()
        self.hosts: set[str] = set()
        self.processes = 0


class Seen(Tally):
    """A finding, and the processes that had it."""

    def __init__(self, finding: Finding, source: str, cause: str) -> None:
        super().__init__()
        self.finding, self.source, self.cause = finding, source, cause


class Merged(Tally):
    def __init__(self) -> None:
        super().__init__()
        self.findings: dict[object, Seen] = {}
        self.notes: dict[str, None] = {}
        self.skipped: list[str] = []  # what a killed process left half written
        self.errors: list[str] = []

    def add(self, entry: Mapping[str, Any]) -> Seen | None:
        if "note" in entry:
            self.notes[str(entry["note"])] = None
        if "finding" not in entry:
            return None
        finding = from_json(entry["finding"])
        seen = Seen(finding, str(entry.get("source", "")), str(entry.get("cause", "")))
        return self.findings.setdefault(identity(finding), seen)

    def read(self, folder: str, ignore: Container[str] = ()) -> None:
        try:
            names = sorted(
                name for name in os.listdir(folder) if name.endswith(".jsonl") and name not in ignore
            )
        except OSError as error:
            self.errors.append(f"{folder}: cannot be read: {error.strerror}")
            return
        for path in (os.path.join(folder, name) for name in names):
            try:
                self._read_file(path)
            except OSError as error:
                self.errors.append(f"{path}: cannot be read: {error.strerror}")
            except ValueError as error:
                self.errors.append(str(error))

    def without(self, other: Merged) -> Merged:
        rest = Merged()
        rest.findings = {key: seen for key, seen in self.findings.items() if key not in other.findings}
        rest.notes = {note: None for note in self.notes if note not in other.notes}
        return rest

    def text(self, way: str, has_pyproject: bool, remark: Callable[[Seen], str] = lambda seen: "") -> str:
        blocks = report.render(
            [seen.finding for seen in self.findings.values()],
            way,
            has_pyproject,
            source=lambda finding: self.findings[identity(finding)].source,
            remark=lambda finding: remark(self.findings[identity(finding)]),
        )
        return "\n".join(filter(None, [blocks, *(f"logguard: {escape(note)}" for note in self.notes)]))

    def _read_file(self, path: str) -> None:
        counted: set[int] = set()  # a process counts once, however often it had a finding
        with open(path, "rb") as file:
            for number, line in enumerate(file, 1):
                if entry := self._parse(line, f"{path}:{number}"):
                    try:
                        host, rank, seen = *_process(entry), self.add(entry)
                    except (KeyError, TypeError, ValueError) as error:
                        raise ValueError(f"{path}:{number}: not a journal entry: {error!r}") from None
                    for tally in filter(None, (self, seen)):
                        tally.hosts.add(host)
                        tally.ranks.update([] if rank is None else [rank])
                        tally.processes += id(tally) not in counted
                        counted.add(id(tally))

    def _parse(self, line: bytes, where: str) -> dict[str, Any] | None:
        if not line.strip():
            return None
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            if line.endswith(b"\n"):
                raise ValueError(f"{where}: not a journal entry: it is not JSON") from None
            self.skipped.append(f"{where}: skipped a last line that was cut short")
            return None
        if not isinstance(entry, dict) or type(entry.get("format")) is not int:
            raise ValueError(f"{where}: not a journal entry: it has no format number")
        if entry["format"] != FORMAT:
            raise ValueError(
                f"{where}: journal format {entry['format']} needs a newer logguard; this reads {FORMAT}"
            )
        return entry


def _process(entry: Mapping[str, Any]) -> tuple[str, int | None]:
    host, rank = entry["host"], entry["rank"]
    if not isinstance(host, str) or not isinstance(rank, int | None):
        raise TypeError("host must be text, and rank a number")
    return host, rank
