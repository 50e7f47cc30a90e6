"""Where each change was made, and so who set each value that is in effect.

All of it is plain data: it keeps no frame, logger or handler alive.
"""

from __future__ import annotations

import sys
import weakref
from types import FunctionType

from ..._base.frames import (
    MISSING,
    home_of,
    is_machinery,
    module_of,
    outward,
    runs_stdlib,
    top_level,
)
from ..watch.scopes import clock, open_blocks
from ..watch.setting_types import is_null

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType, FrameType
    from typing import Any

    from ..watch.scopes import Scope
    from ..watch.setting_types import Change, Setting


_MOST_FRAMES = 32
_MOST_RUNNING = 10_000
_ROUTINES: dict[tuple[str, ...], tuple[str, ...]] = {}  # one copy of each
_MUTATOR_PREFIXES = ("set", "add", "remove", "close", "__setattr__")

LOG_CALLS = {"critical", "debug", "error", "exception", "info", "log", "warning"}

CONFIGURE = {"basicConfig", "dictConfig", "fileConfig"}
CREATED = "created"  # the key for where a handler or a logger was made

_MOST_OVERWRITES = 32  # for each subject, and for calls of basicConfig()


class Frame:
    """What is kept of a live frame. Unlike that, it keeps no local variable alive."""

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
        """Return whether it is the basicConfig() that `logging.info()` may call."""
        return not LOG_CALLS.isdisjoint(self.routines)

    @property
    def disables_existing_loggers(self) -> bool:
        """Return whether it is that step of dictConfig() or fileConfig()."""
        return "_handle_existing_loggers" in self.routines

    def crosses_packages(self) -> bool:
        """Return whether one package has called another on the way to the change."""
        if len(self.frames) < 2:
            return False
        package = self.package
        return any(top_level(frame.module) != package for frame in self.frames)

    def shrink(self) -> None:
        """Keep only the calling line, if no package called another on the way.

        Only notes on calls need more, and a module's top-level code can be large.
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
) -> Origin:
    """Return the origin of a change that needs no judging, and so no whole stack."""
    caller, routines = _find_caller(live, subject)
    if shrinks and seen_by_hook and caller and _stays_in_package(caller):
        most_frames = 1  # the rest would go anyway, and their lines are slow to find
    every = (Frame(one) for one in outward(caller) if not is_machinery(one))
    frames = _up_to_top_level(every, most_frames)
    origin = Origin(scope, frames, routines, seen_by_hook)
    if shrinks:
        origin.shrink()
    return origin


def who_sets_up(live: FrameType, handler: object) -> FrameType | None:
    """Return the frame that calls basicConfig() or the like, or makes a handler.

    Nobody has called the basicConfig() that `logging.info()` implies.
    """
    constructors = [vars(kind).get("__init__") for kind in type(handler).__mro__]
    for frame in outward(live):
        if top_level(module_of(frame)) in ("logging", "logguard"):
            if frame.f_code.co_name in LOG_CALLS:
                return None
            continue
        is_constructor = any(_runs(frame, one) for one in constructors)
        if not is_constructor and not _is_wrapper(frame, CONFIGURE):
            return frame
    return None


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
    live: FrameType | None, subject: object
) -> tuple[FrameType | None, tuple[str, ...]]:
    """Return the frame that called logging, and logging's functions on the way."""
    routines: list[str] = []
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


class Overwrite:
    """A change in which two packages had a part. Notes on calls are made from these.

    Say that the application sets root's level to INFO, and `sdk.connect()` then sets it
    to DEBUG. `origin` is the line in sdk, `earlier` is the application's, and `value`
    is INFO. For a list, `value` is the member that went or came.
    """

    def __init__(
        self, change: Change, origin: Origin, earlier: Origin | None, value: object
    ) -> None:
        self.setting: Setting = change.setting
        self.key = change.key
        self.origin = origin
        self.earlier = earlier
        self.is_removal = any(member is value for member in change.removed())
        self.plain_value = MISSING  # one such as a level, which no weak reference takes
        self._reference: Callable[[], object] | None = None
        try:
            self._reference = weakref.ref(value)
        except TypeError:
            self.plain_value = value

    def is_about(self, value: object) -> bool:
        """Return whether a value or a member is the one that went or came."""
        if self._reference:
            return value is not None and self._reference() is value
        if self.setting.replaces_whole:
            return self.setting.same(self.plain_value, value)
        return self.plain_value is value


class IgnoredConfig:
    """A basicConfig() that did nothing, and who had set root's handlers and level."""

    def __init__(
        self, origin: Origin, handlers: list[Origin | None], level: Origin | None
    ) -> None:
        self.level = level
        self.origin = origin
        self.handlers = handlers


class _Entry(weakref.ref["Any"]):
    """A weak reference to a logger or a handler, with what is known of that."""

    __slots__ = ("number", "origins", "overwrites")

    number: int  # the id, which cannot be asked for once the object is gone
    origins: dict[object, Origin]
    overwrites: dict[object, Overwrite]


class Origins:
    """The origin of each value and each member of a list, and who replaced whose."""

    def __init__(self) -> None:
        # By id, as a handler's class may define equality, or no hash.
        self._entries: dict[int, _Entry] = {}
        self._gone: list[Any] = []  # the entries whose subject has been collected
        self.ignored_configs: dict[object, IgnoredConfig] = {}
        # The functions that were on the stack as the user's code set up or logged.
        self.still_running: set[CodeType] = set()

    def find(
        self, subject: object, key: object, member: object = None
    ) -> Origin | None:
        """Return the origin of an attribute's value, or of one member of its list."""
        entry = self._entries.get(id(subject))
        if not entry or entry() is not subject:
            return None
        return entry.origins.get(key if member is None else (key, id(member)))

    def remember(self, subject: object, key: object, origin: Origin) -> None:
        """Keep an origin for as long as its subject lives."""
        self._entry(subject).origins[key] = origin

    def commit(self, change: Change, origin: Origin) -> None:
        """Keep the origin of a change that will not be undone."""
        table = self._entry(change.subject).origins
        if change.setting.replaces_whole:
            self._note_overwrite(change, origin, table.get(change.key), change.before)
        table[change.key] = origin
        for member in change.removed():
            earlier = table.pop((change.key, id(member)), None)
            if not is_null(member):  # whose loss changes no log
                self._note_overwrite(change, origin, earlier, member)
        for member in change.added():
            table[change.key, id(member)] = origin
            self._note_overwrite(change, origin, None, member)

    def overwrites(self) -> list[tuple[object, list[Overwrite]]]:
        """Return each subject that has overwrites, with those, oldest first."""
        found = []
        for entry in list(self._entries.values()):
            subject = entry()
            if entry.overwrites and subject is not None:
                found.append((subject, list(entry.overwrites.values())))
        return found

    def note_running(self, live: FrameType | None) -> None:
        """Remember that the callers of a frame have not returned yet."""
        if len(self.still_running) < _MOST_RUNNING:
            self.still_running.update(frame.f_code for frame in outward(live))

    def ignore_config(self, ignored: IgnoredConfig) -> bool:
        """Keep a basicConfig() that did nothing. Return whether its line is new."""
        key = ignored.origin.lines()
        if key in self.ignored_configs or len(self.ignored_configs) >= _MOST_OVERWRITES:
            return False
        self.ignored_configs[key] = ignored
        return True

    def _note_overwrite(
        self, change: Change, origin: Origin, earlier: Origin | None, value: object
    ) -> None:
        is_call = origin.crosses_packages()
        replaces_another = earlier is not None and earlier.package != origin.package
        if not is_call and not replaces_another:
            return
        overwrites = self._entry(change.subject).overwrites
        overwrite = Overwrite(change, origin, earlier, value)
        lines = origin.lines(), earlier and earlier.lines()
        key = change.key, overwrite.is_removal, lines
        # The same lines again take the place of their last time, at the end.
        if overwrites.pop(key, None) or len(overwrites) < _MOST_OVERWRITES:
            overwrites[key] = overwrite

    def _entry(self, subject: object) -> _Entry:
        while self._gone:
            gone = self._gone.pop()
            number = gone.number
            if self._entries.get(number) is gone:
                del self._entries[number]
        number = id(subject)
        if number not in self._entries:
            # The callback is C code: in Python code, a signal's error would be lost.
            entry = _Entry(subject, self._gone.append)
            entry.number, entry.origins, entry.overwrites = number, {}, {}
            self._entries[number] = entry
        return self._entries[number]
