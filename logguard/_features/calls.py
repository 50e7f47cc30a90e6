"""The `calls` option: wraps each function that it names, as guard() would."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any

from .._base.frames import MISSING, peek, raise_if_programs
from .._base.internal import internal_work
from .._guard import events
from .._guard.watch.imports import is_imported
from .._guard.watch.scopes import Block, innermost, open_blocks
from .wrappers import Function, NewBlock, in_blocks

if TYPE_CHECKING:
    from .._config.entries import Call
    from .._config.options import Options

_RUNS_LATER = "its code runs only after the call; name the function that uses it"
_YET_TO_RUN = (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncGenerator,
    Awaitable,
    Generator,
)


entries_called: set[str] = set()  # the entries whose function has run
_in_use: list[Calls] = []


def wrap_anew(options: Options | None) -> None:
    """Replace the wrappers by those that the new options name."""
    while _in_use:
        _in_use.pop().unwrap()
    if options and options.calls:
        _in_use.append(Calls(options))
        _in_use[0].start()


class Calls:
    """The wrappers for one set of options, each put on as its module's import ends."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._is_on = True
        self._undo: list[Callable[[], None]] = []

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle without the wrappers. cloudpickle sends a script's function whole."""
        return Calls, (self._options,)

    def start(self) -> None:
        """Wrap each named function, now or as its module is imported."""
        for call in {call.text: call for call in self._options.calls}.values():
            wrap = functools.partial(self._wrap_or_refuse, call)
            event = events.imported(call.module)
            event.append(wrap)
            self._undo.append(functools.partial(event.remove, wrap))
            if is_imported(call.module):
                wrap()

    def _wrap_or_refuse(self, call: Call) -> None:
        try:
            self._wrap(call)
        except Exception as error:
            raise_if_programs(error)
            _refuse(call, error)

    def unwrap(self) -> None:
        """Put the functions back. A wrapper that someone has kept becomes idle."""
        self._is_on = False
        while self._undo:
            self._undo.pop()()

    def _wrap(self, call: Call) -> None:
        module = sys.modules[call.module]
        *path, name = call.attribute.split(".")
        owner = functools.reduce(getattr, path, module)
        value = getattr(owner, name)
        file = getattr(module, "__file__", None)
        new_block = functools.partial(
            self._new_block, self._options.replace(call=call), file
        )
        if inspect.isclass(value):
            self._wrap_method(value, _constructor_of(value), call, new_block)
        elif inspect.isclass(owner):
            self._wrap_method(owner, name, call, new_block)
        elif isinstance(value, (FunctionType, MethodType, BuiltinFunctionType)):
            called = _checking_result(value, value, call)
            wrapper = in_blocks(called, new_block, like=value)
            setattr(owner, name, wrapper)
            self._rebind_until_unwrapped(value, wrapper)
        else:
            # A wrapper would lack its methods, such as lru_cache's cache_clear().
            raise TypeError("it is neither a plain function nor a class")

    def _wrap_method(
        self, owner: type, name: str, call: Call, new_block: NewBlock
    ) -> None:
        own = vars(owner).get(name, MISSING)
        found = inspect.getattr_static(owner, name)
        function = getattr(found, "__func__", found)
        if not inspect.isfunction(function):
            raise TypeError("it is not a plain method")
        called: Function = function
        if own is MISSING and not isinstance(found, staticmethod):
            called = _next_in_order(owner, name, isinstance(found, classmethod))
        called = _checking_result(called, function, call)
        wrapper = in_blocks(called, new_block, like=found)
        setattr(owner, name, wrapper)
        if own is function:  # a module may have it bound, as `run = _instance.run`
            self._rebind_until_unwrapped(function, wrapper)

        def undo() -> None:
            if vars(owner).get(name) is not wrapper:
                return
            if own is MISSING:
                delattr(owner, name)
            else:
                setattr(owner, name, own)

        self._undo.append(undo)

    def _rebind_until_unwrapped(self, function: object, wrapper: object) -> None:
        _rebind(function, wrapper)
        self._undo.append(functools.partial(_rebind, wrapper, function))

    def _new_block(
        self, options: Options, file: str | None, frame: FrameType
    ) -> Block | None:
        call = options.call
        if not call or not self._is_on or internal_work.is_active():
            return None
        entries_called.add(call.text)
        scope = innermost(frame) if open_blocks else None
        outer = scope.block() if scope else None
        if outer:
            options = options.inside_block(outer.options)
        return Block(call.module, file, frame, options)


def _constructor_of(kind: type) -> str:
    """Return `__init__`, or `__new__` for a class that does its work there."""
    for name in "__init__", "__new__":
        if inspect.isfunction(getattr(kind, name)):
            return name
    raise TypeError("the class has no constructor that is written in Python")


def _next_in_order(owner: type, name: str, takes_class: bool) -> Function:
    """Return a method that calls the one which `owner` inherits.

    It goes through super() on each call, since a subclass with a mixin may put another
    method next in line.
    """

    def inherited(*args: Any, **kwargs: Any) -> Any:
        if args and (takes_class or owner in type(args[0]).__mro__):
            return getattr(super(owner, args[0]), name)(*args[1:], **kwargs)
        # It is used as a plain function, as in `Child.__init__(other)`.
        return getattr(super(owner, owner), name)(*args, **kwargs)

    return inherited


def _runs_later(function: object) -> bool:
    """Return whether calling a function only makes a generator or a coroutine."""
    return (
        inspect.isgeneratorfunction(function)
        or inspect.iscoroutinefunction(function)
        or inspect.isasyncgenfunction(function)
    )


def _checking_result(function: Function, like: Function, call: Call) -> Function:
    """Return the function, made to say so if its code turns out to run after the call.

    That is the case under `@contextmanager`. Another decorator may run the generator
    or the coroutine to its end, so only the result can tell.
    """
    if _runs_later(like) or not _runs_later(inspect.unwrap(like)):
        return function

    def checking(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if issubclass(type(result), _YET_TO_RUN):
            _refuse(call, _RUNS_LATER)
        return result

    return checking


def _refuse(call: Call, reason: object) -> None:
    problem = f'"{call}" is not guarded: {reason}'
    internal_work.say_once(f"{call.source}: {problem}", str(call))


def _rebind(old: object, new: Any) -> None:
    """Replace a function wherever a module has it, as after `from ... import`."""
    for module in list(sys.modules.values()):
        namespace = peek(module, "__dict__")
        if isinstance(namespace, dict):
            for name, value in list(namespace.items()):
                if value is old:
                    namespace[name] = new
                elif type(value) is MethodType and value.__func__ is old:
                    namespace[name] = MethodType(new, value.__self__)
