"""Reads findings and notes back from the JSON objects of a journal or a baseline."""

from __future__ import annotations

from collections.abc import Mapping
from types import NoneType
from typing import Any

from .._features import load_libraries
from .._findings import Finding
from .._guard.report.places import cut
from .._guard.report.results import Note, Reported

load_libraries()  # since a finding may be about loguru or structlog

_MOST_CHARACTERS = 4000  # of one value that is read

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


def read_reported(entry: Mapping[str, Any]) -> Reported:
    """Return an entry's finding. Raises KeyError, TypeError or ValueError."""
    return Reported(
        read_finding(entry["finding"]),
        source=short(entry.get("source", "")),
        occasion=short(entry.get("occasion", "")),
        cause=short(entry.get("cause", "")),
        first_party=short(entry.get("first_party", "")),
        left=tuple(map(short, entry.get("left", ()))),
        never_undone=bool(entry.get("never_undone")),
        is_beside=bool(entry.get("beside")),
        effect=short(entry.get("effect", "")),
        formatters=tuple(map(short, entry.get("formatters", ()))),
        streams=tuple(map(short, entry.get("streams", ()))),
        filters=tuple(map(short, entry.get("filters", ()))),
        is_own=bool(entry.get("own")),
        command=short(entry.get("command", "")),
    )


def read_note(entry: Mapping[str, Any]) -> Note:
    """Return an entry's note. Raises KeyError or TypeError."""
    details = tuple(map(short, entry.get("details", ())))
    return Note(short(entry["note"]), details, bool(entry.get("fault")))


def read_finding(data: Mapping[str, Any]) -> Finding:
    """Return a finding from its JSON form. Raises KeyError, TypeError or ValueError."""
    values: dict[str, Any] = {}
    for name, types in _FIELD_TYPES.items():
        if type(data[name]) not in types:
            raise TypeError(f"{name} is not {types[0].__name__}")
        values[name] = short(data[name]) if type(data[name]) is str else data[name]
    values["stack"] = tuple((short(file), line) for file, line in data["stack"])
    if any(type(line) is not int for _, line in values["stack"]):
        raise TypeError("a line of stack is not int")
    return Finding(**values)


def short(value: object) -> str:
    """Return a value as text, cut if it is very long."""
    return cut(str(value), _MOST_CHARACTERS)
