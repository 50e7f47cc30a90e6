"""Whether the application has set up logging, which `doctor` goes by."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from ..._base.frames import within
from ..._guard.blame.asking import is_applications

if TYPE_CHECKING:
    from ..._guard.owners.ownership import Owners
    from ..._guard.record.recorder import Recorder


def is_set_up(recorder: Recorder, owners: Owners) -> bool:
    """Return whether the application has configured logging, or made any handler."""
    if any(map(_is_everyday, recorder.first_handlers)):
        return True
    root = logging.root
    added = [
        recorder.origin_now(root, "handlers", handler) for handler in root.handlers
    ]
    origins = [*recorder.set_ups.values(), *added]
    return any(is_applications(origin, owners) for origin in origins)


def _is_everyday(kind: type) -> bool:
    """Guess whether the application made a handler that is older than the guard."""
    return within(kind.__module__, "logging") and kind.__name__ != "NullHandler"
