"""The fate of a log call that is over: written, dropped by what, or failed how."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from typing import NamedTuple

from ..._base.frames import is_a, peek
from ..._base.words import describe, level_name
from ..._guard.report.places import cut
from ..._guard.watch import handlers
from ..._guard.watch.handlers import Attached
from ..._guard.watch.setting_types import holds
from .. import model
from ..model import (
    BAD_ARGUMENTS,
    BY_LOGGER_FILTER,
    DROPPED,
    FAILED,
    NO_HANDLER,
    WRITTEN,
)
from .log_call import HandlerView, LogCall

_MOST_ERROR = 200  # characters

# The most telling comes first.
_WHY_NOT_WRITTEN = {
    model.HELD: "{handler} still held it at the end",
    model.CLOSED: "{handler} was closed",
    model.FILTERED: "a filter on {handler} dropped it",
    model.SKIPPED: "{handler} chose not to write it",
    model.TOO_LOW: "{handler} has a higher level",
    model.DISCARDED: "{handler} writes nothing",
}


class Visit(NamedTuple):
    """What one handler did. `attached` is that handler, or the one that feeds it."""

    handler: logging.Handler
    outcome: str
    attached: Attached | None  # None for lastResort, or one that is taken off by now


class Fate(NamedTuple):
    """What became of a call."""

    name: str  # WRITTEN, DROPPED or FAILED
    reason: str
    visits: list[Visit]

    def by(self, outcome: str) -> list[Visit]:
        """Return the visits that had one outcome."""
        return [visit for visit in self.visits if visit.outcome == outcome]


def fate_of(call: LogCall) -> Fate:
    """Return what became of a call, with logging as it is now."""
    if not call.has_record:
        return Fate(DROPPED, _why_no_record(call), [])
    if (None, model.FILTERED) in call.steps:
        return Fate(DROPPED, BY_LOGGER_FILTER, [])
    fate = Fate(DROPPED, NO_HANDLER, list(_Way(call).visits()))
    if call.error:
        reason = f"{call.error.kind}: {cut(call.error.text, _MOST_ERROR)}"
        if call.error.is_in_message:
            reason = f"{BAD_ARGUMENTS} ({reason})"
        return fate._replace(name=FAILED, reason=reason)
    for visit in fate.by(WRITTEN):
        return fate._replace(name=WRITTEN, reason=f"by {describe(visit.handler)}")
    if any(outcome == WRITTEN for _, outcome in call.steps):
        return fate._replace(name=WRITTEN, reason="by a handler that is gone")
    for outcome, wording in _WHY_NOT_WRITTEN.items():
        for visit in fate.by(outcome):
            return fate._replace(reason=wording.format(handler=describe(visit.handler)))
    return fate


def forecast(call: LogCall) -> Fate:
    """Return the fate that a new record has, if the process ends with it."""
    for _, handler in handlers.on_the_way(call.logger):
        outcome = HandlerView(handler).outcome
        if call.level >= handler.level and outcome in (WRITTEN, model.SKIPPED):
            return Fate(WRITTEN, f"by {describe(handler)}", [])
    return Fate(DROPPED, "the process was killed before it was written", [])


def level_source(logger: logging.Logger) -> logging.Logger:
    """Return the logger whose level applies to this one."""
    while not logger.level and logger.parent:
        logger = logger.parent
    return logger


def is_stopped_by_level(call: LogCall) -> bool:
    """Return whether a logger's level, and nothing before it, kept a record unmade."""
    if call.has_record or call.logger.disabled:
        return False
    return call.level > call.logger.manager.disable


def _why_no_record(call: LogCall) -> str:
    if is_stopped_by_level(call):
        source = level_source(call.logger)
        return f"logger {source.name} has level {level_name(source.level)}"
    if call.logger.disabled:
        return "the logger is disabled"
    return f"logging.disable({level_name(call.logger.manager.disable)}) is in force"


class _Way:
    """Sets the steps that hooks saw beside the handlers that a record was offered to.

    No hook sees a handler whose level is too high, or one that has its own handle().
    """

    def __init__(self, call: LogCall) -> None:
        self._call = call
        self._steps: dict[int, tuple[logging.Handler, HandlerView, str]] = {}
        for view, outcome in call.steps:
            handler = view.handler() if view else None
            if view and handler:
                self._steps[id(handler)] = handler, view, outcome

    def visits(self) -> Iterator[Visit]:
        found: list[Visit] = []
        for attached in handlers.on_the_way(self._call.logger):
            found += self._from(attached.handler, attached, ())
        yield from found
        visited = [visit.handler for visit in found]
        for handler, _, outcome in self._steps.values():
            if not holds(visited, handler):
                yield Visit(handler, outcome, None)

    def _from(
        self, handler: logging.Handler, attached: Attached, passed: tuple[object, ...]
    ) -> Iterator[Visit]:
        """Yield a handler's visit, and then those of the handlers that it feeds."""
        if id(handler) not in self._steps:
            outcome = self._unseen(handler, is_fed=bool(passed))
            if outcome:
                yield Visit(handler, outcome, attached)
            return
        _, view, outcome = self._steps[id(handler)]
        if outcome not in (model.QUEUED, model.BUFFERED):
            yield Visit(handler, outcome, attached)
            return
        onward = [
            target for target in view.next_handlers() if not holds(passed, target)
        ]
        has_left = any(id(target) in self._steps for target in onward)
        if self._call.is_open and not has_left and _holds_records(handler):
            yield Visit(handler, model.HELD, attached)
            return
        yield Visit(handler, outcome if onward else _at_dead_end(handler), attached)
        for target in onward:
            yield from self._from(target, attached, (*passed, handler))

    def _unseen(self, handler: logging.Handler, is_fed: bool) -> str | None:
        if self._call.level < handler.level:
            return model.TOO_LOW
        if handlers.discards(handler):
            return model.DISCARDED
        # A queue's own prepare() may have passed on a record that is not followed.
        return WRITTEN if is_fed or handlers.has_own_way_in(handler) else None


def _holds_records(handler: logging.Handler) -> bool:
    if is_a(handler, "QueueHandler"):
        return not peek(handler, "queue").empty()
    return bool(peek(handler, "buffer"))


def _at_dead_end(handler: logging.Handler) -> str:
    """Return the outcome for a record that left a queue or buffer, to no handler."""
    if is_a(handler, "QueueHandler") or handlers.has_own(handler, "flush"):
        return WRITTEN
    return model.DISCARDED
