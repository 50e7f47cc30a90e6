"""Whom a logger is named after."""

from __future__ import annotations

from .._base.frames import is_stdlib, top_level, within
from .._config.names import normal
from .._owners import distributions
from .._owners.ownership import Owners
from .._owners.packages import Code, locate
from .._record.logger_names import importable, is_given_to_application, is_stdlibs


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
    if is_stdlibs(name):
        return True
    package = namesake(name)
    if package:
        return not is_stdlib(*package) and not distributions.are_kin(package, code)
    return is_applications_name(name, owners)


def is_applications_name(name: str, owners: Owners) -> bool:
    """Return whether the options or the command give the application this name."""
    if top_level(name) in map(top_level, owners.named_modules()):
        return True
    return is_given_to_application(name, owners.options)


def namesake(name: str) -> Code | None:
    """Return the package that a logger is named after."""
    found = importable(name)
    return Code(*found) if found else None
