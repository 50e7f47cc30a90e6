"""Puts the guard under pytest for a session, and gives it back afterwards."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import TYPE_CHECKING

from .._base import words  # noqa: F401
from .._base.frames import top_level
from .._config.options import ENVIRONMENT
from .._owners.ownership import Owners, Role
from .._owners.packages import Code
from .._report import describe  # noqa: F401

# pytest opens each of our modules to rewrite it, which a test's mock of open() would
# see. So those that are otherwise loaded at the first finding are loaded now.
from .._runtime import enforcer  # noqa: F401
from .._runtime.guard import GUARD
from .._runtime.installation import Host
from .gate import Gate
from .host import PytestHost

if TYPE_CHECKING:
    import pytest

    from .._config.options import Options

_PYTESTS_OWN = {
    "_pytest",
    "colorama",
    "iniconfig",
    "logguard",
    "packaging",
    "pluggy",
    "pygments",
    "tomli",
    "typing_extensions",
}


def take_over(config: pytest.Config, options: Options) -> None:
    """Replace any guard that is running, until pytest is done."""
    installation = GUARD.installation
    if options.mode == "off" and installation.host.owns_guard:
        return  # this is a pytest inside another, whose guard goes on
    earlier = installation.known
    was_on = installation.is_on()
    withheld = GUARD.publisher().hand_over()
    config.add_cleanup(GUARD.save())
    if options.mode == "off":
        GUARD.uninstall()
        return

    gate = Gate(options, unseen=[] if was_on else _imported_by_plugins(options))
    for result in withheld:
        gate.take(result, cause="a plugin")
    host = PytestHost(gate)
    installation.host = host
    GUARD.install(options)
    if earlier and earlier.way is not ENVIRONMENT:
        host.extend(earlier)
    config.add_cleanup(gate.close)
    config.pluginmanager.register(gate, "logguard-gate")
    config.pluginmanager.register(host, "logguard-host")


def _imported_by_plugins(options: Options) -> list[str]:
    """Return the third-party packages imported after pytest, and before the guard."""
    owners = Owners(options, Host())
    names = list(sys.modules)  # in the order in which they were imported
    packages = set()
    for name in names[names.index("pytest") + 1 :]:
        module = sys.modules[name]
        if type(module) is not ModuleType:  # a lazy one would wake
            continue
        file = getattr(vars(module).get("__spec__"), "origin", None)
        if file and owners.role(Code(name, file)) is Role.GUARDED:
            packages.add(top_level(name))
    return sorted(packages - _PYTESTS_OWN)
