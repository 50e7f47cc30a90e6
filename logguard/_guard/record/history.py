"""The history of one value, while a write to it may yet be undone.

A value is its base with the later writes replayed. To undo a write is to replay
without it, which keeps what others did in between:

    base                    []
    a library adds a        [a]       blamed
    the application adds b  [a, b]    kept
    replayed without a      [b]
"""

from __future__ import annotations

from ..._base.internal import current_thread
from ..watch.setting_types import Change, holds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ..blame.case import Blame
    from ..watch.scopes import Scope
    from ..watch.setting_types import Setting
    from .origins import CallStack, Origin, Origins


class State:
    """Whether a write is judged, and how. It is no Enum: those are slow to make."""

    UNJUDGED = "unjudged"
    KEPT = "kept"  # nobody answers for it
    BLAMED = "blamed"  # it is undone or reported when its import or block ends
    SUSPENDED = "suspended"  # it is blamed, and out of effect for a while


class Write:
    """One change in a value's history. Only one that may be blamed has a stack."""

    __slots__ = ("blame", "change", "history", "origin", "stack", "state")

    def __init__(
        self,
        history: ValueHistory,
        change: Change,
        origin: Origin | None = None,
        stack: CallStack | None = None,
    ) -> None:
        self.history = history
        self.change = change
        self.origin = origin
        self.stack = stack
        self.state = State.UNJUDGED if stack else State.KEPT
        self.blame: Blame | None = None

    @property
    def acts_at(self) -> Scope | None:
        """Return the scope at whose end the write is undone or reported."""
        return self.blame.acts_at if self.blame else None

    @property
    def is_in_effect(self) -> bool:
        """Return whether the write is part of the value that logging has now."""
        return self.state is not State.SUSPENDED

    def decide(self, blame: Blame | None) -> None:
        """Mark the write as blamed or, with no blame, as kept."""
        self.blame = blame
        self.state = State.BLAMED if blame else State.KEPT

    def is_from_this_thread(self) -> bool:
        """Return whether the write was made in a scope of the running thread."""
        if not self.stack:
            return False
        return self.stack.chain[-1].thread == current_thread()


class ValueHistory:
    """The recent writes to one value of one object."""

    __slots__ = ("base", "key", "setting", "subject", "value", "writes")

    def __init__(self, change: Change) -> None:
        self.setting = change.setting
        self.subject = change.subject
        self.key = change.key
        self.base = change.before
        self.value = change.before  # as it was last seen
        self.writes: list[Write] = []

    def change(self, before: Any, after: Any) -> Change:
        """Return a change to this value."""
        return Change(self.setting, self.subject, self.key, before, after)

    def read(self) -> Any:
        """Return the value that logging has now."""
        return self.setting.read(self.subject).get(self.key, self.value)

    def replay(self, writes: Iterable[Write]) -> Any:
        """Return what these writes alone make of the base."""
        return self.setting.replay(self.base, [write.change for write in writes])

    def has_lost(self, member: object) -> bool:
        """Return whether a member is off the list, but would be back after an undo."""
        if self.setting.replaces_whole or holds(self.value, member):
            return False
        kept = [write for write in self.writes if write.state is State.KEPT]
        return holds(self.replay(kept), member)

    def catch_up(self, value: Any) -> None:
        """Add a kept write for any edit that a list has had since it was last seen."""
        if self.setting.replaces_whole:
            return
        is_new_list = self.value.home is not value.home
        if is_new_list or not self.setting.same(self.value, value):
            self.writes.append(Write(self, self.change(self.value, value)))
            self.value = value

    def add(self, change: Change, origin: Origin, stack: CallStack | None) -> Write:
        """Append a change that has happened. With no stack, it is kept."""
        self.catch_up(change.before)
        self.value = change.after
        write = Write(self, change, origin, stack)
        self.writes.append(write)
        return write

    def drop_moot(self, write: Write) -> None:
        """Forget the writes that no longer matter, now that this one has been judged.

        A kept level makes every earlier level moot: no undo may bring one back.
        """
        if write.state is State.KEPT and self.setting.replaces_whole:
            del self.writes[: self.writes.index(write)]
        else:
            self._erase_loop(write)

    def fold(self) -> list[Write]:
        """Move the kept writes at the start into the base, and return them."""
        folded = []
        while self.writes and self.writes[0].state is State.KEPT:
            folded.append(self.writes.pop(0))
            self.base = self.setting.apply(self.base, folded[-1].change)
        return folded

    def _erase_loop(self, last: Write) -> None:
        """Shorten the history where the last write undoes or repeats earlier ones.

        A library that sets DEBUG and then WARNING again has changed nothing, so both
        writes go. One that sets a level in a loop keeps a single write. Only
        writes that are acted on at the same time are taken together.
        """
        end = self.writes.index(last)
        for index in reversed(range(end)):
            write = self.writes[index]
            is_judged = write.state in (State.KEPT, State.BLAMED)
            if write.acts_at is not last.acts_at or not is_judged:
                break
            following = self.writes[index + 1].change
            if not self.setting.same(write.change.after, following.before):
                break  # an undo came between the two
            if self.setting.same(write.change.before, last.change.after):
                del self.writes[index : end + 1]
                return
        if end == 0:
            return
        previous = self.writes[end - 1]
        if previous.state is State.BLAMED and previous.blame == last.blame:
            last.change = self.change(previous.change.before, last.change.after)
            del self.writes[end - 1]


class PendingChanges:
    """The history of each value that has a write which may yet be undone."""

    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self.histories: dict[tuple[int, Setting, object], ValueHistory] = {}
        self.unjudged: list[Write] = []

    def history(
        self, subject: object, setting: Setting, key: object
    ) -> ValueHistory | None:
        """Return a value's history, if it has one."""
        return self.histories.get((id(subject), setting, key))

    def writes(self) -> list[Write]:
        """Return the writes of every history."""
        histories = list(self.histories.values())
        return [write for history in histories for write in history.writes]

    def blamed_under(self, scope: Scope) -> list[Write]:
        """Return the writes that are acted on when a scope ends."""
        return [write for write in self.writes() if write.acts_at is scope]

    def unjudged_here(self) -> list[Write]:
        """Return this thread's unjudged writes. It needs no lock."""
        return [write for write in self.unjudged[:] if write.is_from_this_thread()]

    def has_writes_in(self, scope: Scope) -> bool:
        """Return whether a scope, or one around it, has writes that may be undone."""
        if not self.histories:
            return False
        return bool(self.unjudged_here()) or any(
            outer.has_blame for outer in scope.chain()
        )

    def add(self, change: Change, origin: Origin, stack: CallStack) -> Write:
        """Add a change that has happened, and is yet to be judged."""
        key = change.value_id()
        history = self.histories.get(key) or ValueHistory(change)
        write = history.add(change, origin, stack)
        self.unjudged.append(write)
        self.histories[key] = history
        return write

    def add_kept(self, change: Change, origin: Origin) -> None:
        """Add a change that has happened, and for which nobody answers."""
        history = self.history(change.subject, change.setting, change.key)
        if history:
            self.decide(history.add(change, origin, None), None)
        else:
            self._origins.commit(change, origin)

    def decide(self, write: Write, blame: Blame | None) -> None:
        """Give a write its blame. A write with no blame is kept for good."""
        write.decide(blame)
        if write in self.unjudged:
            self.unjudged.remove(write)
        if write in write.history.writes:
            write.history.drop_moot(write)
            self.fold(write.history)

    def fold(self, history: ValueHistory) -> None:
        """Move the leading kept writes to `Origins`, and drop an empty history."""
        for write in history.fold():
            if write.origin:
                self._origins.commit(write.change, write.origin)
        if not history.writes:
            key = id(history.subject), history.setting, history.key
            self.histories.pop(key, None)
