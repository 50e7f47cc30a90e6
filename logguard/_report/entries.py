"""Findings and notes as the JSON objects of a journal, and back."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from types import NoneType
from typing import Any

from .._findings import Finding
from .._results import Note, Reported, ScopeResult

Entry = dict[str, Any]

_FIELD_TYPES: dict[str, tuple[type, ...]] = {
    "module": (str,),
    "setting": (str,),
    "target": (str,),
    "before": (str,),
    "after": (str,),
    "file": (str, NoneType),
    "line": (int, NoneType),
    "stack": (list, tuple),
    "distribution": (str, NoneType),
    "version": (str, NoneType),
    "reverted": (bool,),
}


def to_entries(result: ScopeResult) -> list[Entry]:
    """Return one entry for each finding and note."""
    return [*map(finding_entry, result.reported), *map(note_entry, result.notes)]


def finding_entry(item: Reported) -> Entry:
    """Return the entry for a finding. Empty extras are left out."""
    entry = {"finding": dataclasses.asdict(item.finding), "source": item.source}
    extras = {"cause": item.cause, "first_party": item.first_party, "left": item.left}
    return entry | {key: value for key, value in extras.items() if value}


def note_entry(note: Note) -> Entry:
    """Return the entry for a note."""
    if note.details:
        return {"note": note.text, "details": note.details}
    return {"note": note.text}


def read_reported(entry: Mapping[str, Any]) -> Reported:
    """Return an entry's finding. Raises KeyError, TypeError or ValueError."""
    return Reported(
        read_finding(entry["finding"]),
        source=str(entry.get("source", "")),
        cause=str(entry.get("cause", "")),
        first_party=str(entry.get("first_party", "")),
        left=tuple(map(str, entry.get("left", ()))),
    )


def read_note(entry: Mapping[str, Any]) -> Note:
    """Return an entry's note. Raises KeyError or TypeError."""
    return Note(str(entry["note"]), tuple(map(str, entry.get("details", ()))))


def read_finding(data: Mapping[str, Any]) -> Finding:
    """Return a finding from its JSON form. Raises KeyError, TypeError or ValueError."""
    values = {}
    for name, types in _FIELD_TYPES.items():
        if type(data[name]) not in types:
            raise TypeError(f"{name} is not {types[0].__name__}")
        values[name] = data[name]
    values["stack"] = tuple((str(file), int(line)) for file, line in data["stack"])
    return Finding(**values)
