"""Whether the application has set up logging."""

from __future__ import annotations

import logging
from collections.abc import Iterator

from ..._base.frames import within
from ..._features import for_doctor
from ..._guard.blame.asking import is_your_doing
from ..._guard.owners.ownership import Owners
from ..._guard.record.origins import CONFIGURE, CREATED, Origin
from ..._guard.record.recorder import Recorder
from ..._guard.watch.setting_types import handlers_of, is_null


def is_set_up(recorder: Recorder, owners: Owners) -> bool:
    """Return whether the application has configured logging, or made any handler."""
    for handler in handlers_of(logging.root):
        if is_null(handler) or not within(type(handler).__module__, "logging"):
            continue
        added = recorder.origin_now(logging.root, "handlers", handler)
        # One with no origin is older than the guard.
        if not added or is_your_doing(added, owners):
            return True
    return any(is_your_doing(origin, owners) for origin in _set_ups(recorder))


def _set_ups(recorder: Recorder) -> Iterator[Origin | None]:
    for subject, table in recorder.origins.items():
        if isinstance(subject, logging.Handler) and not is_null(subject):
            yield table.get(CREATED)
        yield from (
            origin for origin in table.values() if CONFIGURE & {*origin.routines}
        )
    for _, table in for_doctor.overwrites.items():
        yield from (lost.earlier for lost in table.values() if lost.key == "handlers")
    yield from (ignored.origin for ignored in [*for_doctor.ignored_configs.values()])
