"""What the guard has to tell: as plain data, and as the JSON objects of a journal."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..._config.options import Options
from ..._findings import Finding
from ..watch.scopes import Scope

Entry = dict[str, Any]


class Reported(NamedTuple):
    """A finding, with what its report shows beside the public fields."""

    finding: Finding
    source: str = ""  # the text of the offending line
    occasion: str = ""  # when it was, unless on import
    cause: str = ""  # what a driver knows to have led there, such as a test
    first_party: str = ""  # the entry to paste, should the package be the user's own
    left: tuple[str, ...] = ()  # unwatched libraries that the package changed too
    never_undone: bool = False  # whether no mode would undo it
    is_beside: bool = False  # whether `defend` has left a handler beside the user's
    effect: str = ""  # what it does to the logs, where `defend` has altered that
    formatters: tuple[str, ...] = ()  # the library's classes that no longer run
    streams: tuple[str, ...] = ()  # "stdout" or "stderr", if put back along with it
    filters: tuple[str, ...] = ()  # in a journal of 0.4: those that no longer ran
    is_own: bool = False  # whether the offender is the project's own package
    command: str = ""  # from `check`: one that shows the change without logguard


class Note(NamedTuple):
    """Something worth saying that is not a finding."""

    text: str
    details: tuple[str, ...] = ()  # further lines
    is_fault: bool = False  # whether it says that something went unguarded


class ScopeResult(NamedTuple):
    """The findings and notes of an import or a block, or else the note on a call."""

    scope: Scope | None
    stderr: object  # the stream that was in place before
    options: Options
    reported: list[Reported]
    notes: list[Note]

    @property
    def findings(self) -> list[Finding]:
        """Return the findings alone."""
        return [item.finding for item in self.reported]


def to_entries(result: ScopeResult) -> list[Entry]:
    """Return one entry for each finding and note."""
    return [*map(finding_entry, result.reported), *map(note_entry, result.notes)]


def finding_entry(item: Reported) -> Entry:
    """Return the entry for a finding. Empty extras are left out."""
    entry = {"finding": dict(vars(item.finding)), "source": item.source}
    extras = {
        "occasion": item.occasion,
        "cause": item.cause,
        "first_party": item.first_party,
        "left": item.left,
        "never_undone": item.never_undone,
        "beside": item.is_beside,
        "effect": item.effect,
        "formatters": item.formatters,
        "streams": item.streams,
        "filters": item.filters,
        "own": item.is_own,
        "command": item.command,
    }
    return entry | {key: value for key, value in extras.items() if value}


def note_entry(note: Note) -> Entry:
    """Return the entry for a note."""
    entry = {"note": note.text, "details": note.details, "fault": note.is_fault}
    return {key: value for key, value in entry.items() if value}
