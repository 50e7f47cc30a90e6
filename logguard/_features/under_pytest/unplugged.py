"""Keeps `strict` from passing by accident in a pytest that lacks the plugin."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import pytest

from ..._base.frames import module_of, outward, within
from ..._guard import events
from ..._guard.blame.rules import is_third_party
from ..._guard.process import GUARD, Driver
from ..._guard.report.results import ScopeResult
from ..._guard.watch.lock import if_lock_is_free, logging_lock
from ..._guard.watch.scopes import Scope
from .hiding import ProductionView

if TYPE_CHECKING:
    from ..._guard.watch.hooks import Finish


class HidingDriver(Driver):
    """Hides pytest's handlers from imports. The plugin's driver builds on it."""

    def __init__(self) -> None:
        self._view = ProductionView()

    def listeners(self) -> list[events.Listening]:
        return [
            (events.running, self._running),
            (events.configuring, self._configuring),
            (events.writing, self._catch_up),
            (events.written, self._view.written),
        ]

    def is_own(self, module: str) -> bool:
        return within(module, "_pytest")

    def keeps_open(self, handler: object) -> bool:
        return self._view.hides(handler)

    def has_set(self, logger: object, key: str) -> bool:
        return self._view.is_set_by_a_test_tool(logger, key)

    def _running(self, scope: Scope | None) -> None:
        """Hide the handlers or show them, as the code that now runs requires."""
        owners = GUARD.pipeline.judge().installed_owners() if GUARD.pipeline else None
        if not owners:
            return
        chain = scope.chain() if scope else ()
        guarded = [is_third_party(outer, owners) for outer in chain]
        has_to_take_back = self._view.follow(guarded)
        if not self._view.is_due() or if_lock_is_free(self._adjust):
            return
        # A dictConfig() may be waiting for this import. The next write catches up then.
        if has_to_take_back or not _is_being_configured():
            self._catch_up()

    def _configuring(self, arguments: dict[str, object], at_end: list[Finish]) -> None:
        self._catch_up()
        at_end.append(self._view.configuring(bool(arguments.get("force"))))

    def _catch_up(self, *details: object) -> None:
        """Do any hiding or showing that had to wait while the lock was taken."""
        if self._view.is_due():
            with logging_lock():
                self._adjust()

    def _adjust(self) -> None:
        if self._view.adjust() and GUARD.pipeline:
            GUARD.pipeline.snapshot.sweep()  # which is nobody's change


def _is_being_configured() -> bool:
    """Return whether some thread is in dictConfig() or fileConfig()."""
    stacks = map(outward, sys._current_frames().values())
    modules = {module_of(frame) for stack in stacks for frame in stack}
    return "logging.config" in modules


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
