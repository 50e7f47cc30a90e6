"""Takes guilty writes out of force: for a while, or for good."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from .._observe.recorder import Recorder, Turn
from .._observe.settings import BY_NAME, Change, Level, without
from .._shield import Shield
from . import aftercare
from .distributions import locate

if TYPE_CHECKING:
    from .._observe.history import Cell, Site, Write
    from .._stack import Scope
    from .policy import Charge


class Offence(NamedTuple):
    change: Change
    charge: Charge
    site: Site
    reverted: bool


class Undoer:
    def __init__(self, recorder: Recorder) -> None:
        self._ledger, self._watch = recorder.ledger, recorder.watch
        self._aside: dict[object, aftercare.Streams] = {}
        self._levels_moved = False

    def set_aside(self, reason: object, chosen: Callable[[Write], bool]) -> None:
        with Turn():
            writes = [w for w in self._writes() if w.aside is None and _is_undone(w) and chosen(w)]
            for write in writes:
                write.aside = reason
            if writes:
                self._aside.setdefault(reason, {}).update(self._apply(writes, tending=True))
        self._clear_caches()

    def put_back(self, reason: object) -> None:
        if reason in self._aside:
            with Turn():
                writes = [write for write in self._writes() if write.aside is reason]
                for write in writes:
                    write.aside = None
                self._apply(writes, tending=False)
                aftercare.give_back(self._aside.pop(reason))
            self._clear_caches()

    def settle(self, root: Scope, pass_on: Callable[[Charge, str], Charge | None]) -> list[Offence]:
        """End the episode that `root` began. Returns what it came to, oldest first.

        `pass_on` may give a new charge for a write that is only reported.
        """
        with Turn():
            warned = [w for w in self._writes() if w.root is root]
        heirs = {
            w: pass_on(w.charge, w.cell.setting.name)
            for w in warned
            if w.charge and not w.charge.options.undoes
        }
        with Turn():
            writes = [write for write in self._writes() if write.root is root]
            cells = list(dict.fromkeys(write.cell for write in writes))
            lasting = [write for cell in cells for write in _lasting(cell, root)]
            lasting.sort(key=lambda write: write.origin.time if write.origin else 0)
            offences = [
                Offence(w.change, w.charge, w.site, _is_undone(w)) for w in lasting if w.charge and w.site
            ]
            kept = {write for write in lasting if not _is_undone(write)}
            undone = [w for w in writes if w.charge and w.charge.options.undoes and w not in kept]
            for write in undone:
                write.cell.writes.remove(write)
            self._apply(undone, tending=True)
            for write in writes:
                write.charge = heirs.get(write)
                write.site = write.site if write.charge else None
            for cell in cells:
                self._ledger.fold(cell)
        self._clear_caches()
        return offences

    def _writes(self) -> Iterable[Write]:
        return (write for cell in self._ledger.cells.values() for write in cell.writes)

    def _apply(self, writes: list[Write], tending: bool) -> aftercare.Streams:
        streams: aftercare.Streams = {}
        for cell in dict.fromkeys(write.cell for write in writes):
            with Shield():
                self._levels_moved |= _restore(cell) and isinstance(cell.setting, Level)
            self._watch.look(cell.subject, cell.setting)
        for write in writes if tending else ():
            if (charge := write.charge) and charge.root:
                package = locate(charge.module, charge.home)[0]
                streams |= aftercare.tend(write.change, package, (charge.file, charge.line), charge.root)
        self._watch.look(self._watch.manager, BY_NAME["logger_class"])
        return streams

    def _clear_caches(self) -> None:
        if self._levels_moved:
            self._levels_moved = False
            clear_level_caches(self._watch.root, self._watch.manager)


def clear_level_caches(root: logging.Logger, manager: logging.Manager) -> None:
    """As logging does, but without waiting for ever on its lock, since an import's lock is held."""
    lock = getattr(logging, "_lock", None)
    held = lock and lock.acquire(True, 0.5)
    try:
        for logger in root, *manager.loggerDict.copy().values():
            if cache := getattr(logger, "_cache", None):
                cache.clear()
    finally:
        if lock and held:
            lock.release()


def _replay(cell: Cell, writes: list[Write]) -> Any:
    value = cell.base
    for write in writes:
        value = cell.setting.apply(value, write.change)
    return value


def _restore(cell: Cell) -> bool:
    """Make the real value that of the writes in force. Returns whether that changed it."""
    cell.catch_up(cell.setting.read(cell.subject).get(cell.key, cell.value))
    value = _replay(cell, [write for write in cell.writes if write.aside is None])
    if cell.setting.same(value, cell.value):
        return False
    cell.setting.write(cell.subject, cell.key, value)
    cell.value = value
    return True


def _is_undone(write: Write) -> bool:
    return bool(write.charge and write.charge.options.undoes) and not write.cell.setting.stays(write.change)


def _lasting(cell: Cell, root: Scope) -> list[Write]:
    """The episode's writes that have a part in what it did to the cell."""
    ours = [write for write in cell.writes if write.root is root]
    history = cell.writes[: cell.writes.index(ours[-1]) + 1]
    before, after = _replay(cell, [w for w in history if w.root is not root]), _replay(cell, history)
    if cell.setting.same(before, after):
        return []
    net = Change(cell.setting, cell.subject, cell.key, before, after)
    lasting = {write for write in ours if _has_part(write.change, net)} or {ours[-1]}
    if not cell.setting.scalar:
        # A handler that a later offender has replaced with its own was not cleaned up.
        modules = {write: write.charge and write.charge.module for write in ours}
        removers = {id(member): modules[write] for write in ours for member in write.change.removed()}
        offenders = {modules[write] for write in lasting}
        for write in reversed(ours) if removers else ():
            replacers = {removers.get(id(member)) for member in write.change.added()} - {modules[write]}
            if replacers & offenders and not cell.setting.stays(write.change):
                lasting.add(write)
                offenders.add(modules[write])
    return [write for write in ours if write in lasting]


def _has_part(change: Change, net: Change) -> bool:
    if change.setting.scalar:
        return not change.setting.same(change.before, change.after)
    pairs = (change.added(), net.added()), (change.removed(), net.removed())
    return any(len(without(part, whole)) < len(part) for part, whole in pairs)
