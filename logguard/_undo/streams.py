"""Puts back a stdout or stderr that would not work without the offender's handlers.

A stderr that logs, with no handler left but lastResort, which writes to stderr,
would never return.
"""

from __future__ import annotations

import logging
import sys
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, NamedTuple

from .._base.frames import within
from .._watch.setting_types import peek

if TYPE_CHECKING:
    from .._watch.scopes import Scope


class Swap(NamedTuple):
    """A stream that was put back."""

    name: str  # in `sys`
    earlier: object
    offenders: object


def put_back(package: str, scope: Scope) -> list[Swap]:
    """Restore each stream that is now the package's own, or one that logs."""
    swaps = []
    for name, earlier in ("stdout", scope.stdout), ("stderr", scope.stderr):
        now = getattr(sys, name, None)
        if now is earlier:
            continue
        if within(type(now).__module__, package) or _logs(now):
            swaps.append(Swap(name, earlier, now))
            setattr(sys, name, earlier)
    return swaps


def give_back(swaps: list[Swap]) -> None:
    """Give the offender its streams again, unless someone has set others since."""
    for swap in swaps:
        if getattr(sys, swap.name, None) is swap.earlier:
            setattr(sys, swap.name, swap.offenders)


def _logs(stream: object) -> bool:
    """Return whether its attributes, or the globals of its write(), lead to logging."""
    values: list[object] = []
    write = getattr(type(stream), "write", None)
    if isinstance(write, FunctionType):
        values += map(write.__globals__.get, write.__code__.co_names)
    attributes = peek(stream, "__dict__")
    if isinstance(attributes, dict):
        values += attributes.values()
    return any(map(_leads_to_logging, values))


def _leads_to_logging(value: object) -> bool:
    if type(value) is MethodType:
        value = value.__self__
    is_logger = issubclass(type(value), (logging.Logger, logging.LoggerAdapter))
    return is_logger or value is logging
