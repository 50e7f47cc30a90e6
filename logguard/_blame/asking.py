"""Whether the application asked a library to change logging. It guesses from names."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from .._base.bytecode import Instruction, expression_at, instructions
from .._base.frames import peek

if TYPE_CHECKING:
    from .._record.origins import Frame

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# A name, a flag, a log file or logging.ini. Any other string is only data.
_NOT_DATA = re.compile(r"\w+|-.*|.*\.log|(.*/)?log(ging)?\.\w+")
_OF_LOGGING = re.compile(
    r"""
    .*logg(er|ing).*                            # logger, setuplogging
    | log(s|level|file|config|conf|dir|format|fmt|path|zero|uru|fire|book)?
    | (color|colored|struct|sys|json|std|g)logs?  # but not catalog, or dialog
    | verbos(e|ity) | debug | quiet
    """,
    re.VERBOSE,
)

_LEVELS = {"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"}


def was_asked(caller: Frame, library: list[Frame], own_modules: Iterable[str]) -> bool:
    """Return whether a call speaks of logging. Its frames come innermost first.

    It does so in the function's name, in an argument, or through a constant of the
    application's that the function reads, such as Django's LOGGING.
    """
    called = library[-1]
    call = expression_at(caller.code, caller.offset) if caller.code else []
    texts = [called.module, called.function, *_words(call)]
    if any(map(_speaks_of_logging, texts)):
        return True
    read = {name for frame in library if frame.code for name in frame.code.co_names}
    constants = {name for name in read if name.isupper() and _speaks_of_logging(name)}
    return bool(constants) and not constants.isdisjoint(_defined(caller, own_modules))


def is_asked_on_command_line() -> bool:
    """Return whether an option of the command speaks of logging, or gives a level."""
    options = [argument for argument in sys.argv[1:] if argument.startswith("-")]
    has_level = not _LEVELS.isdisjoint(argument.upper() for argument in sys.argv[1:])
    return has_level or any(map(_speaks_of_logging, options))


def _defined(caller: Frame, own_modules: Iterable[str]) -> Iterator[str]:
    """Yield the application's global names, and the names that the caller uses."""
    for module in own_modules:
        namespace = peek(sys.modules.get(module), "__dict__")
        if isinstance(namespace, dict):
            yield from list(namespace)
    if caller.code:
        yield from _words(instructions(caller.code))


def _words(listing: list[Instruction]) -> Iterator[str]:
    """Yield the names, keywords and strings that some instructions use."""
    for instruction in listing:
        value = instruction.value
        parts = value if isinstance(value, tuple) else [value]
        for part in parts:
            if isinstance(part, str) and _NOT_DATA.fullmatch(part):
                yield part


def _speaks_of_logging(text: str) -> bool:
    return any(_OF_LOGGING.fullmatch(word.lower()) for word in _WORD.findall(text))
