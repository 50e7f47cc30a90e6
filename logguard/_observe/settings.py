"""What is watched. Each entry of SETTINGS reads, describes and undoes one setting."""

from __future__ import annotations

import functools
import logging
import sys
from gc import get_referents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from .._findings import Finding

# Who holds a setting.
ROOT = "the root logger"
LOGGERS = "named loggers"
HANDLERS = "handlers"
MANAGER = "the manager"
MODULE = "the logging module"
NAMESPACES = "the logging module and its classes"

MISSING: Any = object()
LEVELS = {50: "CRITICAL", 40: "ERROR", 30: "WARNING", 20: "INFO", 10: "DEBUG", 0: "NOTSET"}
NUMBERS = {name: number for number, name in LEVELS.items()}
NEW_LOGGER = {"level": 0, "propagate": True, "disabled": False}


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

    `calls` are the functions that change them other than by assigning to a logger, handler or manager.
    `effect` tells the user what a change does; as text, it may use {before}, {after} and {target}.
    `default` is how the value is shown in a new interpreter.
    """

    # Set by the pytest plugin: handlers that production does not have, and so are not watched.
    scaffolding: Callable[[object], bool] | None = None
    scalar = True  # whether a write replaces the whole value

    def __init__(
        self,
        name: str,
        holder: str,
        attributes: str,
        effect: str | Callable[[Finding], str],
        calls: str = "",
        default: str = MISSING,
    ) -> None:
        self.name, self.holder, self.effect, self.default = name, holder, effect, default
        self.attributes, self.calls = tuple(attributes.split()), tuple(calls.split())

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

    def lasts(self, change: Change, net: Change) -> bool:
        """Whether it has a part in `net`, which is what a whole import came to."""
        return not self.same(change.before, change.after)

    def stays(self, change: Change) -> bool:
        """Whether undoing it would do harm, so that it is only reported."""
        return False

    def undoes(self, finding: Finding) -> bool:
        """Whether `revert` would undo any of it."""
        return True

    def target(self, subject: Any, key: Any) -> str:
        if isinstance(subject, logging.Logger):
            return "root" if self.holder == ROOT else str(subject.name)
        return describe(subject) if self.holder == HANDLERS else str(key)

    def show(self, value: Any) -> str:
        return describe(value)

    def explain(self, finding: Finding) -> str:
        if callable(self.effect):
            return self.effect(finding)
        return self.effect.format(before=finding.before, after=finding.after, target=finding.target)


class Flag(Setting):
    def same(self, a: Any, b: Any) -> bool:
        return bool(a) == bool(b)

    def show(self, value: Any) -> str:
        return str(bool(value))


class Level(Setting):
    def same(self, a: Any, b: Any) -> bool:
        return super().same(in_production(a), in_production(b))

    def show(self, value: Any) -> str:
        return level_name(in_production(value))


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
        return list(map(id, a)) == list(map(id, b))

    def apply(self, value: Items, change: Change) -> Items:
        home = value.home if change.before.home is change.after.home else change.after.home
        if self.same(value, change.before):
            return Items.of(change.after, home)
        kept = without(value, change.removed())
        return Items.of(kept + without(change.added(), kept), home)

    def lasts(self, change: Change, net: Change) -> bool:
        pairs = (change.added(), net.added()), (change.removed(), net.removed())
        return any(len(without(part, whole)) < len(part) for part, whole in pairs)

    def show(self, value: Items) -> str:
        return f"[{', '.join(map(describe, value))}]"


class LoggerHandlers(Members):
    def counts(self, change: Change) -> bool:
        return not all(map(is_null, change.added() + change.removed()))


class LoggerFilters(Members):
    def counts(self, change: Change) -> bool:
        return False  # some redact secrets


class Filters(Members):
    def changes(self, subject: Any, key: Any, before: Items, after: Items) -> list[Change]:
        # What went is put back and what came stays, so they are two changes.
        between = Items.of(without(before, without(before, after)), after.home)
        steps = (before, between), (between, after)
        return [Change(self, subject, key, a, b) for a, b in steps if not self.same(a, b)]

    def stays(self, change: Change) -> bool:
        return bool(change.added())  # it may redact secrets, or add fields that a formatter needs

    def undoes(self, finding: Finding) -> bool:
        return len(finding.after) <= len(finding.before) or finding.before[1:-1] not in finding.after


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

    def show(self, value: Any) -> str:
        return "closed" if value is True else "open"


class LevelNames(Setting):
    """Both tables: what a standard number is called, and which number a standard name means."""

    def read(self, subject: Any) -> dict[Any, Any]:
        names = {number: subject._levelToName.get(number, MISSING) for number in LEVELS}
        return {**names, **{name: subject._nameToLevel.get(name, MISSING) for name in NUMBERS}}

    def containers(self, subject: Any) -> Iterable[object]:
        return subject._levelToName, subject._nameToLevel

    def write(self, subject: Any, key: Any, value: Any) -> None:
        table = subject._levelToName if key in LEVELS else subject._nameToLevel
        if value is MISSING:
            table.pop(key, None)
        else:
            table[key] = value

    def target(self, subject: Any, key: Any) -> str:
        return str(LEVELS.get(key, key))


class CaptureWarnings(Flag):
    def write(self, subject: Any, key: Any, value: Any) -> None:
        logging.captureWarnings(bool(value))  # its other half is warnings.showwarning

    def target(self, subject: Any, key: Any) -> str:
        return "py.warnings"


class LoggerClass(Setting):
    def target(self, subject: Any, key: Any) -> str:
        return "Logger"


class RecordFactory(Setting):
    def stays(self, change: Change) -> bool:
        return True  # the package's formatters need its fields

    def undoes(self, finding: Finding) -> bool:
        return False

    def target(self, subject: Any, key: Any) -> str:
        return "LogRecord"


class Patched(Setting):
    def stays(self, change: Change) -> bool:
        return bool(change.key == "makeRecord")  # a record factory by other means

    def undoes(self, finding: Finding) -> bool:
        return not finding.target.endswith(".makeRecord")

    def target(self, subject: Any, key: Any) -> str:
        return f"{'root' if self.holder == ROOT else subject.__name__}.{key}"


class Namespace(Patched):
    def read(self, subject: Any) -> dict[Any, Any]:
        return dict(vars(subject))

    def containers(self, subject: Any) -> Iterable[object]:
        return [vars(subject)] if subject is logging else get_referents(vars(subject))  # behind its proxy

    def changes(self, subject: Any, key: Any, before: Any, after: Any) -> list[Change]:
        taken = subject is logging and any(key in s.attributes for s in SETTINGS if s.holder == MODULE)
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
        return name in _standard_names()


@functools.cache
def _standard_names() -> set[str]:
    """The names that logging's own code defines: `Logger.trace` may be older than the guard."""
    code = _private.__spec__.loader.get_code("logging")
    bodies = [const for const in code.co_consts if hasattr(const, "co_names")]
    return {name for body in [code, *bodies] if not body.co_argcount for name in body.co_names}


def _threshold(records: str) -> Callable[[Finding], str]:
    def effect(finding: Finding) -> str:
        which = records.format(target=finding.target)
        before, after = NUMBERS.get(finding.before), NUMBERS.get(finding.after)
        if after == 0 and finding.setting == "logger.level":
            return f"records {which} now follow its parent's level"
        if before is None or after is None or (before == 0 and finding.setting == "logger.level"):
            return f"records {which} now get through from {finding.after} up, and no others"
        fate = "now get through" if after < before else "are now dropped"
        return f"{_span(before, after)} records {which} {fate}"

    return effect


def _span(a: int, b: int) -> str:
    names = [LEVELS[number] for number in sorted(LEVELS) if number and min(a, b) <= number < max(a, b)]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]])) or "the lowest"


def _root_handlers(finding: Finding) -> str:
    if finding.before == "[]":
        return "your own basicConfig() now does nothing, and all records go to this package's handler"
    if finding.after.startswith(finding.before[:-1] + ", "):
        return "all records also go to this package's handler, so some may appear twice"
    return "records no longer go to just the handlers that you set up"


def _either(on: str, off: str, off_value: str = "False") -> Callable[[Finding], str]:
    return lambda f: (off if f.after == off_value else on).format(target=f.target, after=f.after)


_HANDLER_CALLS, _FILTER_CALLS = "addHandler removeHandler", "addFilter removeFilter"
_LOGGER_CLASS = "every logger created from now on is a {after}"
_RECORD_FACTORY = "every record is now made by {after}"
_PATCHED = "all logging in the process now uses this package's {target}"

CLOSED = Closed(
    "handler.closed", HANDLERS, "", "a closed handler may drop its records, and is not flushed at exit"
)
ROOT_HANDLERS = Members("root.handlers", ROOT, "handlers", _root_handlers, _HANDLER_CALLS, default="[]")
SETTINGS = (
    Level(
        "root.level",
        ROOT,
        "level",
        _threshold("from every logger without a level of its own"),
        default="WARNING",
    ),
    Flag(
        "root.disabled",
        ROOT,
        "disabled",
        _either("records logged on the root logger are dropped", "the root logger logs again"),
        default="False",
    ),
    ROOT_HANDLERS,
    Filters(
        "root.filters", ROOT, "filters", "records logged on the root logger are filtered anew", _FILTER_CALLS
    ),
    Level(
        "disable",
        MANAGER,
        "disable",
        _either(
            "every logger drops records of level {after} and below",
            "records that logging.disable() was hiding get through",
            "NOTSET",
        ),
        default="NOTSET",
    ),
    Level("handler.level", HANDLERS, "level", _threshold("sent to this handler")),
    Setting(
        "handler.formatter", HANDLERS, "formatter", "this handler's records are written in another format"
    ),
    Filters(
        "handler.filters", HANDLERS, "filters", "this handler's records are filtered anew", _FILTER_CALLS
    ),
    CLOSED,
    Level("logger.level", LOGGERS, "level", _threshold("from {target}")),
    LoggerHandlers(
        "logger.handlers", LOGGERS, "handlers", "records from {target} go elsewhere", _HANDLER_CALLS
    ),
    Flag(
        "logger.propagate",
        LOGGERS,
        "propagate",
        _either(
            "records from {target} also reach the root logger's handlers",
            "records from {target} no longer reach the root logger's handlers",
        ),
    ),
    Flag(
        "logger.disabled",
        LOGGERS,
        "disabled",
        _either("a disabled logger drops every record", "a logger that had been disabled logs again"),
    ),
    LevelNames("level_names", MODULE, "", "whatever knows a level by its name misreads it", "addLevelName"),
    CaptureWarnings(
        "capture_warnings",
        MODULE,
        "_warnings_showwarning",
        _either(
            "warnings go to the py.warnings logger, and vanish if no handler takes them",
            "warnings go to stderr, and no longer to your logs",
        ),
        "captureWarnings",
        default="False",
    ),
    Setting(
        "options",
        MODULE,
        "raiseExceptions lastResort logThreads logProcesses logMultiprocessing logAsyncioTasks _srcfile",
        "logging.{target} applies to every logger in the process",
    ),
    Namespace("patched", NAMESPACES, "", _PATCHED),
    Patched("patched", ROOT, "__class__", _PATCHED),
    LoggerClass(
        "logger_class", MODULE, "_loggerClass", _LOGGER_CLASS, "setLoggerClass", default="logging.Logger"
    ),
    LoggerClass("logger_class", MANAGER, "loggerClass", _LOGGER_CLASS),
    RecordFactory(
        "record_factory",
        MODULE,
        "_logRecordFactory",
        _RECORD_FACTORY,
        "setLogRecordFactory",
        default="logging.LogRecord",
    ),
)
BY_NAME = {setting.name: setting for setting in SETTINGS}
# Never a finding, but why() names the line that added each.
LOGGER_FILTERS = LoggerFilters("", LOGGERS, "filters", "", _FILTER_CALLS)

_private: Any = logging  # for the names that its type stubs leave out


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


def level_name(level: object) -> str:
    if not isinstance(level, int):
        return describe(level)
    return str(LEVELS.get(level) or _private._levelToName.get(level) or int(level))


def describe(value: Any) -> str:
    """A short text for any value, made without running its `__repr__`."""
    kind = type(value)
    if value is MISSING:
        return "(not set)"
    if value is None or issubclass(kind, (int, float, str)):
        return str(value)
    if issubclass(kind, logging.Handler):
        places = peek(value, "baseFilename"), getattr(peek(value, "stream"), "name", None)
        place = [place for place in places if isinstance(place, str)][:1]
        name = [f"name={value._name!r}"] if isinstance(peek(value, "_name"), str) else []
        return f"{kind.__name__}({', '.join(place + name)})"
    if issubclass(kind, logging.Formatter) and isinstance(peek(value, "_fmt"), str):
        return f"{kind.__name__}({value._fmt!r})"
    if kind is type(peek):  # by its code, since functools.wraps copies the name of what it replaces
        original = (
            getattr(value, "__wrapped__", None)
            if str(value.__globals__.get("__name__")).startswith("logguard.")
            else None
        )
        return describe(original) if original else f"{value.__globals__.get('__name__')}.{_code_name(value)}"
    named = value if issubclass(kind, (type, type(sys.exit))) else kind
    return f"{named.__module__}.{named.__qualname__}"


def _code_name(function: Any) -> str:
    code = function.__code__
    return str(getattr(code, "co_qualname", code.co_name)).rpartition("<locals>.")[2]


def in_production(level: object) -> object:
    """The pytest plugin marks a level that pytest has lowered with the one it stands for."""
    return getattr(level, "in_production", level)
