"""Whether a handler was closed only because the program is ending."""

from __future__ import annotations

import sys
from types import FunctionType
from typing import TYPE_CHECKING

from .._base.bytecode import instructions, reachable, up_to
from .._watch.handlers import LOG_CALLS

if TYPE_CHECKING:
    from .._record.origins import Frame, Origin


def is_tidying_up(closing: Origin) -> bool:
    """Return whether the code that closed a handler had nothing left to log."""
    if closing.importing or "_clearExistingHandlers" in closing.routines:
        return False
    return not any(map(_may_log_afterwards, closing.frames))


def _may_log_afterwards(frame: Frame) -> bool:
    """Return whether the rest of a frame's code logs, or calls a global function."""
    if not frame.code:
        return True
    running = up_to(frame.code, frame.offset)[-1].offset
    rest = reachable(frame.code, running, barrier=-1)
    loads = [
        one
        for one in instructions(frame.code)
        if one.offset in rest and "LOAD" in one.name
    ]
    names = {one.value for one in loads if isinstance(one.value, str)}
    namespace = getattr(sys.modules.get(frame.module), "__dict__", {})
    calls_function = any(type(namespace.get(name)) is FunctionType for name in names)
    return calls_function or not LOG_CALLS.isdisjoint(names)
