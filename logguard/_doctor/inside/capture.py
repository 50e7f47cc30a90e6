"""Reads live loggers into the model. It creates no logger and runs no filter."""

from __future__ import annotations

import difflib
import logging
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..._base.frames import is_a, is_machinery_module, peek
from ..._base.words import describe, level_name
from ..._guard.record.origins import CREATED
from ..._guard.watch import handlers
from ..._guard.watch.setting_types import handlers_of, is_null
from .. import model
from .setters import Setters
from .wrappers import other_libraries

_LOGGER_METHODS = (
    "isEnabledFor",
    "getEffectiveLevel",
    "_log",
    "handle",
    "filter",
    "callHandlers",
)
_HANDLER_METHODS = ("handle", "filter")

_MOST_SIMILAR = 3


class Capture:
    """Builds one tree.

    `at_exit` says that the program has ended, so that a handler which it has closed on
    its way out counts as open. `outcomes` are, by id, what handlers did with a record.
    """

    def __init__(
        self,
        setters: Setters,
        at_exit: bool = False,
        outcomes: Mapping[int, str] | None = None,
    ) -> None:
        self._setters = setters
        self._set = setters.of
        self._at_exit = at_exit
        self._outcomes = outcomes or {}
        self._queues = handlers.Queues()
        self._indexes: dict[int, int] = {}  # of loggers and handlers, by id
        manager = logging.root.manager
        self.tree = model.Tree(
            loggers=[],
            handlers=[],
            disable=int(manager.disable),
            disable_set=self._set(manager, "disable"),
            last_resort=None,
            last_resort_set=self._set(logging, "lastResort"),
            level_names=[
                (number, level_name(number)) for number in list(logging._levelToName)
            ],
            is_preformatted=other_libraries.is_preformatted,
            is_traced=setters.is_traced,
        )
        self.add(logging.root)
        if isinstance(logging.lastResort, logging.Handler):
            self.tree["last_resort"] = self._add_handler(logging.lastResort)

    def add(self, logger: logging.Logger) -> int:
        """Put a logger and its ancestors in the tree, and return its index."""
        if id(logger) not in self._indexes:
            loggers = self.tree["loggers"]
            self._indexes[id(logger)] = len(loggers)
            read = self._read_logger(logger)
            loggers.append(read)
            if isinstance(logger.parent, logging.Logger):
                read["parent"] = self.add(logger.parent)
        return self._indexes[id(logger)]

    def _read_logger(self, logger: logging.Logger) -> model.Logger:
        attachments = [
            model.Attachment(
                handler=self._add_handler(handler),
                added=self._set(logger, "handlers", handler),
            )
            for handler in handlers_of(logger)
        ]
        return model.Logger(
            name=str(logger.name),
            parent=None,
            level=int(logger.level),
            level_set=self._set(logger, "level"),
            disabled=bool(logger.disabled),
            disabled_set=self._set(logger, "disabled"),
            propagate=bool(logger.propagate),
            propagate_set=self._set(logger, "propagate"),
            handlers=attachments,
            handlers_set=self._set(logger, "handlers"),
            filters=self._read_filters(logger),
            cached=list(getattr(logger, "_cache", {}).items()),
            unfollowed=_foreign_method(logger, _LOGGER_METHODS),
        )

    def _add_handler(self, handler: logging.Handler) -> int:
        if id(handler) not in self._indexes:
            self._indexes[id(handler)] = len(self.tree["handlers"])
            read = self._read_handler(handler)
            self.tree["handlers"].append(read)
            self._follow(handler, read)
        return self._indexes[id(handler)]

    def _read_handler(self, handler: logging.Handler) -> model.Handler:
        level_set = self._set(handler, "level")
        if handler.level and not level_set:
            level_set = self._set(handler, CREATED)
        is_closed = handlers.drops_records(handler)
        if is_closed and self._at_exit:
            is_closed = not self._setters.was_closed_by_owner(handler)
        return model.Handler(
            text=describe(handler),
            level=int(handler.level),
            level_set=level_set,
            filters=self._read_filters(handler),
            destination=handlers.destination(handler),
            is_null=is_null(handler),
            discards=handlers.discards(handler),
            may_mask=handlers.may_mask(handler),
            is_closed=is_closed,
            closed=self._set(handler, "closed"),
            forwards=None,
            unfollowed=_handler_caveat(handler),
            is_bridge=id(handler) in other_libraries.bridges,
            outcome=self._outcomes.get(id(handler)),
        )

    def _follow(self, handler: logging.Handler, read: model.Handler) -> None:
        """Fill in where a queue or a MemoryHandler sends its records."""
        listeners = self._queues.listeners(handler)
        if listeners:
            read["forwards"] = [
                self._forward(target, bool(listener.respect_handler_level))
                for listener in listeners
                for target in listener.handlers
            ]
            read["unfollowed"] = read["unfollowed"] or _listener_caveat(listeners)
        elif is_a(handler, "QueueHandler"):
            read["unfollowed"] = (
                "its queue, which nothing in this process is seen to read"
            )
        elif is_a(handler, "MemoryHandler") and not peek(handler, "_closed"):
            targets = self._queues.next_handlers(handler)
            read["forwards"] = [self._forward(target, False) for target in targets]

    def _forward(self, handler: logging.Handler, checks_level: bool) -> model.Forward:
        return model.Forward(
            handler=self._add_handler(handler), checks_level=checks_level
        )

    def _read_filters(self, holder: Any) -> list[model.Filter]:
        filters = []
        for member in getattr(holder, "filters", ())[:]:
            prefix = str(member.name) if type(member) is logging.Filter else None
            text = (
                describe(member)
                if prefix is None
                else f"{describe(member)}({prefix!r})"
            )
            added = self._set(holder, "filters", member)
            filters.append(model.Filter(text=text, prefix=prefix, added=added))
        return filters


def _foreign_method(subject: object, names: Iterable[str]) -> str | None:
    """Return a method on a record's way that is not logging's, and may drop it."""
    for name in names:
        method: Callable[..., object] = peek(subject, name)
        function = getattr(method, "__func__", method)
        module = getattr(function, "__globals__", {}).get("__name__")
        if not is_machinery_module(str(module)):
            return f"{describe(function)}, which stands in for {name}()"
    return None


def _handler_caveat(handler: logging.Handler) -> str | None:
    if peek(peek(handler, "stream"), "closed") is True:
        return "its stream, which is closed by now"
    if "loguru" in sys.modules and handlers.has_own(handler, "emit"):
        return "its own emit(), which may hand the record to loguru"
    if handlers.may_choose(handler):
        return _foreign_method(handler, ["emit"])
    return _foreign_method(handler, _HANDLER_METHODS)


def _listener_caveat(listeners: list[Any]) -> str | None:
    if len(listeners) > 1:
        return "its queue, which several listeners share"
    (listener,) = listeners
    is_plain = type(listener.queue).__module__ in ("queue", "_queue")
    if listener._thread is None and is_plain and not listener.queue.empty():
        return "its queue, whose listener is not running"
    return _foreign_method(listener, ["handle"])


def ask(logger: object, level: object, capture: Capture) -> model.Question:
    """Return the question, with the part of the tree that answers it.

    Raises ValueError for what is no logger, or no level.
    """
    number = level_number(level)
    if isinstance(logger, logging.Logger):
        name, nearest = str(logger.name), logger
    elif isinstance(logger, str):
        name = logger or logging.root.name
        nearest = _nearest(name)
    else:
        raise ValueError(f"logger {logger!r} is not valid; use a name or a Logger")
    exists = nearest.name == name
    return model.Question(
        name=name,
        level=number,
        exists=exists,
        nearest=capture.add(nearest),
        similar=[] if exists else _similar(name),
        tree=capture.tree,
    )


def level_number(level: object) -> int:
    """Return a level that is given by name or number. Raises ValueError."""
    names: dict[str, int] = logging._nameToLevel
    if isinstance(level, int) and not isinstance(level, bool):
        return int(level)
    if isinstance(level, str):
        for spelling in level, level.strip().upper():
            if spelling in names:
                return names[spelling]
        if level.strip().isdecimal():
            return int(level)
    raise ValueError(
        f"level {level!r} is not valid; use a number, or one of {', '.join(names)}"
    )


def _nearest(name: str) -> logging.Logger:
    """Return the logger of that name, or else the nearest one above it."""
    while name and name != logging.root.name:
        found = logging.Logger.manager.loggerDict.get(name)
        if isinstance(found, logging.Logger):
            return found
        name = name.rpartition(".")[0]
    return logging.root


def _similar(name: str) -> list[str]:
    """Return the loggers with a name like this one, or else those just below it."""
    names = {
        str(logger.name).lower(): str(logger.name) for logger in handlers.loggers()
    }
    wanted = name.lower()
    close = difflib.get_close_matches(wanted, names, _MOST_SIMILAR, cutoff=0.7)
    related = sorted(
        (other for other in names if f".{wanted}." in f".{other}."), key=len
    )
    return [names[found] for found in dict.fromkeys(close + related)][:_MOST_SIMILAR]
