"""Whether the application itself made a change, or asked a library for it by name.

It is a guess from names. It is strict, since what is undone depends on it.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence

from ..._base.frames import peek, within
from ..._base.unmocked import re
from ..owners.ownership import Owners, Role
from ..owners.packages import Code
from ..record.origins import LOG_CALLS, Frame, Origin
from .case import code_of

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# A name, a flag, a log file or logging.ini. Any other string is only data.
_NOT_DATA = re.compile(r"\w+|-.*|.*\.log|(.*/)?log(ging)?\.\w+")

# Each matches one word, and includes the one before it.
_NAMES_LOGGING = r"""
    (.+[^bv])?logg(er|ing).*                      # logger, setuplogging; not blogger
    | (color|colored|struct|sys|json|std|g)?logs  # but not catalogs, or dialogs
"""
NAMES_LOGS = rf"""{_NAMES_LOGGING}
    | log(level|file|config|conf|dir|format|fmt|path|zero|uru|fire|book)?
    | (color|colored|struct|sys|json|std|g)log
"""

_LOG_METHODS = {*LOG_CALLS, "fatal", "notice", "success", "trace", "verbose", "warn"}
_LEVELS = {"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"}


def is_asked_on_command_line(pattern: str) -> bool:
    """Return whether an option of the command speaks of logging, or gives a level."""
    options = [argument for argument in sys.argv[1:] if argument.startswith("-")]
    has_level = not _LEVELS.isdisjoint(argument.upper() for argument in sys.argv[1:])
    return has_level or has_word(pattern, *options)


def is_your_doing(origin: Origin | None, owners: Owners) -> bool:
    """Return whether the application's own code did something, or asked for it by name.

    `acme_logging.setup()`, Django's LOGGING and `--log-config` each ask by name.
    `sdk.connect(verbose=False)` and `absl.logging.warning()` do not.
    """
    if not origin or not origin.caller or origin.is_implied:
        return False
    library, caller = _up_to_user(origin.frames, owners)
    if not library:
        return True
    if origin.in_block or _is_log_call(library):
        return False
    if caller and has_word(_NAMES_LOGGING, library[-1].module, library[-1].function):
        return True
    importing = Code(*origin.importing) if origin.importing else None
    if not caller and importing and owners.role(importing) is Role.GUARDED:
        return False
    if _reads_logging_constant(library, caller, owners):
        return True
    return _is_launcher_option(library[0], owners)


def _up_to_user(
    frames: Sequence[Frame], owners: Owners
) -> tuple[Sequence[Frame], Frame | None]:
    """Return the frames of libraries and launchers, and their caller in your code."""
    for index, frame in enumerate(frames):
        if owners.is_yours(code_of(frame)):
            return frames[:index], frame
    return frames, None


def _is_log_call(library: Sequence[Frame]) -> bool:
    if library[-1].function.startswith("log_"):  # as in log_metric()
        return True
    return any(frame.function in _LOG_METHODS for frame in library)


def _reads_logging_constant(
    library: Sequence[Frame], caller: Frame | None, owners: Owners
) -> bool:
    """Return whether a library reads the application's LOGGING, and not its own."""
    constants = set()
    for frame in library:
        constants |= constants_in(frame, "logging").difference(_globals(frame.module))
    if not constants:
        return False
    return not constants.isdisjoint(defined_names(caller, owners))


def _is_launcher_option(frame: Frame, owners: Owners) -> bool:
    if (
        within(frame.module, "_pytest")
        or owners.role(code_of(frame)) is not Role.LAUNCHER
    ):
        return False
    return is_asked_on_command_line(NAMES_LOGS)


def constants_in(frame: Frame, pattern: str) -> set[str]:
    """Return the names in capitals that a function uses, if they have such a word."""
    names = frame.code.co_names if frame.code else ()
    return {name for name in names if name.isupper() and has_word(pattern, name)}


def _globals(module: str) -> list[str]:
    namespace = peek(sys.modules.get(module), "__dict__")
    return list(namespace) if isinstance(namespace, dict) else []


def defined_names(caller: Frame | None, owners: Owners) -> Iterator[str]:
    """Yield the application's global names, and the names that the caller uses."""
    for module in owners.named_modules():
        yield from _globals(module)
    code = caller.code if caller else None
    if code:
        yield from words_in([code.co_names, code.co_varnames, *code.co_consts])


def words_in(values: Iterable[object]) -> Iterator[str]:
    """Yield the names, keywords and flags among the values that some code uses."""
    for value in values:
        for part in value if isinstance(value, tuple) else [value]:
            if isinstance(part, str) and _NOT_DATA.fullmatch(part):
                yield part


def has_word(pattern: str, *texts: str) -> bool:
    """Return whether any word of some names, in any case, fits a pattern."""
    words = (word.lower() for text in texts for word in _WORD.findall(text))
    return any(re.fullmatch(pattern, word, re.VERBOSE) for word in words)
