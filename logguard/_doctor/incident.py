"""What a process has seen go wrong, with one type for each kind. The command words it.

`logger` is the logger that an incident is about. `holder` is the one that has the
handler, which may be a logger above that.
"""

from __future__ import annotations

from typing import Any, NamedTuple, get_args

from .model import Line, Setter


class IgnoredBasicConfig(NamedTuple):
    """A basicConfig() of the user's did nothing."""

    yours: Line
    set_up_by: list[Setter | None]
    lacks_level: bool  # whether it gives none, though a library has set one
    may_force: bool  # whether force=True would take away nothing that the user wants
    forced: str | None  # the call, with force=True


class Reloaded(NamedTuple):
    """A library has reloaded `logging`, which left the user's set-up behind."""

    library: str
    module: str
    line: Line


class Overridden(NamedTuple):
    """A library or a launcher replaced what the user had set."""

    logger: str
    what: str  # a sentence about the library
    changed: Setter
    yours: Line | None
    restore: str | None  # the line that sets it back, if one does
    is_repeat: bool = False  # whether that is the user's basicConfig(), forced


class ChangedOnImport(NamedTuple):
    """A finding is still in force."""

    logger: str
    library: str
    key: str  # the attribute that it changed
    setting: str
    before: int | None  # the earlier value, if it is a level or a switch
    restore: str | None  # the line that sets that back
    change: str
    line: Line
    changed: Setter | None
    allow: str  # the entry that would accept it
    is_never_undone: bool
    is_beside_set_up: bool  # whether the application has set up logging too

    @property
    def is_quieting(self) -> bool:
        """Return whether one library keeps another's records out of the logs."""
        return self.is_never_undone and self.setting.startswith("logger.")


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


class Duplicate(NamedTuple):
    """Several handlers write the same records to one place. `logger` has the first."""

    logger: str
    places: list[str]
    times: int
    added: list[Setter | None]  # for each place, in the order of the handlers
    holder: str  # of the second
    is_one_line_twice: bool
    level: int | None  # of the record that has shown it, if one has
    cure: str  # the line that ends it and loses nothing, if there is one
    is_yours: bool = False  # whether the logger is


class BesideDefaultSink(NamedTuple):
    """The user gave loguru a console sink, and left its default one."""

    added: Setter | None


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
    | Reloaded
    | Overridden
    | ChangedOnImport
    | Harmed
    | ClosedHandler
    | DisabledLogger
    | Duplicate
    | BesideDefaultSink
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
