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

_MOST_FRAMES = 32
_MUTATOR_PREFIXES = ("set", "add", "remove", "close", "__setattr__")


class Frame:
    """One live. `home` is its module's file, which `file` is not in generated code."""

    __slots__ = (
        "code",
        "file",
        "function",
        "home",
        "line",
        "module",
        "offset",
    )

    def __init__(self, live: FrameType) -> None:
        self.module = module_of(live)
        self.home = home_of(live)
        self.code: CodeType | None = live.f_code
        self.offset = live.f_lasti
        self.function = live.f_code.co_name
        self.file = live.f_code.co_filename
        self.line = live.f_lineno

    @property
    def is_stdlib(self) -> bool:
        """Return whether it runs code of the standard library."""
        return is_stdlib_file(self.file) or is_stdlib(self.module, self.home)


class Origin:
    """Where a change was made.

    `frames` lead outward, as far as the top level of the module that was running.
    If the change was not `seen_by_hook`, they are those of the moment it was found.
    With `keeps_code`, they are kept even where they are all one package's.
    `routines` are the functions of logging's own that were on the way.
    """

    __slots__ = ("frames", "importing", "in_block", "routines", "seen_by_hook", "time")

    def __init__(
        self,
        scope: Scope | None,
        live: FrameType | None,
        subject: object = None,
        seen_by_hook: bool = True,
        keeps_code: bool = False,
        most_frames: int = _MOST_FRAMES,
    ) -> None:
        self.importing = (scope.name, scope.file) if scope else None
        self.in_block = bool(scope and open_blocks and scope.block())
        self.seen_by_hook = seen_by_hook
        self.time = next(clock)
        caller, self.routines = find_caller(live, subject)
        needs_stack = keeps_code or not seen_by_hook
        if caller and not needs_stack and _is_all_one_package(caller):
            # Nobody has called another package, so the line says it all. A module's
            # top-level code can be large, and is let go.
            self.frames: tuple[Frame, ...] = (Frame(caller),)
            self.frames[0].code = None
        else:
            self.frames = tuple(map(Frame, islice(callers(caller), most_frames)))

    @property
    def caller(self) -> Frame | None:
        """Return the frame that called logging, if that is known."""
        return self.frames[0] if self.seen_by_hook and self.frames else None

    @property
    def package(self) -> str:
        """Return the top-level name of the innermost frame."""
        return top_level(self.frames[0].module) if self.frames else ""

    def crosses_packages(self) -> bool:
        """Return whether one package has called another on the way."""
        return any(top_level(frame.module) != self.package for frame in self.frames)

    def lines(self) -> tuple[object, ...]:
        """Return what two origins have in common if the same call made them."""
        return tuple((frame.file, frame.line) for frame in self.frames)

    def places(self) -> list[Frame]:
        """Return the caller and then, if it acted for another package, that one."""
        if not self.caller:
            return []
        # In a spawned worker, `__main__` is only the line that has started it.
        skipped = (
            {self.package, "__main__"}
            if self.package == "__mp_main__"
            else {self.package}
        )
        others = [
            frame for frame in self.frames if top_level(frame.module) not in skipped
        ]
        return [self.caller, *others[:1]]


def find_caller(
    live: FrameType | None, subject: object
) -> tuple[FrameType | None, tuple[str, ...]]:
    """Return the frame that called logging, and logging's functions on the way."""
    routines: list[str] = []
    for current in outward(live):
        if not is_machinery(current):
            if not _is_override(current, subject) and not _is_wrapper(
                current, routines
            ):
                return current, tuple(routines)
        elif not module_of(current).startswith("logguard"):
            routines.append(current.f_code.co_name)
    return None, tuple(routines)


def _is_all_one_package(caller: FrameType) -> bool:
    """Return whether one package's code leads from a module's top level to a live."""
    if runs_stdlib(caller):
        return False
    package = top_level(module_of(caller))
    for live in outward(caller):
        if top_level(module_of(live)) != package:
            return False
        if live.f_code.co_name == "<module>":
            break
    return True


def _is_override(live: FrameType, subject: object) -> bool:
    """Return whether it is a subclass's setLevel() or close(), which only passes on."""
    name = live.f_code.co_name
    if not name.startswith(_MUTATOR_PREFIXES):
        return False
    return any(_runs(live, vars(kind).get(name)) for kind in type(subject).__mro__)


def _is_wrapper(live: FrameType, routines: Iterable[str]) -> bool:
    """Return whether it wraps a function such as basicConfig(), and is calling it."""
    for name in routines:
        for module in "logging", "logging.config":
            if _runs(live, getattr(sys.modules.get(module), name, None)):
                return True
    return False


def _runs(live: FrameType, function: object) -> bool:
    while isinstance(function, FunctionType):
        if function.__code__ is live.f_code:
            return True
        function = getattr(function, "__wrapped__", None)
    return False


class CallStack:
    """The scopes and the frames that led to a change, outermost first.

    `seen_by_hook` is false for a change that was found afterwards. The frames are then
    those of the moment at which it was found.
    """

    __slots__ = ("chain", "depths", "frames", "in_handler", "seen_by_hook")

    def __init__(
        self, scope: Scope, live: FrameType | None, subject: object, seen_by_hook: bool
    ) -> None:
        self.chain = scope.chain()
        self.seen_by_hook = seen_by_hook
        self.in_handler = False  # whether a handler did it, as it handled a record
        scopes = {outer.frame: outer for outer in self.chain}
        frames: list[Frame] = []
        frames_inside: dict[Scope, int] = {}
        first, _ = find_caller(live, subject)
        for current in outward(live):
            if not is_machinery(current):
                if frames or current is first:
                    frames.append(Frame(current))
            elif current.f_code.co_name == "callHandlers" and not frames_inside:
                self.in_handler = True
            if current in scopes:
                frames_inside[scopes[current]] = len(frames)
        self.frames = frames[::-1]
        # For each scope, how many frames lie outside it.
        self.depths = {
            scope: len(frames) - count for scope, count in frames_inside.items()
        }
