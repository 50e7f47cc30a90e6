"""Where each value came from, and the changes that can still be taken out again.

A value that stands has only an `Origin`, which holds nothing alive. A change that may be a finding waits in
the `Ledger`, with its whole stack, until its import ends. There a value is its base with the later writes
replayed, so that to undo one is to replay without it, which keeps what others did meanwhile.
"""

from __future__ import annotations

import sys
import weakref

from .._stack import callers, clock, is_machinery, module_of, outward, within
from .settings import Change

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .._judge.policy import Charge
    from .._stack import Scope
    from .settings import Setting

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


class Write:
    """It is unjudged while it has only a `site`, guilty with a `charge`, and stands with neither."""

    __slots__ = ("aside", "cell", "change", "charge", "origin", "site")

    def __init__(self, cell: Cell, change: Change, origin: Origin | None, site: Site | None) -> None:
        self.cell, self.change, self.origin, self.site = cell, change, origin, site
        self.charge: Charge | None = None
        self.aside: object = None  # what it is out of force for

    @property
    def root(self) -> Scope | None:
        return self.charge and self.charge.root


class Cell:
    """One attribute of one object."""

    __slots__ = ("base", "key", "setting", "subject", "value", "writes")

    def __init__(self, change: Change) -> None:
        self.setting, self.subject, self.key = change.setting, change.subject, change.key
        self.base = self.value = change.before
        self.writes: list[Write] = []

    def catch_up(self, value: Any) -> None:
        """Take in what happened to a list while nobody looked."""
        if not self.setting.scalar and not self.setting.same(self.value, value):
            drift = Change(self.setting, self.subject, self.key, self.value, value)
            self.writes.append(Write(self, drift, None, None))
            self.value = value


class Ledger:
    def __init__(self) -> None:
        self.cells: dict[tuple[int, Setting, object], Cell] = {}
        self.unjudged: list[Write] = []

    def cell(self, subject: object, setting: Setting, key: object) -> Cell | None:
        return self.cells.get((id(subject), setting, key))

    def standing(self, subject: object, setting: Setting, key: object) -> Any:
        """A value as it was before any write that is still open."""
        cell = self.cell(subject, setting, key)
        return cell.base if cell else setting.read(subject)[key]

    def record(self, change: Change, origin: Origin, site: Site | None) -> Write | None:
        """Add a change that has happened. With no site, it stands."""
        cell = self.cell(change.subject, change.setting, change.key)
        if cell is None:
            if site is None:
                commit(change, origin)
                return None
            cell = self.cells[id(change.subject), change.setting, change.key] = Cell(change)
        cell.catch_up(change.before)
        cell.value = change.after
        cell.writes.append(write := Write(cell, change, origin, site))
        if site is None:
            self.rule(write, None)
        else:
            self.unjudged.append(write)
        return write

    def rule(self, write: Write, charge: Charge | None) -> None:
        """Mark a write as guilty, or as standing, and forget what that makes moot."""
        cell = write.cell
        write.charge = charge
        if charge is None:
            write.site = None
        if write not in cell.writes:
            return
        if charge is None and cell.setting.scalar:
            del cell.writes[: cell.writes.index(write)]
        else:
            _erase_loop(cell, write)
        self.fold(cell)

    def fold(self, cell: Cell) -> None:
        """Move the writes that stand into the base, and drop a cell that has no others."""
        while cell.writes and cell.writes[0].site is None:
            write = cell.writes.pop(0)
            cell.base = cell.setting.apply(cell.base, write.change)
            if write.origin:
                commit(write.change, write.origin)
        if not cell.writes:
            self.cells.pop((id(cell.subject), cell.setting, cell.key), None)


def _erase_loop(cell: Cell, last: Write) -> None:
    """A save and restore is no change, and a line that runs over and over is one."""
    end = cell.writes.index(last)
    for index in reversed(range(end)):
        write = cell.writes[index]
        if write.root is not last.root or write.aside is not None or (write.site and not write.charge):
            break
        if cell.setting.same(write.change.before, last.change.after):
            del cell.writes[index : end + 1]
            return
    previous = cell.writes[end - 1] if end else last
    if previous is not last and last.charge and previous.charge == last.charge and previous.aside is None:
        before, after = previous.change.before, last.change.after
        last.change = Change(cell.setting, cell.subject, cell.key, before, after)
        del cell.writes[end - 1]
