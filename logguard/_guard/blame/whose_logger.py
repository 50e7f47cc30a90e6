"""Whether the logger or handler that a package changed was someone else's.

A package may set up its own loggers and handlers as it likes.
"""

from __future__ import annotations

from typing import NamedTuple

from ..._base.frames import is_stdlib, top_level, within
from ..._base.spelling import normal
from ..owners.distributions import are_kin, installed
from ..owners.ownership import Owners
from ..owners.packages import Code, locate
from ..record.history import Write
from ..record.origins import CREATED, Origin
from ..watch.handlers import in_use, loggers
from ..watch.logging_settings import CLOSED
from ..watch.setting_types import Holder, handlers_of, holds
from .case import Blame, Case, code_of
from .logger_names import is_given_to_application, is_stdlib_logger, namesake


class Verdict(NamedTuple):
    """Whether the changed thing is someone else's, and why, in words."""

    is_foreign: bool
    reason: str


def whose(write: Write, blame: Blame, case: Case) -> Verdict:
    """Return whether a write changed something that is not the blamed package's."""
    if any(earlier.blame for earlier in write.history.writes):
        # This one is blamed too, so that putting a value back cancels the first.
        return Verdict(True, "an earlier change to it is a finding")
    holder = write.change.setting.holder
    if holder == Holder.LOGGER:
        return _PackageWrite(write, blame, case).about_logger()
    if holder == Holder.HANDLER:
        return _PackageWrite(write, blame, case).about_handler()
    if is_own_name(str(write.change.key), blame.code):
        return Verdict(False, "the name is the package's own")
    return Verdict(True, "the setting is global")


def is_own_name(name: str, code: Code) -> bool:
    """Return whether a logger is named after a module's package or distribution."""
    if _is_named_after_package(name, code):
        return True
    distribution = installed(code)
    if not distribution:
        return False
    return normal(top_level(name)) == normal(distribution.name)


def is_application_name(name: str, owners: Owners) -> bool:
    """Return whether the options or the command give the application this name."""
    if top_level(name) in map(top_level, owners.named_modules()):
        return True
    return is_given_to_application(name, owners.options)


def _is_named_after_package(name: str, code: Code) -> bool:
    return within(name.lower(), locate(*code).package.lower())


class _PackageWrite:
    """One write, and the package that made it."""

    def __init__(self, write: Write, blame: Blame, case: Case) -> None:
        self.change = write.change
        self.subject = write.change.subject
        self.origin = write.origin
        self.base = write.history.base  # without the running import's changes
        self.code = blame.code
        self.package = locate(*blame.code).package
        self.import_began = (blame.acts_at or case.scope).started
        self.owners = case.owners
        self.recorder = case.recorder
        self.origins = case.origins

    def about_handler(self) -> Verdict:
        made = self.origins.find(self.subject, CREATED)
        if made:
            is_foreign = self._is_from_another(made)
        elif self._closes_unused_copy():
            is_foreign = False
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
        if self._is_first_set_up_by_namesake(name):
            return Verdict(
                False, "the library that the logger is named after set it up"
            )
        if self._is_named_after_another(name):
            return Verdict(True, "the logger is named after someone else")
        if any(map(self._is_from_another, self.recorder.earlier_set_up(self.change))):
            return Verdict(True, "someone else had configured the logger")
        return Verdict(False, "nobody else has named or configured the logger")

    def _closes_unused_copy(self) -> bool:
        """Return whether a closed handler is on no logger, and logging never listed it.

        No hook sees `copy()` make a handler, so it would pass as older than the guard.
        """
        if self.change.setting is not CLOSED:
            return False
        known = [reference() for reference in self.change.before]
        known += in_use()
        for write in self.recorder.pending.writes():
            known += write.change.removed()
        return not holds(known, self.subject)

    def _serves_only_own_loggers(self) -> bool:
        """Return whether a handler older than the guard is on the package's loggers."""
        if not self.recorder.is_older_than_guard(self.package):
            return False
        names = [
            logger.name
            for logger in loggers()
            if holds(handlers_of(logger), self.subject)
        ]
        return bool(names) and all(is_own_name(name, self.code) for name in names)

    def _is_disable_existing_loggers(self) -> bool:
        if self.change.key != "disabled" or not self.origin:
            return False
        return self.origin.disables_existing_loggers

    def _is_first_set_up_by_namesake(self, name: str) -> bool:
        """Return whether the package called a library, which set up its own logger."""
        caller = self.origin.caller if self.origin else None
        if not caller or self._overwritten():
            return False
        return _is_named_after_package(name, code_of(caller))

    def _is_named_after_another(self, name: str) -> bool:
        if is_stdlib_logger(name):
            return True
        package = namesake(name)
        if not package:
            return is_application_name(name, self.owners)
        return not is_stdlib(*package) and not are_kin(Code(*package), self.code)

    def _overwrites_foreign_value(self) -> bool:
        key = self.change.key
        origins = self._overwritten()
        # A default that someone set on purpose counts too. But dictConfig() sets
        # `disabled` on every logger.
        if self.change.setting.replaces_whole and key != "disabled":
            origin = self.origins.find(self.subject, key)
            by_driver = self.owners.driver.has_set(self.subject, key)
            if origin and origin.caller and not by_driver:
                origins = [origin]
        return any(
            self._is_from_another(origin) or self._was_requested(origin)
            for origin in origins
        )

    def _overwritten(self) -> list[Origin | None]:
        """Return who had set the value, or added the handlers, that the write ends."""
        change = self.change
        value = self.base if change.setting.replaces_whole else change.removed()
        return self.recorder.origins_of(self.subject, change.key, value)

    def _is_from_another(self, origin: Origin | None) -> bool:
        """Return whether an origin lies in other code than the blamed package's."""
        if origin is None:  # it is older than the guard, and so may the package be
            return not self.recorder.is_older_than_guard(self.package)
        caller = code_of(origin.caller) if origin.caller else None
        if caller and are_kin(caller, self.code):
            return False
        library = self._library_being_imported(origin)
        if not library or (caller and self.owners.is_yours_or_launchers(caller)):
            return True
        # Within one import, libraries may set up each other's loggers.
        return origin.time < self.import_began and not are_kin(library, self.code)

    def _was_requested(self, origin: Origin | None) -> bool:
        """Return whether the package set a value earlier, called by the application.

        After `lib.set_verbosity(ERROR)` the level is the application's choice. A later
        `import lib.extras` must not set it back.
        """
        if not origin or self._library_being_imported(origin):
            return False
        is_earlier = origin.time < self.import_began
        return is_earlier and not self.owners.is_yours_or_launchers(self.code)

    def _library_being_imported(self, origin: Origin) -> Code | None:
        if not origin.importing:
            return None
        code = Code(*origin.importing)
        return None if self.owners.is_yours_or_launchers(code) else code
