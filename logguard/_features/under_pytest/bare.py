"""A guard from LOGGUARD or install() in a pytest whose plugin has not taken over.

The plugin may be yet to load, or may never be loaded. Either way, `strict` must not
pass by accident.
"""

from __future__ import annotations

import atexit
import logging
import sys
from typing import TYPE_CHECKING

from ..._config.options import ENVIRONMENT
from ..._guard import events
from ..._guard.process import GUARD, Driver
from ..._guard.watch.setting_types import handlers_of

if TYPE_CHECKING:
    from ..._guard.report.results import ScopeResult

_withheld: list[ScopeResult] = []


def prepare() -> None:
    """Start to listen, now that pytest is being imported."""
    if _withhold not in events.reporting:
        events.reporting.append(_withhold)
        events.running.append(_hide_handlers_under_strict)


def hand_over() -> list[ScopeResult]:
    """Return the results that have been held back for the plugin."""
    results = _withheld[:]
    _withheld.clear()
    return results


def _withhold(result: ScopeResult) -> bool | None:
    """Keep a result for the plugin, and make sure of it if none comes."""
    from ..._guard.owners.application import starting_pytest

    start = starting_pytest()
    if not start or result.options.entry_point is not ENVIRONMENT:
        return None
    _withheld.append(result)
    if len(_withheld) == 1:
        atexit.register(_tell_withheld)
        if result.options.mode == "strict":
            from .unplugged import Backstop

            start.f_locals["pluginmanager"].register(Backstop(_withheld))
    return True


def _tell_withheld() -> None:
    from ..._guard.report.publish import tell

    for result in hand_over():
        tell(result._replace(stderr=sys.stderr))  # its own may have been a capture


def _hide_handlers_under_strict(scope: object) -> None:
    if GUARD.mode != "strict" or type(GUARD.driver) is not Driver:
        return
    if any(
        type(handler).__module__ == "_pytest.logging"
        for handler in handlers_of(logging.root)
    ):
        from .unplugged import HidingDriver

        GUARD.set_driver(HidingDriver())
