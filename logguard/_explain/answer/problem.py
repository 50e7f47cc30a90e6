"""One thing that `doctor` finds wrong, and the tools to word it."""

from __future__ import annotations

from typing import NamedTuple

from ..model import Line, Setter

Causes = list[tuple[str, Line]]  # each line, after what it did


class Problem(NamedTuple):
    """What the user sees, the lines that cause it, and what to do."""

    kind: str
    logger: str
    symptom: str
    causes: Causes
    advice: str
    to_paste: str | None = None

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


def lines_of(label: str, *setters: Setter | None) -> Causes:
    """Return the lines that set some values, each once."""
    causes: Causes = []
    for setter in filter(None, setters):
        for cause in zip([label, "  called from"], setter["lines"], strict=False):
            if cause not in causes:
                causes.append(cause)
    return causes


def remedy_of(*setters: Setter | None) -> str | None:
    """Return the first variables that undo one of some changes."""
    remedies = (setter["remedy"] for setter in setters if setter)
    return next(filter(None, remedies), None)
