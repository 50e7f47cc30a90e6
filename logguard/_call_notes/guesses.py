"""Two guesses from bytecode. They decide about a note, and never about an undo.

One is whether the application asked a library to change logging. The other is whose
code edited a list: `handlers.clear()` is found only later, with both on the stack.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from .._base.bytecode import Instruction, expression_at, instructions, with_nested
from .._base.frames import is_machinery_module, is_stdlib, peek, top_level

if TYPE_CHECKING:
    from .._record.origins import Frame
    from .._watch.setting_types import Setting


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

_LIST_METHODS = {"append", "clear", "extend", "insert", "pop", "remove"}
_LIST_INSTRUCTIONS = {"DELETE_SUBSCR", "STORE_SLICE", "STORE_SUBSCR"}
_DEPTH = 3  # how far helpers are followed, since one may have returned already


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


def only_library_could_edit(
    setting: Setting,
    key: object,
    library: Sequence[Frame],
    application: Sequence[Frame],
) -> bool:
    """Return whether the library's code, and not the application's, edits a value."""
    if not _could_edit(library, application, setting, key):
        return False
    return not _could_edit(application, library, setting, key)


def find_editor(setting: Setting, key: object, frames: list[Frame]) -> int:
    """Return the index of the frame, outermost first, whose code edits a value."""
    for index, frame in enumerate(frames):
        if frame.code and _edits(frame.code, setting, key):
            return index
    # Then a helper did it, which has returned since.
    for index in reversed(range(len(frames))):
        if _could_edit([frames[index]], [], setting, key):
            return index
    return 0


def _edits(code: CodeType, setting: Setting, key: object) -> bool:
    if key not in code.co_names:
        return False
    listing = instructions(code)
    if setting.replaces_whole:
        return any(one.name == "STORE_ATTR" and one.value == key for one in listing)
    if _LIST_METHODS.intersection(code.co_names):
        return True
    return any(instruction.name in _LIST_INSTRUCTIONS for instruction in listing)


def _could_edit(
    frames: Sequence[Frame], others: Sequence[Frame], setting: Setting, key: object
) -> bool:
    """Return whether the frames' code, or a function that it names, edits a value.

    Functions from the packages of `others` are not followed.
    """
    own = {top_level(frame.module) for frame in frames}
    foreign = {top_level(frame.module) for frame in others} - own
    level = [
        (frame.code, getattr(sys.modules.get(frame.module), "__dict__", {}))
        for frame in frames
        if frame.code
    ]
    for _ in range(_DEPTH + 1):
        helpers: set[FunctionType] = set()
        for code, namespace in level:
            parts = list(with_nested(code))
            if any(_edits(part, setting, key) for part in parts):
                return True
            names = {name for part in parts for name in part.co_names}
            helpers.update(_functions_named(names, namespace, foreign))
        level = [(helper.__code__, helper.__globals__) for helper in helpers]
    return False


def _functions_named(
    names: set[str], namespace: Mapping[str, Any], foreign: set[str]
) -> Iterator[FunctionType]:
    """Yield the functions that names lead to, directly or in a module or a class."""
    values = [namespace.get(name) for name in names]
    for value in values[:]:
        if type(value) is ModuleType or issubclass(type(value), type):
            values += map(vars(value).get, [*names, "__init__"])
    for value in values:
        if type(value) is not FunctionType:
            continue
        module = str(value.__globals__.get("__name__"))
        if is_machinery_module(module) or top_level(module) in foreign:
            continue
        if not is_stdlib(module, value.__code__.co_filename):
            yield value
