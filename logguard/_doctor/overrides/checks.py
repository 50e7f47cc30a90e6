"""Which handlers write, which are closed, and is a logger disabled?"""

from __future__ import annotations

import logging
from collections.abc import Iterator

from ..._features.asked_call import user_frame
from ..._guard.blame.yours import is_named_after_you
from ..._guard.owners.ownership import Owners
from ..._guard.record.origins import CREATED, Origin, Origins
from ..._guard.record.recorder import Recorder
from ..._guard.watch import handlers
from ..._guard.watch.handlers import Attached, Queues
from ..._guard.watch.setting_types import handlers_of


def writers(logger: logging.Logger, queues: Queues) -> dict[object, list[Attached]]:
    """Return the handlers that would write a logger's records, by their place.

    A place is a file or the console, or else one handler's id. A handler with a filter
    on its way is left out, since the filter may keep the two apart.
    """
    if logger.disabled or logger.filters:
        return {}
    by_place: dict[object, list[Attached]] = {}
    for attached in handlers.on_the_way(logger):
        chain = queues.behind(attached.handler)
        if any(handler.filters for handler in chain):
            continue
        for handler in chain:
            if _writes(handler) and not queues.next_handlers(handler):
                place = handlers.destination(handler) or id(handler)
                by_place.setdefault(place, []).append(attached)
    return by_place


def closed() -> Iterator[tuple[Attached, logging.Handler]]:
    """Yield each closed handler that drops its records, after the one that feeds it.

    Unless it is behind a queue or a buffer, the two are the same.
    """
    queues = Queues()
    for logger in handlers.loggers():
        for attached in handlers_of(logger):
            for handler in filter(handlers.drops_records, queues.behind(attached)):
                if not handlers.discards(handler):  # as pytest's does, on os.devnull
                    yield Attached(logger, attached), handler


def disabled(
    recorder: Recorder, owners: Owners
) -> Iterator[tuple[logging.Logger, Origin]]:
    """Yield each of the user's named loggers that is disabled, and who did that."""
    for logger in handlers.loggers()[1:]:
        origin = recorder.origin_now(logger, "disabled") if logger.disabled else None
        if origin and is_logger_that_you_use(logger, recorder.origins, owners):
            yield logger, origin


def _writes(handler: logging.Handler) -> bool:
    return handlers.can_write(handler) and handler.level <= logging.CRITICAL


def is_logger_that_you_use(
    logger: logging.Logger, origins: Origins, owners: Owners
) -> bool:
    """Return whether a logger has your name, or your code made it or set it up.

    Unlike `is_your_logger()`, that holds for a library's logger whose level you set.
    """
    set_ups = (origins.find(logger, key) for key in (CREATED, "level", "handlers"))
    is_set_up_by_you = any(user_frame(origin, owners) for origin in set_ups)
    return is_set_up_by_you or is_named_after_you(logger.name, owners)
