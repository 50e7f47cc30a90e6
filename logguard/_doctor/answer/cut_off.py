"""The libraries that keep their records from the user's handlers, and the cure."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._base.frames import top_level
from ..._guard.watch.handlers import CONSOLE
from .. import model
from ..model import Logger, Setter, Tree, ancestry, logger_code, propagation
from .problem import AFTER_DIFF, after, protects_records, with_protect
from .process import Process

# By the index of a logger: the level of each line that logged there, and how often.
Logged = dict[int, list[tuple[int, int]]]


class CutOff(NamedTuple):
    """A library with a logger that does not propagate, and what it has logged there."""

    library: str
    records: int
    setter: Setter  # of that `propagate = False`
    advice: str
    to_paste: str | None


def libraries(processes: list[Process]) -> list[CutOff]:
    """Return them all, the one with the most records first."""
    found: dict[str, CutOff] = {}
    for process in processes:
        tree = process.tree
        for one in in_tree(tree, _logged(tree, process.records)) if tree else ():
            earlier = found.get(one.library, one._replace(records=0))
            louder = max(earlier, one, key=lambda either: either.records)
            found[one.library] = louder._replace(records=earlier.records + one.records)
    return sorted(found.values(), key=lambda one: -one.records)


def _logged(tree: Tree, records: list[model.Record]) -> Logged:
    indexes = {logger["name"]: index for index, logger in enumerate(tree["loggers"])}
    logged: Logged = {}
    for record in records:
        name = record["logger"] if record["has_record"] else ""
        while name and name not in indexes:
            name = name.rpartition(".")[0]
        if name:
            logged.setdefault(indexes[name], []).append(
                (record["level"], record["count"])
            )
    return logged


def in_tree(tree: Tree, logged: Logged) -> Iterator[CutOff]:
    """Yield those of a process. A cure is for the loggers that logged, if any did."""
    on_root = model.handlers_on(tree, tree["loggers"][0])
    if all(handler["is_null"] for handler in on_root):
        return
    by_library: dict[str, dict[int, Setter]] = {}
    for index in range(len(tree["loggers"])):
        way = list(propagation(tree, index))
        last = way[-1]
        setter = last["propagate_set"]
        added = [one["added"] for logger in way for one in logger["handlers"]]
        has_yours = any(one and one["by_user"] for one in added)
        if last["parent"] is not None and setter and setter["remedy"] and not has_yours:
            by_library.setdefault(top_level(last["name"]), {})[index] = setter
    for library, setters in by_library.items():
        indexes = [index for index in setters if index in logged] or list(setters)
        missed = [entry for index in indexes for entry in logged.get(index, ())]
        lowest, _ = min(missed, default=(logging.WARNING, 0))
        setter = setters[indexes[0]]
        records = sum(number for _, number in missed)
        yield CutOff(library, records, setter, *_cure(tree, indexes, setter, lowest))


def _cure(
    tree: Tree, indexes: list[int], setter: Setter, level: int
) -> tuple[str, str | None]:
    """Return the advice for some loggers of one library, and its line or variables."""
    way = [logger for index in indexes for logger in list(ancestry(tree, index))[:-1]]
    attached = [one for logger in way for one in model.handlers_on(tree, logger)]
    if not any(handler["may_mask"] for handler in attached):
        changes = [(one["propagate_set"], one["handlers_set"]) for one in way]
        where = after(*itertools.chain(*changes))
        advice = f"send them to your handlers, at the library's level, {where}, with"
        on_root = model.handlers_on(tree, tree["loggers"][0])
        if all(handler["level"] > level for handler in on_root):
            name = model.level_name(tree, level)
            advice = f"have a handler of yours take {name} records; then {advice}"
        return advice, to_your_handlers(tree, indexes)
    reason = "its handler has its own filter or formatter, which may hide secrets"
    if not protects_records(tree, level):
        return f"{reason}; add a handler of yours to logger {way[0]['name']}", None
    variables = with_protect(setter["remedy"], top_level(way[0]["name"]))
    return f"{reason}; `protect` keeps such a filter. Set it {AFTER_DIFF}", variables


def to_your_handlers(tree: Tree, indexes: Iterable[int]) -> str:
    """Return the line that sends loggers' records to root, once and at their level.

    A library's handler goes only where one further up writes to the same place. If root
    has no handler yet, it is going to get a console.
    """
    on_root = model.handlers_on(tree, tree["loggers"][0])
    statements = []
    for index in indexes:
        *below_root, _ = ancestry(tree, index)
        statements += _level_of_handlers(tree, index)
        places = {handler["destination"] for handler in on_root} or {CONSOLE}
        for logger in reversed(below_root):
            own = [one["destination"] for one in model.handlers_on(tree, logger)]
            going = [place is not None and place in places for place in own]
            places.update(own)
            if any(going):
                statements.append(model.removal_code(logger["name"], going))
            if not logger["propagate"]:
                statements.append(f"{logger_code(logger['name'])}.propagate = True")
    return "; ".join(dict.fromkeys(statements))


def _level_of_handlers(tree: Tree, index: int) -> list[str]:
    """Return the line that gives a logger the level which only its handlers had."""
    way: list[Logger] = list(propagation(tree, index))
    levels = [h["level"] for logger in way for h in model.handlers_on(tree, logger)]
    effective = next((one["level"] for one in ancestry(tree, index) if one["level"]), 0)
    if min(levels, default=0) <= effective:
        return []
    holder = next((logger for logger in way if logger["level"]), way[-1])
    return [f"{logger_code(holder['name'])}.setLevel({model.level_code(min(levels))})"]


def fix_of(one: CutOff) -> list[str]:
    """Return the cure for one library, as text."""
    advice = f"  fix: {one.advice}"
    return [advice, f"      {one.to_paste}"] if one.to_paste else [advice]
