"""What `doctor` finds wrong. Each function in `_FINDERS` looks for one kind."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from typing import NamedTuple

from . import model
from .model import Examination, Line, Setter, ancestry, propagation
from .route import Delivery, Route

Causes = list[tuple[str, Line]]  # each line, after what it did


class Problem(NamedTuple):
    """One thing that is wrong."""

    kind: str
    logger: str
    symptom: str  # what the user sees
    causes: Causes
    advice: str
    to_paste: str | None = None

    @property
    def places(self) -> tuple[tuple[str, int | None], ...]:
        """Return the file and line of each cause."""
        return tuple(
            dict.fromkeys((line["file"], line["number"]) for _, line in self.causes)
        )


def find(examination: Examination) -> list[Problem]:
    """Return the problems of one process."""
    return [problem for finder in _FINDERS for problem in finder(examination)]


def _ignored_basic_config(examination: Examination) -> Iterator[Problem]:
    for incident in examination["ignored_configs"]:
        causes = _yours("your call", incident) + _lines(
            "root was set up by", *incident["causes"]
        )
        symptom = (
            "your basicConfig() did nothing, so its level, format and file are not used"
        )
        remedy = _remedy(*incident["causes"])
        advice = "call it first, or give it force=True"
        if remedy:
            advice = "give it force=True, or have the library's change undone with"
        yield Problem("ignored_basic_config", "root", symptom, causes, advice, remedy)


def _overridden(examination: Examination) -> Iterator[Problem]:
    for incident in examination["overrides"]:
        causes = _lines("changed by", *incident["causes"]) + _yours(
            "you had set it at", incident
        )
        remedy = _remedy(*incident["causes"])
        advice = "set it again after that line"
        if remedy:
            advice += ", or have the change undone with"
        yield Problem(
            "overridden", incident["logger"], incident["text"], causes, advice, remedy
        )


def _duplicate(examination: Examination) -> Iterator[Problem]:
    tree = examination["tree"]
    for index, logger in enumerate(tree["loggers"]):
        pair = _first_double(tree, index) if logger["handlers"] else None
        if not pair:
            continue
        first, _ = pair
        name = logger["name"]
        added = [
            delivery.attachment["added"] for delivery in pair if delivery.attachment
        ]
        place = (
            first.destination if isinstance(first.destination, str) else "one handler"
        )
        symptom = f"records from logger {name} are written twice to {place}"
        remedy = _remedy(*added)
        if remedy and index != 0 and _remedy(added[0]):
            remedy += f' LOGGUARD_PROTECT="{name}"'
        if remedy:
            advice = "have the library's handler taken off with"
        else:
            advice = "remove the first of these handlers"
        yield Problem(
            "duplicate",
            name,
            symptom,
            _lines("handler added by", *added),
            advice,
            remedy,
        )


def _closed_handler(examination: Examination) -> Iterator[Problem]:
    tree = examination["tree"]
    for logger in tree["loggers"]:
        for attachment in logger["handlers"]:
            for handler in _closed_behind(tree, attachment["handler"], set()):
                symptom = f"handler {handler['text']} is closed, and drops its records"
                causes = _lines("closed by", handler["closed"])
                causes += _lines("added by", attachment["added"])
                remedy = _remedy(handler["closed"])
                advice = "make the handler after that line"
                if remedy:
                    advice += ", or keep it open with"
                yield Problem(
                    "closed_handler", logger["name"], symptom, causes, advice, remedy
                )


def _disabled_logger(examination: Examination) -> Iterator[Problem]:
    for index in examination["disabled"]:
        logger = examination["tree"]["loggers"][index]
        name, setter = logger["name"], logger["disabled_set"]
        symptom = f"disable_existing_loggers has switched off your logger {name}"
        remedy = _remedy(setter)
        advice = "have the library's change undone with"
        if not remedy:
            advice = "set disable_existing_loggers to False in that configuration"
        yield Problem(
            "disabled_logger",
            name,
            symptom,
            _lines("disabled by", setter),
            advice,
            remedy,
        )


def _no_handler(examination: Examination) -> Iterator[Problem]:
    tree = examination["tree"]
    served = _levels_in_use(tree)
    for index, logger in enumerate(tree["loggers"]):
        setter = logger["level_set"]
        is_lowered = 0 < logger["level"] < logging.WARNING
        is_user_code = setter is not None and setter["by_user"]
        if not is_lowered or not is_user_code or id(logger) in served:
            continue
        name, level = logger["name"], model.level_name(tree, logger["level"])
        symptom = f"logger {name} has level {level}, but its records reach no handler"
        causes = _lines("level set by", setter)
        last = list(propagation(tree, index))[-1]
        advice, code = "add a handler, for example with", "logging.basicConfig()"
        if last["parent"] is not None:
            causes += _lines("kept from root by", last["propagate_set"])
            getter = f"logging.getLogger({last['name']!r})"
            code = f"{getter}.addHandler(logging.StreamHandler())"
        yield Problem("no_handler", name, symptom, causes, advice, code)


_FINDERS = (
    _ignored_basic_config,
    _overridden,
    _closed_handler,
    _disabled_logger,
    _duplicate,
    _no_handler,
)


def _first_double(tree: model.Tree, index: int) -> tuple[Delivery, Delivery] | None:
    """Return two sure writings to one place, the first by the logger's own handler."""
    logger = tree["loggers"][index]
    question = model.Question(
        name=logger["name"],
        level=logging.CRITICAL,
        exists=True,
        nearest=index,
        similar=[],
        tree=tree,
    )
    route = Route(question)
    if not route.is_made:
        return None
    own: dict[object, Delivery] = {}
    for delivery in route.deliveries:
        if delivery.caveats:
            continue
        if delivery.destination in own:
            return own[delivery.destination], delivery
        if delivery.logger is logger:
            own[delivery.destination] = delivery
    return None


def _closed_behind(
    tree: model.Tree, index: int, seen: set[int]
) -> Iterator[model.Handler]:
    """Yield a handler, and those that it feeds, if they are closed and drop records."""
    if index in seen:
        return
    seen.add(index)
    handler = tree["handlers"][index]
    if handler["is_closed"]:
        yield handler
    for forward in handler["forwards"] or ():
        yield from _closed_behind(tree, forward["handler"], seen)


def _levels_in_use(tree: model.Tree) -> set[int]:
    """Return the ids of the loggers whose level governs records that are handled."""
    served = set()
    for index in range(len(tree["loggers"])):
        if any(_has_had_a_handler(tree, logger) for logger in propagation(tree, index)):
            sources = (logger for logger in ancestry(tree, index) if logger["level"])
            served.add(id(next(sources, None)))
    return served


def _has_had_a_handler(tree: model.Tree, logger: model.Logger) -> bool:
    if not logger["handlers"]:
        # A tidy program takes its handlers off before it ends.
        return bool(logger["handlers_set"] and not logger["handlers_set"]["remedy"])
    return any(
        not tree["handlers"][one["handler"]]["discards"] for one in logger["handlers"]
    )


def _lines(label: str, *setters: Setter | None) -> Causes:
    causes: Causes = []
    for setter in filter(None, setters):
        labels = [label, "  called from"]
        causes += [
            cause
            for cause in zip(labels, setter["lines"], strict=False)
            if cause not in causes
        ]
    return causes


def _yours(label: str, incident: model.Incident) -> Causes:
    return [(label, incident["yours"])] if incident["yours"] else []


def _remedy(*setters: Setter | None) -> str | None:
    return next(
        (setter["remedy"] for setter in setters if setter and setter["remedy"]), None
    )
