"""Which handlers `defend` may touch: those that cannot hide or ship anything."""

from __future__ import annotations

import logging
import sys
from typing import Any

from ..._base.frames import peek
from ..._base.streams import logs
from ..._guard.owners.ownership import Owners, Role
from ..._guard.owners.packages import Code
from ..._guard.process import GUARD
from ..._guard.watch import handlers
from ..._guard.watch.setting_types import holds

_PLAIN_CLASSES = (logging.StreamHandler, logging.FileHandler, logging.NullHandler)
_METHODS = ("handle", "filter", "emit", "format")


def is_plain(handler: Any, owners: Owners) -> bool:
    """Return whether a handler has no code but logging's, as basicConfig() makes it."""
    if type(handler) not in _PLAIN_CLASSES or handlers.may_mask(handler):
        return False
    if any(_is_replaced(handler, method) for method in _METHODS):
        return False
    if type(handler) is logging.StreamHandler and not handlers.is_console(handler):
        return False
    return not _has_librarys_code(getattr(handler, "stream", None), owners)


def _is_replaced(handler: object, method: str) -> bool:
    own = peek(getattr(handler, method), "__func__")
    return own is not getattr(type(handler), method)


def _has_librarys_code(stream: object, owners: Owners) -> bool:
    """Return whether a stream may run a library's code, even if it is sys.stderr."""
    if "write" in getattr(stream, "__dict__", ()):
        return True
    module = type(stream).__module__
    maker = Code(module, getattr(sys.modules.get(module), "__file__", None))
    return owners.role(maker) is Role.GUARDED and not holds(GUARD.first_streams, stream)


def console_logs() -> bool:
    """Return whether stdout or stderr hands its text to logging, as Kivy's does.

    A handler on such a stream would get its own lines back for ever. A notebook's
    streams have a logger only for their own use.
    """
    return not hasattr(sys, "ps1") and (logs(sys.stdout) or logs(sys.stderr))
