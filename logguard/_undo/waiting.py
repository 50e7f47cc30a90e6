"""The changes that `defend` leaves in effect until the application sets up logging."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, NamedTuple

from .._record.history import MOST_WAITING, State
from .._watch.handlers import drops_records
from .._watch.logging_settings import ROOT_HANDLERS, clear_level_caches
from .._watch.setting_types import without
from .keep_working import Swap, bypass, put_back_streams
from .undoer import LastingChange, Undoer, streams_that_go_with

if TYPE_CHECKING:
    from .._config.options import Options
    from .._record.history import ValueHistory, Write
    from .._record.recorder import Recorder
    from .._watch.scopes import Scope


class _Held(NamedTuple):
    """What one import has left in effect. Both lists shrink as parts are undone."""

    writes: list[Write]
    swaps: list[Swap]


class Waiting:
    """The imports that have ended, and are yet to be undone and reported."""

    def __init__(self, recorder: Recorder, undoer: Undoer) -> None:
        self._recorder = recorder
        self._undoer = undoer
        self._held: dict[Scope, _Held] = {}
        self._streams: list[Swap] = []  # kept, since dropping a stream can close it

    def is_full(self) -> bool:
        """Return whether no more imports can wait. One may reload for every request."""
        return len(self._held) >= MOST_WAITING

    def hold(self, scope: Scope, writes: list[Write]) -> None:
        """Have some of an import's writes wait. Call it under the lock."""
        for write in writes:
            write.state = State.WAITING
        # Later on, nothing would tell the package's stream from the application's.
        swaps = {}
        for write in writes:
            swaps.update({swap.name: swap for swap in streams_that_go_with(write)})
        self._held[scope] = _Held(writes, list(swaps.values()))

    def release(self, options: Options) -> dict[Scope, list[LastingChange]]:
        """Undo what has waited for the steps so far. Call it under the lock.

        Return what was still in effect, oldest first.
        """
        settled = {}
        undone: list[Write] = []
        clear_level_caches()  # so that other threads' log calls now wait for the lock
        self._leave_off_closed_handlers()
        # The newest comes first, which brings back what it had overwritten.
        for scope, held in reversed(self._held.items()):
            settled[scope] = self._settle(held, options, undone)
        for write in undone:
            self._undoer.detach(write)
        return dict(reversed(settled.items()))

    def _settle(
        self, held: _Held, options: Options, undone: list[Write]
    ) -> list[LastingChange]:
        """Undo what is due of one import, and add those writes to `undone`."""
        waiting = list(filter(_is_still_waiting, held.writes))
        writes = [one for one in waiting if one.blame and not one.blame.waits]
        held.writes[:] = without(waiting, writes)
        for write in writes:
            write.decide(write.blame and write.blame._replace(options=options))
        own = set(writes)
        histories = {write.history for write in writes}
        in_effect = {one for one in histories if _makes_a_difference(one, own)}
        lasting, taken_out = self._undoer.settle_values(writes, {})
        undone += taken_out
        is_root_put_back = any(one.change.setting is ROOT_HANDLERS for one in taken_out)
        streams = self._put_back(held.swaps) if is_root_put_back else ()
        for write, one in lasting.items():
            if write.change.setting is ROOT_HANDLERS:
                lasting[write] = one._replace(streams=streams)
        return [one for write, one in lasting.items() if write.history in in_effect]

    def _put_back(self, swaps: list[Swap]) -> tuple[str, ...]:
        put_back_streams(swaps)
        self._streams += swaps
        bypass(swaps)
        names = tuple(swap.name for swap in swaps)
        swaps.clear()
        return names

    def _leave_off_closed_handlers(self) -> None:
        """Put back no handler that was closed meanwhile, and would drop its records."""
        for write in self._recorder.pending.writes():
            for member in write.change.removed():
                if isinstance(member, logging.Handler) and drops_records(member):
                    self._recorder.record_removal(member, None, None)


def _is_still_waiting(write: Write) -> bool:
    return write.state is State.WAITING and write in write.history.writes


def _makes_a_difference(history: ValueHistory, own: set[Write]) -> bool:
    """Return whether a value would be another without one import's writes."""
    history.catch_up(history.read())
    without = history.replay(write for write in history.writes if write not in own)
    return not history.setting.same(history.replay(history.writes), without)
