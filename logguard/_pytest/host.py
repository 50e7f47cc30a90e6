"""What differs for the guard under pytest."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest
from typing_extensions import override

from .._base.frames import within
from .._runtime.guard import GUARD
from .._runtime.installation import Host
from .._watch.scopes import Block
from .production_view import ProductionView

if TYPE_CHECKING:
    from pathlib import Path
    from types import FrameType

    from .._config.options import Options
    from .._report.results import ScopeResult
    from .._watch.setting_types import Change
    from .gate import Gate


class PytestHost(Host):
    """Sends results to the gate, and hides pytest's handlers from imports."""

    owns_guard = True
    follows_scopes = True

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._view = ProductionView()
        self._test_files: set[str] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path) -> None:
        """Learn that a file holds tests."""
        if module_path.name != "__init__.py":  # pytest 7 collects every package's
            self._test_files.add(str(module_path))

    @override
    def extend(self, options: Options) -> None:
        current = GUARD.installation.options()
        if current:
            extended = current.with_lists_of(options)
            GUARD.install(extended.replace(on_finding=options.on_finding))

    @override
    def takes(self, result: ScopeResult) -> bool:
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
    def is_applications(self, file: str) -> bool:
        return file in self._test_files or os.path.basename(file) == "conftest.py"

    @override
    def is_own(self, module: str) -> bool:
        return within(module, "_pytest")

    @override
    def arguments_name_packages(self) -> bool:
        return False

    @override
    def show(self, guarded: list[bool]) -> bool:
        return self._view.adjust(guarded)

    @override
    def written(self, changes: list[Change], frame: FrameType) -> None:
        self._view.written(changes, frame)

    @override
    def configuring(self, force: bool) -> Callable[[], None] | None:
        return self._view.configuring(force)

    @override
    def keeps_open(self, handler: object) -> bool:
        return self._view.hides(handler)

    @override
    def has_set(self, logger: object, key: str) -> bool:
        return self._view.is_set_by_a_test_tool(logger, key)
