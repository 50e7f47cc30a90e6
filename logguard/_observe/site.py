"""Where a change was made: the stack at that moment, as plain data."""

from __future__ import annotations

import sys

from .._frames import is_machinery, module_of, outward

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .._scopes import Scope


class Step:
    """One frame. `home` is its module's file, which is not `file` for generated code."""

    __slots__ = ("file", "function", "home", "line", "module")

    def __init__(self, frame: FrameType) -> None:
        self.module, self.function = module_of(frame), frame.f_code.co_name
        self.file, self.line = frame.f_code.co_filename, frame.f_lineno
        home = frame.f_globals.get("__file__")
        self.home = home if isinstance(home, str) else self.file


class Site:
    """The scopes and steps that led to a change, outermost first.

    `witnessed` is false for a change that was found afterwards: the steps are then those of a later moment.
    """

    __slots__ = ("chain", "depths", "routines", "steps", "witnessed")

    def __init__(self, scope: Scope, frame: FrameType | None, subject: object, witnessed: bool) -> None:
        self.chain, self.witnessed = scope.chain(), witnessed
        self.routines: set[str] = set()  # the functions of logging's own that were on the way
        steps: list[Step] = []
        marks = {scope.frame: scope for scope in self.chain}
        inside: dict[Scope, int] = {}
        for current in outward(frame):
            if not is_machinery(current):
                if steps or not (_is_method(current, subject) or _stands_in(current, self.routines)):
                    steps.append(Step(current))
            elif not steps:
                self.routines.add(current.f_code.co_name)
            if current in marks:
                inside[marks[current]] = len(steps)
        self.steps = steps[::-1]
        self.depths = {scope: len(steps) - count for scope, count in inside.items()}

    def inside(self, scope: Scope) -> list[Step]:
        return self.steps[self.depths.get(scope, 0) :]


def _is_method(frame: FrameType, subject: object) -> bool:
    """An override of setLevel() or close() acts for its caller."""
    methods = (vars(kind).get(frame.f_code.co_name) for kind in type(subject).__mro__)
    return any(_runs(frame, method) for method in methods)


def _stands_in(frame: FrameType, routines: set[str]) -> bool:
    """So does a wrapper around basicConfig() or dictConfig(), while it passes the call on."""
    homes = [sys.modules.get(name) for name in ("logging", "logging.config")]
    return any(_runs(frame, getattr(home, name, None)) for home in homes for name in routines)


def _runs(frame: FrameType, function: object) -> bool:
    while type(function) is type(_runs):
        if function.__code__ is frame.f_code:
            return True
        function = getattr(function, "__wrapped__", None)
    return False
