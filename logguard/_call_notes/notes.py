"""The notes on calls that have defeated the application's set-up."""

from __future__ import annotations

import inspect
import itertools
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._owners.distributions import library_name
from .._report.places import place, quoted
from .._report.results import Note
from .._watch.handlers import LOG_CALLS
from .._watch.setting_types import MISSING, Holder, peek
from .guesses import find_editor
from .overrides import Defeat, Kind

if TYPE_CHECKING:
    from .._config.options import Options
    from .._record.origins import Origins, Trace
    from .._record.stacks import Origin, Step
    from .causes import Cause


_MOST_DEEDS = 4

_DEEDS = {
    Kind.BLOCKED: "put a handler on root, so your basicConfig() does nothing",
    Kind.SET_LEVEL: "set the root level, which your basicConfig() then leaves as it is",
    Kind.OVERWROTE: "overwrote your {what}{values}",
    Kind.REMOVED: "removed one of your {what}",
    Kind.DOUBLED: "added a handler on root beside yours, so each line is written twice",
    Kind.CLOSED: "closed your handler {target}, which now drops its records",
    Kind.DISABLED: "disabled your logger {target}, which now drops its records",
    Kind.CHANGED: "changed {what}",
}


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
        name = _entry_for_calls(causes, origins)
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


def deed(defeat: Defeat) -> str:
    """Return what the library did, as the rest of a sentence about it."""
    template = _DEEDS[defeat.kind]
    return template.format(
        what=_what(defeat), values=_values(defeat), target=defeat.target
    )


def _what(defeat: Defeat) -> str:
    setting = defeat.setting
    if setting.library:
        return f"{setting.library} {defeat.target}"
    if setting.holder == Holder.ROOT:
        return f"root {defeat.key}"
    if setting.holder in (Holder.LOGGER, Holder.HANDLER):
        return f"{defeat.key} of {defeat.target}"
    return f"setting {setting.name}"


def _values(defeat: Defeat) -> str:
    if not isinstance(defeat.before, int):  # a level or a switch
        return ""
    now = defeat.setting.read(defeat.subject).get(defeat.key, MISSING)
    return f": {defeat.setting.show(defeat.before)} -> {defeat.setting.show(now)}"


def _entry_for_calls(causes: list[Cause], origins: Origins) -> str | None:
    """Return the innermost function with a name that held all of one call's changes.

    An outer one may never return, as uvicorn.run() does not.
    """
    first = causes[0]
    routes = [_route(cause.origin, first.caller) for cause in causes]
    for trace in _traces_that_matter(causes, origins):
        route = _route(trace.origin, first.caller)
        if not trace.origin.witnessed:  # it was found later, perhaps further in
            route = route[: find_editor(trace.setting, trace.key, route) + 1]
        routes.append(route)
    shared = list(_shared_start([route for route in routes if route]))
    names = list(filter(None, map(_name, shared)))
    if not names:
        return None
    # logging.debug() calls basicConfig() where root has no handler. Once that is
    # undone, the next such line does it again.
    is_implied = not LOG_CALLS.isdisjoint(first.origin.routines)
    return names[0] if is_implied else names[-1]


def _traces_that_matter(causes: list[Cause], origins: Origins) -> Iterator[Trace]:
    """Yield those of the causes, and of each change that is not to one logger."""
    own = {cause.origin for cause in causes}
    for _, traces in origins.traces():
        for trace in traces:
            is_global = trace.setting.holder not in (Holder.LOGGER, Holder.HANDLER)
            if is_global or trace.origin in own:
                yield trace


def _route(origin: Origin, caller: Step | None) -> list[Step]:
    """Return the steps below a caller, outermost first, if the change came from it."""
    for index, step in enumerate(origin.steps):
        if caller and step.code is caller.code and step.offset == caller.offset:
            return list(reversed(origin.steps[:index]))
    return []


def _shared_start(routes: list[list[Step]]) -> Iterator[Step]:
    for steps in zip(*routes, strict=False):
        if any(step.code is not steps[0].code for step in steps):
            return
        yield steps[0]


def _name(step: Step) -> str | None:
    """Return the entry that names a step's function, if it has a name."""
    namespace = peek(sys.modules.get(step.module), "__dict__")
    if not isinstance(namespace, dict):
        return None
    if _runs(step, namespace.get(step.function)):
        return f"{step.module}:{step.function}"
    for name, value in list(namespace.items()):
        if issubclass(type(value), type) and _runs(
            step, vars(value).get(step.function)
        ):
            method = "" if step.function == "__init__" else f".{step.function}"
            return f"{step.module}:{name}{method}"
    return None


def _runs(step: Step, value: object) -> bool:
    """Return whether a wrapper around the value would hold all of a step's code."""
    if isinstance(value, (staticmethod, classmethod)):
        value = value.__func__
    if not inspect.isfunction(value) or inspect.isasyncgenfunction(value):
        return False
    inner = inspect.unwrap(value)
    # A context manager's code runs only after its function has returned.
    is_deferred = inner is not value and inspect.isgeneratorfunction(inner)
    return getattr(inner, "__code__", None) is step.code and not is_deferred
