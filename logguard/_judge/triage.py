"""Whose name a logger has. A logger that is nobody's needs no judge, which is slow to load."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib.machinery import PathFinder

from .._names import normal
from .._observe import history
from .._observe.recorder import Recorder, Turn
from .._observe.settings import BY_MUTATOR, LOGGERS, NEW_LOGGER, is_null
from .._stack import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._config import Options
    from .._observe.history import Ledger, Write

_STDLIB_LOGGERS = ("asyncio", "concurrent", "multiprocessing", "py.warnings")


def dismiss(recorder: Recorder, options: Options) -> None:
    """If all that waits is one module's set-up of unused loggers that are nobody's, let it stand."""
    ledger = recorder.ledger
    with Turn():
        writes = ledger.unjudged[:]
        alone = len({write.site and write.site.chain[-1] for write in writes}) == 1
        if not alone or not all(_is_on_unused_logger(write, ledger) for write in writes):
            return
    names = {str(write.change.subject.name) for write in writes}
    if any(is_stdlibs(name) or importable(name) or is_applications(name, options) for name in names):
        return
    with Turn():
        if ledger.unjudged == writes:
            ledger.unjudged = []
            for write in writes:
                ledger.rule(write, None)


def _is_on_unused_logger(write: Write, ledger: Ledger) -> bool:
    logger = write.change.subject
    if write.change.setting.holder != LOGGERS or write.change.key == "disabled":
        return False
    standing = {
        key: ledger.standing(logger, BY_MUTATOR[LOGGERS, key], key) for key in (*NEW_LOGGER, "handlers")
    }
    unset = all(standing[key] is NEW_LOGGER[key] and not history.find(logger, key) for key in NEW_LOGGER)
    return unset and all(map(is_null, standing["handlers"]))


def is_stdlibs(name: str) -> bool:
    return any(within(name, known) for known in _STDLIB_LOGGERS)


def is_applications(name: str, options: Options, modules: Iterable[str] = ()) -> bool:
    top = name.partition(".")[0]
    if top in ("__main__", *(module.partition(".")[0] for module in modules)):
        return True
    return any(entry.names(name) for entry in options.first_party) or normal(top) == normal(
        options.project or ""
    )


def importable(name: str) -> tuple[str, str] | None:
    """The package that a logger is named after, and its file. It imports nothing."""
    path, parts = None, name.split(".")
    for depth, part in enumerate(parts, 1):
        if not part.isidentifier():
            break
        module = ".".join(parts[:depth])
        try:
            spec = object.__getattribute__(sys.modules[module], "__spec__")  # without waking a lazy one
        except (KeyError, AttributeError):
            spec = None
        if module == "__main__" or not (spec := spec or PathFinder.find_spec(part, path)):
            break
        if spec.origin:
            return module, spec.origin
        path = list(getattr(spec.submodule_search_locations, "_path", spec.submodule_search_locations or ()))
    return None
