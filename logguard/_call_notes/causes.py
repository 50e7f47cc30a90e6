"""Whether a value that stands was set by the application, or by a library unasked."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .._blame.case import code_of
from .._owners.ownership import CUSTOMIZERS, Owners, Role
from .._owners.packages import Code, locate
from .guesses import is_librarys_doing, was_asked

if TYPE_CHECKING:
    from .._record.stacks import Origin, Step
    from .._watch.setting_types import Setting


class Cause(NamedTuple):
    """A library that has changed logging, in a call or as it was imported."""

    code: Code
    origin: Origin
    steps: list[Step]  # the library's own, innermost first
    caller: Step | None  # the application's call. There is none for an import.

    @property
    def call(self) -> tuple[str, int] | None:
        """Return the place of the application's call."""
        return (self.caller.file, self.caller.line) if self.caller else None


def applications_step(origin: Origin | None, owners: Owners) -> Step | None:
    """Return the user's own line, if that made a change or visibly asked for it."""
    if not origin or not origin.caller:
        return None
    library, caller = _split(origin, owners)
    if not caller or not owners.is_users(code_of(caller)):
        return None
    if library and not was_asked(caller, library, owners.named_modules()):
        return None
    return caller


def cause_of(
    origin: Origin | None, setting: Setting, key: object, owners: Owners
) -> Cause | None:
    """Return the library that made a change unasked, if it was one."""
    if not origin or _is_deliberate_or_by_chance(origin, owners):
        return None
    importing = Code(*origin.importing) if origin.importing else None
    if importing and _is_librarys_template(importing, origin, owners):
        return Cause(importing, origin, list(origin.steps), None)
    is_librarys_import = (
        importing is not None and owners.role(importing) is Role.GUARDED
    )
    library, caller = _split(origin, owners)
    if importing and is_librarys_import and not _is_callback(origin, caller):
        return Cause(importing, origin, library if origin.witnessed else [], None)
    if not library or not caller or not owners.is_users(code_of(caller)):
        return None
    if was_asked(caller, library, owners.named_modules()):
        return None
    outside = origin.steps[len(library) :]
    if not origin.witnessed and not is_librarys_doing(setting, key, library, outside):
        return None
    return Cause(code_of(library[0]), origin, library, caller)


def _split(origin: Origin, owners: Owners) -> tuple[list[Step], Step | None]:
    """Return the steps inside the application's innermost one, and that one."""
    for index, step in enumerate(origin.steps):
        if owners.is_ours(code_of(step)):
            return list(origin.steps[:index]), step
    return list(origin.steps), None


def _is_librarys_template(code: Code, origin: Origin, owners: Owners) -> bool:
    """Return whether a file in the project, run by its path, has called fileConfig().

    That is a library's template, such as the env.py that Alembic copies there.
    """
    if "fileConfig" not in origin.routines or locate(*code).base:
        return False
    return owners.role(code) is Role.PRESUMED


def _is_callback(origin: Origin, caller: Step | None) -> bool:
    """Return whether an import has called the application, and not the reverse."""
    return bool(
        caller and origin.importing and origin.steps[-1].module == origin.importing[0]
    )


def _is_deliberate_or_by_chance(origin: Origin, owners: Owners) -> bool:
    """Return whether instrumentation made a change, or a finalizer."""
    if origin.steps and owners.role(code_of(origin.steps[0])) is Role.DELIBERATE:
        return True
    return any(
        step.function == "__del__" or step.module in CUSTOMIZERS
        for step in origin.steps
    )
