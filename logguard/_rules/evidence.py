"""Who can have made a change that no hook saw, going by the code that was running.

`root.handlers.clear()` shows only at the next look. If a library has called the
application by then, or the reverse, either may have done it.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from .._bytecode import instructions, with_nested
from .._frames import is_machinery_module, is_stdlib

if TYPE_CHECKING:
    from .._record.steps import Step
    from .._settings import Setting

_LIST_METHODS = {"append", "clear", "extend", "insert", "pop", "remove"}
_LIST_INSTRUCTIONS = {"DELETE_SUBSCR", "STORE_SLICE", "STORE_SUBSCR"}
_DEPTH = 3  # how far helpers are followed, since one may have returned already


def is_librarys_doing(
    setting: Setting, key: object, library: Iterable[Step], application: Iterable[Step]
) -> bool:
    """Return whether the library's code could make such a change, and not the other."""
    could_library = any(_edits(code, setting, key) for code in _code_of(library))
    if not could_library:
        return False
    return not any(_edits(code, setting, key) for code in _code_of(application))


def find_editor(setting: Setting, key: object, steps: list[Step]) -> int:
    """Return the index of a step, outermost first, that surely held such a change."""
    for index, step in enumerate(steps):
        if step.code and _edits(step.code, setting, key):
            return index
    # Then a helper did it, which has returned since.
    for index in reversed(range(len(steps))):
        if is_librarys_doing(setting, key, [steps[index]], []):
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


def _code_of(steps: Iterable[Step]) -> Iterator[CodeType]:
    seen: set[int] = set()
    for step in steps:
        namespace = getattr(sys.modules.get(step.module), "__dict__", {})
        if step.code:
            yield from _with_helpers(step.code, namespace, _DEPTH, seen)


def _with_helpers(
    code: CodeType, namespace: Mapping[str, Any], depth: int, seen: set[int]
) -> Iterator[CodeType]:
    """Yield code, and that of the functions of its own package which it names."""
    if id(code) in seen:
        return
    seen.add(id(code))
    names: set[str] = set()
    for part in with_nested(code):
        names.update(part.co_names)
        yield part
    for function in _functions_named(names, namespace) if depth else ():
        yield from _with_helpers(
            function.__code__, function.__globals__, depth - 1, seen
        )


def _functions_named(
    names: set[str], namespace: Mapping[str, Any]
) -> Iterator[FunctionType]:
    values = [namespace.get(name) for name in names]
    for value in values[:]:
        if type(value) is ModuleType or issubclass(type(value), type):
            values += map(vars(value).get, [*names, "__init__"])
    for value in values:
        if type(value) is not FunctionType:
            continue
        module = str(value.__globals__.get("__name__"))
        is_plumbing = is_machinery_module(module) or is_stdlib(
            module, value.__code__.co_filename
        )
        if not is_plumbing:
            yield value
