"""Follows a record through the model, as logging would, without making one."""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..._base.frames import within
from .. import model
from ..model import (
    BY_LOGGER_FILTER,
    Setter,
    ancestry,
    level_code,
    logger_code,
    propagation,
)


class Mark(enum.Enum):
    """What one step does to the record."""

    PASS = "pass"
    STOP = "stop"
    OUT = "out"
    NOTE = ""


class Credit(NamedTuple):
    """Who did one thing, such as "set". `is_default` says that nobody had to."""

    verb: str
    setter: Setter | None
    is_default: bool = False


class Stage(NamedTuple):
    """One thing on a record's way."""

    mark: Mark
    text: str
    credits: tuple[Credit, ...] = ()


class Delivery(NamedTuple):
    """One writing of the record. `caveats` are what may yet keep it from happening."""

    destination: str | int  # a file or the console, and else the handler's index
    caveats: tuple[str, ...]


A_FILTER = "a filter"
OTHER_CODE = "code that is not followed"
PERHAPS_LOGURU = "code that is not followed, such as loguru's,"

_SEEN_TO_STOP = {
    model.FAILED: "that handler raised an error",
    model.SKIPPED: "its own emit() did not write the record",
    model.HELD: "it still held the record at the end",
}


class Route:
    """The way of one record: its steps, and where it is written.

    With `seen`, it is the way that a real call took, and nothing is assumed.
    """

    def __init__(
        self, question: model.Question, seen: model.Record | None = None
    ) -> None:
        self.question = question
        self.seen = seen
        self.fixes: list[str] = []  # statements that would get it past the logger
        self._logger = logger_code(question["name"])
        self.steps: list[Stage] = []
        self.deliveries: list[Delivery] = []
        self.reaches_loguru = False
        self._tree = question["tree"]
        self._level = question["level"]
        nearest = self._tree["loggers"][question["nearest"]]
        self._own = nearest if question["exists"] else None
        self._caveats = self._through_logger()
        self.is_made = all(step.mark is not Mark.STOP for step in self.steps)
        self._through_handlers()

    @property
    def times(self) -> int:
        """Return how often the record is written to one place, if filters pass it."""
        times = _most_at_one_place(self.deliveries) if self.is_made else 0
        if self.seen and not self.reaches_loguru:
            return max(times, 1) if self.seen["fate"] == model.WRITTEN else 0
        return times

    @property
    def depends_on(self) -> list[str]:
        """Return what could make `times` another number."""
        if self.seen:
            return []
        if not self.times:
            return [OTHER_CODE] if self._own and self._own["unfollowed"] else []
        certain = [delivery for delivery in self.deliveries if not delivery.caveats]
        if _most_at_one_place(certain) == self.times:
            return []
        return sorted(
            {caveat for delivery in self.deliveries for caveat in delivery.caveats}
        )

    def _add(self, mark: Mark, text: str, *credits: Credit) -> None:
        self.steps.append(Stage(mark, text, credits))

    def _name(self, level: int) -> str:
        return model.level_name(self._tree, level)

    def _through_logger(self) -> tuple[str, ...]:
        """Add the steps before any handler, and return their caveats."""
        floor, threshold = self._floor(), self._threshold()
        own = self._own
        set_level = f"{self._logger}.setLevel({level_code(self._level)})"
        if floor.mark is Mark.STOP:
            self.fixes.append("logging.disable(logging.NOTSET)")
        if threshold.mark is Mark.STOP:
            self.fixes.append(set_level)
        if not own:
            self.steps += [floor, threshold]
            return ()
        is_enabled = Mark.STOP not in (floor.mark, threshold.mark)
        remembered = dict(own["cached"]).get(self._level, is_enabled)
        if remembered != is_enabled:
            floor = floor._replace(mark=Mark.NOTE)
            threshold = threshold._replace(mark=Mark.NOTE)
        self.steps.append(floor)
        if own["disabled"]:
            self._add(
                Mark.STOP, "the logger is disabled", Credit("set", own["disabled_set"])
            )
            self.fixes.append(f"{self._logger}.disabled = False")
        self.steps.append(threshold)
        if remembered != is_enabled:
            text = "but it goes by an older answer: a level was set without setLevel()"
            self._add(_passes(remembered), text)
            if not remembered:
                self.fixes.append(set_level)
        has_passed = None
        if self.seen and not self.fixes:
            has_passed = self.seen["reason"] != BY_LOGGER_FILTER
        caveats = self._through_filters(own["filters"], "the logger", has_passed)
        if caveats is None:
            self.fixes.append(f"{self._logger}.filters.clear()")
        return (caveats or ()) + self._unfollowed(own["unfollowed"])

    def _floor(self) -> Stage:
        disable = self._tree["disable"]
        if not disable and self._level > 0:
            return Stage(Mark.PASS, "logging.disable() is not in force")
        text = f"logging.disable() drops {self._name(disable)} and below"
        credit = Credit("set", self._tree["disable_set"])
        return Stage(_passes(self._level > disable), text, (credit,))

    def _threshold(self) -> Stage:
        loggers = list(ancestry(self._tree, self.question["nearest"]))
        source = next((logger for logger in loggers if logger["level"]), loggers[-1])
        level = source["level"]
        whose = "its own" if source is self._own else f"from {source['name']}"
        default = 30 if source is self._tree["loggers"][0] else 0
        credit = Credit("set", source["level_set"], is_default=level == default)
        text = f"the logger's level is {self._name(level)}, {whose}"
        return Stage(_passes(self._level >= level), text, (credit,))

    def _through_handlers(self) -> None:
        loggers = list(propagation(self._tree, self.question["nearest"]))
        for logger in loggers:
            name = logger["name"]
            for attachment in logger["handlers"]:
                start = Delivery(attachment["handler"], self._caveats)
                added = Credit("added", attachment["added"])
                self._through_handler(
                    attachment["handler"], f"on {name}", start, [added]
                )
            if not logger["handlers"] and logger["handlers_set"]:
                changed = Credit("last changed", logger["handlers_set"])
                self._add(Mark.NOTE, f"{name} has no handlers", changed)
            self._onward(logger)
        if not any(logger["handlers"] for logger in loggers):
            self._last_resort()

    def _onward(self, logger: model.Logger) -> None:
        if logger["parent"] is None:
            return
        name, setter = logger["name"], logger["propagate_set"]
        if not logger["propagate"]:
            text = f"{name} does not propagate, so the handlers above it get nothing"
            self._add(Mark.STOP, text, Credit("set", setter))
            return
        parent = self._tree["loggers"][logger["parent"]]["name"]
        self._add(
            Mark.PASS, f"{name} propagates to {parent}", *_if_known("set", setter)
        )

    def _last_resort(self) -> None:
        index = self._tree["last_resort"]
        if index is None:
            text = "there is no handler on the way, and no logging.lastResort"
            self._add(Mark.STOP, text, Credit("set", self._tree["last_resort_set"]))
            return
        self._add(
            Mark.NOTE, "there is no handler on the way, so logging.lastResort is tried"
        )
        start = Delivery(index, self._caveats)
        self._through_handler(index, "(lastResort, on stderr)", start, [])

    def _through_handler(
        self,
        index: int,
        where: str,
        so_far: Delivery,
        credits: list[Credit],
        checks_level: bool = True,
        passed: tuple[int, ...] = (),
    ) -> None:
        """Add a handler's steps. `passed` are those that the record came through."""
        handler = self._tree["handlers"][index]
        name = f"handler {handler['text']} {where}"
        if not self._into_handler(handler, name, credits, checks_level):
            return
        entry = len(self.steps) - 1
        outcome = handler["outcome"]
        has_passed = outcome != model.FILTERED if outcome else None
        caveats = self._through_filters(handler["filters"], "that handler", has_passed)
        if caveats is None:
            return
        if outcome in _SEEN_TO_STOP:
            self._add(Mark.STOP, _SEEN_TO_STOP[outcome])
            return
        if handler["is_bridge"]:
            self._add(
                Mark.NOTE, "it hands the record to loguru, which was not followed"
            )
            self.reaches_loguru = self.is_made
            return
        caveats += so_far.caveats + self._unfollowed(handler["unfollowed"])
        so_far = so_far._replace(
            destination=handler["destination"] or index, caveats=caveats
        )
        if handler["forwards"] is None:
            self.deliveries.append(so_far)
            if self.is_made:
                self.steps[entry] = self.steps[entry]._replace(mark=Mark.OUT)
            return
        if not handler["forwards"]:
            self._add(Mark.STOP, "it has no handler to give its records to")
        passed = (*passed, index)
        for forward in handler["forwards"]:
            if forward["handler"] not in passed:
                behind = f"behind {handler['text']}"
                checks = forward["checks_level"]
                self._through_handler(
                    forward["handler"], behind, so_far, [], checks, passed
                )

    def _into_handler(
        self,
        handler: model.Handler,
        name: str,
        credits: list[Credit],
        checks_level: bool,
    ) -> bool:
        """Add the step of a handler itself, and return whether the record gets in."""
        level = handler["level"]
        if handler["discards"]:
            self._add(Mark.STOP, f"{name} discards every record", *credits)
        elif handler["is_closed"]:
            closed = Credit("closed", handler["closed"])
            self._add(Mark.STOP, f"{name} is closed", *credits, closed)
        elif level and not checks_level:
            text = f"{name} has level {self._name(level)}, which is not checked there"
            self._add(Mark.PASS, text, *credits)
        else:
            threshold = (
                f"has level {self._name(level)}" if level else "takes every level"
            )
            level_set = _if_known("level set", handler["level_set"])
            self._add(
                _passes(self._level >= level),
                f"{name} {threshold}",
                *level_set,
                *credits,
            )
        return self.steps[-1].mark is Mark.PASS

    def _through_filters(
        self, filters: list[model.Filter], whose: str, has_passed: bool | None
    ) -> tuple[str, ...] | None:
        """Add the filters' steps. Return their caveats, or None if one drops it.

        `has_passed` is what they did together, where a real record came to them.
        """
        if has_passed is False:
            texts = " or ".join(member["text"] for member in filters)
            credits = [Credit("added", member["added"]) for member in filters]
            self._add(Mark.STOP, f"filter {texts} on {whose} dropped it", *credits)
            return None
        caveats = []
        for member in filters:
            name = f"filter {member['text']} on {whose}"
            added = Credit("added", member["added"])
            prefix = member["prefix"]
            if has_passed:
                self._add(Mark.PASS, f"{name} let it through", added)
            elif prefix is None:
                self._add(
                    Mark.PASS, f"{name} is not run, and is assumed to pass", added
                )
                caveats.append(A_FILTER)
            elif not prefix or within(self.question["name"], prefix):
                self._add(Mark.PASS, f"{name} takes this logger's records", added)
            else:
                self._add(Mark.STOP, f"{name} takes only other loggers' records", added)
                return None
        return tuple(caveats)

    def _unfollowed(self, what: str | None) -> tuple[str, ...]:
        if not what or self.seen:
            return ()
        self._add(Mark.NOTE, f"not followed: {what}")
        return (PERHAPS_LOGURU if "loguru" in what else OTHER_CODE,)


def _passes(condition: bool) -> Mark:
    return Mark.PASS if condition else Mark.STOP


def _if_known(verb: str, setter: Setter | None) -> list[Credit]:
    return [Credit(verb, setter)] if setter else []


def _most_at_one_place(deliveries: Iterable[Delivery]) -> int:
    counts = Counter(delivery.destination for delivery in deliveries)
    return max(counts.values(), default=0)
