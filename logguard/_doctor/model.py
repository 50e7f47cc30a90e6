"""What one process tells `why` and `doctor`, as plain data that JSON can carry."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, TypedDict

from .._base.words import STANDARD_LEVELS

# The fate of a call.
WRITTEN = "written"
DROPPED = "dropped"
FAILED = "failed"

# What a handler can do with a record, beside writing it or failing.
TOO_LOW = "too low"
FILTERED = "filtered"
SKIPPED = "skipped"  # its own emit() did not format it
CLOSED = "closed"
DISCARDED = "discarded"
QUEUED = "queued"
BUFFERED = "buffered"
ASIDE = "aside"  # it is on no logger's way, as Sentry's handlers are
HELD = "held"  # its queue or buffer never gave the record up

LAST_RESORT = "lastResort"  # in place of the line that added a handler, as none did

MOST_ENTRIES = 10_000  # for each process

# The reasons for a fate that others look for.
BY_LOGGER_FILTER = "a filter on the logger dropped it"
NO_HANDLER = "no handler was on its way"
BAD_ARGUMENTS = "the arguments do not fit the message"


class Line(TypedDict):
    """A line of code."""

    file: str
    number: int | None
    place: str  # a short `file:line`
    source: str


class Setter(TypedDict):
    """Where a value was set. The last two need the rules, and so a guard."""

    lines: list[Line]  # the caller of logging and then, if it acted for one, that one
    callers: list[Line]  # the lines that led to the first of those, innermost first
    importing: str | None  # the module whose import was running
    time: int  # higher for what was set later
    by_user: bool  # whether the user's own code called logging
    implied_by: str | None  # the log call, such as "error", that called basicConfig()
    remedy: str | None  # if a library did it unasked, the variables that undo that


class Filter(TypedDict):
    """A filter. Only a plain `logging.Filter` has a `prefix`, and can be followed."""

    text: str
    prefix: str | None
    added: Setter | None


class Forward(TypedDict):
    """A handler that gets its records from a queue or a MemoryHandler."""

    handler: int
    checks_level: bool


class Handler(TypedDict):
    """A handler. Other parts of the tree refer to it by its index."""

    text: str
    level: int
    level_set: Setter | None
    filters: list[Filter]
    destination: str | None  # its file, or the console
    is_null: bool
    discards: bool  # as a NullHandler does, and one on os.devnull
    may_mask: bool  # whether it has a filter, or a formatter of its own class
    is_closed: bool  # whether it is closed, and drops its records
    closed: Setter | None
    forwards: list[Forward] | None  # None if it writes records itself
    unfollowed: str | None  # what may keep a record from getting through
    is_bridge: bool  # whether it has been seen to hand a record to loguru
    outcome: str | None  # what it did with the record that a question is about


class Attachment(TypedDict):
    """A handler on a logger."""

    handler: int
    added: Setter | None


class Logger(TypedDict):
    """A logger. Its parent is given by index."""

    name: str
    parent: int | None
    level: int
    level_set: Setter | None
    disabled: bool
    disabled_set: Setter | None
    propagate: bool
    propagate_set: Setter | None
    handlers: list[Attachment]
    handlers_set: Setter | None
    filters: list[Filter]
    cached: list[tuple[int, bool]]  # what isEnabledFor() remembers
    unfollowed: str | None  # a method of its that is not logging's


class Tree(TypedDict):
    """Some loggers, with all their ancestors and handlers. The root logger is first."""

    loggers: list[Logger]
    handlers: list[Handler]
    disable: int
    disable_set: Setter | None
    last_resort: int | None
    last_resort_set: Setter | None
    level_names: list[tuple[int, str]]
    is_preformatted: bool  # whether messages come as whole lines, from structlog
    is_traced: bool  # whether logguard was there to see who set what


class Question(TypedDict):
    """Whether a record of one logger and level is shown."""

    name: str
    level: int
    exists: bool
    nearest: int  # the logger itself or, if it does not exist, its nearest ancestor
    similar: list[str]  # names that may have been meant
    tree: Tree


class Sighting(TypedDict):
    """A call that `why` has seen. The question's tree is as it was just then."""

    question: Question
    place: str
    message: str


class Record(TypedDict):
    """The log calls of one line, logger and level that had the same fate."""

    logger: str
    level: int
    file: str | None  # None for the sum of the calls past the limit
    line: int | None
    fate: str  # "written", "dropped" or "failed"
    reason: str
    count: int
    last: int  # higher for the entry whose latest call is later
    has_record: bool  # false if a level, or a disabled logger, stopped the call first
    by_user: bool  # whether the line is in the user's own code
    # For `diff`: each place that got a record, and the line that added that handler.
    places: list[tuple[str, str]] | None
    sighting: Sighting | None


class Program(TypedDict):
    """What a process runs."""

    name: str
    is_typed: bool  # whether its code came by `-c` or stdin, and so is in no file
    lent_to: str | None  # its Python, if logguard is not installed there


class Child(TypedDict):
    """A program that a process starts, or becomes."""

    pid: int | None
    program: str
    is_python: bool
    is_direct: bool  # false if another program, such as a shell, starts that Python
    runs_project: bool  # whether an argument is a script of the project's


class Examination(TypedDict):
    """The state of one process, for `doctor`."""

    tree: Tree  # the loggers that anyone has configured
    incidents: list[list[Any]]  # each as `incident.pack()` gives it
    entries: list[tuple[str, str, bool]]  # an option, an entry, and if it matched


def ancestry(tree: Tree, index: int | None) -> Iterator[Logger]:
    """Yield a logger, then its parent, and so on."""
    seen = set()
    while index is not None and index not in seen:
        seen.add(index)
        yield tree["loggers"][index]
        index = tree["loggers"][index]["parent"]


def propagation(tree: Tree, index: int) -> Iterator[Logger]:
    """Yield the loggers whose handlers get a logger's records."""
    for logger in ancestry(tree, index):
        yield logger
        if not logger["propagate"]:
            return


def calls_by(records: list[Record], key: Callable[[Record], Any]) -> Counter[Any]:
    """Return the number of log calls for each key."""
    sums: Counter[Any] = Counter()
    for record in records:
        sums[key(record)] += record["count"]
    return sums


def handlers_on(tree: Tree, logger: Logger) -> list[Handler]:
    """Return a logger's own handlers."""
    return [tree["handlers"][attached["handler"]] for attached in logger["handlers"]]


def is_set_up(tree: Tree) -> bool:
    """Return whether anyone has configured the root logger."""
    root = tree["loggers"][0]
    return bool(root["handlers"] or root["level_set"] or root["handlers_set"])


def level_name(tree: Tree, level: int) -> str:
    """Return a level's name in that process, or else its number."""
    return dict(tree["level_names"]).get(level, str(level))


def logger_code(name: str) -> str:
    """Return the Python expression for a logger, for a line of advice."""
    return "logging.getLogger()" if name == "root" else f"logging.getLogger({name!r})"


def level_code(level: int) -> str:
    """Return the Python expression for a level."""
    name = STANDARD_LEVELS.get(level)
    return f"logging.{name}" if name else str(level)


def setting_code(setting: str, logger: str, value: object) -> str | None:
    """Return the line that gives a level or a switch a value. Others have none."""
    if not isinstance(value, int):
        return None
    holder, _, attribute = setting.partition(".")
    if setting == "disable":
        return f"logging.disable({level_code(value)})"
    if holder not in ("root", "logger"):
        return None
    if attribute == "level":
        return f"{logger_code(logger)}.setLevel({level_code(value)})"
    return f"{logger_code(logger)}.{attribute} = {bool(value)}"


def removal_code(logger: str, going: list[bool]) -> str:
    """Return the line that takes off a logger's handlers, those marked True."""
    handlers = f"{logger_code(logger)}.handlers"
    if all(going):
        return f"{handlers}.clear()"
    indexes = [index for index, is_going in enumerate(going) if is_going]
    return "; ".join(f"{handlers}.pop({index})" for index in reversed(indexes))


def basic_config_code(tree: Tree | None, level: int | None = None) -> str:
    """Return the call of basicConfig() that suits a process, for a line of advice."""
    arguments = [f"level={level_code(level)}"] if level else []
    if tree and tree["is_preformatted"]:  # a prefix would spoil structlog's JSON
        arguments.append('format="%(message)s"')
    return f"logging.basicConfig({', '.join(arguments)})"


def level_above(level: int) -> int | None:
    """Return the lowest standard level that hides records of this one."""
    return next((higher for higher in STANDARD_LEVELS if higher > level), None)
