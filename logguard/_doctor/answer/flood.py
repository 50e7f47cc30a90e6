"""Who wrote the most records, and the line that quietens each library among them."""

from __future__ import annotations

import logging
from typing import NamedTuple

from ..._base.frames import top_level, within
from ..._base.grouping import grouped
from .. import model
from ..model import level_above, level_code, logger_code
from .problem import after

_MOST_WRITERS = 5


class Writer(NamedTuple):
    """A logger of the user's, or a library's loggers."""

    logger: str
    records: int
    to_paste: str = ""  # the line that quietens a library
    place: str = ""  # where that line must go


def loudest(records: list[model.Record], trees: list[model.Tree]) -> list[Writer]:
    """Return those that wrote the most, in that order."""
    written = [record for record in records if record["fate"] == model.WRITTEN]
    groups = grouped(written, lambda one: (top_level(one["logger"]), one["by_user"]))
    ordered = sorted(groups.values(), key=_total, reverse=True)
    loggers = [logger for tree in trees for logger in tree["loggers"][1:]]
    return [_writer(group, loggers) for group in ordered[:_MOST_WRITERS]]


def _writer(records: list[model.Record], loggers: list[model.Logger]) -> Writer:
    first, names = records[0], {record["logger"] for record in records}
    name = first["logger"] if len(names) == 1 else top_level(first["logger"])
    level = _level_to_quieten(records)
    if first["by_user"] or level > logging.ERROR:  # errors are no noise
        return Writer(name, _total(records))
    if name == "root":  # whose level is the application's too
        files = sorted({str(record["file"]) for record in records})
        test = (
            f"lambda r: r.levelno >= {level_code(level)} or r.pathname not in {files}"
        )
        code = f"[one.addFilter({test}) for one in logging.getLogger().handlers]"
        return Writer(name, _total(records), code, "after your set-up")
    # A logger with a level of its own does not follow the one above it.
    own = [one for one in loggers if one["level"] and within(one["name"], name)]
    levels = {name: 0} | {logger["name"]: logger["level"] for logger in own}
    code = "; ".join(
        f"{logger_code(target)}.setLevel({level_code(level)})"
        for target, present in levels.items()
        if present < level
    )
    setters = [logger["level_set"] for logger in own]
    place = after(*setters) if any(setters) else "before it logs"
    return Writer(name, _total(records), code, place)


def _level_to_quieten(records: list[model.Record]) -> int:
    """Return a level that hides all below WARNING, or else the most frequent level."""
    counts = model.calls_by(records, lambda record: record["level"])
    ((busiest, _),) = counts.most_common(1)
    level = max(busiest, *(one for one in counts if one < logging.WARNING), 0)
    return level_above(level) or level + 1


def _total(records: list[model.Record]) -> int:
    return sum(record["count"] for record in records)
