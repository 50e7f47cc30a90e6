"""The notes on calls that have defeated the application's set-up."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

from .._owners.distributions import library_name
from .._report.places import place, quoted
from .._report.results import Note
from . import suggest
from .words import deed

if TYPE_CHECKING:
    from .._config.options import Options
    from .._record.origins import Origins
    from .._record.stacks import Step
    from .causes import Cause
    from .overrides import Defeat

_MOST_DEEDS = 4


def call_notes(defeats: list[Defeat], origins: Origins, options: Options) -> list[Note]:
    """Return one note for each call. An import or a block gives findings instead."""
    by_call: dict[object, list[Defeat]] = {}
    for defeat in defeats:
        if defeat.cause.call and not defeat.cause.origin.in_block:
            by_call.setdefault(defeat.cause.call, []).append(defeat)
    return [_note(group, origins, options) for group in by_call.values()]


def variables_for(
    causes: list[Cause], libraries: list[str], origins: Origins
) -> str | None:
    """Return what revert needs to undo one call or import, or None if it cannot.

    `libraries` are those whose settings were changed, with "" for logging.
    """
    variables = []
    if causes[0].caller:
        name = suggest.suggest(causes, origins)
        if not name:
            return None
        variables.append(f'LOGGUARD_CALLS="{name}"')
    if any(libraries):
        watched = sorted(set(filter(None, libraries)))
        variables.append(f"LOGGUARD_WATCH={','.join(watched)}")
    return " ".join(variables)


def _note(defeats: list[Defeat], origins: Origins, options: Options) -> Note:
    cause = defeats[0].cause
    assert cause.caller
    lines = []
    shown = defeats[:_MOST_DEEDS]
    for defeat, following in itertools.zip_longest(shown, shown[1:]):
        lines += _deed_lines(defeat)
        is_shared = following and _place(following.yours) == _place(defeat.yours)
        if defeat.yours and not is_shared:
            lines += quoted("  your line", defeat.yours)
    if len(defeats) > _MOST_DEEDS:
        lines.append(f"and {len(defeats) - _MOST_DEEDS} more")
    lines += quoted("your call", cause.caller)
    libraries = [defeat.setting.library for defeat in defeats]
    variables = variables_for([defeat.cause for defeat in defeats], libraries, origins)
    if not variables:
        lines.append('to have it undone, make the call in a guard("revert") block')
    elif options.undoes:
        lines += ["to have it undone, set", f"  {variables}"]
    else:
        lines += [f"{options.way.remedy}, together with", f"  {variables}"]
    library = library_name(cause.code)
    return Note(f"a call into {library} has defeated your logging set-up", tuple(lines))


def _deed_lines(defeat: Defeat) -> list[str]:
    lines = [f"it {deed(defeat)}"]
    step = defeat.cause.steps[0]
    if defeat.cause.origin.witnessed:
        lines += quoted("  its line", step)
    else:
        lines.append(
            f"  its line  is not known, but came before {_place(step)} was done"
        )
    for outer in defeat.cause.origin.places()[1:]:
        if outer in defeat.cause.steps:  # the first is then only a helper's
            lines += quoted("  called by", outer)
    return lines


def _place(step: Step | None) -> str | None:
    return place(step.file, step.line) if step else None
