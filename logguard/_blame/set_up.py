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

    def check(self, owners: Owners) -> bool:
        """Bring `has_happened` up to date, and return it."""
        for module in self._unjudged.copy():
            if not self.has_happened and owners.is_user_code(Code(*module)):
                self.has_happened = True
            self._unjudged.discard(module)  # only now, since another thread may ask
        return self.has_happened


def _is_everyday(kind: type) -> bool:
    """Guess whether the application made a handler that is older than the guard."""
    return within(kind.__module__, "logging") and kind.__name__ != "NullHandler"
