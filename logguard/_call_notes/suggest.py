"""Which function to suggest for `calls`."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._watch.handlers import LOG_CALLS
from .._watch.setting_types import Holder, peek
from .evidence import find_editor

if TYPE_CHECKING:
    from .._record.origins import Origins, Trace
    from .._record.stacks import Origin, Step
    from .causes import Cause


def suggest(causes: list[Cause], origins: Origins) -> str | None:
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
