"""Whom a logger is named after."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder

from .._config.names import normal
from .._decisions import Code
from .._frames import is_stdlib, top_level, within
from .._settings import peek
from . import distributions
from .ownership import Owners
from .packages import locate

_STDLIB_LOGGERS = ("asyncio", "concurrent", "multiprocessing", "py.warnings")


def is_own_name(name: str, code: Code) -> bool:
    """Return whether a logger is named after a module's package, in any letter case."""
    if within(name.lower(), locate(*code).package.lower()):
        return True
    distribution = distributions.installed(code)
    return distribution is not None and normal(top_level(name)) == normal(
        distribution.name
    )


def is_anothers_name(name: str, code: Code, owners: Owners) -> bool:
    """Return whether a logger is named after the application, or another package."""
    if any(within(name, known) for known in _STDLIB_LOGGERS):
        return True
    namesake = importable(name)
    if namesake:
        return not is_stdlib(*namesake) and not distributions.are_kin(namesake, code)
    return is_applications_name(name, owners)


def is_applications_name(name: str, owners: Owners) -> bool:
    """Return whether the options or the command give the application this name."""
    first = top_level(name)
    if first == "__main__" or first in map(top_level, owners.named_modules()):
        return True
    if any(entry.names(name) for entry in owners.options.first_party):
        return True
    return normal(first) == normal(owners.options.project or "")


def importable(name: str) -> Code | None:
    """Return the package that a logger is named after. It imports nothing."""
    path = None
    parts = name.split(".")
    for depth, part in enumerate(parts, 1):
        module = ".".join(parts[:depth])
        if module == "__main__" or not part.isidentifier():
            return None
        spec = peek(sys.modules.get(module), "__spec__")  # without waking a lazy one
        if not isinstance(spec, ModuleSpec):
            spec = PathFinder.find_spec(part, path)
        if not spec:
            return None
        if spec.origin:
            return Code(module, spec.origin)
        # A namespace package. Its list of folders would look for its parent's.
        folders = spec.submodule_search_locations or ()
        path = list(getattr(folders, "_path", folders))
    return None
