"""Whether what a package changed was someone else's.

A package's own loggers and handlers are its own business.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.frames import is_stdlib, top_level, within
from .._config.names import normal
from .._owners import distributions
from .._owners.distributions import are_kin
from .._owners.ownership import Owners
from .._owners.packages import Code, locate
from .._record.logger_names import importable, is_given_to_application, is_stdlib_logger
from .._record.origins import CREATED
from .._watch.logging_settings import NEW_LOGGER, held_by, is_null
from .._watch.setting_types import Holder, holds
from .case import Blame, Case, code_of

if TYPE_CHECKING:
    from .._record.history import Write
    from .._record.stacks import Origin


class Verdict(NamedTuple):
    """Whether the changed thing is foreign to the package, and why, in words."""

    is_foreign: bool
    reason: str


def whose(write: Write, blame: Blame, case: Case) -> Verdict:
    """Return whose the logger or handler is that a write has changed."""
    if any(other.blame for other in write.history.writes):
        # So that putting a value back is seen as that.
        return Verdict(True, "an earlier change to it is a finding")
    holder = write.change.setting.holder
    if holder == Holder.LOGGER:
        return _Inquiry(write, blame, case).about_logger()
    if holder == Holder.HANDLER:
        return _Inquiry(write, blame, case).about_handler()
    if holder == Holder.MODULE_NAME and is_own_name(str(write.change.key), blame.code):
        return Verdict(False, "the name is the package's own")
    return Verdict(True, "the setting is global")


class _Inquiry:
    """One write, and the package that made it."""

    def __init__(self, write: Write, blame: Blame, case: Case) -> None:
        self.change = write.change
        self.subject = write.change.subject
        self.origin = write.origin
        self.code = blame.code
        self.package = locate(*blame.code).package
        self.began = (blame.acts_at or case.scope).started
        self.owners = case.owners
        self.recorder = case.recorder
        self.origins = case.recorder.origins

    def about_handler(self) -> Verdict:
        made = self.origins.find(self.subject, CREATED)
        if made:
            is_foreign = self._was_set_by_another(made, even_on_request=True)
        else:
            has_own_class = within(type(self.subject).__module__, self.package)
            is_foreign = not has_own_class and not self._serves_only_own_loggers()
        if is_foreign:
            return Verdict(True, "the handler is someone else's")
        return Verdict(False, "the handler is the package's own")

    def about_logger(self) -> Verdict:
        name = str(self.subject.name)
        if self.owners.options.protects(name):
            return Verdict(True, "the logger is named in protect")
        if is_own_name(name, self.code):
            if self._overwrites_foreign_value():
                return Verdict(True, "it overwrites a value that someone else had set")
            return Verdict(False, "the logger is named after the package")
        if self._is_disable_existing_loggers():
            return Verdict(True, "it is the work of disable_existing_loggers")
        if self._is_set_up_by_its_namesake(name):
            return Verdict(
                False, "the library that the logger is named after set it up"
            )
        if is_foreign_name(name, self.code, self.owners):
            return Verdict(True, "the logger is named after someone else")
        if self._was_configured_by_another():
            return Verdict(True, "someone else had configured the logger")
        return Verdict(False, "nobody else has named or configured the logger")

    def _serves_only_own_loggers(self) -> bool:
        """Return whether a handler older than the guard is on the package's loggers."""
        if self.package not in self.recorder.hooks.preloaded:
            return False
        hooks = self.recorder.hooks
        loggers: list[Any] = [hooks.root, *hooks.manager.loggerDict.copy().values()]
        names = [
            logger.name
            for logger in loggers
            if holds(getattr(logger, "handlers", ()), self.subject)
        ]
        return bool(names) and all(is_own_name(name, self.code) for name in names)

    def _is_disable_existing_loggers(self) -> bool:
        routines = self.origin.routines if self.origin else ()
        return self.change.key == "disabled" and "_handle_existing_loggers" in routines

    def _is_set_up_by_its_namesake(self, name: str) -> bool:
        """A library that sets up its logger on first use does so for itself."""
        caller = self.origin.caller if self.origin else None
        if not caller or self._overwritten():
            return False
        return within(name.lower(), locate(*code_of(caller)).package.lower())

    def _overwrites_foreign_value(self) -> bool:
        key = self.change.key
        origins = self._overwritten()
        # To set a default counts too, but dictConfig() sets `disabled` everywhere.
        if self.change.setting.replaces_whole and key != "disabled":
            origin = self.origins.find(self.subject, key)
            if origin and origin.caller and not self._was_set_by_driver(key):
                origins = [origin]
        return any(
            self._was_set_by_another(origin, even_on_request=False)
            for origin in origins
        )

    def _was_configured_by_another(self) -> bool:
        origins = []
        for setting in held_by(Holder.LOGGER):
            for key in setting.attributes:
                value = self.recorder.pending.standing(self.subject, setting, key)
                origins += self._origins_of(key, value)
        return any(
            self._was_set_by_another(origin, even_on_request=True) for origin in origins
        )

    def _overwritten(self) -> list[Origin | None]:
        change = self.change
        value = change.before if change.setting.replaces_whole else change.removed()
        return self._origins_of(change.key, value)

    def _origins_of(self, key: str, value: Any) -> list[Origin | None]:
        """Return the origin of each part of a value that a new logger lacks."""
        if self._was_set_by_driver(key):
            return []
        if key == "handlers":
            handlers = [handler for handler in value if not is_null(handler)]
            return [self._origin_of_handler(handler) for handler in handlers]
        is_default = value == NEW_LOGGER.get(key, value)
        return [] if is_default else [self.origins.find(self.subject, key)]

    def _origin_of_handler(self, handler: object) -> Origin | None:
        added = self.origins.find(self.subject, "handlers", handler)
        return added or self.origins.find(handler, CREATED)

    def _was_set_by_driver(self, key: str) -> bool:
        return self.owners.driver.has_set(self.subject, key)

    def _was_set_by_another(self, origin: Origin | None, even_on_request: bool) -> bool:
        """Return whether a value was set by someone other than the package.

        With `even_on_request`, what the package did when the application called it
        is the package's own too.
        """
        if origin is None:  # it is older than the guard, and so may the package be
            return self.package not in self.recorder.hooks.preloaded
        caller = code_of(origin.caller) if origin.caller else None
        by_package = caller is not None and are_kin(caller, self.code)
        is_earlier = origin.time < self.began
        importing = Code(*origin.importing) if origin.importing else None
        if importing and not self.owners.is_application(importing):
            return self._was_set_by_another_import(
                importing, caller, by_package, is_earlier
            )
        # The application was running. It set the value, or had some package set it.
        if not by_package:
            return True
        # As in `lib.set_verbosity(ERROR)`, which a later import of lib's must not undo.
        return (
            is_earlier
            and not even_on_request
            and not self.owners.is_application(self.code)
        )

    def _was_set_by_another_import(
        self, importing: Code, caller: Code | None, by_package: bool, is_earlier: bool
    ) -> bool:
        """As `_was_set_by_another()`, for a value that was set during a library's import."""
        if by_package:
            return False
        if caller and self.owners.is_application(caller):  # in a callback
            return True
        # Within one import, libraries may set up each other's loggers.
        return is_earlier and not are_kin(importing, self.code)


def is_own_name(name: str, code: Code) -> bool:
    """Return whether a logger is named after a module's package, in any letter case."""
    if within(name.lower(), locate(*code).package.lower()):
        return True
    distribution = distributions.installed(code)
    return distribution is not None and normal(top_level(name)) == normal(
        distribution.name
    )


def is_foreign_name(name: str, code: Code, owners: Owners) -> bool:
    """Return whether a logger is named after the application, or another package."""
    if is_stdlib_logger(name):
        return True
    package = namesake(name)
    if package:
        return not is_stdlib(*package) and not distributions.are_kin(package, code)
    return is_application_name(name, owners)


def is_application_name(name: str, owners: Owners) -> bool:
    """Return whether the options or the command give the application this name."""
    if top_level(name) in map(top_level, owners.named_modules()):
        return True
    return is_given_to_application(name, owners.options)


def namesake(name: str) -> Code | None:
    """Return the package that a logger is named after."""
    found = importable(name)
    return Code(*found) if found else None
