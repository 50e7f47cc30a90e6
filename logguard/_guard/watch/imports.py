"""The import hook: the only code that knows importlib's private names."""

from __future__ import annotations

import _imp
import builtins
import sys

from ..._base.frames import module_of, outward

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import FrameType
    from typing import Any, TypeVar

    Token = TypeVar("Token")

_LOAD = "_load_unlocked"
_CALL = "_call_with_frames_removed"

_MOST_CALLERS = 8


class Importer:
    """The instruction that imported a module, and the functions that led to it."""

    def __init__(self, frame: FrameType) -> None:
        self.code = frame.f_code
        self.offset = frame.f_lasti
        self.callers: list[tuple[str, str]] = []  # each a module and a function
        for caller in outward(frame):
            function = caller.f_code.co_name
            if function == "<module>" or len(self.callers) == _MOST_CALLERS:
                break
            self.callers.append((module_of(caller), function))


# By module, for those that may have been launched. The rules ask long afterwards.
importers: dict[str, Importer] = {}


def note_importer(name: str, hook_frame: FrameType) -> None:
    """Remember which code imports a module, in case a server is launching it."""
    wrapper = getattr(builtins.__import__, "__code__", None)  # such as gevent's
    frame: FrameType | None = hook_frame
    while frame and (
        frame.f_globals is hook_frame.f_globals or frame.f_code is wrapper
    ):
        frame = frame.f_back
    if not frame:
        return
    # A module's top-level code is large, and is no server's loader.
    if frame.f_code.co_name != "<module>" or name in " ".join(sys.orig_argv):
        importers[name] = Importer(frame)


def hook(
    prepare: Callable[[ModuleSpec], Token | None],
    begin: Callable[[Token], None],
    end: Callable[[Token, bool], BaseException | None],
) -> Callable[[], None] | None:
    """Hook every run of a module, and return the function that unhooks.

    If `prepare(spec)` gives a token, `begin(token)` is called before the module runs
    and `end(token, failed)` after it. Ctrl-C inside `end` has it called once more.
    An error that `end` returns is raised to the importer.

    Returns None where importlib is not the one that we know.
    """
    namespace = getattr(sys.modules.get("_frozen_importlib"), "__dict__", {})
    if _LOAD not in namespace or _CALL not in namespace:
        return None
    load = namespace[_LOAD]
    call = namespace[_CALL]
    # If nobody has wrapped it, all that it does is call, and it can be left out.
    has_own_globals = getattr(call, "__globals__", None) is namespace
    is_pristine = has_own_globals and not call.__closure__
    # The wrappers get importlib's globals, so what they need must be in their closure.
    extension_runners = {id(_imp.create_dynamic), id(_imp.exec_dynamic)}
    spec_of_extension = _spec_of_extension
    bind_to_parent = _bind_to_parent

    def load_module(spec: ModuleSpec) -> object:
        token = prepare(spec)
        if token is None:
            return load(spec)
        try:
            begin(token)
            module = load(spec)
            error = end(token, False)
        except BaseException:
            end(token, True)
            raise
        # Raising inside the loader would evict the package but keep its submodules.
        if error:
            bind_to_parent(spec.name, module)
            trimmed_throw(error)
        return module

    def run_module(f: Callable[..., object], *args: Any, **kwds: Any) -> object:
        # reload(), LazyLoader and plug-in loaders run a module without load_module.
        token = None
        if f is exec and len(args) == 2:
            spec = args[1].get("__spec__")
        else:
            spec = id(f) in extension_runners and spec_of_extension(f, args[0])
        if spec and not getattr(spec, "_initializing", False):
            token = prepare(spec)
        if token is None:
            if is_pristine and not kwds:
                return f(*args)
            return call(f, *args, **kwds)
        try:
            begin(token)
            result = call(f, *args, **kwds)
            error = end(token, False)
        except BaseException:
            end(token, True)
            raise
        if error:
            trimmed_throw(error)
        return result

    def throw(error: BaseException) -> None:
        raise error

    def disguise(function: Any, name: str) -> Any:
        # Tracebacks and warnings skip importlib's frames, known by file and globals.
        file = load.__code__.co_filename
        code = function.__code__.replace(co_filename=file, co_name=name)
        return type(function)(code, namespace, name, None, function.__closure__)

    def unhook() -> None:
        for name, original in (_LOAD, load), (_CALL, call):
            if namespace[name] is wrappers[name]:
                namespace[name] = original

    # CPython cuts importlib's frames out of a traceback, up to one of this name.
    trimmed_throw = disguise(throw, _CALL)
    wrappers = {_LOAD: disguise(load_module, _LOAD), _CALL: disguise(run_module, _CALL)}
    namespace.update(wrappers)
    return unhook


def is_imported(name: str) -> bool:
    """Return whether a module's import has run to its end."""
    try:  # getattr() would wake a lazy module
        spec = object.__getattribute__(sys.modules[name], "__spec__")
    except (KeyError, AttributeError):
        return False
    return not getattr(spec, "_initializing", False)


def _spec_of_extension(runner: object, argument: Any) -> Any:
    if runner is _imp.create_dynamic:
        return argument
    return getattr(argument, "__spec__", None)


def _bind_to_parent(name: str, module: object) -> None:
    parent, _, child = name.rpartition(".")
    try:
        setattr(sys.modules[parent], child, module)
    except (KeyError, AttributeError):
        pass
