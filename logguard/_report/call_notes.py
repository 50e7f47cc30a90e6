"""The notes on calls that have defeated the application's set-up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._results import Note
from .._rules import entry
from .defeat_words import deed, library_name
from .places import place, quoted

if TYPE_CHECKING:
    from .._config.options import Options
    from .._record.origins import Origins
    from .._rules.defeats import Defeat

_MOST_DEEDS = 4


def call_notes(defeats: list[Defeat], origins: Origins, options: Options) -> list[Note]:
    """Return one note for each call. What an import or a block did is a finding instead."""
    by_call: dict[object, list[Defeat]] = {}
    for defeat in defeats:
        caller = defeat.cause.caller
        if caller and not defeat.cause.origin.in_block:
            by_call.setdefault((caller.file, caller.line), []).append(defeat)
    return [_note(group, origins, options) for group in by_call.values()]


def remedy(defeats: list[Defeat], origins: Origins) -> str | None:
    """Return the variables that have one call undone, if its function has a name."""
    name = entry.suggest(defeats, origins)
    if not name:
        return None
    libraries = sorted({defeat.setting.library for defeat in defeats} - {""})
    watch = f" LOGGUARD_WATCH={','.join(libraries)}" if libraries else ""
    return f'LOGGUARD_CALLS="{name}"{watch}'


def _note(defeats: list[Defeat], origins: Origins, options: Options) -> Note:
    cause = defeats[0].cause
    assert cause.caller
    lines = []
    for defeat in defeats[:_MOST_DEEDS]:
        lines += _deed_lines(defeat)
    if len(defeats) > _MOST_DEEDS:
        lines.append(f"and {len(defeats) - _MOST_DEEDS} more")
    lines += quoted("your call", cause.caller)
    variables = remedy(defeats, origins)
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
        lines.append(f"  its line  in {place(step.file, None)}, where no hook saw it")
    for outer in defeat.cause.origin.places()[1:]:
        if outer in defeat.cause.steps:  # the first is then only a helper's
            lines += quoted("  called by", outer)
    if defeat.yours:
        lines += quoted("  your line", defeat.yours)
    return lines
