"""What the guard knows of its process, for `doctor` and `why` to read."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..._features.for_doctor import LeftInPlace
    from ..._guard.owners.ownership import Owners
    from ..._guard.record.recorder import Recorder


class Knowledge(NamedTuple):
    """The guard's live parts. `Guard.knowledge()` gives them."""

    recorder: Recorder  # who set each value
    owners: Owners  # whose code that is
    left: LeftInPlace  # the findings that have not been undone
    matched: set[str]  # the entries of `allow` and `known` that are in use
    called: set[str]  # the entries of `calls` whose function has run
    has_guarded: bool  # whether the program has ever started a guard of its own
