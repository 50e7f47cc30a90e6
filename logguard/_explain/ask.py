"""Turns a logger's name and a level into a question about this process's tree."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from .._watch import handlers
from . import model
from .capture import Capture

if TYPE_CHECKING:
    from .._record.recorder import Recorder

_MOST_SIMILAR = 3


def ask(
    logger: object, level: object, recorder: Recorder | None, at_exit: bool = False
) -> model.Question:
    """Return the question, with the part of the tree that answers it.

    Raises ValueError for what is no logger, or no level.
    """
    number = _level_number(level)
    if isinstance(logger, logging.Logger):
        name, nearest = str(logger.name), logger
    elif isinstance(logger, str):
        name = logger or logging.root.name
        nearest = _nearest(name)
    else:
        raise ValueError(f"logger {logger!r} is not valid; use a name or a Logger")
    capture = Capture(recorder, at_exit)
    exists = nearest.name == name
    return model.Question(
        name=name,
        level=number,
        exists=exists,
        nearest=capture.add(nearest),
        similar=[] if exists else _similar(name),
        tree=capture.tree,
    )


def _level_number(level: object) -> int:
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
    import difflib

    names = {
        str(logger.name).lower(): str(logger.name) for logger in handlers.loggers()
    }
    wanted = name.lower()
    close = difflib.get_close_matches(wanted, names, _MOST_SIMILAR, cutoff=0.7)
    related = sorted(
        (other for other in names if f".{wanted}." in f".{other}."), key=len
    )
    return [names[found] for found in dict.fromkeys(close + related)][:_MOST_SIMILAR]
