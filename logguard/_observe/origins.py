"""Which line set each value that now stands. It holds nothing alive."""

from __future__ import annotations

import weakref

from .._frames import callers, module_of
from .._scopes import tick

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .._scopes import Scope
    from .settings import Change

CREATED = "created"

# By id, as a handler class may define equality, or no hash.
_tables: dict[int, tuple[object, dict[object, Origin]]] = {}


class Origin:
    """`caller` is the module that called logging, and `importing` the module whose top level was running.

    `places` holds the caller's file and line and then, if it acted for another package, that one's.
    It is empty where the change was found afterwards.
    """

    __slots__ = ("caller", "importing", "places", "time")

    def __init__(self, scope: Scope | None, frame: FrameType | None) -> None:
        self.importing = (scope.name, scope.file) if scope else None
        self.caller: tuple[str, str] | None = None
        self.places: tuple[tuple[str, int], ...] = ()
        self.time = tick()
        for current in callers(frame):
            code, module = current.f_code, module_of(current)
            if not self.caller or module.partition(".")[0] != self.caller[0].partition(".")[0]:
                self.caller = self.caller or (module, code.co_filename)
                self.places += ((code.co_filename, current.f_lineno),)
            if code.co_name == "<module>" or len(self.places) == 2:
                break


def find(subject: object, key: object, member: object = None) -> Origin | None:
    """The origin of an attribute's value, or of one member of its list."""
    entry = _tables.get(id(subject))
    return entry[1].get(key if member is None else (key, id(member))) if entry else None


def remember(subject: object, key: object, origin: Origin) -> dict[object, Origin]:
    number, forget = id(subject), _tables.pop
    if number not in _tables:
        _tables[number] = weakref.ref(subject, lambda _: forget(number, None)), {}
    table = _tables[number][1]
    table[key] = origin
    return table


def commit(change: Change, origin: Origin) -> None:
    table = remember(change.subject, change.key, origin)
    if not change.setting.scalar:
        for member in change.removed():
            table.pop((change.key, id(member)), None)
        for member in change.added():
            table[change.key, id(member)] = origin


def clear() -> None:
    _tables.clear()
