"""Whose code made a direct edit, guessed from bytecode for `doctor` and never an undo.

`handlers.clear()` is found only later, with a library and its caller both on the stack.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ..._base.bytecode import instructions, with_nested
from ..._base.frames import is_machinery_module, is_stdlib, top_level
from ..._guard.record.origins import Frame
from ..._guard.watch.setting_types import Setting

_LIST_METHODS = {"append", "clear", "extend", "insert", "pop", "remove"}
_LIST_INSTRUCTIONS = {"DELETE_SUBSCR", "STORE_SLICE", "STORE_SUBSCR"}
_DEPTH = 3  # how far helpers are followed, since one may have returned already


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
        return any(step.name == "STORE_ATTR" and step.value == key for step in listing)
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
