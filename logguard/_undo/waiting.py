"""The changes that `defend` leaves in effect until the application sets up logging."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, NamedTuple

from .._record.history import MOST_WAITING, State
from .._watch.handlers import drops_records
from .._watch.lock import logging_lock
from .._watch.logging_settings import ROOT_HANDLERS
from .keep_working import Swap, bypass, put_back_streams
from .undoer import LastingChange, Undoer, streams_that_go_with

if TYPE_CHECKING:
    from .._config.options import Options
    from .._record.history import ValueHistory, Write
    from .._record.recorder import Recorder
    from .._watch.scopes import Scope


class _Held(NamedTuple):
    """What one import has left in effect."""

    writes: list[Write]
    swaps: list[Swap]


class Waiting:
    """The imports that have ended, and are yet to be undone and reported."""

    def __init__(self, recorder: Recorder, undoer: Undoer) -> None:
        self._recorder = recorder
        self._undoer = undoer
        self._held: dict[Scope, _Held] = {}
        self._streams: list[Swap] = []  # kept, since dropping a stream can close it

    def hold(self, scope: Scope) -> bool:
        """Have an import's writes wait. Call it under the lock.

        Past the limit they are kept for good, and it returns False.
        """
        blamed = self._undoer.blamed_under(scope)
        writes = [write for write in blamed if write.blame and write.blame.waits]
        if len(self._held) >= MOST_WAITING:  # a program may reload for every request
            for write in writes:
                self._recorder.pending.decide(write, None)
            return False
        for write in writes:
            write.state = State.WAITING
        # Later on, nothing would tell the package's stream from the application's.
        swaps = {}
        for write in writes:
            swaps.update({swap.name: swap for swap in streams_that_go_with(write)})
        self._held[scope] = _Held(writes, list(swaps.values()))
        return True

    def release(self, options: Options) -> dict[Scope, list[LastingChange]]:
        """Undo what has waited. Return what was still in effect, oldest first."""
        settled = {}
        undone: list[Write] = []
        with logging_lock():  # so that another thread's basicConfig() comes later
            self._leave_off_closed_handlers()
            # The newest comes first, which brings back what it had overwritten.
            for scope, held in reversed(self._held.items()):
                settled[scope] = self._settle(held, options, undone)
            self._held.clear()
        for write in undone:
            self._undoer.detach(write)
        return dict(reversed(settled.items()))

    def _settle(
        self, held: _Held, options: Options, undone: list[Write]
    ) -> list[LastingChange]:
        """Undo one import, and add its writes to `undone`."""
        writes = list(filter(_is_still_waiting, held.writes))
        for write in writes:
            write.decide(write.blame and write.blame._replace(options=options))
        own = set(writes)
        histories = {write.history for write in writes}
        in_effect = {one for one in histories if _makes_a_difference(one, own)}
        lasting, taken_out = self._undoer.settle_values(writes, {})
        undone += taken_out
        streams = self._put_back(held.swaps) if options.undoes else ()
        for write, one in lasting.items():
            if write.change.setting is ROOT_HANDLERS:
                lasting[write] = one._replace(streams=streams)
        return [one for write, one in lasting.items() if write.history in in_effect]

    def _put_back(self, swaps: list[Swap]) -> tuple[str, ...]:
        put_back_streams(swaps)
        self._streams += swaps
        bypass(swaps)
        return tuple(swap.name for swap in swaps)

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
