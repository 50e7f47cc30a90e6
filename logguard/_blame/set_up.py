"""How far the application has set up logging. `defend` and `doctor` go by that."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.frames import OPTIONAL_NAMES, within
from .._owners.packages import Code
from .._watch.hooks import Step
from .asking import is_applications

if TYPE_CHECKING:
    from .._owners.ownership import Owners
    from .._record.recorder import Recorder

# The lesser steps that a step includes.
_INCLUDED = {
    Step.ADDS_CONSOLE: (Step.ADDS,),
    Step.TAKES_OVER: (Step.ADDS, Step.ADDS_CONSOLE, *OPTIONAL_NAMES),
}


class SetUp:
    """Sorts the steps that the recorder has seen, and keeps the application's."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self.taken: set[str] = set()
        if any(map(_is_everyday, recorder.first_handlers)):
            self._take(Step.TAKES_OVER)

    def update(self, owners: Owners) -> None:
        """Bring `taken` up to date."""
        for key, (step, origin) in list(self._recorder.steps.items()):
            if step not in self.taken and is_applications(origin, owners):
                self._take(step)
            self._recorder.steps.pop(key, None)  # only now, as another thread may ask

    def has_begun(self, owners: Owners) -> bool:
        """Return whether `doctor` has a set-up to go by. Any handler counts there."""
        self.update(owners)
        if Step.ADDS_CONSOLE in self.taken:
            return True
        modules = self._recorder.set_up_by.copy()
        return any(owners.is_user_code(Code(*module)) for module in modules)

    def _take(self, step: str) -> None:
        self.taken.update([step, *_INCLUDED.get(step, ())])


def _is_everyday(kind: type) -> bool:
    """Guess whether the application made a handler that is older than the guard."""
    return within(kind.__module__, "logging") and kind.__name__ != "NullHandler"
