"""Whether the application has set up logging. `defend` and `doctor` go by that."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.frames import within
from .._owners.packages import Code

if TYPE_CHECKING:
    from .._owners.ownership import Owners
    from .._record.recorder import Recorder


class SetUp:
    """It has, once its own code has configured logging or made a handler."""

    def __init__(self, recorder: Recorder) -> None:
        self._unjudged = recorder.set_up_by
        self.has_happened = any(map(_is_everyday, recorder.first_handlers))
        self.was_awaited = False  # whether `defend` may have left changes in effect

    def check(self, owners: Owners) -> bool:
        """Bring `has_happened` up to date, and return it."""
        for module in self._unjudged.copy():
            if not self.has_happened and owners.is_user_code(Code(*module)):
                self.has_happened = True
            self._unjudged.discard(module)  # only now, since another thread may ask
        return self.has_happened

    def is_awaited(self, owners: Owners) -> bool:
        """Return whether the mode is `defend`, and logging has yet to be set up."""
        if owners.options.mode != "defend" or self.has_happened:
            return False
        self.was_awaited = True  # first, as another thread may be setting up
        return not self.check(owners)


def _is_everyday(kind: type) -> bool:
    """Guess whether the application made a handler that is older than the guard."""
    return within(kind.__module__, "logging") and kind.__name__ != "NullHandler"
