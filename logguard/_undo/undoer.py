"""Takes blamed writes out of force: for a while, or for good."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.internal import internal_work
from .._owners.packages import locate
from .._record.history import State
from .._watch.hooks import logging_lock
from .._watch.logging_settings import MANAGER_LOGGER_CLASS, ROOT_HANDLERS
from .._watch.setting_types import without
from .offender import Swap, give_back_streams, put_back_streams, reserve_logger_class

if TYPE_CHECKING:
    from .._blame.case import Blame
    from .._record.history import ValueHistory, Write
    from .._record.recorder import Recorder
    from .._record.stacks import CallStack
    from .._watch.scopes import Scope
    from .._watch.setting_types import Change


class LastingChange(NamedTuple):
    """A blamed change that lasted until its import ended."""

    change: Change
    blame: Blame
    stack: CallStack
    reverted: bool


class Suspension(NamedTuple):
    """What `suspend()` took out of force, to be given to `resume()`."""

    writes: list[Write]
    swaps: list[Swap]


class Undoer:
    """Sets each value to what its history gives without some of the writes."""

    def __init__(self, recorder: Recorder, detached: dict[object, Any]) -> None:
        self._recorder = recorder
        self._pending = recorder.pending
        self._detached = detached

    def suspend(self, is_chosen: Callable[[Write], bool]) -> Suspension:
        """Take some writes that will be undone out of force, until `resume()`."""
        with logging_lock():
            blamed = [
                write for write in self._pending.writes() if write.state is State.BLAMED
            ]
            writes = [
                write for write in blamed if _will_be_undone(write) and is_chosen(write)
            ]
            for write in writes:
                write.state = State.SUSPENDED
            self._restore_values(writes)
        return Suspension(writes, self._care_for_offender(writes))

    def resume(self, suspension: Suspension) -> None:
        """Put suspended writes in force again, where nobody has overwritten them."""
        with logging_lock():
            writes = [
                write for write in suspension.writes if _is_still_suspended(write)
            ]
            for write in writes:
                write.state = State.BLAMED
            self._restore_values(writes)
        give_back_streams(suspension.swaps)

    def blamed_under(self, scope: Scope) -> list[Write]:
        """Return the writes that are acted on when a scope ends."""
        with logging_lock():
            return [write for write in self._pending.writes() if write.acts_at is scope]

    def settle(
        self, scope: Scope, passed_on: Mapping[Write, Blame | None]
    ) -> list[LastingChange]:
        """Undo what is blamed under a scope, and return its lasting_changes, oldest first.

        A write that is only reported then stands, unless `passed_on` has a new blame.
        """
        with logging_lock():
            writes = self.blamed_under(scope)
            histories = _histories(writes)
            lasting = [
                write
                for history in histories
                for write in lasting_writes(history, scope)
            ]
            lasting.sort(key=lambda write: write.origin.time if write.origin else 0)
            lasting_changes = list(filter(None, map(_lasting_change, lasting)))

            kept = {write for write in lasting if not _will_be_undone(write)}
            undone = [
                write
                for write in writes
                if _is_in_undoing_mode(write) and write not in kept
            ]
            for write in undone:
                write.state = State.SUSPENDED
            self._restore_values(undone)
            for write in undone:
                write.history.writes.remove(write)
            for write in set(writes).difference(undone):
                write.decide(passed_on.get(write))
            for history in histories:
                self._pending.fold(history)
        self._care_for_offender(undone)
        for write in undone:
            self._detach(write)
        return lasting_changes

    def _detach(self, write: Write) -> None:
        """See to it that the members which an undone write had added lose no record.

        A handler may serve the library's own logger too, so it is kept open until exit.
        A call that is undone again and again keeps only its last.
        """
        change, blame = write.change, write.blame
        members = change.added()
        if not members or not blame:
            return
        if change.setting.shares_members:
            place = blame.file, blame.line, id(change.subject)
            earlier = self._detached.get(place, ())
            self._detached[place] = members
            members = without(earlier, members)
        for member in without(members, change.setting.members(write.history.value)):
            with internal_work:
                change.setting.let_go(member)

    def _restore_values(self, writes: list[Write]) -> None:
        for history in _histories(writes):
            with internal_work:  # one value's fault must not keep the others wrong
                _restore(history)
            self._recorder.snapshot.look(history.subject, history.setting)
        for setting in {write.change.setting for write in writes}:
            setting.refresh()

    def _care_for_offender(self, writes: list[Write]) -> list[Swap]:
        """Keep the package working, now that these writes of its are out of force."""
        swaps = []
        for write in writes:
            change, blame = write.change, write.blame
            if not blame or not blame.acts_at:
                continue
            package = locate(*blame.code).package
            if change.setting is ROOT_HANDLERS:
                swaps += put_back_streams(package, blame.acts_at)
            if change.setting.name == "logger_class" and isinstance(change.after, type):
                self._reserve_logger_class(change.after, package)
        for swap in swaps:
            self._detached[swap.name] = swap.replacement
        return swaps

    def _reserve_logger_class(self, kind: type, package: str) -> None:
        with logging_lock():
            reserve_logger_class(kind, package)
            self._recorder.snapshot.look(
                self._recorder.hooks.manager, MANAGER_LOGGER_CLASS
            )


def _restore(history: ValueHistory) -> None:
    """Make the real value that of the writes in force."""
    setting = history.setting
    history.catch_up(setting.read(history.subject).get(history.key, history.value))
    in_effect = [write for write in history.writes if write.is_in_effect]
    value = history.replay(in_effect)
    if not setting.same(value, history.value):
        setting.write(history.subject, history.key, value)
        history.value = value


def _histories(writes: list[Write]) -> list[ValueHistory]:
    return list(dict.fromkeys(write.history for write in writes))


def _is_in_undoing_mode(write: Write) -> bool:
    return write.blame is not None and write.blame.undoes


def _will_be_undone(write: Write) -> bool:
    return _is_in_undoing_mode(write) and not write.change.setting.stays(write.change)


def _is_still_suspended(write: Write) -> bool:
    return write.state is State.SUSPENDED and write in write.history.writes


def _lasting_change(write: Write) -> LastingChange | None:
    if not write.blame or not write.stack:
        return None
    return LastingChange(write.change, write.blame, write.stack, _will_be_undone(write))


def lasting_writes(history: ValueHistory, scope: Scope) -> list[Write]:
    """Return the writes blamed under `scope`, less those that were cleaned up."""
    blamed = [write for write in history.writes if write.acts_at is scope]
    so_far = history.writes[: history.writes.index(blamed[-1]) + 1]
    before = history.replay(write for write in so_far if write.acts_at is not scope)
    after = history.replay(so_far)
    if history.setting.same(before, after):
        return []
    net = history.change(before, after)
    lasting = {write for write in blamed if _has_part(write.change, net)}
    if not lasting:
        lasting = {blamed[-1]}
    lasting |= _replaced_by_others(blamed, lasting)
    return [write for write in blamed if write in lasting]


def _has_part(change: Change, net: Change) -> bool:
    if change.setting.replaces_whole:
        return not change.setting.same(change.before, change.after)
    return _overlap(change.added(), net.added()) or _overlap(
        change.removed(), net.removed()
    )


def _overlap(part: list[object], whole: list[object]) -> bool:
    return not set(map(id, part)).isdisjoint(map(id, whole))


def _replaced_by_others(blamed: list[Write], lasting: set[Write]) -> set[Write]:
    """Return the writes whose handler a later offender removed: that is no clean-up."""
    removers = {}
    for write in blamed:
        for member in write.change.removed():
            removers[id(member)] = _module(write)
    if not removers:
        return set()
    offenders = set(map(_module, lasting))
    replaced = set()
    for write in reversed(blamed):
        replacers = {removers.get(id(member)) for member in write.change.added()}
        by_another = (replacers - {_module(write)}) & offenders
        if by_another and not write.change.setting.stays(write.change):
            replaced.add(write)
            offenders.add(_module(write))
    return replaced


def _module(write: Write) -> str:
    return write.blame.code.module if write.blame else ""
