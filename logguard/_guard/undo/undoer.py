"""Takes blamed writes out of effect: for a while, or for good."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..._base.frames import within
from ..._base.internal import internal_work
from ..._base.streams import logs
from .. import events
from ..blame.case import Blame
from ..owners.packages import locate
from ..record.history import PendingChanges, State, ValueHistory, Write
from ..record.origins import CallStack, Origin
from ..watch.handlers import stream_of
from ..watch.lock import logging_lock
from ..watch.logging_settings import MANAGER_LOGGER_CLASS, ROOT_HANDLERS
from ..watch.scopes import Scope
from ..watch.setting_types import Change, Setting, holds, without
from .keep_working import (
    Swap,
    give_back_streams,
    put_back_streams,
    reconnect,
    replaced_streams,
    reserve_logger_class,
)


class LastingChange(NamedTuple):
    """A blamed change that was still in effect as its import or block ended."""

    change: Change
    blame: Blame
    origin: Origin
    stack: CallStack
    reverted: bool
    streams: tuple[str, ...] = ()  # those of sys that were put back along with it
    effect: str = ""  # what it does to the logs, where `defend` has altered that


class Undoer:
    """Sets each value to what its history gives without some of the writes.

    `accept` hears of each setting that it writes, which must not count as a change.
    `detached` keeps what it takes out alive, since dropping a handler can close it.
    """

    def __init__(
        self,
        pending: PendingChanges,
        accept: Callable[[object, Setting], None],
        detached: dict[object, Any],
    ) -> None:
        self._pending = pending
        self._accept = accept
        self._detached = detached
        self._to_resume: dict[Scope, list[Callable[[], None]]] = {}

    def suspend(self, is_chosen: Callable[[Write], bool]) -> Callable[[], None]:
        """Take some writes out of effect, and return the function that resumes them."""
        with logging_lock():
            writes = list(
                filter(is_chosen, filter(_is_to_suspend, self._pending.writes()))
            )
            self._take_out(writes)
        swaps = [swap for write in writes for swap in self._put_back_streams(write)]

        def resume() -> None:
            with logging_lock():
                # Someone may have overwritten a value meanwhile.
                remaining = list(filter(_is_still_suspended, writes))
                for write in remaining:
                    write.state = State.BLAMED
                self._restore_values(remaining)
                for write in remaining:
                    events.resuming.tell(write.change)
            give_back_streams(swaps)

        return resume

    def suspend_during(self, scope: Scope, is_chosen: Callable[[Write], bool]) -> None:
        """Take some writes out of effect until `resume_after()` a scope."""
        if any(map(_is_to_suspend, filter(is_chosen, self._pending.writes()))):
            self._to_resume.setdefault(scope, []).append(self.suspend(is_chosen))

    def resume_after(self, scope: Scope) -> None:
        """Put in effect again what was suspended for a scope that is ending."""
        for resume in self._to_resume.pop(scope, ()):
            resume()

    def settle(
        self, scope: Scope, passed_on: Mapping[Write, Blame | None]
    ) -> list[LastingChange]:
        """Undo what is blamed under a scope, and return what had lasted, oldest first.

        A write that is only reported, as under `warn`, is kept from now on. But if
        `passed_on` has a new blame for it, it waits for the guard around this one.
        """
        with logging_lock():
            writes = self._pending.blamed_under(scope)
            changes = _lasting_changes(writes)
            staying = {write for write in changes if not _will_be_undone(write)}
            undone = [
                write for write in writes if _undoes(write) and write not in staying
            ]
            for write in undone:
                for handler in write.change.removed():
                    with internal_work:
                        reconnect(handler, scope)
            self._take_out(undone)
            for write in undone:
                write.history.writes.remove(write)
            for write in without(writes, undone):
                write.decide(passed_on.get(write))
            for history in _histories(writes):
                self._pending.fold(history)
        for write in undone:
            if write in changes:
                streams = tuple(swap.name for swap in self._put_back_streams(write))
                changes[write] = changes[write]._replace(streams=streams)
            self._detach(write)
        return list(changes.values())

    def _detach(self, write: Write) -> None:
        """Flush or stop the handlers and sinks that an undone write had added.

        A handler may serve the library's own logger too, so it is kept open until exit.
        If one line is undone again and again, only its latest handlers are kept.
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

    def _take_out(self, writes: list[Write]) -> None:
        for write in writes:
            write.state = State.SUSPENDED
            if write.blame:
                events.undoing.tell(write.change, write.blame)
        self._restore_values(writes)
        for write in writes:
            kind = write.change.after
            if write.change.setting.name == "logger_class" and isinstance(kind, type):
                reserve_logger_class(kind, _package(write))
                self._accept(logging.Logger.manager, MANAGER_LOGGER_CLASS)

    def _restore_values(self, writes: list[Write]) -> None:
        for history in _histories(writes):
            with internal_work:  # one value's fault must not keep the others wrong
                _restore(history)
            self._accept(history.subject, history.setting)
        for setting in {write.change.setting for write in writes}:
            setting.refresh()

    def _put_back_streams(self, write: Write) -> list[Swap]:
        swaps = _streams_that_go_with(write)
        put_back_streams(swaps)
        for swap in swaps:
            self._detached[swap.name] = swap.replacement
        return swaps


def _lasting_changes(writes: list[Write]) -> dict[Write, LastingChange]:
    """Return those of one scope's writes that it has not cleaned up, oldest first."""
    own = set(writes)
    lasting = [
        write for history in _histories(writes) for write in _lasting(history, own)
    ]
    lasting.sort(key=lambda write: write.origin.time if write.origin else 0)
    return {write: _lasting_change(write) for write in lasting}


def _streams_that_go_with(write: Write) -> list[Swap]:
    """Return the package's own streams and those that log, if its handlers go."""
    blame = write.blame
    if write.change.setting is not ROOT_HANDLERS or not blame or not blame.acts_at:
        return []
    swaps = replaced_streams(blame.acts_at)
    if blame.is_partial:  # they stay, unless a handler that comes back would loop
        in_use = list(map(stream_of, write.change.removed()))
        swaps = [swap for swap in swaps if holds(in_use, swap.replacement)]
        return [swap for swap in swaps if logs(swap.replacement)]
    return [
        swap
        for swap in swaps
        if within(type(swap.replacement).__module__, _package(write))
        or logs(swap.replacement)
    ]


def _restore(history: ValueHistory) -> None:
    """Give the logger, handler or module the value of the writes in effect."""
    setting = history.setting
    history.catch_up(history.read())
    value = history.replay(write for write in history.writes if write.is_in_effect)
    if not setting.same(value, history.value):
        setting.write(history.subject, history.key, value)
        history.value = value


def _histories(writes: list[Write]) -> list[ValueHistory]:
    return list(dict.fromkeys(write.history for write in writes))


def _undoes(write: Write) -> bool:
    return write.blame is not None and write.blame.undoes


def _will_be_undone(write: Write) -> bool:
    return _undoes(write) and not _stays(write)


def _stays(write: Write) -> bool:
    return write.blame is not None and write.blame.stays


def _is_to_suspend(write: Write) -> bool:
    return write.state is State.BLAMED and _will_be_undone(write)


def _is_still_suspended(write: Write) -> bool:
    return write.state is State.SUSPENDED and write in write.history.writes


def _package(write: Write) -> str:
    return locate(*write.blame.code).package if write.blame else ""


def _lasting_change(write: Write) -> LastingChange:
    assert write.blame
    assert write.origin
    assert write.stack
    is_undone = _will_be_undone(write)
    return LastingChange(
        write.change, write.blame, write.origin, write.stack, is_undone
    )


def _lasting(history: ValueHistory, own: set[Write]) -> list[Write]:
    """Return a scope's `own` writes to one value, less those that were cleaned up.

    A library that adds handlers a and b, and then removes a, has one lasting write.
    So the value is replayed with and without the scope's writes, and a write lasts if
    it has a part in the difference, or if another offender replaced it. Where only the
    order differs, the last write answers for that.
    """
    blamed = [write for write in history.writes if write in own]
    so_far = history.writes[: history.writes.index(blamed[-1]) + 1]
    before = history.replay(write for write in so_far if write not in own)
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
    if _overlap(change.added(), net.added()):
        return True
    return _overlap(change.removed(), net.removed())


def _overlap(part: list[object], whole: list[object]) -> bool:
    return not set(map(id, part)).isdisjoint(map(id, whole))


def _replaced_by_others(blamed: list[Write], lasting: set[Write]) -> set[Write]:
    """Return the writes whose handler another offender has removed since.

    If two modules each call basicConfig(force=True), the second has not cleaned up
    after the first. Both are reported.
    """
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
        if by_another and not _stays(write):
            replaced.add(write)
            offenders.add(_module(write))
    return replaced


def _module(write: Write) -> str:
    return write.blame.code.module if write.blame else ""
