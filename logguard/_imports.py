"""The import hook: the only code that knows importlib's private names."""

from __future__ import annotations

import _imp
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any, TypeVar

    Token = TypeVar("Token")

_NAMES = ("_load_unlocked", "_call_with_frames_removed")


def hook(
    enter: Callable[[ModuleSpec], Token | None],
    leave: Callable[[Token, bool], BaseException | None],
) -> Callable[[], None] | None:
    """Call `enter` before each module runs and, if it gave a token, `leave(token, failed)` after.

    An error that `leave` returns is raised to the importer, with the module left imported.
    Returns the function that unhooks, or None where importlib is not the one we know.
    """
    bootstrap = sys.modules.get("_frozen_importlib")
    if not all(hasattr(bootstrap, name) for name in _NAMES):
        return None
    namespace = vars(bootstrap)
    originals = load, call = [namespace[name] for name in _NAMES]
    # The functions below get importlib's globals, and reach ours only as closure variables.
    dynamic, bind = (_imp.create_dynamic, _imp.exec_dynamic), _bind
    # If nobody has wrapped it, all that it does is call.
    pristine = getattr(call, "__globals__", None) is namespace and not call.__closure__

    def disguise(function: Any, name: str) -> Any:
        # Tracebacks, warnings and stacklevel skip importlib's frames, known by file name and globals.
        code = function.__code__.replace(co_filename=load.__code__.co_filename, co_name=name)
        return type(function)(code, namespace, name, None, function.__closure__)

    def throw(error: BaseException) -> None:
        raise error

    def load_module(spec: ModuleSpec) -> object:
        token = enter(spec)
        if token is None:
            return load(spec)
        try:
            module = load(spec)
        except BaseException:
            leave(token, True)
            raise
        # Raising inside the loader would evict the package but keep its submodules.
        if error := leave(token, False):
            bind(spec.name, module)
            trimmed_throw(error)
        return module

    def run_module(f: Callable[..., object], *args: Any, **kwds: Any) -> object:
        # reload(), LazyLoader and plug-in loaders run a module without going through load_module.
        token = None
        if f is exec or f in dynamic:
            try:
                spec = args[1]["__spec__"] if f is exec else args[0] if f is dynamic[0] else args[0].__spec__
                announced = not spec or getattr(spec, "_initializing", False)
            except Exception:
                announced = True
            token = None if announced else enter(spec)
        if token is None:
            return f(*args, **kwds) if pristine else call(f, *args, **kwds)
        try:
            result = call(f, *args, **kwds)
        except BaseException:
            leave(token, True)
            raise
        if error := leave(token, False):
            trimmed_throw(error)
        return result

    def unhook() -> None:
        for name, ours, original in zip(_NAMES, wrappers, originals, strict=True):
            if namespace[name] is ours:
                namespace[name] = original

    trimmed_throw = disguise(throw, _NAMES[1])  # CPython cuts a traceback's importlib frames up to this name
    wrappers = disguise(load_module, _NAMES[0]), disguise(run_module, _NAMES[1])
    namespace.update(zip(_NAMES, wrappers, strict=True))
    return unhook


def _bind(name: str, module: object) -> None:
    parent, _, child = name.rpartition(".")
    try:
        setattr(sys.modules[parent], child, module)
    except (KeyError, AttributeError):
        pass
