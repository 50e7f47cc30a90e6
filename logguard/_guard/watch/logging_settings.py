"""What is watched in `logging`: one entry of SETTINGS for each setting.

The classes before that table are the types of setting that only `logging` has.
"""

from __future__ import annotations

import logging
import weakref
from gc import get_referents

from ..._base.frames import MISSING, is_logguards, peek
from .setting_types import (
    Change,
    Flag,
    Holder,
    Items,
    Members,
    Setting,
    holds,
    is_null,
    without,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ..._findings import Finding
    from .setting_types import Reading


_LEVELS = {
    50: "CRITICAL",
    40: "ERROR",
    30: "WARNING",
    20: "INFO",
    10: "DEBUG",
    0: "NOTSET",
}
_logging: Any = logging  # for the names that its type stubs leave out

# What a logger has before anyone sets it up.
NEW_LOGGER = {"level": 0, "propagate": True, "disabled": False}


class Level(Setting):
    """A threshold. Its `effect` says which records it applies to."""

    def show(self, value: Any) -> str:
        from ..._base.words import level_name

        return super().show(value) if value is MISSING else level_name(value)

    def consequence(self, finding: Finding) -> str:
        from ..._base.words import level_effect, threshold_effect

        which = super().consequence(finding)
        inherits = self.holder == Holder.LOGGER
        if inherits and finding.after == "NOTSET":
            return f"records {which} now follow its parent's level"
        if inherits and finding.before == "NOTSET":
            return threshold_effect(finding.after, which)
        return level_effect(finding.before, finding.after, which)

    def refresh(self) -> None:
        if self.holder != Holder.HANDLER:
            clear_level_caches()


class Disable(Level):
    """The level up to which logging.disable() drops every record."""

    def consequence(self, finding: Finding) -> str:
        if finding.after == "NOTSET":
            return "records that logging.disable() was hiding get through"
        return f"every logger drops records of level {finding.after} and below"


class SplitMembers(Members):
    """A list where what went and what came are two changes: one alone may be undone."""

    def diff(self, subject: Any, then: Reading, now: Reading) -> list[Change]:
        key = self.attributes[0]
        before, after = then[key], now[key]
        if self.same(before, after):
            return []
        went = without(before, after)
        if not went or not without(after, before):
            return [Change(self, subject, key, before, after)]
        between = Items.of(without(before, went), after.home)
        return [
            Change(self, subject, key, before, between),
            Change(self, subject, key, between, after),
        ]


class _Handlers(SplitMembers):
    def let_go(self, handler: Any) -> None:
        from .handlers import has_own, in_use

        if peek(peek(handler, "stream"), "closed") is not True:
            handler.flush()
        # Some handlers write only as they close. logging's own need only the flush.
        if has_own(handler, "close") and not holds(in_use(), handler):
            handler.close()
            # Its filters may keep it alive, and the exit must not close it again.
            _logging._removeHandlerRef(weakref.ref(handler))


class RootHandlers(_Handlers):
    """The root logger's handlers, where even a NullHandler stops basicConfig()."""

    def consequence(self, finding: Finding) -> str:
        if finding.before == "[]":
            return (
                "your own basicConfig() now does nothing, "
                "and all records go to this package's handler"
            )
        if self.only_adds(finding):
            return (
                "all records also go to this package's handler, "
                "so some may appear twice"
            )
        return "records no longer go to just the handlers that you set up"


class LoggerHandlers(_Handlers):
    """A named logger's handlers, where a NullHandler changes nothing."""

    def counts(self, change: Change) -> bool:
        return not all(map(is_null, change.added() + change.removed()))


class Filters(SplitMembers):
    """Filters. An added one stays: it may redact secrets, or add needed fields."""

    def is_surely_unchanged(self, subject: Any, reading: Reading) -> bool:
        # There may be hundreds of handlers, nearly all without a filter.
        filters = reading["filters"]
        is_empty = not filters and not filters.home
        return is_empty and peek(subject, "filters") is filters.home

    def counts(self, change: Change) -> bool:
        return self.holder != Holder.LOGGER

    def stays(self, change: Change) -> bool:
        return bool(change.added())


class Closed(Setting):
    """Whether a handler is closed. The hook on close() reports it beforehand.

    The value is True if closed. For an open handler it is a copy of logging's list of
    all handlers, from which an undo restores the order of the flush at exit.
    """

    def closing(self, handler: logging.Handler) -> Change:
        """Return the change that closing a handler would be."""
        return Change(self, handler, "closed", tuple(_logging._handlerList), True)

    def write(self, subject: Any, key: Any, value: Any) -> None:
        if value is True:
            return
        # close() was skipped, but dictConfig() also forgets the handler's name and
        # its flush at exit.
        if subject._name:
            _logging._handlers[subject._name] = subject
        listed = _logging._handlerList
        if any(reference() is subject for reference in listed):
            return
        order = {id(reference): index for index, reference in enumerate(value)}
        listed += [reference for reference in value if reference() is subject]
        listed[:] = sorted(listed, key=lambda entry: order.get(id(entry), len(order)))

    def show(self, value: Any) -> str:
        return "closed" if value is True else "open"


class LevelNames(Setting):
    """What each standard level is called, and which number each such name means."""

    def read(self, subject: Any) -> Reading:
        reading: Reading = {}
        for number, name in _LEVELS.items():
            reading[number] = subject._levelToName.get(number, MISSING)
            reading[name] = subject._nameToLevel.get(name, MISSING)
        return reading

    def containers(self, subject: Any) -> Iterable[object]:
        return subject._levelToName, subject._nameToLevel

    def write(self, subject: Any, key: Any, value: Any) -> None:
        table = subject._levelToName if key in _LEVELS else subject._nameToLevel
        if value is MISSING:
            table.pop(key, None)
        else:
            table[key] = value

    def target(self, subject: Any, key: Any) -> str:
        return str(_LEVELS.get(key, key))


class CaptureWarnings(Flag):
    """Whether warnings are logged."""

    def write(self, subject: Any, key: Any, value: Any) -> None:
        logging.captureWarnings(bool(value))  # it sets warnings.showwarning as well


class Namespace(Setting):
    """Every attribute of the logging module, or of one of its classes."""

    watched_elsewhere: frozenset[str] = frozenset()  # names in the module
    _standard_names: frozenset[str] = frozenset()

    def read(self, subject: Any) -> Reading:
        reading: Reading = vars(subject).copy()
        reading.pop("_lock", None)  # eventlet replaces it, and warns if it lives on
        return reading

    def containers(self, subject: Any) -> Iterable[object]:
        if subject is logging:
            return [vars(subject)]
        return get_referents(vars(subject))  # a class's dict is behind a proxy

    def diff(self, subject: Any, then: Reading, now: Reading) -> list[Change]:
        changes = super().diff(subject, then, now)
        if subject is not logging:
            return changes
        return [
            change for change in changes if change.key not in self.watched_elsewhere
        ]

    def counts(self, change: Change) -> bool:
        if is_logguards(change.after):  # a hook that was put on late
            return False
        old = _replaced_value(change)
        if old is MISSING or type(old).__name__ in ("module", "lazy_import"):
            return False
        # Private data, such as the lock that gevent replaces, is not behaviour.
        is_data = not callable(old) and type(old).__module__ != "logging"
        if is_data and change.key.startswith("_"):
            return False
        if not self._standard_names:
            self._standard_names = _names_defined_by_logging()
        return change.key in self._standard_names

    def target(self, subject: Any, key: Any) -> str:
        return f"{subject.__name__}.{key}"


_HANDLER_CALLS = "addHandler removeHandler"
_FILTER_CALLS = "addFilter removeFilter"
_FILTERED = "its records are filtered anew"
_NEW_CLASS = "every logger created from now on is a {after}"
_PATCHED = "all logging in the process now uses this package's {target}"

# The settings that other code refers to.
ROOT_LEVEL = Level(
    "root.level",
    Holder.ROOT,
    "level",
    "from every logger without a level of its own",
    default="WARNING",
)
ROOT_HANDLERS = RootHandlers(
    "root.handlers", Holder.ROOT, "handlers", "", mutators=_HANDLER_CALLS, default="[]"
)
LOGGER_LEVEL = Level("logger.level", Holder.LOGGER, "level", "from {target}")
LOGGER_HANDLERS = LoggerHandlers(
    "logger.handlers",
    Holder.LOGGER,
    "handlers",
    "records from {target} go elsewhere",
    mutators=_HANDLER_CALLS,
)
LOGGER_DISABLED = Flag(
    "logger.disabled",
    Holder.LOGGER,
    "disabled",
    on="a disabled logger drops every record",
    off="a logger that had been disabled logs again",
)
CLOSED = Closed(
    "handler.closed",
    Holder.HANDLER,
    "",
    "a closed handler may drop its records, and is not flushed at exit",
)
MANAGER_LOGGER_CLASS = Setting(
    "logger_class", Holder.MANAGER, "loggerClass", _NEW_CLASS, target="Logger"
)
_NAMESPACE = Namespace(
    "patched", Holder.NAMESPACE, "", _PATCHED, never_undone="makeRecord"
)

SETTINGS = (
    ROOT_LEVEL,
    Flag(
        "root.disabled",
        Holder.ROOT,
        "disabled",
        on="records logged on the root logger are dropped",
        off="the root logger logs again",
        default="False",
    ),
    ROOT_HANDLERS,
    Filters(
        "root.filters",
        Holder.ROOT,
        "filters",
        "the root logger's records are filtered anew",
        mutators=_FILTER_CALLS,
    ),
    Disable("disable", Holder.MANAGER, "disable", "", default="NOTSET"),
    Level("handler.level", Holder.HANDLER, "level", "sent to this handler"),
    Setting(
        "handler.formatter",
        Holder.HANDLER,
        "formatter",
        "its records are written in another format",
    ),
    Filters(
        "handler.filters", Holder.HANDLER, "filters", _FILTERED, mutators=_FILTER_CALLS
    ),
    CLOSED,
    LOGGER_LEVEL,
    LOGGER_HANDLERS,
    Flag(
        "logger.propagate",
        Holder.LOGGER,
        "propagate",
        on="records from {target} also reach the root logger's handlers",
        off="records from {target} no longer reach the root logger's handlers",
    ),
    LOGGER_DISABLED,
    # It has no name, as it is never a finding. why() gives the line that added each.
    Filters("", Holder.LOGGER, "filters", _FILTERED, mutators=_FILTER_CALLS),
    LevelNames(
        "level_names",
        Holder.MODULE,
        "",
        "whatever knows a level by name misreads it",
        mutators="addLevelName",
    ),
    CaptureWarnings(
        "capture_warnings",
        Holder.MODULE,
        "_warnings_showwarning",
        on="warnings go to the py.warnings logger, and vanish if no handler takes them",
        off="warnings go to stderr, and no longer to your logs",
        mutators="captureWarnings",
        default="False",
        target="py.warnings",
    ),
    Setting(
        "options",
        Holder.MODULE,
        "raiseExceptions lastResort logThreads logProcesses logMultiprocessing "
        "logAsyncioTasks _srcfile",
        "logging.{target} applies to every logger in the process",
    ),
    _NAMESPACE,
    Setting("patched", Holder.MANAGER, "root", _PATCHED, target="manager.root"),
    Setting("patched", Holder.ROOT, "__class__", _PATCHED, target="root.__class__"),
    Setting(
        "logger_class",
        Holder.MODULE,
        "_loggerClass",
        _NEW_CLASS,
        mutators="setLoggerClass",
        default="logging.Logger",
        target="Logger",
    ),
    MANAGER_LOGGER_CLASS,
    Setting(
        "record_factory",
        Holder.MODULE,
        "_logRecordFactory",
        "every record is now made by {after}",
        mutators="setLogRecordFactory",
        default="logging.LogRecord",
        target="LogRecord",
        never_undone="_logRecordFactory",
    ),
)


def clear_level_caches() -> None:
    """Make loggers forget which levels they let through. Call it under the lock."""
    for logger in logging.root, *logging.Logger.manager.loggerDict.values():
        getattr(logger, "_cache", {}).clear()


def _replaced_value(change: Change) -> object:
    """Return what an attribute was, or what a new one shadows in a base class."""
    if change.before is not MISSING:
        return change.before
    for base in getattr(change.subject, "__mro__", ())[1:]:
        if change.key in vars(base):
            return vars(base)[change.key]
    return MISSING


def _names_defined_by_logging() -> frozenset[str]:
    """Return the names in logging's own source, as opposed to those added since.

    A library may have added `Logger.trace` before the guard started.
    """
    module = _logging.__spec__.loader.get_code("logging")
    names = set(module.co_names)
    for constant in module.co_consts:
        is_class_body = getattr(constant, "co_argcount", None) == 0
        if is_class_body:
            names.update(constant.co_names)
    return frozenset(names)


HELD_BY: dict[str, list[Setting]] = {}  # the settings that each kind of object has
for _setting in SETTINGS:
    HELD_BY.setdefault(_setting.holder, []).append(_setting)

_NAMESPACE.watched_elsewhere = frozenset(
    name for setting in HELD_BY[Holder.MODULE] for name in setting.attributes
)
