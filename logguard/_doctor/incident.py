"""What a process has seen go wrong, with one type for each kind. The command words it.

`logger` is the logger that an incident is about. `holder` is the one that has the
handler, which may be a logger above that.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypedDict, get_args

from .model import Line, Setter


class IgnoredBasicConfig(NamedTuple):
    """A basicConfig() of the user's did nothing."""

    yours: Line
    set_up_by: list[Setter | None]


class Overridden(NamedTuple):
    """A library or a launcher replaced what the user had set."""

    logger: str
    what: str  # a sentence about the library
    changed: Setter
    yours: Line | None


class ChangedOnImport(NamedTuple):
    """A finding is still in force."""

    logger: str
    library: str
    key: str  # the attribute that it changed
    change: str
    line: Line
    changed: Setter | None
    allow: str  # the entry that would accept it
    is_never_undone: bool
    is_beside_set_up: bool  # whether the application has set up logging too


class Harmed(NamedTuple):
    """A value that an import had set has flooded the console, or dropped a call."""

    key: str
    changed: Setter
    is_flood: bool


class ClosedHandler(NamedTuple):
    """A handler is closed, but still gets records."""

    logger: str
    handler: str
    closed: Setter | None
    added: Setter | None
    is_by_owner: bool


class DisabledLogger(NamedTuple):
    """dictConfig() or fileConfig() switched off one of the user's loggers."""

    logger: str
    disabled: Setter | None


class Writer(TypedDict):
    """One of two handlers that write to the same place."""

    added: Setter | None
    logger: str
    position: int  # among that logger's handlers
    level: int
    is_choosy: bool  # whether anything but its level may stop a record
    has_other_places: bool  # whether it also feeds handlers that write elsewhere


class Duplicate(NamedTuple):
    """Two handlers write the same records to one place. The first gets them first."""

    logger: str
    place: str
    first: Writer
    second: Writer
    is_one_line_twice: bool
    are_alone: bool  # whether the logger has only handlers from that line
    is_only_one_above: bool  # whether the loggers above have no handler but the second
    was_seen: bool  # whether a record has shown it


class NotSetUp(NamedTuple):
    """A call of the user's was dropped by root's default level, or met no handler."""

    logger: str
    line: Line
    level: int
    lacks_level: bool
    lacks_handler: bool
    holder: str


class FailedRecord(NamedTuple):
    """A handler raised an error as it took a record."""

    logger: str
    error: str
    line: Line
    by_user: bool
    holder: str
    made: Setter | None
    formatted: Setter | None


class StuckInQueue(NamedTuple):
    """Records were still in a queue as the process ended."""

    logger: str
    added: Setter | None


class SkippedFilter(NamedTuple):
    """A filter on a logger does not see the records of a logger below it."""

    logger: str
    added: Setter | None
    below: str
    holder: str


class Wrote(NamedTuple):
    """A handler wrote to a file. Only all processes together show if that is wrong."""

    logger: str
    file: str
    added: Setter | None
    rotates: bool
    has_children: bool = False  # whether the process had forked by then


class Emptied(NamedTuple):
    """A handler opened a file with mode "w", and so wiped what was in it."""

    logger: str
    file: str
    added: Setter | None


Incident = (
    IgnoredBasicConfig
    | Overridden
    | ChangedOnImport
    | Harmed
    | ClosedHandler
    | DisabledLogger
    | Duplicate
    | NotSetUp
    | FailedRecord
    | StuckInQueue
    | SkippedFilter
    | Wrote
    | Emptied
)
_TYPES = {kind.__name__: kind for kind in get_args(Incident)}


def pack(incident: Incident) -> list[Any]:
    """Return an incident as a list that JSON can carry."""
    return [type(incident).__name__, *incident]


def unpack(packed: list[Any]) -> Incident:
    """Return the incident that `pack()` was given."""
    name, *fields = packed
    incident: Incident = _TYPES[name](*fields)
    return incident
