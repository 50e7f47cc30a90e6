"""Who can have made a change that no hook saw, going by the code that was running.

`root.handlers.clear()` shows only at the next look. If a library has called the
application by then, or the reverse, either may have done it. This is a guess from
bytecode: it is good enough for a note on a call, and nothing is undone by it.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from .._base.bytecode import instructions, with_nested
from .._base.frames import is_machinery_module, is_stdlib, top_level

if TYPE_CHECKING:
    from .._record.stacks import Step
    from .._watch.setting_types import Setting

_LIST_METHODS = {"append", "clear", "extend", "insert", "pop", "remove"}
_LIST_INSTRUCTIONS = {"DELETE_SUBSCR", "STORE_SLICE", "STORE_SUBSCR"}
_DEPTH = 3  # how far helpers are followed, since one may have returned already


def is_librarys_doing(
    setting: Setting, key: object, library: Sequence[Step], application: Sequence[Step]
) -> bool:
    """Return whether the library's code could make such a change, and not the other."""
    if not _could_edit(library, application, setting, key):
        return False
    return not _could_edit(application, library, setting, key)


def find_editor(setting: Setting, key: object, steps: list[Step]) -> int:
    """Return the index of a step, outermost first, that surely held such a change."""
    for index, step in enumerate(steps):
        if step.code and _edits(step.code, setting, key):
            return index
    # Then a helper did it, which has returned since.
    for index in reversed(range(len(steps))):
        if _could_edit([steps[index]], [], setting, key):
            return index
    return 0


def _edits(code: CodeType, setting: Setting, key: object) -> bool:
    if key not in code.co_names:
        return False
    listing = instructions(code)
    if setting.replaces_whole:
        return any(i.name == "STORE_ATTR" and i.value == key for i in listing)
    if _LIST_METHODS.intersection(code.co_names):
        return True
    return any(instruction.name in _LIST_INSTRUCTIONS for instruction in listing)


def _could_edit(
    steps: Sequence[Step], others: Sequence[Step], setting: Setting, key: object
) -> bool:
    """Return whether steps or their helpers, less the others' code, edit a value."""
    own = {top_level(step.module) for step in steps}
    foreign = {top_level(step.module) for step in others} - own
    level = [
        (step.code, getattr(sys.modules.get(step.module), "__dict__", {}))
        for step in steps
        if step.code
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
