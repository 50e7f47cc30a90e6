"""Whom a logger is named after. It imports no package that it finds."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder

from ..._base.frames import peek, top_level, within
from ..._base.spelling import normal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..._config.options import Options

_STDLIB_LOGGERS = ("asyncio", "concurrent", "multiprocessing", "py.warnings")


def is_unclaimed(name: str, options: Options) -> bool:
    """Return whether a logger is named after nobody, as "Audit Trail" is."""
    if is_stdlib_logger(name) or is_given_to_application(name, options):
        return False
    return not options.protects(name) and not namesake(name)


def is_stdlib_logger(name: str) -> bool:
    """Return whether the standard library uses a logger."""
    return any(within(name, known) for known in _STDLIB_LOGGERS)


def is_given_to_application(name: str, options: Options) -> bool:
    """Return whether the options say that a name is the application's."""
    first = top_level(name)
    if first == "__main__" or first in map(top_level, options.callers):
        return True
    if any(entry.names(name) for entry in options.first_party):
        return True
    return normal(first) == normal(options.project or "")


def namesake(name: str) -> tuple[str, str] | None:
    """Return the package that a logger is named after, and that package's file.

    For "google.auth.transport" that is google.auth, as `google` is only a namespace.
    """
    path = None
    parts = name.split(".")
    for depth in range(1, len(parts) + 1):
        module = ".".join(parts[:depth])
        spec = _find_spec(module, path)
        if not spec:
            return None
        if spec.origin:
            return module, spec.origin
        # Iterating over a namespace's folders would import its parent.
        folders = spec.submodule_search_locations or ()
        path = list(getattr(folders, "_path", folders))
    return None


def _find_spec(module: str, path: list[str] | None) -> ModuleSpec | None:
    last = module.rpartition(".")[2]
    if module == "__main__" or not last.isidentifier():
        return None
    spec = peek(sys.modules.get(module), "__spec__")  # without waking a lazy one
    return spec if isinstance(spec, ModuleSpec) else PathFinder.find_spec(last, path)
