"""The call stack at a change, kept as data."""

from __future__ import annotations

import sys
from types import FunctionType

from .._frames import home_of, is_machinery, module_of, outward, runs_stdlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import CodeType, FrameType

    from .._scopes import Scope

_MUTATOR_PREFIXES = ("set", "add", "remove", "close", "__setattr__")


class Step:
    """One frame. `home` is its module's file, which `file` is not in generated code."""

    __slots__ = (
        "code",
        "file",
        "function",
        "home",
        "is_stdlib",
        "line",
        "module",
        "offset",
    )

    def __init__(self, frame: FrameType) -> None:
        self.module = module_of(frame)
        self.home = home_of(frame)
        self.is_stdlib = runs_stdlib(frame)
        self.code: CodeType | None = frame.f_code
        self.offset = frame.f_lasti
        self.function = frame.f_code.co_name
        self.file = frame.f_code.co_filename
        self.line = frame.f_lineno


class CallStack:
    """The scopes and the steps that led to a change, outermost first.

    `witnessed` is false for a change that was found afterwards. The steps are then
    those of the moment at which it was found.
    """

    __slots__ = ("chain", "depths", "in_handler", "steps", "witnessed")

    def __init__(
        self, scope: Scope, frame: FrameType | None, subject: object, witnessed: bool
    ) -> None:
        self.chain = scope.chain()
        self.witnessed = witnessed
        self.in_handler = False  # whether a handler did it, as it handled a record
        scopes = {outer.frame: outer for outer in self.chain}
        steps: list[Step] = []
        steps_inside: dict[Scope, int] = {}
        first, _ = find_caller(frame, subject)
        for current in outward(frame):
            if not is_machinery(current):
                if steps or current is first:
                    steps.append(Step(current))
            elif current.f_code.co_name == "callHandlers" and not steps_inside:
                self.in_handler = True
            if current in scopes:
                steps_inside[scopes[current]] = len(steps)
        self.steps = steps[::-1]
        # For each scope, how many steps lie outside it.
        self.depths = {
            scope: len(steps) - count for scope, count in steps_inside.items()
        }


def find_caller(
    frame: FrameType | None, subject: object
) -> tuple[FrameType | None, tuple[str, ...]]:
    """Return the frame that called logging, and logging's functions on the way."""
    routines: list[str] = []
    for current in outward(frame):
        if not is_machinery(current):
            if not _is_override(current, subject) and not _is_wrapper(
                current, routines
            ):
                return current, tuple(routines)
        elif not module_of(current).startswith("logguard"):
            routines.append(current.f_code.co_name)
    return None, tuple(routines)


def _is_override(frame: FrameType, subject: object) -> bool:
    """Return whether it is a subclass's setLevel() or close(), acting for its caller."""
    name = frame.f_code.co_name
    if not name.startswith(_MUTATOR_PREFIXES):
        return False
    return any(_runs(frame, vars(kind).get(name)) for kind in type(subject).__mro__)


def _is_wrapper(frame: FrameType, routines: Iterable[str]) -> bool:
    """Return whether it stands in for a function such as basicConfig(), and calls it."""
    for module in "logging", "logging.config":
        namespace = getattr(sys.modules.get(module), "__dict__", {})
        if any(_runs(frame, namespace.get(name)) for name in routines):
            return True
    return False


def _runs(frame: FrameType, function: object) -> bool:
    while isinstance(function, FunctionType):
        if function.__code__ is frame.f_code:
            return True
        function = getattr(function, "__wrapped__", None)
    return False
