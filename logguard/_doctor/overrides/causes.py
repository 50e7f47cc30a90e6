"""Who set a value: the application, or a library that nobody asked to."""

from __future__ import annotations

from typing import NamedTuple

from ..._features.asked_call import SPEAKS_OF_LOGS, split_at_application, unasked_call
from ..._guard.blame.asking import is_asked_on_command_line
from ..._guard.blame.case import code_of
from ..._guard.blame.rules import excuse
from ..._guard.owners.ownership import Owners, Role
from ..._guard.owners.packages import Code, locate
from ..._guard.record.origins import Frame, Origin
from ..._guard.watch.setting_types import Setting
from .guesses import only_library_could_edit


class Cause(NamedTuple):
    """A library that has changed logging, in a call or as it was imported."""

    code: Code
    origin: Origin
    frames: list[Frame]  # the library's own, innermost first
    caller: Frame | None  # the application's call. An import or a launcher has none.


def cause_of(
    origin: Origin | None, setting: Setting, key: object, owners: Owners
) -> Cause | None:
    """Return the library that made a change unasked, on import or in a call."""
    if not origin:
        return None
    callers = [code_of(frame) for frame in origin.frames[:1]]
    if excuse(origin.frames, origin.frames, callers, owners):
        return None
    on_import = _cause_on_import(origin, owners)
    return on_import or _cause_in_call(origin, setting, key, owners)


def launcher_cause(
    origin: Origin | None, is_removal: bool, owners: Owners
) -> Cause | None:
    """Return the server or runner that made a change, as `celery worker` does.

    With `--loglevel=DEBUG` the user has asked for another level, but not for the
    removal of a handler.
    """
    if not origin or not origin.caller or origin.importing:
        return None
    code = code_of(origin.caller)
    if owners.role(code) is not Role.LAUNCHER:
        return None
    if not is_removal and is_asked_on_command_line(SPEAKS_OF_LOGS):
        return None
    return Cause(code, origin, list(origin.frames), None)


def _cause_on_import(origin: Origin, owners: Owners) -> Cause | None:
    if not origin.importing:
        return None
    module = Code(*origin.importing)
    if _is_library_template(module, origin, owners):
        return Cause(module, origin, list(origin.frames), None)
    library, caller = split_at_application(origin, owners)
    is_callback = caller is not None and origin.frames[-1].module == module.module
    if is_callback or owners.role(module) is not Role.GUARDED:
        return None
    return Cause(module, origin, library if origin.seen_by_hook else [], None)


def _cause_in_call(
    origin: Origin, setting: Setting, key: object, owners: Owners
) -> Cause | None:
    if not unasked_call(origin, owners):
        return None
    library, caller = split_at_application(origin, owners)
    if not origin.seen_by_hook:
        application = origin.frames[len(library) :]
        if not only_library_could_edit(setting, key, library, application):
            return None
    return Cause(code_of(library[0]), origin, library, caller)


def _is_library_template(code: Code, origin: Origin, owners: Owners) -> bool:
    """Return whether a file in the project, run by its path, has called fileConfig().

    That is a library's template, such as the env.py that Alembic copies there.
    """
    if "fileConfig" not in origin.routines or locate(*code).base:
        return False
    return owners.role(code) is Role.ASSUMED
