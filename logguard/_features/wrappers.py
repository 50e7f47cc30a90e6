"""Wraps a function so that each call runs in a block."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

from .._base.frames import get_frame, hide_frame
from . import blocks

if TYPE_CHECKING:
    from .._guard.watch.scopes import Block

Function = Callable[..., Any]
NewBlock = Callable[[types.FrameType], "Block | None"]  # gives None while it is off


def in_blocks(
    function: Function,
    new_block: NewBlock,
    like: Any = None,
) -> Any:
    """Return a function that calls the given one in a block, and looks `like` it.

    Raises TypeError where there can be none.
    """
    like = like or function
    if isinstance(like, (staticmethod, classmethod)):
        called = like.__func__ if function is like else function
        return type(like)(in_blocks(called, new_block, like.__func__))
    if inspect.isclass(like) or not callable(like):
        raise TypeError(f"{like!r} is not a function")
    if inspect.isasyncgenfunction(like):
        raise TypeError("an asynchronous generator cannot be guarded")

    def plain(*args: Any, **kwargs: Any) -> Any:
        run = _Run(new_block(get_frame()))
        try:
            run.begin()
            result = function(*args, **kwargs)
            run.end()
        except BaseException as error:
            run.fail()
            hide_frame(error)
            raise
        return result

    def generator(*args: Any, **kwargs: Any) -> Any:
        run = _Run(new_block(get_frame()))
        return (yield from run.step_by_step(function(*args, **kwargs)))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        run = _Run(new_block(get_frame()))
        return await run.step_by_step(function(*args, **kwargs))

    if inspect.iscoroutinefunction(like):
        return functools.update_wrapper(coroutine, like)
    if inspect.isgeneratorfunction(like):
        if _is_awaitable_generator(like):
            types.coroutine(generator)
        return functools.update_wrapper(generator, like)
    return functools.update_wrapper(plain, like)


def _is_awaitable_generator(function: Any) -> bool:
    """Return whether a generator function was marked with `types.coroutine`."""
    while isinstance(function, functools.partial):
        function = function.func
    return bool(function.__code__.co_flags & inspect.CO_ITERABLE_COROUTINE)


class _Run:
    """One call of a wrapped function. With no block, it is not guarded."""

    def __init__(self, block: Block | None) -> None:
        self._block = block

    def begin(self) -> None:
        if self._block:
            blocks.begin(self._block)

    def end(self) -> None:
        strict_error = self._block and blocks.end(self._block, failed=False)
        if strict_error:
            raise strict_error

    def fail(self) -> None:
        if self._block:
            blocks.end(self._block, failed=True)

    @types.coroutine
    def step_by_step(self, steps: Any) -> Generator[Any, Any, Any]:
        """Run a coroutine or a generator, with the block paused at each wait.

        Other tasks run in the same thread meanwhile, and their changes are not guarded.
        """
        advance, value = steps.send, None
        try:
            self.begin()
            while True:
                yielded = advance(value)
                if self._block:
                    blocks.pause(self._block)
                try:
                    advance, value = steps.send, (yield yielded)
                except BaseException as error:
                    advance, value = steps.throw, error
                if self._block:
                    blocks.resume(self._block)
        except StopIteration as stop:
            result = stop.value
        except BaseException:
            self.fail()
            raise
        self.end()
        return result
