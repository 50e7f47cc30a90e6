"""Wraps a function so that each call runs in a block."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

from ._frames import hide_frame
from ._guard import GUARD

if TYPE_CHECKING:
    from ._scopes import Block

Begin = Callable[[types.FrameType], "Block | None"]  # opens a block, unless it is off
End = Callable[["Block", bool], "BaseException | None"]  # as Guard.end()


def in_blocks(
    function: Callable[..., Any], begin: Begin, end: End
) -> Callable[..., Any]:
    """Return a function like the given one. Raises TypeError if there can be none."""
    if inspect.isclass(function) or not callable(function):
        raise TypeError(f"{function!r} is not a function")
    if inspect.isasyncgenfunction(function):
        raise TypeError("an asynchronous generator cannot be guarded")

    def plain(*args: Any, **kwargs: Any) -> Any:
        block = None
        try:
            block = begin(sys._getframe())
            result = function(*args, **kwargs)
        except BaseException as error:
            if block:
                end(block, True)
            hide_frame(error)
            raise
        _finish(block, end)
        return result

    def generator(*args: Any, **kwargs: Any) -> Any:
        return (yield from _step_by_step(function(*args, **kwargs), begin, end))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return await _step_by_step(function(*args, **kwargs), begin, end)

    if inspect.iscoroutinefunction(function):
        return functools.update_wrapper(coroutine, function)
    if inspect.isgeneratorfunction(function):
        return functools.update_wrapper(generator, function)
    return functools.update_wrapper(plain, function)


@types.coroutine
def _step_by_step(steps: Any, begin: Begin, end: End) -> Generator[Any, Any, Any]:
    """Run a coroutine or a generator in one block, which is paused while that waits."""
    block = begin(sys._getframe())
    advance, value = steps.send, None
    while True:
        try:
            yielded = advance(value)
        except StopIteration as stop:
            result = stop.value
            break
        except BaseException:
            if block:
                end(block, True)
            raise
        if block:
            GUARD.pause(block)
        try:
            advance, value = steps.send, (yield yielded)
        except BaseException as error:
            advance, value = steps.throw, error
        if block:
            GUARD.begin(block)
    _finish(block, end)
    return result


def _finish(block: Block | None, end: End) -> None:
    strict_error = end(block, False) if block else None
    if strict_error:
        raise strict_error
