"""Handlers that write the same records to one place, and the line that ends that."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator

from ..._base.frames import peek
from ..._guard.record.origins import CONFIGURE
from ..._guard.watch import handlers
from ..._guard.watch.handlers import CONSOLE, Attached, writes_all_of
from ..._guard.watch.setting_types import handlers_of, holds, without
from .. import incident, model
from .setters import Setters

# The handlers on a record's way, by the place to which they write: a file, the console,
# or else one handler's id.
ByPlace = dict[object, list[Attached]]


def duplicate(
    by_place: ByPlace, setters: Setters, level: int | None = None
) -> incident.Duplicate | None:
    """Return the incident, if some place has several handlers.

    `level` is that of the record which they have written, if there was one.
    """
    doubled = {place: group for place, group in by_place.items() if len(group) > 1}
    if not doubled:
        return None
    groups = list(doubled.values())
    first, second = groups[0][:2]
    return incident.Duplicate(
        logger=str(first.logger.name),
        places=[
            place if isinstance(place, str) else "one handler" for place in doubled
        ],
        times=max(map(len, groups)),
        added=[setters.who_added(one) for group in groups for one in group],
        holder=str(second.logger.name),
        is_one_line_twice=_is_one_line_twice(first, second, setters),
        level=level,
        cure=_stop_propagating(first.logger, groups) or _take_off(groups, setters),
    )


def _is_one_line_twice(first: Attached, second: Attached, setters: Setters) -> bool:
    """One assignment or basicConfig() can add both handlers in a single run."""
    one = setters.origin(first.logger, "handlers", first.handler)
    other = setters.origin(second.logger, "handlers", second.handler)
    if not one or not other or not one.caller or first.logger is not second.logger:
        return False
    is_same_line = one is not other and one.lines()[:1] == other.lines()[:1]
    return is_same_line and CONFIGURE.isdisjoint(other.routines)


def _stop_propagating(logger: logging.Logger, groups: list[list[Attached]]) -> str:
    """Return that line, if the logger's own handlers write all that those above do."""
    if any(group[1].logger is logger for group in groups):
        return ""
    own = handlers_of(logger)
    above = [handler for _, handler in handlers.on_the_way(logger)[len(own) :]]
    is_covered = all(
        handlers.discards(other) or any(writes_all_of(mine, other) for mine in own)
        for other in above
    )
    return f"{model.logger_code(logger.name)}.propagate = False" if is_covered else ""


def _take_off(groups: list[list[Attached]], setters: Setters) -> str:
    """Return the line that leaves one handler for each place, if that loses nothing."""
    going: dict[logging.Logger, list[logging.Handler]] = {}
    for group in groups:
        # One higher up also serves other loggers. Of those, yours has your format.
        highest = [one for one in group if one.logger is group[-1].logger]
        highest.sort(key=lambda one: not setters.is_set_up_by_user(one))
        staying = next((one for one in highest if _can_replace(one, group)), None)
        if not staying:
            return ""
        for logger, handler in without(group, [staying]):
            going.setdefault(logger, []).append(handler)
    return "; ".join(
        model.removal_code(logger.name, [holds(gone, h) for h in handlers_of(logger)])
        for logger, gone in going.items()
    )


def _can_replace(staying: Attached, group: list[Attached]) -> bool:
    others = [handler for _, handler in without(group, [staying])]
    return all(
        writes_all_of(staying.handler, other) and not handlers.may_mask(other)
        for other in others
    )


def beside_logurus_default(setters: Setters) -> Iterator[incident.Incident]:
    """Yield each console sink of the user's, while loguru's first sink is there too."""
    core = peek(peek(sys.modules.get("loguru"), "logger"), "_core")
    sinks = getattr(core, "handlers", {})
    for sink in list(sinks.values())[1:] if 0 in sinks else ():
        is_console = handlers.place_of(peek(peek(sink, "_sink"), "_stream")) == CONSOLE
        origin = setters.origin(core, "handlers", sink)
        is_yours = not setters.is_traced or setters.is_asked_for(origin)
        if is_console and is_yours and peek(sink, "_filter") is None:
            yield incident.BesideDefaultSink(setters.at(origin))
