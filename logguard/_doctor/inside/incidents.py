"""What the fate of one log call shows to be wrong, as plain data for `doctor`."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

from ..._base.frames import get_frame, is_a, peek, within
from ..._base.unmocked import os
from ..._base.words import describe
from ..._guard.blame.case import code_of
from ..._guard.owners.distributions import library_name
from ..._guard.owners.ownership import Owners, Role
from ..._guard.pipeline import Pipeline
from ..._guard.record.origins import CREATED, origin_at
from ..._guard.watch import handlers
from ..._guard.watch.setting_types import holds
from .. import incident, model
from ..incident import Incident
from ..model import NO_HANDLER
from ..overrides.checks import is_logger_that_you_use
from .duplicates import ByPlace, duplicate
from .examine import closed_handler
from .fate import Fate, Visit, is_stopped_by_level, level_source
from .log_call import LogCall
from .setters import Setters, line_at, line_of


class _Value(NamedTuple):
    """An object's attribute, or one member of the list that it holds."""

    subject: object
    key: str
    member: object = None


class Witness:
    """Looks at one call that is over. `by_user` says if the user's own code made it."""

    def __init__(
        self, call: LogCall, fate: Fate, by_user: bool, setters: Setters
    ) -> None:
        self._call = call
        self._fate = fate
        self._by_user = by_user
        self._setters = setters
        self._name = str(call.logger.name)
        self._writers = fate.by(model.WRITTEN)

    def incidents(self) -> Iterator[Incident]:
        """Yield all that the call shows."""
        yield from self._not_set_up()
        yield from self._harmed()
        yield from self._failed()
        yield from self._stuck()
        yield from self._closed()
        yield from self._doubled()
        yield from self._skipped_filters()
        yield from self._files()

    def places(self) -> list[tuple[str, str]]:
        """Return each place that got the record, and where its handler was added."""
        places = []
        for handler, _, attached in self._writers:
            place = handlers.destination(handler) or describe(handler)
            added = self._setters.who_added(attached) if attached else None
            line = added["lines"][0]["place"] if added and added["lines"] else ""
            if not attached and handler is logging.lastResort:
                line = model.LAST_RESORT
            places.append(("console" if place == handlers.CONSOLE else place, line))
        return sorted(places)

    def _harmed(self) -> Iterator[Incident]:
        """Tell of an import's value, if it let a library flood or dropped a call."""
        is_flood = not self._by_user and self._is_shown_by_roots_level()
        is_dropped = (
            self._fate.name == model.DROPPED and self._call.level >= logging.INFO
        )
        causes: list[_Value] = []
        if is_flood:
            causes = [_Value(logging.root, "level")]
        elif is_dropped and self._is_warning_with_no_handler():
            causes = [_Value(logging, "_warnings_showwarning")]
        elif self._by_user and is_dropped:
            causes = self._in_the_way()
        for value in causes:
            setter = self._setters.of(*value)
            if setter and setter["importing"]:
                yield incident.Harmed(value.key, setter, is_flood)

    def _is_warning_with_no_handler(self) -> bool:
        on_the_way = handlers.on_the_way(self._call.logger)
        is_unheard = all(handlers.discards(handler) for _, handler in on_the_way)
        return self._name == "py.warnings" and is_unheard

    def _is_shown_by_roots_level(self) -> bool:
        call = self._call
        if call.level >= logging.WARNING:
            return False
        if level_source(call.logger) is not logging.root:
            return False
        return any(handlers.is_console(visit.handler) for visit in self._writers)

    def _in_the_way(self) -> list[_Value]:
        """Return each value that may have had a part in dropping the call."""
        call = self._call
        if is_stopped_by_level(call):
            return [_Value(level_source(call.logger), "level")]
        if call.logger.disabled:
            return [_Value(call.logger, "disabled")]
        if not call.has_record:
            return [_Value(call.logger.manager, "disable")]
        if self._fate.reason == model.BY_LOGGER_FILTER:
            return [_Value(call.logger, "filters")]
        last = list(handlers.propagation(call.logger))[-1]
        values = [_Value(last, "propagate")] if last.parent else []
        for logger, handler in handlers.on_the_way(call.logger):
            values.append(_Value(logger, "handlers", handler))
            values += [_Value(handler, "level"), _Value(handler, "filters")]
        if call.level >= logging.WARNING:
            values.append(_Value(logging, "lastResort"))
        return values

    def _not_set_up(self) -> Iterator[Incident]:
        call = self._call
        if not self._by_user or self._fate.name != model.DROPPED:
            return
        on_the_way = handlers.on_the_way(call.logger)
        willing = [
            attached for attached in on_the_way if self._would_write(attached.handler)
        ]
        lacks_level = is_stopped_by_level(call) and self._has_default_level()
        is_lost = lacks_level or self._fate.reason == NO_HANDLER
        lacks_handler = is_lost and not on_the_way
        if not lacks_handler and not (lacks_level and willing):
            return
        asking = [
            attached for attached in willing if self._asks_for_a_level(attached.handler)
        ]
        if call.level < logging.INFO and not asking:
            return
        last = list(handlers.propagation(call.logger))[-1]
        holder = (asking or willing)[0].logger if willing else last
        yield incident.NotSetUp(
            logger=self._name,
            line=self._line(),
            level=call.level,
            lacks_level=lacks_level,
            lacks_handler=lacks_handler,
            holder=str(holder.name),
        )

    def _has_default_level(self) -> bool:
        root = logging.root
        if level_source(self._call.logger) is not root:
            return False
        return root.level == logging.WARNING and not self._setters.origin(root, "level")

    def _would_write(self, handler: logging.Handler) -> bool:
        return self._call.level >= handler.level and not handlers.discards(handler)

    def _asks_for_a_level(self, handler: logging.Handler) -> bool:
        origin = self._setters.origin(handler, "level")
        origin = origin or self._setters.origin(handler, CREATED)
        return bool(handler.level) and self._setters.is_asked_for(origin)

    def _failed(self) -> Iterator[Incident]:
        for handler, _, _ in self._fate.by(model.FAILED):
            yield incident.FailedRecord(
                logger=self._name,
                error=self._fate.reason,
                line=self._line(),
                by_user=self._by_user,
                made=self._setters.of(handler, CREATED),
                formatted=self._setters.of(handler, "formatter"),
            )

    def _stuck(self) -> Iterator[Incident]:
        for visit in self._fate.by(model.HELD):
            if is_a(visit.handler, "QueueHandler"):
                yield incident.StuckInQueue(*self._who_added(visit))

    def _closed(self) -> Iterator[Incident]:
        for handler, _, attached in self._fate.by(model.CLOSED):
            if attached and not handlers.discards(handler):
                yield closed_handler(attached, handler, self._setters)

    def _doubled(self) -> Iterator[Incident]:
        by_place: ByPlace = {}
        for handler, _, attached in self._writers:
            if attached:
                place = handlers.destination(handler) or id(handler)
                by_place.setdefault(place, []).append(attached)
        yield from filter(None, [duplicate(by_place, self._setters, self._call.level)])

    def _skipped_filters(self) -> Iterator[Incident]:
        """A logger's filters see only what is logged on that very logger."""
        own, *above = handlers.propagation(self._call.logger)
        for index, logger in enumerate(above):
            for member in logger.filters[:]:
                origin = self._setters.origin(logger, "filters", member)
                if self._passes(member, own) or not self._setters.is_asked_for(origin):
                    continue
                for handler, _, attached in self._writers:
                    if not attached or not holds(above[index:], attached.logger):
                        continue
                    if not self._passes(member, handler, attached.handler):
                        yield incident.SkippedFilter(
                            logger=str(logger.name),
                            added=self._setters.at(origin),
                            below=self._name,
                            holder=str(attached.logger.name),
                        )

    def _passes(self, member: object, *holders: logging.Filterer) -> bool:
        """Return whether the record is known to pass a filter, here or at a holder."""
        if type(member) is logging.Filter:
            return not member.name or within(self._name, member.name)
        others = [other for holder in holders for other in holder.filters]
        return describe(member) in map(describe, others)

    def _files(self) -> Iterator[Incident]:
        """Tell of each file that is written. Only all processes together show more."""
        for visit in self._writers:
            file = handlers.destination(visit.handler)
            if file and file != handlers.CONSOLE and os.path.isfile(file):
                logger, added = self._who_added(visit)
                yield incident.Wrote(logger, file, added, _rotates(visit.handler))

    def _who_added(self, visit: Visit) -> tuple[str, model.Setter | None]:
        """Return the logger that has a handler, and who put it there."""
        if not visit.attached:
            return "root", self._setters.of(visit.handler, CREATED)
        return str(visit.attached.logger.name), self._setters.who_added(visit.attached)

    def _line(self) -> model.Line:
        return line_at("", self._call.file, self._call.line)


def emptying(
    handler: logging.FileHandler, frame: FrameType, setters: Setters
) -> Incident | None:
    """Return the incident of a handler that is about to empty its file."""
    file = os.path.realpath(handler.baseFilename)
    if "w" not in handler.mode or not os.path.isfile(file) or not os.path.getsize(file):
        return None
    return incident.Emptied("root", file, setters.at(origin_at(None, frame)))


def reloading(earlier: Pipeline, owners: Owners) -> Incident | None:
    """Return the incident of a library that is reloading `logging`, if that does harm.

    The handlers and loggers from before are then in a tree of their own.
    """
    origin = origin_at(None, get_frame())
    if not origin.caller or owners.role(code_of(origin.caller)) is not Role.GUARDED:
        return None
    origins = earlier.recorder().origins
    # They are no instances of the new Logger class.
    old: list[Any] = list(earlier.hooks.manager.loggerDict.values())
    loggers = [logger for logger in old if hasattr(logger, "name")]
    has_yours = any(
        is_logger_that_you_use(logger, origins, owners) for logger in loggers
    )
    if not has_yours and not earlier.hooks.root.handlers:
        return None
    library = code_of(origin.frames[-1])
    return incident.Reloaded(
        library_name(library), library.module, line_of(origin.caller)
    )


def _rotates(handler: logging.Handler) -> bool:
    """Return whether a handler rotates as logging's do, heedless of other processes."""
    if handlers.has_own(handler, "emit") or handlers.has_own(handler, "doRollover"):
        return False
    if is_a(handler, "RotatingFileHandler"):
        return bool(peek(handler, "maxBytes") and peek(handler, "backupCount"))
    return is_a(handler, "TimedRotatingFileHandler")
