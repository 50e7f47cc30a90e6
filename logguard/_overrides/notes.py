"""The notes on calls that have overridden the application's set-up."""

from __future__ import annotations

import inspect
import itertools
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._base.frames import MISSING, peek
from .._base.shell import assignment, together
from .._owners.distributions import library_name
from .._report.places import place, quoted
from .._report.results import Note
from .._watch.setting_types import Holder
from .guesses import find_editor
from .overrides import Kind, Override

if TYPE_CHECKING:
    from .._config.options import Options
    from .._record.origins import Frame, Origin, Origins, Overwrite
    from .causes import Cause


_MOST_LISTED = 4

_WORDING = {
    Kind.BLOCKED: "put a handler on root, so your basicConfig() does nothing",
    Kind.SET_LEVEL: "set the root level, which your basicConfig() then leaves as it is",
    Kind.OVERWROTE: "overwrote your {what}{values}",
    Kind.REMOVED: "removed one of your {what}",
    Kind.DOUBLED: "added a handler on root beside yours, so each line is written twice",
    Kind.CLOSED: "closed your handler {target}, which now drops its records",
    Kind.DISABLED: "disabled your logger {target}, which now drops its records",
    Kind.CHANGED: "changed {what}",
}


def call_notes(
    overrides: list[Override], origins: Origins, options: Options
) -> list[Note]:
    """Return one note for each call. An import or a block gives findings instead."""
    by_call: dict[object, list[Override]] = {}
    for override in overrides:
        if override.cause.call and not override.cause.origin.in_block:
            by_call.setdefault(override.cause.call, []).append(override)
    return [_note(group, origins, options) for group in by_call.values()]


def variables_for(
    causes: list[Cause], libraries: list[str], origins: Origins
) -> str | None:
    """Return the variables with which revert undoes a call or an import, if it can.

    `libraries` are those whose settings were changed, with "" for logging.
    """
    variables = []
    if causes[0].caller or not causes[0].origin.importing:
        name = _entry_for_calls(causes, origins)
        if not name:
            return None
        variables.append(assignment("LOGGUARD_CALLS", name))
    if any(libraries):
        watched = sorted(set(filter(None, libraries)))
        variables.append(assignment("LOGGUARD_WATCH", ",".join(watched)))
    return together(*variables)


def _note(overrides: list[Override], origins: Origins, options: Options) -> Note:
    cause = overrides[0].cause
    assert cause.caller
    lines = []
    shown = overrides[:_MOST_LISTED]
    for override, following in itertools.zip_longest(shown, shown[1:]):
        lines += _override_lines(override)
        is_shared = following and _place(following.yours) == _place(override.yours)
        if override.yours and not is_shared:
            lines += quoted("  your line", override.yours)
    if len(overrides) > _MOST_LISTED:
        lines.append(f"and {len(overrides) - _MOST_LISTED} more")
    lines += quoted("your call", cause.caller)
    libraries = [override.setting.library for override in overrides]
    variables = variables_for(
        [override.cause for override in overrides], libraries, origins
    )
    if not variables:
        lines.append("no entry of `calls` would undo that")
        lines.append('to have it undone, make the call in a guard("revert") block')
    elif options.undoes:
        lines += ["to have it undone, set", f"  {variables}"]
    else:
        lines += [f"{options.entry_point.remedy}, together with", f"  {variables}"]
    library = library_name(cause.code)
    return Note(
        f"a call into {library} has overridden your logging set-up", tuple(lines)
    )


def _override_lines(override: Override) -> list[str]:
    lines = [f"it {in_words(override)}"]
    frame = override.cause.frames[0]
    if override.cause.origin.seen_by_hook:
        lines += quoted("  its line", frame)
    else:
        lines.append(
            f"  its line  is not known, but came before {_place(frame)} was done"
        )
    for outer in override.cause.origin.places()[1:]:
        if outer in override.cause.frames:  # the first is then only a helper's
            lines += quoted("  called by", outer)
    return lines


def _place(frame: Frame | None) -> str | None:
    return place(frame.file, frame.line) if frame else None


def in_words(override: Override) -> str:
    """Return what the library did, as the rest of a sentence about it."""
    template = _WORDING[override.kind]
    return template.format(
        what=_what(override), values=_values(override), target=override.target
    )


def _what(override: Override) -> str:
    setting = override.setting
    if setting.library:
        return f"{setting.library} {override.target}"
    if setting.holder == Holder.ROOT:
        return f"root {override.key}"
    if setting.holder in (Holder.LOGGER, Holder.HANDLER):
        return f"{override.key} of {override.target}"
    return f"setting {setting.name}"


def _values(override: Override) -> str:
    if not isinstance(override.before, int):  # a level or a switch
        return ""
    now = override.setting.read(override.subject).get(override.key, MISSING)
    return f": {override.setting.show(override.before)} -> {override.setting.show(now)}"


def _entry_for_calls(causes: list[Cause], origins: Origins) -> str | None:
    """Return the entry of `calls` that would undo all of one call's changes.

    It is the innermost function that has a name and was running for each change. An
    outer one may never return: uvicorn.run() does not, so Config is suggested.
    But where a log call has implied basicConfig(), it is the outermost.

    A function that went on to run the user's code is never suggested. Its changes would
    be undone too late, and meanwhile double every record.
    """
    first = causes[0]
    routes = [_route(cause.origin, first.caller) for cause in causes]
    for overwrite in _overwrites_that_matter(causes, origins):
        route = _route(overwrite.origin, first.caller)
        if not overwrite.origin.seen_by_hook:  # it was found later, perhaps further in
            route = route[: find_editor(overwrite.setting, overwrite.key, route) + 1]
        routes.append(route)
    shared = list(_shared_start([route for route in routes if route]))
    if not first.caller:
        shared = _launcher_set_up(first, origins)
    returned = [frame for frame in shared if frame.code not in origins.still_running]
    names = list(filter(None, map(_name, returned)))
    if not names:
        return None
    # logging.debug() calls basicConfig() where root has no handler. Once that is
    # undone, the next such line does it again.
    return names[0] if first.origin.is_implied else names[-1]


def _launcher_set_up(cause: Cause, origins: Origins) -> list[Frame]:
    """Return the function in which a launcher made all of its changes, if there is one.

    To undo only some of them can leave no handler at all. The function must call
    logging itself, since one that is further out may run for ever.
    """
    made = [
        overwrite.origin
        for _, overwrites in origins.overwrites()
        for overwrite in overwrites
        if overwrite.origin.package == cause.origin.package
        and overwrite.earlier
        and overwrite.earlier.package != cause.origin.package
    ]
    stacks = [[frame.code for frame in origin.frames] for origin in made]
    callers = [origin.caller for origin in made if origin.caller]
    return [one for one in callers if all(one.code in stack for stack in stacks)][:1]


def _overwrites_that_matter(
    causes: list[Cause], origins: Origins
) -> Iterator[Overwrite]:
    """Yield the overwrites of the causes, and those of every global setting."""
    own = {cause.origin for cause in causes}
    for _, overwrites in origins.overwrites():
        for overwrite in overwrites:
            is_global = overwrite.setting.holder not in (Holder.LOGGER, Holder.HANDLER)
            if is_global or overwrite.origin in own:
                yield overwrite


def _route(origin: Origin, caller: Frame | None) -> list[Frame]:
    """Return the frames below a caller, outermost first, if the change came from it."""
    for index, frame in enumerate(origin.frames):
        if caller and frame.code is caller.code and frame.offset == caller.offset:
            return list(reversed(origin.frames[:index]))
    return []


def _shared_start(routes: list[list[Frame]]) -> Iterator[Frame]:
    for frames in zip(*routes, strict=False):
        if any(frame.code is not frames[0].code for frame in frames):
            return
        yield frames[0]


def _name(frame: Frame) -> str | None:
    """Return the entry that names a frame's function, if it has a name."""
    namespace = peek(sys.modules.get(frame.module), "__dict__")
    if not isinstance(namespace, dict):
        return None
    function = namespace.get(frame.function)
    if _runs(frame, function):
        # After `public = decorator(function)`, callers do not come by this name.
        for name, value in list(namespace.items()):
            if inspect.isfunction(value) and peek(value, "__wrapped__") is function:
                return f"{frame.module}:{name}" if _runs(frame, value) else None
        return f"{frame.module}:{frame.function}"
    for name, value in list(namespace.items()):
        is_class = issubclass(type(value), type)
        if is_class and _runs(frame, vars(value).get(frame.function)):
            method = "" if frame.function == "__init__" else f".{frame.function}"
            return f"{frame.module}:{name}{method}"
    return None


def _runs(frame: Frame, value: object) -> bool:
    """Return whether a wrapper around the value would hold all of a frame's code."""
    if isinstance(value, (staticmethod, classmethod)):
        value = value.__func__
    if not inspect.isfunction(value) or inspect.isasyncgenfunction(value):
        return False
    inner = inspect.unwrap(value)
    # A context manager's code runs only after its function has returned.
    is_deferred = inner is not value and inspect.isgeneratorfunction(inner)
    return getattr(inner, "__code__", None) is frame.code and not is_deferred
