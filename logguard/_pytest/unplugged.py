"""Keeps `strict` from passing by accident in a pytest that lacks the plugin."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from .._base.frames import within
from .._guard.installation import Driver
from .._guard.owners.application import starting_pytest
from .hiding import ProductionView

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from .._guard.report.results import ScopeResult
    from .._guard.watch.setting_types import Change


class HidingDriver(Driver):
    """Hides pytest's handlers from imports. The plugin's driver builds on it."""

    follows_scopes = True

    def __init__(self) -> None:
        self._view = ProductionView()

    def is_own(self, module: str) -> bool:
        """Do what `Driver.is_own()` says."""
        return within(module, "_pytest")

    def follow(self, guarded: list[bool]) -> bool:
        """Do what `Driver.follow()` says."""
        return self._view.follow(guarded)

    def is_view_due(self) -> bool:
        """Do what `Driver.is_view_due()` says."""
        return self._view.is_due()

    def show(self) -> bool:
        """Do what `Driver.show()` says."""
        return self._view.adjust()

    def written(self, changes: list[Change], frame: FrameType) -> None:
        """Do what `Driver.written()` says."""
        self._view.written(changes, frame)

    def configuring(self, force: bool) -> Callable[[], None] | None:
        """Do what `Driver.configuring()` says."""
        return self._view.configuring(force)

    def keeps_open(self, handler: object) -> bool:
        """Do what `Driver.keeps_open()` says."""
        return self._view.hides(handler)

    def has_set(self, logger: object, key: str) -> bool:
        """Do what `Driver.has_set()` says."""
        return self._view.is_set_by_a_test_tool(logger, key)


class Backstop:
    """Fails a strict run for what was found as pytest started, if no plugin took it."""

    def __init__(self, withheld: list[ScopeResult]) -> None:
        self._withheld = withheld

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Turn a pass into a failure. The findings are told at exit."""
        has_failed = any(result.reported for result in self._withheld)
        if has_failed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def register_backstop(withheld: list[ScopeResult]) -> None:
    """Give the pytest that is starting a `Backstop`."""
    frame = starting_pytest()
    if frame:
        frame.f_locals["pluginmanager"].register(Backstop(withheld))
