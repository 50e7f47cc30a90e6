"""Numbers in words."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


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
