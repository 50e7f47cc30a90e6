"""What `defend` adds to the enforcer: each finding waits for the application's step."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._blame.defend import awaited_step, sort_out_quieting
from .._blame.set_up import SetUp
from .._undo.undoer import LastingChange, Undoer, lasting_changes
from .._undo.waiting import Waiting
from .._watch.lock import logging_lock

if TYPE_CHECKING:
    from .._blame.case import Blame, Case
    from .._config.options import Options
    from .._owners.ownership import Owners
    from .._record.history import Write
    from .._record.recorder import Recorder
    from .._watch.scopes import Scope


class Defender:
    """Puts findings off as they are judged, and undoes them as their step comes."""

    def __init__(self, recorder: Recorder, undoer: Undoer) -> None:
        self._pending = recorder.pending
        self._undoer = undoer
        self._waiting = Waiting(recorder, undoer)
        self._steps_met = 0  # how many had been taken at the last release
        self.set_up = SetUp(recorder)
        self.is_in_use = False  # whether any change may have been put off

    def put_off(self, write: Write, blame: Blame, case: Case, owners: Owners) -> Blame:
        """Return a blame with the step that it waits for, if any."""
        self.is_in_use = True  # first, as another thread may be setting up
        self.set_up.update(owners)
        step = awaited_step(write, blame, case, self.set_up)
        return blame._replace(waits_for=step, set_up=self.set_up) if step else blame

    def hold(self, scope: Scope, has_notes: bool) -> list[LastingChange]:
        """As an import ends, keep its waiting writes, and return their findings."""
        with logging_lock():
            blamed = self._undoer.blamed_under(scope)
            sort_out_quieting(blamed)
            writes = [write for write in blamed if write.blame and write.blame.waits]
            lasting = lasting_changes(writes).values()
            if self.is_full():
                for write in writes:
                    self._pending.decide(write, None)
            elif writes or has_notes:
                self._waiting.hold(scope, writes)
        return [one for one in lasting if not one.blame.is_quieting]

    def is_full(self) -> bool:
        """Return whether no more imports can wait."""
        return self._waiting.is_full()

    def has_new_step(self, owners: Owners) -> bool:
        """Return whether the application has taken a step since the last release."""
        self.set_up.update(owners)
        return len(self.set_up.taken) > self._steps_met

    def release(self, options: Options) -> dict[Scope, list[LastingChange]]:
        """Undo what has waited for the steps so far. Call it under the lock."""
        self._steps_met = len(self.set_up.taken)
        return self._waiting.release(options)
