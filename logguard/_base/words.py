"""Values, levels and counts in words. It runs none of the program's code."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterable, Sequence
from types import BuiltinFunctionType, FunctionType

from .frames import MISSING, is_a, peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


_NUMBERS = {
    "NOTSET": 0,
    "DEBUG": 10,
    "INFO": 20,
    "WARNING": 30,
    "ERROR": 40,
    "CRITICAL": 50,
}
STANDARD_LEVELS = {number: name for name, number in _NUMBERS.items()}


def describe(value: Any) -> str:
    """Return a short text for any value."""
    kind = type(value)
    if value is None or issubclass(kind, (int, float, str)):
        return str(value)
    if is_a(value, "Handler"):
        return _describe_handler(value)
    if is_a(value, "Formatter") and _text(value, "_fmt") is not None:
        return f"{kind.__name__}({value._fmt!r})"
    if kind is FunctionType:
        return _describe_function(value)
    named = value if issubclass(kind, (type, BuiltinFunctionType)) else kind
    return f"{named.__module__}.{named.__qualname__}"


def level_name(level: object) -> str:
    """Return a level's standard name, else the one it was given, else its number."""
    if not isinstance(level, int):
        return describe(level)
    name = STANDARD_LEVELS.get(level) or logging._levelToName.get(level)
    return str(name or int(level))


def level_effect(before: str, after: str, which: str) -> str:
    """Return what a new threshold does to some records. Levels are given by name."""
    if before not in _NUMBERS or after not in _NUMBERS:
        return threshold_effect(after, which)
    low, high = sorted([_NUMBERS[before], _NUMBERS[after]])
    names = [name for name, number in _NUMBERS.items() if max(low, 1) <= number < high]
    fate = "now get through" if _NUMBERS[after] == low else "are now dropped"
    return f"{listed(names) or 'the lowest'} records {which} {fate}"


def threshold_effect(level: str, which: str) -> str:
    """Return what a threshold does, where the one before it is not known."""
    return f"records {which} now get through from {level} up, and no others"


def listed(words: list[str]) -> str:
    """Join words as in "a, b and c"."""
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def _describe_handler(handler: Any) -> str:
    details = []
    file = _text(handler, "baseFilename")
    place = file or _stream_name(peek(handler, "stream"))
    if place:
        details.append(place)
    if _text(handler, "_name") is not None:
        details.append(f"name={handler._name!r}")
    return f"{type(handler).__name__}({', '.join(details)})"


def _stream_name(stream: object) -> str | None:
    if stream is None or stream is MISSING:
        return None
    for name in "stderr", "stdout":
        if stream is getattr(sys, name, None):
            return f"<{name}>"
    return _text(stream, "name")


def _describe_function(function: Any) -> str:
    """Name a function by its code: functools.wraps copies the name of another."""
    module = str(function.__globals__.get("__name__"))
    if module.startswith("logguard.") and hasattr(function, "__wrapped__"):
        return describe(function.__wrapped__)
    code = function.__code__
    name = getattr(code, "co_qualname", code.co_name)
    return f"{module}.{name.rpartition('<locals>.')[2]}"


def _text(subject: object, name: str) -> str | None:
    value = peek(subject, name)
    return value if isinstance(value, str) else None


def count(number: int, noun: str) -> str:
    """Return a number with its noun, as in "2 processes"."""
    return f"{number} {plural(number, noun)}"


def plural(number: int, noun: str) -> str:
    """Return the form of a noun that goes with a number."""
    if number == 1:
        return noun
    return f"{noun}es" if noun.endswith("s") else f"{noun}s"


def first_few(words: Sequence[str], most: int) -> str:
    """Return a list of words, as in "a, b and 7 more"."""
    listed = ", ".join(words[:most])
    return f"{listed} and {len(words) - most} more" if len(words) > most else listed


def name_ranks(ranks: Iterable[int]) -> str:
    """Return ranks as in "ranks 0-63, 70"."""
    runs: list[list[int]] = []
    numbers = sorted(ranks)
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return f"{plural(len(numbers), 'rank')} {', '.join(map(_span, runs))}"


def _span(run: list[int]) -> str:
    return f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run))
