"""Changes that wait for their import to end, in order, so that any of them can be taken out again.

A value is always its base with the writes after it replayed. Undoing one write is replaying without it,
which leaves in place whatever the application or another thread did meanwhile.
"""

from __future__ import annotations

from . import origins
from .settings import Change

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .._judge.policy import Charge
    from .._stack import Scope
    from .origins import Origin, Site
    from .settings import Setting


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
                origins.commit(change, origin)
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
                origins.commit(write.change, write.origin)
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
