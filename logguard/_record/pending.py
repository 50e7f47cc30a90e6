"""The changes that may be findings. They wait here until their import ends."""

from __future__ import annotations

from .call_stack import CallStack
from .history import ValueHistory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .._decisions import Blame
    from .._scopes import Scope
    from .._settings import Change, Setting
    from .history import Write
    from .origins import Origins
    from .steps import Origin


class PendingChanges:
    """The history of each value that has a write which may yet be undone."""

    def __init__(self, origins: Origins) -> None:
        self.origins = origins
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

    def standing(self, subject: object, setting: Setting, key: object) -> Any:
        """Return a value as it was before any write that is still pending."""
        history = self.history(subject, setting, key)
        return history.base if history else setting.read(subject)[key]

    def add(
        self, change: Change, origin: Origin, scope: Scope, frame: FrameType | None
    ) -> Write:
        """Add a change that has happened, and is yet to be judged."""
        stack = CallStack(scope, frame, change.subject, origin.witnessed)
        key = id(change.subject), change.setting, change.key
        history = self.histories.get(key) or ValueHistory(change)
        write = history.add(change, origin, stack)
        self.unjudged.append(write)
        self.histories[key] = history
        return write

    def add_standing(self, change: Change, origin: Origin) -> None:
        """Add a change that has happened, and for which nobody answers."""
        history = self.history(change.subject, change.setting, change.key)
        if history:
            self.decide(history.add(change, origin, None), None)
        else:
            self.origins.commit(change, origin)

    def decide(self, write: Write, blame: Blame | None) -> None:
        """Give a write its blame, or let it stand."""
        write.decide(blame)
        if write in self.unjudged:
            self.unjudged.remove(write)
        if write in write.history.writes:
            write.history.drop_moot(write)
            self.fold(write.history)

    def fold(self, history: ValueHistory) -> None:
        """Keep only the origins of a history's first writes, while they stand."""
        for write in history.fold():
            if write.origin:
                self.origins.commit(write.change, write.origin)
        if not history.writes:
            key = id(history.subject), history.setting, history.key
            self.histories.pop(key, None)
