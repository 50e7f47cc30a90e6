"""What is watched in `logging`: one entry of SETTINGS for each setting."""

from .logging_kinds import (
    CaptureWarnings,
    Closed,
    Disable,
    Filters,
    Level,
    LevelNames,
    LoggerHandlers,
    Namespace,
    RootHandlers,
)
from .setting_types import Flag, Holder, Setting

# What a logger has before anyone sets it up.
NEW_LOGGER = {"level": 0, "propagate": True, "disabled": False}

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
MANAGERS_LOGGER_CLASS = Setting(
    "logger_class", Holder.MANAGER, "loggerClass", _NEW_CLASS, target="Logger"
)
_NAMESPACE = Namespace("patched", Holder.NAMESPACE, "", _PATCHED, kept="makeRecord")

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
    Level("logger.level", Holder.LOGGER, "level", "from {target}"),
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
    MANAGERS_LOGGER_CLASS,
    Setting(
        "record_factory",
        Holder.MODULE,
        "_logRecordFactory",
        "every record is now made by {after}",
        mutators="setLogRecordFactory",
        default="logging.LogRecord",
        target="LogRecord",
        kept="_logRecordFactory",
    ),
)


def held_by(holder: str) -> list[Setting]:
    """Return the settings that one kind of object has."""
    return [setting for setting in SETTINGS if setting.holder == holder]


_NAMESPACE.watched_elsewhere = frozenset(
    name for setting in held_by(Holder.MODULE) for name in setting.attributes
)
