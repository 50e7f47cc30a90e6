"""Whether a call into a library speaks of logging. It guesses from the call's words.

The guess is generous, as it only holds back a note, or a problem of `doctor`'s.
"""

from __future__ import annotations

from .._base.bytecode import expression_at
from .._guard.blame.asking import (
    NAMES_LOGS,
    constants_in,
    defined_names,
    has_word,
    words_in,
)
from .._guard.blame.case import code_of
from .._guard.owners.ownership import Owners
from .._guard.record.origins import Frame, Origin

SPEAKS_OF_LOGS = f"{NAMES_LOGS} | verbos(e|ity) | debug | quiet"


def user_frame(origin: Origin | None, owners: Owners) -> Frame | None:
    """Return the user's own line, if that made a change or visibly asked for it.

    `logging.basicConfig()` makes one, and `coloredlogs.install()` asks for one.
    """
    if not origin or not origin.caller:
        return None
    library, caller = split_at_application(origin, owners)
    if not caller or not owners.is_yours(code_of(caller)):
        return None
    return caller if not library or _was_asked(caller, library, owners) else None


def unasked_call(origin: Origin, owners: Owners) -> Frame | None:
    """Return the user's call into a library, if that made a change unasked."""
    library, caller = split_at_application(origin, owners)
    if not library or not caller or not owners.is_yours(code_of(caller)):
        return None
    return None if _was_asked(caller, library, owners) else caller


def split_at_application(
    origin: Origin, owners: Owners
) -> tuple[list[Frame], Frame | None]:
    """Return the library's frames, and the application's frame that called them."""
    for index, frame in enumerate(origin.frames):
        if owners.is_yours_or_launchers(code_of(frame)):
            return list(origin.frames[:index]), frame
    return list(origin.frames), None


def _was_asked(caller: Frame, library: list[Frame], owners: Owners) -> bool:
    """Return whether a call speaks of logging. Its frames come innermost first.

    It does so in the function's name, in an argument, or through a constant of the
    application's that the function reads, such as Django's LOGGING.
    """
    called = library[-1]
    call = expression_at(caller.code, caller.offset) if caller.code else []
    words = words_in(instruction.value for instruction in call)
    if has_word(SPEAKS_OF_LOGS, called.module, called.function, *words):
        return True
    constants = {
        name for frame in library for name in constants_in(frame, SPEAKS_OF_LOGS)
    }
    return bool(constants) and not constants.isdisjoint(defined_names(caller, owners))
