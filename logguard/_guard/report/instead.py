"""What a library's author can write in place of each change."""

from __future__ import annotations

from collections.abc import Iterable

_OWN_LOGGER = "logging.getLogger(__name__)"
_LEAVE_IT = "leave this setting to the application"

# Each text is for the settings before it.
_ROWS = {
    ("root.handlers", "root.level"): (
        "leave basicConfig() and the root logger to the application, "
        "or to your command's main()"
    ),
    ("root.handlers",): (
        f"log only through {_OWN_LOGGER}, with at most a NullHandler on it"
    ),
    ("root.level",): f"set a level, if at all, on {_OWN_LOGGER}",
    ("handler.closed", "logger.disabled"): (
        f"set up {_OWN_LOGGER} directly, without dictConfig(), fileConfig() "
        "or force=True"
    ),
    ("handler.level", "handler.formatter"): (
        f"add a handler of your own to {_OWN_LOGGER}, when the application asks"
    ),
    ("root.filters", "handler.filters"): f"put the filter on {_OWN_LOGGER}",
    ("logger.level", "logger.handlers", "logger.propagate"): (
        f"set up only {_OWN_LOGGER}, and say in your docs how to set other loggers"
    ),
    ("disable", "root.disabled"): "put the old value back in a `finally`",
    ("level_names",): "rename or colour a level in a Formatter of your own",
    ("logger_class",): f"wrap {_OWN_LOGGER} in a LoggerAdapter",
    ("patched",): "change only a subclass or an instance of your own",
    ("record_factory",): f"add fields with extra=, or with a filter on {_OWN_LOGGER}",
    ("loguru.sinks", "loguru.config"): (
        "leave loguru's sinks and configure() to the application, "
        "and add fields with logger.bind()"
    ),
    ("structlog.config",): (
        "leave configure() to the application, and use structlog.wrap_logger()"
    ),
}


def write_instead(settings: Iterable[str]) -> list[str]:
    """Return what to do in place of changing some settings, each way once."""
    ways: list[str] = []
    for setting in settings:
        ways += [way for row, way in _ROWS.items() if setting in row] or [_LEAVE_IT]
    return list(dict.fromkeys(ways))
