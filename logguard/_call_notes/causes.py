"""Whether a value that stands was set by the application, or by a library unasked."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .._blame.case import code_of
from .._owners.ownership import CUSTOMIZERS, Owners, Role
from .._owners.packages import Code, locate
from .guesses import only_library_could_edit, was_asked

if TYPE_CHECKING:
    from .._record.stacks import Frame, Origin
    from .._watch.setting_types import Setting


class Cause(NamedTuple):
    """A library that has changed logging, in a call or as it was imported."""

    code: Code
    origin: Origin
    frames: list[Frame]  # the library's own, innermost first
    caller: Frame | None  # the application's call. There is none for an import.

    @property
    def call(self) -> tuple[str, int] | None:
        """Return the place of the application's call."""
        return (self.caller.file, self.caller.line) if self.caller else None


def user_frame(origin: Origin | None, owners: Owners) -> Frame | None:
    """Return the user's own line, if that made a change or visibly asked for it."""
    if not origin or not origin.caller:
        return None
    library, caller = _split(origin, owners)
    if not caller or not owners.is_user_code(code_of(caller)):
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
    if importing and _is_library_template(importing, origin, owners):
        return Cause(importing, origin, list(origin.frames), None)
    is_library_import = importing is not None and owners.role(importing) is Role.GUARDED
    library, caller = _split(origin, owners)
    if importing and is_library_import and not _is_callback(origin, caller):
        return Cause(importing, origin, library if origin.seen_by_hook else [], None)
    if not library or not caller or not owners.is_user_code(code_of(caller)):
        return None
    if was_asked(caller, library, owners.named_modules()):
        return None
    outside = origin.frames[len(library) :]
    if not origin.seen_by_hook and not only_library_could_edit(
        setting, key, library, outside
    ):
        return None
    return Cause(code_of(library[0]), origin, library, caller)


def _split(origin: Origin, owners: Owners) -> tuple[list[Frame], Frame | None]:
    """Return the frames inside the application's innermost one, and that one."""
    for index, frame in enumerate(origin.frames):
        if owners.is_application(code_of(frame)):
            return list(origin.frames[:index]), frame
    return list(origin.frames), None


def _is_library_template(code: Code, origin: Origin, owners: Owners) -> bool:
    """Return whether a file in the project, run by its path, has called fileConfig().

    That is a library's template, such as the env.py that Alembic copies there.
    """
    if "fileConfig" not in origin.routines or locate(*code).base:
        return False
    return owners.role(code) is Role.ASSUMED


def _is_callback(origin: Origin, caller: Frame | None) -> bool:
    """Return whether an import has called the application, and not the reverse."""
    return bool(
        caller and origin.importing and origin.frames[-1].module == origin.importing[0]
    )


def _is_deliberate_or_by_chance(origin: Origin, owners: Owners) -> bool:
    """Return whether instrumentation made a change, or a finalizer."""
    if origin.frames and owners.role(code_of(origin.frames[0])) is Role.DELIBERATE:
        return True
    return any(
        frame.function == "__del__" or frame.module in CUSTOMIZERS
        for frame in origin.frames
    )
