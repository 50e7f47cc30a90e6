"""The last lines of a report: what was done, and what the user can do."""

from __future__ import annotations

import sys

from ..._base.words import listed
from ..._config.options import Options
from .entries import known_with, paste
from .results import Reported


def advice(reported: list[Reported], entries: list[str], options: Options) -> list[str]:
    """Return the advice for the findings of one module, which `entries` cover."""
    first = reported[0]
    lines = _remarks(reported, options)
    if options.entry_point.is_trial:
        return lines + _for_authors(reported)
    if first.is_own:
        lines += _for_authors(reported)
    own = []
    if first.first_party:
        opening = "if the package is your own, say so"
        own = paste(opening, "first_party", [first.first_party], options)
    state = _state(reported, options)
    if options.fails:
        return [*lines, f"  {state}", *own]  # `to_pass()` follows the last module
    if all(item.is_beside for item in reported):  # `allow` would end what defend does
        opening = f"it stays; {state}, or mark it as known"
        return lines + own + paste(opening, "known", entries, options)
    accept = _accept(reported)
    return lines + own + paste(f"{state}{accept}", "allow", entries, options)


def to_pass(
    reported: list[Reported], entries: list[str], options: Options
) -> list[str]:
    """Return the last advice of a run that fails. Under `known`, undoing goes on."""
    opening = "to let this run pass, and change nothing else, mark it as known"
    how, *to_paste = known_with(entries, options)
    lines = [
        f"logguard: {opening} {how}",
        *(f"    {line}" for line in to_paste),
        "  `allow` would pass it too, but keeps the change in production",
    ]
    # A trial's blocks are for the authors, so what a user can do comes here.
    others = [item for item in reported if not item.is_own]
    if options.entry_point.is_trial and others:
        lines.append(f"  {_state(others, options)}")
    return lines


def _for_authors(reported: list[Reported]) -> list[str]:
    """Return how to end a change in the package itself, and how to see it."""
    from .instead import write_instead

    ways = write_instead(item.finding.setting for item in reported)
    lines = ["  in the package, do this instead", *(f"    {way}" for way in ways)]
    command = reported[0].command
    if command:
        lines += ["  to see the change without logguard, run", f"    {command}"]
    return lines


def _remarks(reported: list[Reported], options: Options) -> list[str]:
    """Return what an undo has left alone, and what else it has put back."""
    lines = []
    is_any_undone = _is_any_undone(reported)
    staying = [item.finding for item in reported if item.never_undone]
    if staying and not options.entry_point.is_trial:
        from .staying import why_they_stay

        lines += why_they_stay(staying)
    for name in dict.fromkeys(name for item in reported for name in item.streams):
        lines.append(f"  sys.{name} is put back too: the package had replaced it")
    for name in dict.fromkeys(name for item in reported for name in item.formatters):
        lines.append(
            f"  its formatter {name} no longer runs on your records; "
            "if that hid secrets, hide them in your own handler"
        )
    filters = [name for item in reported for name in item.filters]
    if filters:
        lines.append(f"  these filters went with its handler: {listed(filters)}")
    if is_any_undone and reported[0].left and not options.entry_point.is_trial:
        others = listed(list(reported[0].left))
        lines.append(
            f"  its change to {others} is still in effect: see the note on that"
        )
    return lines


def _state(reported: list[Reported], options: Options) -> str:
    """Return that the changes are undone, or else how they can be."""
    if all(item.never_undone for item in reported):
        return "it is left in place, in every mode"
    if options.entry_point.is_trial or not _is_any_undone(reported):
        return _remedy(options)
    if reported[0].left:
        return "`logging` itself is put back"
    is_all_undone = all(item.finding.reverted for item in reported)
    return "undone" if is_all_undone else "the rest is undone"


def _accept(reported: list[Reported]) -> str:
    """Return the words that lead from `_state()` to an entry of `allow`."""
    if all(item.never_undone for item in reported):
        return "; accept it"
    if not _is_any_undone(reported):
        return ", or accept it"
    if reported[0].left:
        return "; to keep that change too, accept it"
    return "; to keep the change, accept it"


def _is_any_undone(reported: list[Reported]) -> bool:
    return any(item.finding.reverted for item in reported)


def _remedy(options: Options) -> str:
    if hasattr(sys, "ps1"):  # a notebook or the prompt, where it is too late by now
        return f"restart, and {options.entry_point.remedy} before the import"
    return options.entry_point.remedy
