"""What is built on the guard, with one file or folder for each feature.

`_TABLE` attaches them. Each row has an event of `_guard/events.py`, the function that
listens to it, and a condition. A feature's module is imported only once a row's
condition holds, so a program pays for no feature that it does not use.
"""

from __future__ import annotations

import _thread
import sys

from .._base.frames import OPTIONAL_NAMES
from .._base.internal import internal_work
from .._guard import events
from .._guard.process import GUARD
from .._guard.watch.imports import is_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any


_loaded: dict[str, ModuleType] = {}


# The conditions. Each gets the event's arguments.


def _always(*details: object) -> bool:
    return True


def _has_calls(options: Any) -> bool:
    return "calls" in _loaded or bool(options and options.calls)


def _has_threads() -> bool:
    return _thread._count() > 0


def _is_about_handlers(write: Any, *details: object) -> bool:
    return write.change.key in ("handlers", "lastResort")


def _keeps_filters(*details: object) -> bool:
    return "kept_filters" in _loaded


def _is_defend(*details: object) -> bool:
    return GUARD.mode == "defend"


def _has_defended(*details: object) -> bool:
    return "defend.rules" in _loaded


def _may_need_a_note(*details: object) -> bool:
    """Return whether the mode is defend, or a call may have put a handler on root."""
    if _is_defend():
        return True
    if not GUARD.pipeline:
        return False
    from .._guard.watch.setting_types import handlers_of

    root, origins = GUARD.pipeline.hooks.root, GUARD.pipeline.recorder().origins
    added = [origins.find(root, "handlers", handler) for handler in handlers_of(root)]
    return any(origin and origin.crosses_packages() for origin in added)


# For one event, the rows run in this order. For a question, they stop at an answer.
# An event under logging's lock must find its module loaded by an earlier one.
_TABLE: tuple[tuple[list[Any], str, Callable[..., bool]], ...] = (
    (events.installed, "calls:wrap_anew", _has_calls),
    (events.forking, "late:load_all", _has_threads),
    (events.shadowing, "late:load_all_if_needed", _always),
    (events.imported("loguru"), "loguru:watch", _always),
    (events.imported("structlog"), "structlog:watch", _always),
    (events.imported("_pytest.logging"), "under_pytest.bare:prepare", _always),
    #
    (events.judged, "kept_filters:note_yours", _is_about_handlers),
    (events.undoing, "kept_filters:keep_filters", _keeps_filters),
    (events.resuming, "kept_filters:let_go", _keeps_filters),
    (events.writing, "kept_filters:expect_filter", _keeps_filters),
    (events.settled, "kept_filters:renew_hook", _keeps_filters),
    #
    (events.judged, "defend.rules:judge", _is_defend),
    (events.settled, "defend.rules:settled", _is_defend),
    (events.ignoring, "defend.rules:let_work", _is_defend),
    (events.after_change, "defend.rules:report_outcomes", _has_defended),
    #
    (events.recording, "for_doctor:forget", _always),
    (events.committed, "for_doctor:note_overwrites", _always),
    (events.settled, "for_doctor:note_what_stays", _always),
    (events.ignoring, "for_doctor:note_ignored_config", _always),
    #
    (events.ignoring, "ignored_config:tell", _may_need_a_note),
)


def load(name: str) -> ModuleType | None:
    """Return a feature's module, or None if its import has ended in a fault."""
    if name not in _loaded:
        with internal_work:
            __import__(f"{__name__}.{name}")
            _loaded[name] = sys.modules[f"{__name__}.{name}"]
    return _loaded.get(name)


def load_libraries() -> None:
    """Make every setting known by name. It imports neither loguru nor structlog."""
    from .._guard.watch import logging_hooks  # noqa: F401

    for name in OPTIONAL_NAMES:
        load(name)


def _listener(target: str, is_due: Callable[..., bool]) -> Callable[..., object]:
    name, _, function = target.partition(":")

    def listen(*details: object) -> object:
        module = None
        with internal_work:
            module = load(name) if is_due(*details) else None
        return getattr(module, function)(*details) if module else None

    return listen


def _tell_of_earlier_imports() -> None:
    """The guard has been turned on, perhaps long after these were imported."""
    for name in filter(is_imported, [*OPTIONAL_NAMES, "_pytest.logging"]):
        events.imported(name).tell()


events.imported("logging").append(_tell_of_earlier_imports)
for _event, _target, _is_due in _TABLE:
    _event.append(_listener(_target, _is_due))
