"""One thing that `doctor` finds wrong, and the tools to word it."""

from __future__ import annotations

import logging
import re
from typing import NamedTuple

from ..._base.frames import top_level
from ..._base.shell import assignment, together
from ..model import Line, Setter, Tree

NOBODY = "nobody has added a handler"  # a culprit
AFTER_DIFF = "once `logguard diff` has shown what else that changes:"
OR_REVERT = f"or have it undone, {AFTER_DIFF}"

Causes = list[tuple[str, Line]]  # each line, after what it did


class Problem(NamedTuple):
    """What the user sees, the lines that cause it, and what to do."""

    kind: str
    logger: str
    symptom: str
    causes: Causes
    advice: str
    to_paste: str | None = None
    remedy: str | None = None  # the variables with which logguard would undo it
    culprit: str | None = None  # what it may share with problems of other kinds

    @property
    def places(self) -> tuple[tuple[str, int | None], ...]:
        """Return the file and line of each cause."""
        places = ((line["file"], line["number"]) for _, line in self.causes)
        return tuple(dict.fromkeys(places))

    @property
    def root_cause(self) -> object:
        """Return what the problems of many loggers share, if one fix mends them all."""
        if self.kind == "not_set_up":  # its lines are only those that logged
            return self.kind, self.symptom, self.advice, self.to_paste
        return self.kind, self.places

    @property
    def entry(self) -> object:
        """Return what the problems share that the text gives as one."""
        return (
            (self.culprit, self.remedy or self.to_paste)
            if self.culprit
            else self.root_cause
        )


def lines_of(label: str, *setters: Setter | None) -> Causes:
    """Return the lines that set some values, each once."""
    causes: Causes = []
    for setter in filter(None, setters):
        for cause in zip([label, "  called from"], setter["lines"], strict=False):
            if cause not in causes:
                causes.append(cause)
    return causes


def culprit_of(*setters: Setter | None) -> str | None:
    """Return the first library import or call that made one of some changes unasked."""
    for setter in filter(None, setters):
        if setter["remedy"] and setter["importing"]:
            return top_level(setter["importing"])
        if setter["remedy"] and setter["lines"]:
            return setter["lines"][-1]["place"]
    return None


def after(*setters: Setter | None) -> str:
    """Return where a line must go, if none of some changes is to overwrite it."""
    last = max(filter(None, setters), key=lambda one: one["time"], default=None)
    if last and last["importing"] and not last["by_user"]:
        return f"after the import of {last['importing']}"
    if last and last["lines"]:
        return f"after the statement at {last['lines'][-1]['place']}"
    return "after your set-up"


def where(setter: Setter) -> str:
    """Return where something was done, to follow a verb such as "set"."""
    if setter["lines"]:
        return f"at {', called from '.join(line['place'] for line in setter['lines'])}"
    if setter["importing"]:
        return f"while {setter['importing']} was imported, at a line that is not known"
    return "at a line that is not known"


def remedy_of(*setters: Setter | None) -> str | None:
    """Return the first variables that undo one of some changes."""
    remedies = (setter["remedy"] for setter in setters if setter)
    return next(filter(None, remedies), None)


def with_protect(variables: str | None, logger: str) -> str:
    """Add `protect` for a logger. What cannot stand in an entry becomes a wildcard."""
    entry = re.sub(r"[^\w.-]|^\.|\.(?=\.|$)", "*", logger)
    return together(variables, assignment("LOGGUARD_PROTECT", entry))


def protects_records(tree: Tree, level: int) -> bool:
    """Return whether root would still write a protected logger's records of some level.

    `revert` takes away what libraries have set there, and `protect` the logger's own.
    """
    root = tree["loggers"][0]
    threshold = logging.WARNING if remedy_of(root["level_set"]) else root["level"]
    levels = [
        tree["handlers"][attached["handler"]]["level"]
        for attached in root["handlers"]
        if not remedy_of(attached["added"])
    ]
    # With no handler, logging.lastResort writes warnings.
    return level >= max(threshold, min(levels, default=logging.WARNING))
