"""Where changes were made, as plain data that holds nothing alive.

Each value that stands has an `Origin`. One that may be a finding has a `Site` too, with the whole stack.
"""

from __future__ import annotations

import sys
import weakref

from .._stack import callers, clock, is_machinery, module_of, outward, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .._stack import Scope
    from .settings import Change

CREATED = "created"

# By id, as a handler class may define equality, or no hash.
_tables: dict[int, tuple[object, dict[object, Origin]]] = {}


class Origin:
    """`caller` is the module that called logging, and `importing` the module whose top level was running.

    `places` holds the caller's file and line and then, if it acted for another package, that one's.
    It is empty where the change was found afterwards.
    """

    __slots__ = ("caller", "importing", "places", "time")

    def __init__(self, scope: Scope | None, frame: FrameType | None) -> None:
        self.importing = (scope.name, scope.file) if scope else None
        self.caller: tuple[str, str] | None = None
        self.places: tuple[tuple[str, int], ...] = ()
        self.time = next(clock)
        package = None
        for current in callers(frame):
            code, module = current.f_code, module_of(current)
            if package is None or not within(module, package):
                package = module.partition(".")[0]
                self.caller = self.caller or (module, code.co_filename)
                self.places += ((code.co_filename, current.f_lineno),)
            if code.co_name == "<module>" or len(self.places) == 2:
                break


def find(subject: object, key: object, member: object = None) -> Origin | None:
    """The origin of an attribute's value, or of one member of its list."""
    entry = _tables.get(id(subject))
    return entry[1].get(key if member is None else (key, id(member))) if entry else None


def remember(subject: object, key: object, origin: Origin) -> dict[object, Origin]:
    number, forget = id(subject), _tables.pop
    if number not in _tables:
        _tables[number] = weakref.ref(subject, lambda _: forget(number, None)), {}
    table = _tables[number][1]
    table[key] = origin
    return table


def commit(change: Change, origin: Origin) -> None:
    table = remember(change.subject, change.key, origin)
    if not change.setting.scalar:
        for member in change.removed():
            table.pop((change.key, id(member)), None)
        for member in change.added():
            table[change.key, id(member)] = origin


def clear() -> None:
    _tables.clear()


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

    __slots__ = ("chain", "depths", "emitting", "routines", "steps", "witnessed")

    def __init__(self, scope: Scope, frame: FrameType | None, subject: object, witnessed: bool) -> None:
        self.chain, self.witnessed = scope.chain(), witnessed
        self.routines: set[str] = set()  # the functions of logging's own that were on the way
        self.emitting = False  # whether a handler did it, with a record that the scope had only logged
        steps: list[Step] = []
        marks = {scope.frame: scope for scope in self.chain}
        inside: dict[Scope, int] = {}
        for current in outward(frame):
            if not is_machinery(current):
                if steps or not (_is_method(current, subject) or _stands_in(current, self.routines)):
                    steps.append(Step(current))
            else:
                self.routines.update(() if steps else [current.f_code.co_name])
                self.emitting |= not inside and current.f_code.co_name == "callHandlers"
            if current in marks:
                inside[marks[current]] = len(steps)
        self.steps = steps[::-1]
        self.depths = {scope: len(steps) - count for scope, count in inside.items()}


def _is_method(frame: FrameType, subject: object) -> bool:
    """An override of setLevel() or close() acts for its caller."""
    if not frame.f_code.co_name.startswith(("set", "add", "remove", "close", "__setattr__")):
        return False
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
