"""Whether what a package changed was someone else's. Its own loggers and handlers are its own business."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

from .._names import normal
from .._observe import history
from .._observe.settings import (
    CLOSED,
    HANDLERS,
    LOGGERS,
    NEW_LOGGER,
    SETTINGS,
    is_null,
    without,
)
from .._stack import is_stdlib, within
from . import distributions
from .distributions import locate
from .ownership import OURS, are_kin, packages, role_of
from .triage import importable, is_applications, is_stdlibs

if TYPE_CHECKING:
    from .._observe.history import Origin, Write
    from .._observe.recorder import Recorder
    from .policy import Charge


class Case:
    """One write, and the code charged with it."""

    def __init__(self, write: Write, charge: Charge, recorder: Recorder) -> None:
        assert write.site
        self.write, self.site, self.subject = write, write.site, write.change.subject
        self.options, self.recorder = charge.options, recorder
        self.code = charge.module, charge.home
        self.package = locate(*self.code)[0]
        self.began = (charge.root or write.site.chain[-1]).started

    def is_foreign(self) -> bool:
        holder = self.write.change.setting.holder
        if any(other.charge for other in self.write.cell.writes):  # so that putting it back is seen as that
            return True
        return self._logger() if holder == LOGGERS else self._handler() if holder == HANDLERS else True

    def _handler(self) -> bool:
        handler = self.subject
        if self.write.change.setting is CLOSED and handler is logging.lastResort:
            return False
        made = history.find(handler, history.CREATED)
        if made:
            return self._by_another(made, even_on_request=True)
        return not within(type(handler).__module__, self.package) and not self._only_on_own_loggers(handler)

    def _only_on_own_loggers(self, handler: logging.Handler) -> bool:
        """For a handler that is older than the guard, there is only its place to go by."""
        if self.package not in self.recorder.preloaded:
            return False
        watch = self.recorder.watch
        loggers: list[Any] = [watch.root, *watch.manager.loggerDict.copy().values()]
        users = [logger.name for logger in loggers if not without([handler], getattr(logger, "handlers", ()))]
        return bool(users) and all(map(self._is_own_name, users))

    def _logger(self) -> bool:
        name = str(self.subject.name)
        if self._is_own_name(name):
            return self._overwrites()
        if self.write.change.key == "disabled" and "_handle_existing_loggers" in self.site.routines:
            return True
        # A library that sets up its logger on first use does so for itself, whoever's call that is.
        caller = self.write.origin and self.write.origin.caller
        if caller and within(name.lower(), locate(*caller)[0].lower()) and not self._overwritten():
            return False
        return self._is_anothers_name(name) or self._was_configured()

    def _is_own_name(self, name: str) -> bool:
        if within(name.lower(), self.package.lower()):
            return True
        distribution = distributions.installed(*self.code)
        return distribution is not None and normal(name.partition(".")[0]) == normal(distribution.name)

    def _is_anothers_name(self, name: str) -> bool:
        if is_stdlibs(name):
            return True
        if code := importable(name):
            return not is_stdlib(code[1]) and not are_kin(code, self.code)
        return is_applications(name, self.options, packages(self.options))

    def _overwritten(self) -> list[Origin | None]:
        change = self.write.change
        return self._values(change.key, change.before if change.setting.scalar else change.removed())

    def _overwrites(self) -> bool:
        change = self.write.change
        if change.setting.scalar and change.key != "disabled":  # dictConfig() sets that on every logger
            origin = history.find(self.subject, change.key)
            if origin and origin.places and not self._is_staged(change.key):
                return self._by_another(origin, even_on_request=False)
        return any(self._by_another(origin, even_on_request=False) for origin in self._overwritten())

    def _was_configured(self) -> bool:
        keys = [(s, key) for s in SETTINGS if s.holder == LOGGERS for key in s.attributes]
        standing = self.recorder.ledger.standing
        values = [o for s, key in keys for o in self._values(key, standing(self.subject, s, key))]
        return any(self._by_another(origin, even_on_request=True) for origin in values)

    def _values(self, key: str, value: Any) -> list[Origin | None]:
        """The origin of each thing in it that a new logger does not have."""
        if self._is_staged(key):
            return []
        if key != "handlers":
            return [] if value == NEW_LOGGER.get(key, value) else [history.find(self.subject, key)]
        members = [member for member in value if not is_null(member)]
        return [history.find(self.subject, key, m) or history.find(m, history.CREATED) for m in members]

    def _is_staged(self, key: str) -> bool:
        return bool(self.recorder.veil and self.recorder.veil.is_staged(self.subject, key))

    def _by_another(self, origin: Origin | None, even_on_request: bool) -> bool:
        """With `even_on_request`, what the package did when the application called it is its own too."""
        if origin is None:
            return self.package not in self.recorder.preloaded
        by_request = not origin.importing or role_of(*origin.importing, self.options) in OURS
        if origin.importing and are_kin(origin.importing, self.code) and not by_request:
            return False
        if origin.caller and are_kin(origin.caller, self.code):
            ours = role_of(*self.code, self.options) in OURS
            return by_request and not even_on_request and not ours and origin.time < self.began
        by_us = origin.caller is not None and role_of(*origin.caller, self.options) in OURS
        return origin.time < self.began or by_request or by_us
