"""Puts the guard under pytest for a session, and says what differs there."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import pytest
from typing_extensions import override

from .._base.frames import is_stdlib_file, top_level
from .._base.unmocked import os
from .._config.options import ENVIRONMENT, Options
from .._features import late
from .._features.under_pytest import bare
from .._features.under_pytest.unplugged import HidingDriver
from .._guard import events
from .._guard.owners.ownership import Owners, Role
from .._guard.owners.packages import Code
from .._guard.process import GUARD, Driver
from .._guard.report.results import Note, ScopeResult
from .._guard.watch.scopes import Block
from .gate import Gate

_PYTEST_PACKAGES = {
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
    if options.mode == "off" and GUARD.driver.owns_guard:
        return  # this is a pytest inside another, whose guard goes on
    earlier = GUARD.early
    was_on = GUARD.mode != "off"
    withheld = bare.hand_over()
    config.add_cleanup(_saved_guard())
    if options.mode == "off":
        GUARD.uninstall()
        return

    gate = Gate(options, unseen=[] if was_on else _imported_by_plugins(options))
    late.load_all()
    for result in withheld:
        gate.take(result, cause="a plugin")
    for fault in GUARD.faults:
        gate.take_note(Note(fault, is_fault=True))
    driver = PytestDriver(gate)
    GUARD.set_driver(driver)
    GUARD.install(options)
    if earlier and earlier.entry_point is not ENVIRONMENT:
        driver.extend(earlier)
    config.add_cleanup(gate.close)
    config.pluginmanager.register(gate, "logguard-gate")
    config.pluginmanager.register(driver, "logguard-driver")


def _saved_guard() -> Callable[[], None]:
    """Return a function that brings back the present driver and options."""
    driver = GUARD.driver
    early, read_all, mode = GUARD.early, GUARD.read_all, GUARD.mode

    def restore() -> None:
        if mode == "off":
            GUARD.uninstall()
        else:
            GUARD.install(early, read_all, mode)
        GUARD.set_driver(driver)

    return restore


def _imported_by_plugins(options: Options) -> list[str]:
    """Return the third-party packages imported after pytest, and before the guard."""
    owners = Owners(options, Driver())
    names = list(sys.modules)  # in the order in which they were imported
    packages = set()
    for name in names[names.index("pytest") + 1 :]:
        module = sys.modules[name]
        if type(module) is not ModuleType:  # a lazy one would wake
            continue
        file = getattr(vars(module).get("__spec__"), "origin", None)
        # Some standard modules, such as _sysconfigdata_*, are known only by their file.
        if not file or is_stdlib_file(file):
            continue
        if owners.role(Code(name, file)) is Role.GUARDED:
            packages.add(top_level(name))
    return sorted(packages - _PYTEST_PACKAGES)


class PytestDriver(HidingDriver):
    """Sends results to the gate, and hides pytest's handlers from imports."""

    owns_guard = True
    arguments_name_packages = False

    def __init__(self, gate: Gate) -> None:
        super().__init__()
        self._gate = gate
        self._test_files: set[str] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path) -> None:
        """Learn that a file holds tests."""
        if module_path.name != "__init__.py":  # pytest 7 collects every package's
            self._test_files.add(str(module_path))

    @override
    def extend(self, options: Options) -> None:
        current = GUARD.options()
        if current:
            extended = current.with_lists_of(options)
            GUARD.install(extended.replace(on_finding=options.on_finding))

    @override
    def listeners(self) -> list[events.Listening]:
        return [
            *super().listeners(),
            (events.reporting, self._take),
            (events.saying, self._take_line),
        ]

    def _take_line(self, text: str, is_fault: bool) -> bool:
        self._gate.take_note(Note(text, is_fault=is_fault))  # pytest captures stderr
        return True

    def _take(self, result: ScopeResult) -> bool:
        if not isinstance(result.scope, Block) or result.options.call:
            self._gate.take(result)
            return True
        # A block is the program's own remedy, and tells and raises for itself. The
        # gate hears only of a library's changes that it left in place.
        left = [
            item
            for item in result.reported
            if item.finding.distribution and not item.finding.reverted
        ]
        self._gate.take(result._replace(reported=left))
        return False

    @override
    def is_application_file(self, file: str) -> bool:
        return file in self._test_files or os.path.basename(file) == "conftest.py"
