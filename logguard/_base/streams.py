"""Whether a stand-in for stdout or stderr hands its text to logging."""

from __future__ import annotations

import sys
from gc import get_referents
from types import FunctionType, MethodType

from .frames import MISSING, OPTIONAL_NAMES, is_a, peek, top_level

# From a stream to its write(), to a helper of that, and to the helper's logger.
_MOST_STEPS = 3


def logs(stream: object) -> bool:
    """Return whether a stream refers to a logger, itself or through what it wraps.

    To try it would write a record, so this runs none of the stream's code.
    """
    values = _members(stream)
    for _ in range(_MOST_STEPS):
        if any(map(_is_logger, values)):
            return True
        values = [part for value in values for part in _parts(value)]
    return False


def _parts(value: object) -> list[object]:
    """Return what a function or an inner stream refers to."""
    if type(value) is MethodType:
        return [value.__self__, value.__func__]
    if type(value) is FunctionType:
        used = map(value.__globals__.get, value.__code__.co_names)
        return [*used, *get_referents(*value.__closure__ or ())]
    return [] if peek(value, "write") is MISSING else _members(value)


def _members(stream: object) -> list[object]:
    """Return a stream's attributes, and the methods that its text goes through."""
    attributes = peek(stream, "__dict__")
    values = list(attributes.values()) if type(attributes) is dict else []
    values += get_referents(stream)  # for those in slots
    for kind in type(stream).__mro__:
        values += [value for name, value in vars(kind).items() if name[:2] != "__"]
    return values


def _is_logger(value: object) -> bool:
    logging = sys.modules.get("logging")
    if logging is None:
        return False
    if value is logging or top_level(str(type(value).__module__)) in OPTIONAL_NAMES:
        return True
    if type(value) is FunctionType:  # as after `from logging import info`
        return value.__globals__ is vars(logging)
    return is_a(value, "Logger") or is_a(value, "LoggerAdapter")
