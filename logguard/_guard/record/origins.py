"""Where each change was made, and so who set each value that is in effect.

All of it is plain data: it keeps no frame, logger or handler alive.
"""

from __future__ import annotations

import sys
import weakref
from types import FunctionType

from ..._base.frames import (
    home_of,
    is_machinery,
    module_of,
    outward,
    runs_stdlib,
    top_level,
)
from .. import events
from ..watch.scopes import clock, open_blocks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import CodeType, FrameType
    from typing import Any

    from ..watch.scopes import Scope
    from ..watch.setting_types import Change


_MOST_FRAMES = 32
_ROUTINES: dict[tuple[str, ...], tuple[str, ...]] = {}  # one copy of each
_MUTATOR_PREFIXES = ("set", "add", "remove", "close", "__setattr__")

LOG_CALLS = {"critical", "debug", "error", "exception", "info", "log", "warning"}

CONFIGURE = {"basicConfig", "dictConfig", "fileConfig"}
CREATED = "created"  # the key for where a handler or a logger was made


class Frame:
    """A copy of the facts of a live frame, which keeps no local variable alive."""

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

    def __init__(self, live: FrameType) -> None:
        self.module = module_of(live)
        self.home = home_of(live)  # the module's file: generated code has another
        self.is_stdlib = runs_stdlib(live)
        self.code: CodeType | None = live.f_code
        self.offset = live.f_lasti
        self.function = live.f_code.co_name
        self.file = live.f_code.co_filename
        self.line = live.f_lineno


class Origin:
    """Who set a value. One is kept for every value in effect, so it is small.

    Say that app.py calls `sdk.connect()`, which calls `logging.basicConfig()`. Then
    `frames` are connect() and the top level of app.py, in that order, and `routines`
    are the functions of logging that led to the change: addHandler and basicConfig.

    A change such as `handlers.clear()` is not `seen_by_hook`. Its frames are those of
    the later moment at which the change was found.
    """

    __slots__ = ("frames", "importing", "in_block", "routines", "seen_by_hook", "time")

    def __init__(
        self,
        scope: Scope | None,
        frames: list[Frame],
        routines: tuple[str, ...],
        seen_by_hook: bool,
    ) -> None:
        self.importing = (scope.name, scope.file) if scope else None
        self.in_block = bool(scope and open_blocks and scope.block())
        self.seen_by_hook = seen_by_hook
        self.time = next(clock)
        self.frames = tuple(frames)
        self.routines = _ROUTINES.setdefault(routines, routines)

    @property
    def caller(self) -> Frame | None:
        """Return the frame that called logging, if that is known."""
        return self.frames[0] if self.seen_by_hook and self.frames else None

    @property
    def package(self) -> str:
        """Return the top-level name of the innermost frame's module."""
        return top_level(self.frames[0].module) if self.frames else ""

    @property
    def is_implied(self) -> bool:
        """Return whether a log call such as `logging.info()` called basicConfig()."""
        return not LOG_CALLS.isdisjoint(self.routines)

    @property
    def disables_existing_loggers(self) -> bool:
        """Return whether dictConfig() or fileConfig() was disabling loggers."""
        return "_handle_existing_loggers" in self.routines

    def crosses_packages(self) -> bool:
        """Return whether one package has called another on the way to the change."""
        if len(self.frames) < 2:
            return False
        package = self.package
        return any(top_level(frame.module) != package for frame in self.frames)

    def shrink(self) -> None:
        """Keep only the calling line, if no package called another on the way.

        Only `doctor` needs more, and a module's top-level code can be large.
        """
        if self.caller and not self.crosses_packages():
            self.caller.code = None
            self.frames = self.frames[:1]

    def lines(self) -> tuple[object, ...]:
        """Return a key that two origins share if the same lines led to both."""
        return tuple((frame.file, frame.line) for frame in self.frames)

    def places(self) -> list[Frame]:
        """Return the caller and, if it acted for another package, that one's frame."""
        if not self.caller:
            return []
        skipped = {self.package}
        if self.package == "__mp_main__":
            skipped.add("__main__")  # which is only the line that starts the worker
        for frame in self.frames:
            if top_level(frame.module) not in skipped:
                return [self.caller, frame]
        return [self.caller]


class CallStack:
    """The whole way to a change that may be a finding, kept until it is judged.

    Both `chain`, the imports and blocks that were running, and `frames` have the
    outermost first. `depths` says how many of the frames lie outside each scope.
    """

    __slots__ = ("chain", "depths", "frames", "in_handler", "routines", "seen_by_hook")

    def __init__(
        self, scope: Scope, live: FrameType | None, subject: object, seen_by_hook: bool
    ) -> None:
        self.chain = scope.chain()
        self.seen_by_hook = seen_by_hook
        self.in_handler = False  # whether a handler did it, as it handled a record
        caller, self.routines = _find_caller(live, subject)
        scopes = {outer.frame: outer for outer in self.chain}
        frames: list[Frame] = []
        frames_inside: dict[Scope, int] = {}
        for current in outward(live):
            if not is_machinery(current):
                if frames or current is caller:
                    frames.append(Frame(current))
            elif current.f_code.co_name == "callHandlers" and not frames_inside:
                self.in_handler = True
            if current in scopes:
                frames_inside[scopes[current]] = len(frames)
        self.frames = frames[::-1]
        self.depths = {
            scope: len(frames) - count for scope, count in frames_inside.items()
        }

    def origin(self, shrinks: bool) -> Origin:
        """Return the part of the stack that outlives the judging."""
        frames = _up_to_top_level(reversed(self.frames), _MOST_FRAMES)
        origin = Origin(self.chain[-1], frames, self.routines, self.seen_by_hook)
        if shrinks:
            origin.shrink()
        return origin


def origin_at(
    scope: Scope | None,
    live: FrameType | None,
    subject: object = None,
    seen_by_hook: bool = True,
    most_frames: int = _MOST_FRAMES,
    shrinks: bool = False,
    routine: str = "",
) -> Origin:
    """Return the origin of a change that needs no judging, and so no whole stack.

    `routine` is a function of logging's that is about to run.
    """
    caller, routines = _find_caller(live, subject, routine)
    if shrinks and seen_by_hook and caller and _stays_in_package(caller):
        most_frames = 1  # the rest would go anyway, and their lines are slow to find
    every = (Frame(frame) for frame in outward(caller) if not is_machinery(frame))
    frames = _up_to_top_level(every, most_frames)
    origin = Origin(scope, frames, routines, seen_by_hook)
    if shrinks:
        origin.shrink()
    return origin


def _stays_in_package(caller: FrameType) -> bool:
    """Return whether one package has all the frames, as far as a module's own code."""
    package = top_level(module_of(caller))
    if package in sys.stdlib_module_names:
        return False
    for frame in outward(caller):
        is_same_module = frame.f_globals is caller.f_globals
        if not is_same_module and top_level(module_of(frame)) != package:
            return False
        if frame.f_code.co_name == "<module>":
            break
    return True


def _up_to_top_level(frames: Iterable[Frame], most: int) -> list[Frame]:
    """Return the frames outside the standard library, as far as a module's own code."""
    found = []
    for frame in frames:
        if frame.is_stdlib:
            continue
        found.append(frame)
        if frame.function == "<module>" or len(found) == most:
            break
    return found


def _find_caller(
    live: FrameType | None, subject: object, routine: str = ""
) -> tuple[FrameType | None, tuple[str, ...]]:
    """Return the frame that called logging, and logging's functions on the way."""
    routines = [routine] if routine else []
    for current in outward(live):
        if is_machinery(current):
            if not module_of(current).startswith("logguard"):
                routines.append(current.f_code.co_name)
        elif not _is_override(current, subject) and not _is_wrapper(current, routines):
            return current, tuple(routines)
    return None, tuple(routines)


def _is_override(live: FrameType, subject: object) -> bool:
    """Return whether a frame runs a subclass's setLevel(), close() or the like."""
    name = live.f_code.co_name
    if not name.startswith(_MUTATOR_PREFIXES):
        return False
    return any(_runs(live, vars(kind).get(name)) for kind in type(subject).__mro__)


def _is_wrapper(live: FrameType, routines: Iterable[str]) -> bool:
    """Return whether a frame runs a wrapper around basicConfig() or the like."""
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


class _Entry(weakref.ref["Any"]):
    """A weak reference to a logger or a handler, with the facts about that object."""

    __slots__ = ("number", "table")

    number: int  # the id, which cannot be asked for once the object is gone
    table: dict[Any, Any]


class BySubject:
    """A dict for each logger or handler, for as long as that lives."""

    def __init__(self) -> None:
        # By id, as a handler's class may define equality, or no hash.
        self._entries: dict[int, _Entry] = {}
        self._gone: list[Any] = []  # the entries whose subject has been collected

    def get(self, subject: object, key: object) -> Any:
        """Return a value of a subject's dict, or None."""
        entry = self._entries.get(id(subject))
        return entry.table.get(key) if entry and entry() is subject else None

    def of(self, subject: object) -> dict[Any, Any]:
        """Return a subject's dict, which is empty at first."""
        while self._gone:
            gone = self._gone.pop()
            number = gone.number
            if self._entries.get(number) is gone:
                del self._entries[number]
        if id(subject) not in self._entries:
            # The callback is C code: in Python code, a signal's error would be lost.
            entry = _Entry(subject, self._gone.append)
            entry.number, entry.table = id(subject), {}
            self._entries[id(subject)] = entry
        return self._entries[id(subject)].table

    def items(self) -> list[tuple[Any, dict[Any, Any]]]:
        """Return each subject that is alive, with a copy of its dict."""
        pairs = [
            (entry(), entry.table.copy()) for entry in list(self._entries.values())
        ]
        return [(subject, table) for subject, table in pairs if subject is not None]

    def clear(self) -> None:
        """Forget every subject."""
        self._entries.clear()


class Origins(BySubject):
    """The origin of each value in effect, and of each member of a list."""

    def find(
        self, subject: object, key: object, member: object = None
    ) -> Origin | None:
        """Return the origin of an attribute's value, or of one member of its list."""
        origin: Origin | None = self.get(
            subject, key if member is None else (key, id(member))
        )
        return origin

    def commit(self, change: Change, origin: Origin) -> None:
        """Keep the origin of a change that will not be undone."""
        events.committed.tell(change, origin)
        table = self.of(change.subject)
        table[change.key] = origin
        for member in change.removed():
            table.pop((change.key, id(member)), None)
        for member in change.added():
            table[change.key, id(member)] = origin
