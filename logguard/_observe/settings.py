"""What is watched. Each entry of SETTINGS says how to read one setting, how to undo it, and what it does."""

from __future__ import annotations

import logging
from gc import get_referents
from operator import is_

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

# Who holds a setting.
ROOT = "the root logger"
LOGGERS = "named loggers"
HANDLERS = "handlers"
MANAGER = "the manager"
MODULE = "the logging module"
NAMESPACES = "the logging module and its classes"

MISSING: Any = object()
LEVELS = {50: "CRITICAL", 40: "ERROR", 30: "WARNING", 20: "INFO", 10: "DEBUG", 0: "NOTSET"}
NEW_LOGGER = {"level": 0, "propagate": True, "disabled": False}
_private: Any = logging  # for the names that its type stubs leave out
_standard_names: set[str] = set()


class Change:
    """One attribute of one object went from `before` to `after`."""

    __slots__ = ("after", "before", "key", "setting", "subject")

    def __init__(self, setting: Setting, subject: Any, key: Any, before: Any, after: Any) -> None:
        self.setting, self.subject, self.key = setting, subject, key
        self.before, self.after = before, after

    def added(self) -> list[Any]:
        """The members that came, where the value is a list."""
        return without(self.after, self.before)

    def removed(self) -> list[Any]:
        return without(self.before, self.after)


class Setting:
    """Attributes that hold one value each.

    `effect` tells the user what a change does, and may use {after} and {target}. A dict picks it by the new
    value, with "" for any other.
    `calls` are the functions that change it other than by assigning to a logger, handler or manager.
    `default` is how the value is shown in a new interpreter.
    `target` names it in a finding, where the holder or the attribute would not.
    `kept` is an attribute that is reported and never undone, since the package's formatters need it.
    """

    # Set by the pytest plugin: handlers that production does not have, and so are not watched.
    scaffolding: Callable[[object], bool] | None = None
    scalar = True  # whether a write replaces the whole value

    def __init__(
        self,
        name: str,
        holder: str,
        attributes: str,
        effect: str | dict[str, str],
        *,
        calls: str = "",
        default: str = "",
        target: str = "",
        kept: str = "",
    ) -> None:
        self.name, self.holder, self.effect = name, holder, effect
        self.attributes, self.calls = attributes.split(), calls.split()
        self.default, self.target, self.kept = default, target, kept

    def read(self, subject: Any) -> dict[Any, Any]:
        return {name: peek(subject, name) for name in self.attributes}

    def containers(self, subject: Any) -> Iterable[object]:
        """The lists and dicts behind `read`, which can change with no assignment."""
        return ()

    def write(self, subject: Any, key: Any, value: Any) -> None:
        if value is MISSING:
            delattr(subject, key)
        else:
            setattr(subject, key, value)

    def same(self, a: Any, b: Any) -> bool:
        # By identity: a replacement often has the old type and name, or even compares equal.
        return a is b or (isinstance(a, (int, str)) and isinstance(b, (int, str)) and a == b)

    def changes(self, subject: Any, key: Any, before: Any, after: Any) -> list[Change]:
        return [Change(self, subject, key, before, after)]

    def apply(self, value: Any, change: Change) -> Any:
        """What the change would have made of another starting value."""
        return change.after

    def counts(self, change: Change) -> bool:
        """Whether it can be a finding, whoever made it."""
        return True

    def stays(self, change: Change) -> bool:
        """Whether undoing it would do harm, so that it is only reported."""
        return bool(change.key == self.kept)


class Flag(Setting):
    def same(self, a: Any, b: Any) -> bool:
        return bool(a) == bool(b)


class Level(Setting):
    """As text, its `effect` says which records are meant."""


class Items(tuple["Any", ...]):
    """The members of a list, and the list itself: other loggers may share it."""

    home: list[Any]

    @classmethod
    def of(cls, members: Iterable[Any], home: list[Any]) -> Items:
        items = cls(members)
        items.home = home
        return items


class Members(Setting):
    """An attribute that holds a list, which is changed and undone member by member."""

    scalar = False

    def read(self, subject: Any) -> dict[Any, Any]:
        home = peek(subject, self.attributes[0])
        if not isinstance(home, (list, tuple)):
            home = []
        hidden = Setting.scaffolding
        members = [item for item in home[:] if not hidden(item)] if hidden else home[:]
        return {self.attributes[0]: Items.of(members, home)}

    def containers(self, subject: Any) -> Iterable[object]:
        return [peek(subject, self.attributes[0])]

    def write(self, subject: Any, key: Any, value: Items) -> None:
        home = value.home if isinstance(value.home, list) else []
        hidden = Setting.scaffolding
        home[:] = [*filter(hidden, getattr(subject, key)), *value] if hidden else value
        setattr(subject, key, home)

    def same(self, a: Items, b: Items) -> bool:
        return len(a) == len(b) and all(map(is_, a, b))

    def apply(self, value: Items, change: Change) -> Items:
        home = value.home if change.before.home is change.after.home else change.after.home
        if self.same(value, change.before):
            return Items.of(change.after, home)
        kept = without(value, change.removed())
        return Items.of(kept + without(change.added(), kept), home)

    def counts(self, change: Change) -> bool:
        return self.holder != LOGGERS or not all(map(is_null, change.added() + change.removed()))


class Filters(Members):
    """A filter may redact secrets, or add fields that a formatter needs."""

    def changes(self, subject: Any, key: Any, before: Items, after: Items) -> list[Change]:
        # What went is put back and what came stays, so they are two changes.
        between = Items.of(without(before, without(before, after)), after.home)
        steps = (before, between), (between, after)
        return [Change(self, subject, key, a, b) for a, b in steps if not self.same(a, b)]

    def counts(self, change: Change) -> bool:
        return self.holder != LOGGERS

    def stays(self, change: Change) -> bool:
        return bool(change.added())


class Closed(Setting):
    """Not read but told, just before close(). An open handler's value is logging's list of them all."""

    def closing(self, handler: logging.Handler) -> Change:
        return Change(self, handler, "closed", tuple(_private._handlerList), True)

    def write(self, subject: Any, key: Any, value: Any) -> None:
        # close() was held off, but dictConfig() also forgets the handler's name and its flush at exit.
        if value is True:
            return
        if subject._name:
            _private._handlers[subject._name] = subject
        listed = _private._handlerList
        if not any(ref() is subject for ref in listed):
            order = {id(ref): index for index, ref in enumerate(value)}
            listed += [ref for ref in value if ref() is subject]
            listed[:] = sorted(listed, key=lambda ref: order.get(id(ref), len(order)))


class LevelNames(Setting):
    """Both tables: what a standard number is called, and which number a standard name means."""

    def read(self, subject: Any) -> dict[Any, Any]:
        reading: dict[Any, Any] = {}
        for number, name in LEVELS.items():
            reading[number] = subject._levelToName.get(number, MISSING)
            reading[name] = subject._nameToLevel.get(name, MISSING)
        return reading

    def containers(self, subject: Any) -> Iterable[object]:
        return subject._levelToName, subject._nameToLevel

    def write(self, subject: Any, key: Any, value: Any) -> None:
        table = subject._levelToName if key in LEVELS else subject._nameToLevel
        if value is MISSING:
            table.pop(key, None)
        else:
            table[key] = value


class CaptureWarnings(Flag):
    def write(self, subject: Any, key: Any, value: Any) -> None:
        logging.captureWarnings(bool(value))  # its other half is warnings.showwarning


class Namespace(Setting):
    """Every attribute of a module or a class."""

    def read(self, subject: Any) -> dict[Any, Any]:
        namespace: dict[str, Any] = vars(subject).copy()
        return namespace

    def containers(self, subject: Any) -> Iterable[object]:
        # A class's dict is behind a proxy. The module's is read at every checkpoint as it is.
        return () if subject is logging else get_referents(vars(subject))

    def changes(self, subject: Any, key: Any, before: Any, after: Any) -> list[Change]:
        taken = (
            subject is logging and (MODULE, key) in BY_MUTATOR and key in BY_MUTATOR[MODULE, key].attributes
        )
        return [] if taken else super().changes(subject, key, before, after)

    def counts(self, change: Change) -> bool:
        old, name = change.before, change.key
        if old is MISSING:  # new here, but it may shadow what the class inherits
            bases = getattr(change.subject, "__mro__", ())[1:]
            old = next((vars(base)[name] for base in bases if name in vars(base)), MISSING)
        if old is MISSING or type(old).__name__ in ("module", "lazy_import"):
            return False
        # Private data, such as the lock that gevent replaces, is not behaviour.
        if name.startswith("_") and not callable(old) and type(old).__module__ != "logging":
            return False
        if not _standard_names:  # from logging's own code, as `Logger.trace` may be older than the guard
            code = _private.__spec__.loader.get_code("logging")
            for body in code, *code.co_consts:
                _standard_names.update(() if getattr(body, "co_argcount", True) else body.co_names)
        return name in _standard_names


_HANDLER_CALLS, _FILTER_CALLS = "addHandler removeHandler", "addFilter removeFilter"
_LOGGER_CLASS = "every logger created from now on is a {after}"
_PATCHED = "all logging in the process now uses this package's {target}"

CLOSED = Closed(
    "handler.closed", HANDLERS, "", "a closed handler may drop its records, and is not flushed at exit"
)
ROOT_HANDLERS = Members(
    "root.handlers",
    ROOT,
    "handlers",
    "records no longer go to just the handlers that you set up",
    calls=_HANDLER_CALLS,
    default="[]",
)
LOGGER_HANDLERS = Members(
    "logger.handlers", LOGGERS, "handlers", "records from {target} go elsewhere", calls=_HANDLER_CALLS
)
SETTINGS = (
    Level("root.level", ROOT, "level", "from every logger without a level of its own", default="WARNING"),
    Flag(
        "root.disabled",
        ROOT,
        "disabled",
        {"": "records logged on the root logger are dropped", "False": "the root logger logs again"},
        default="False",
    ),
    ROOT_HANDLERS,
    Filters(
        "root.filters", ROOT, "filters", "the root logger's records are filtered anew", calls=_FILTER_CALLS
    ),
    Level(
        "disable",
        MANAGER,
        "disable",
        {
            "": "every logger drops records of level {after} and below",
            "NOTSET": "records that logging.disable() was hiding get through",
        },
        default="NOTSET",
    ),
    Level("handler.level", HANDLERS, "level", "sent to this handler"),
    Setting("handler.formatter", HANDLERS, "formatter", "its records are written in another format"),
    Filters("handler.filters", HANDLERS, "filters", "its records are filtered anew", calls=_FILTER_CALLS),
    CLOSED,
    Level("logger.level", LOGGERS, "level", "from {target}"),
    LOGGER_HANDLERS,
    Flag(
        "logger.propagate",
        LOGGERS,
        "propagate",
        {
            "": "records from {target} also reach the root logger's handlers",
            "False": "records from {target} no longer reach the root logger's handlers",
        },
    ),
    Flag(
        "logger.disabled",
        LOGGERS,
        "disabled",
        {"": "a disabled logger drops every record", "False": "a logger that had been disabled logs again"},
    ),
    LevelNames("level_names", MODULE, "", "whatever knows a level by name misreads it", calls="addLevelName"),
    CaptureWarnings(
        "capture_warnings",
        MODULE,
        "_warnings_showwarning",
        {
            "": "warnings go to the py.warnings logger, and vanish if no handler takes them",
            "False": "warnings go to stderr, and no longer to your logs",
        },
        calls="captureWarnings",
        default="False",
        target="py.warnings",
    ),
    Setting(
        "options",
        MODULE,
        "raiseExceptions lastResort logThreads logProcesses logMultiprocessing logAsyncioTasks _srcfile",
        "logging.{target} applies to every logger in the process",
    ),
    Namespace("patched", NAMESPACES, "", _PATCHED, kept="makeRecord"),
    Setting("patched", MANAGER, "root", _PATCHED, target="manager.root"),
    Setting("patched", ROOT, "__class__", _PATCHED, target="root.__class__", kept="makeRecord"),
    Setting(
        "logger_class",
        MODULE,
        "_loggerClass",
        _LOGGER_CLASS,
        calls="setLoggerClass",
        default="logging.Logger",
        target="Logger",
    ),
    Setting("logger_class", MANAGER, "loggerClass", _LOGGER_CLASS, target="Logger"),
    Setting(
        "record_factory",
        MODULE,
        "_logRecordFactory",
        "every record is now made by {after}",
        calls="setLogRecordFactory",
        default="logging.LogRecord",
        target="LogRecord",
        kept="_logRecordFactory",
    ),
)
# Never a finding, but why() names the line that added each.
_LOGGER_FILTERS = Filters("", LOGGERS, "filters", "", calls=_FILTER_CALLS)

BY_NAME = {setting.name: setting for setting in SETTINGS}
BY_MUTATOR = {(s.holder, name): s for s in (*SETTINGS, _LOGGER_FILTERS) for name in s.attributes + s.calls}


def own_classes() -> list[type]:
    """The classes of logging's that are watched."""
    classes = [v for v in vars(logging).values() if isinstance(v, type) and v.__module__ == "logging"]
    return list(dict.fromkeys([*classes, *logging.RootLogger.__mro__[:-1]]))


def peek(subject: object, name: str) -> Any:
    """Read an attribute without running a `__getattr__`: the object may be half built."""
    try:
        return object.__getattribute__(subject, name)
    except Exception:
        return MISSING


def without(items: Iterable[Any], others: Iterable[Any]) -> list[Any]:
    ids = set(map(id, others))
    return [item for item in items if id(item) not in ids]


def is_null(handler: object) -> bool:
    """By name, since many libraries still carry a NullHandler of their own."""
    return type(handler).__name__.lstrip("_") == "NullHandler"
