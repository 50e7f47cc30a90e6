"""Where a change was made: its frames, kept as data."""

from __future__ import annotations

import sys
from itertools import islice
from types import FunctionType

from .._base.frames import (
    callers,
    home_of,
    is_machinery,
    is_stdlib,
    is_stdlib_file,
    module_of,
    outward,
    runs_stdlib,
    top_level,
)
from .._watch.scopes import clock, open_blocks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import CodeType, FrameType

    from .._watch.scopes import Scope

_MOST_STEPS = 32
_MUTATOR_PREFIXES = ("set", "add", "remove", "close", "__setattr__")


class Step:
    """One frame. `home` is its module's file, which `file` is not in generated code."""

    __slots__ = (
        "code",
        "file",
        "function",
        "home",
        "line",
        "module",
        "offset",
    )

    def __init__(self, frame: FrameType) -> None:
        self.module = module_of(frame)
        self.home = home_of(frame)
        self.code: CodeType | None = frame.f_code
        self.offset = frame.f_lasti
        self.function = frame.f_code.co_name
        self.file = frame.f_code.co_filename
        self.line = frame.f_lineno

    @property
    def is_stdlib(self) -> bool:
        """Return whether it runs code of the standard library."""
        return is_stdlib_file(self.file) or is_stdlib(self.module, self.home)


class Origin:
    """Where a change was made.

    `steps` lead outward, as far as the top level of the module that was running.
    If the change was not `witnessed`, they are those of the moment it was found.
    With `keeps_code`, they are kept even where they are all one package's.
    `routines` are the functions of logging's own that were on the way.
    """

    __slots__ = ("importing", "in_block", "routines", "steps", "time", "witnessed")

    def __init__(
        self,
        scope: Scope | None,
        frame: FrameType | None,
        subject: object = None,
        witnessed: bool = True,
        keeps_code: bool = False,
        most_steps: int = _MOST_STEPS,
    ) -> None:
        self.importing = (scope.name, scope.file) if scope else None
        self.in_block = bool(scope and open_blocks and scope.block())
        self.witnessed = witnessed
        self.time = next(clock)
        caller, self.routines = find_caller(frame, subject)
        needs_stack = keeps_code or not witnessed
        if caller and not needs_stack and _is_all_one_package(caller):
            # Nobody has called another package, so the line says it all. A module's
            # top-level code can be large, and is let go.
            self.steps: tuple[Step, ...] = (Step(caller),)
            self.steps[0].code = None
        else:
            self.steps = tuple(map(Step, islice(callers(caller), most_steps)))

    @property
    def caller(self) -> Step | None:
        """Return the step that called logging, if that is known."""
        return self.steps[0] if self.witnessed and self.steps else None

    @property
    def package(self) -> str:
        """Return the top-level name of the innermost step."""
        return top_level(self.steps[0].module) if self.steps else ""

    def crosses_packages(self) -> bool:
        """Return whether one package has called another on the way."""
        return any(top_level(step.module) != self.package for step in self.steps)

    def lines(self) -> tuple[object, ...]:
        """Return what two origins have in common if the same call made them."""
        return tuple((step.file, step.line) for step in self.steps)

    def places(self) -> list[Step]:
        """Return the caller and then, if it acted for another package, that one."""
        if not self.caller:
            return []
        # In a spawned worker, `__main__` is only the line that has started it.
        skipped = (
            {self.package, "__main__"}
            if self.package == "__mp_main__"
            else {self.package}
        )
        others = [step for step in self.steps if top_level(step.module) not in skipped]
        return [self.caller, *others[:1]]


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


def _is_all_one_package(caller: FrameType) -> bool:
    """Return whether one package's code leads from a module's top level to a frame."""
    if runs_stdlib(caller):
        return False
    package = top_level(module_of(caller))
    for frame in outward(caller):
        if top_level(module_of(frame)) != package:
            return False
        if frame.f_code.co_name == "<module>":
            break
    return True


def _is_override(frame: FrameType, subject: object) -> bool:
    """Return whether it is a subclass's setLevel() or close(), which only passes on."""
    name = frame.f_code.co_name
    if not name.startswith(_MUTATOR_PREFIXES):
        return False
    return any(_runs(frame, vars(kind).get(name)) for kind in type(subject).__mro__)


def _is_wrapper(frame: FrameType, routines: Iterable[str]) -> bool:
    """Return whether it wraps a function such as basicConfig(), and is calling it."""
    for name in routines:
        for module in "logging", "logging.config":
            if _runs(frame, getattr(sys.modules.get(module), name, None)):
                return True
    return False


def _runs(frame: FrameType, function: object) -> bool:
    while isinstance(function, FunctionType):
        if function.__code__ is frame.f_code:
            return True
        function = getattr(function, "__wrapped__", None)
    return False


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
