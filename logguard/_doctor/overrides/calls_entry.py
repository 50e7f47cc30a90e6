"""The entry of `calls` with which revert would undo what a library's call did."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FrameType

from ..._base.frames import outward, peek
from ..._base.shell import assignment, together
from ..._features import for_doctor
from ..._features.for_doctor import Overwrite
from ..._guard.record.origins import Frame, Origin
from ..._guard.watch.setting_types import Holder
from .causes import Cause
from .guesses import find_editor

_MOST_RUNNING = 10_000

# The functions that were on the stack as the user's code set up logging, or logged.
_still_running: set[CodeType] = set()


def note_running(frame: FrameType) -> None:
    """Remember that the callers of a frame have not returned yet."""
    if len(_still_running) < _MOST_RUNNING:
        _still_running.update(caller.f_code for caller in outward(frame))


def variables_for(cause: Cause, library: str) -> str | None:
    """Return the variables with which revert undoes a call or an import, if it can.

    `library` is the one whose setting was changed, with "" for logging.
    """
    variables = []
    if cause.caller or not cause.origin.importing:
        name = _entry_for_calls(cause)
        if not name:
            return None
        variables.append(assignment("LOGGUARD_CALLS", name))
    if library:
        variables.append(assignment("LOGGUARD_WATCH", library))
    return together(*variables)


def _entry_for_calls(cause: Cause) -> str | None:
    """Return the entry of `calls` that would undo all of one call's changes.

    It is the innermost function that has a name and was running for each change. An
    outer one may never return: uvicorn.run() does not, so Config is suggested.
    But where a log call has implied basicConfig(), it is the outermost.

    A function that went on to run the user's code is never suggested. Its changes would
    be undone too late, and meanwhile double every record.
    """
    routes = [_route(cause.origin, cause.caller)]
    for overwrite in _overwrites_that_matter(cause):
        route = _route(overwrite.origin, cause.caller)
        if not overwrite.origin.seen_by_hook:  # it was found later, perhaps further in
            route = route[: find_editor(overwrite.setting, overwrite.key, route) + 1]
        routes.append(route)
    shared = list(_shared_start([route for route in routes if route]))
    if not cause.caller:
        shared = _launcher_set_up(cause)
    returned = [frame for frame in shared if frame.code not in _still_running]
    names = list(filter(None, map(_name, returned)))
    if not names:
        return None
    # logging.debug() calls basicConfig() where root has no handler. Once that is
    # undone, the next such line does it again.
    return names[0] if cause.origin.is_implied else names[-1]


def _launcher_set_up(cause: Cause) -> list[Frame]:
    """Return the function in which a launcher made all of its changes, if there is one.

    To undo only some of them can leave no handler at all. The function must call
    logging itself, since one that is further out may run for ever.
    """
    made = [
        overwrite.origin
        for _, table in for_doctor.overwrites.items()
        for overwrite in table.values()
        if overwrite.origin.package == cause.origin.package
        and overwrite.earlier
        and overwrite.earlier.package != cause.origin.package
    ]
    stacks = [[frame.code for frame in origin.frames] for origin in made]
    callers = [origin.caller for origin in made if origin.caller]
    return [
        caller for caller in callers if all(caller.code in stack for stack in stacks)
    ][:1]


def _overwrites_that_matter(cause: Cause) -> Iterator[Overwrite]:
    """Yield the overwrites of the cause, and those of every global setting."""
    for _, table in for_doctor.overwrites.items():
        for overwrite in table.values():
            is_global = overwrite.setting.holder not in (Holder.LOGGER, Holder.HANDLER)
            if is_global or overwrite.origin is cause.origin:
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
