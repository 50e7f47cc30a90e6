"""Who set each value that stands. It keeps no logger or handler alive."""

from __future__ import annotations

import weakref

from .._frames import callers, top_level
from .._scopes import clock
from .stacks import Step, find_caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .._scopes import Scope
    from .._settings import Change

CREATED = "created"  # the key for where a handler was made


class Origin:
    """Where a change was made.

    `steps` lead outward, as far as the top level of the module that was running.
    If the change was not `witnessed`, they are those of the moment it was found.
    `routines` are the functions of logging's own that were on the way.
    """

    __slots__ = ("importing", "routines", "steps", "time", "witnessed")

    def __init__(
        self,
        scope: Scope | None,
        frame: FrameType | None,
        subject: object = None,
        witnessed: bool = True,
    ) -> None:
        self.importing = (scope.name, scope.file) if scope else None
        self.witnessed = witnessed
        self.time = next(clock)
        caller, self.routines = find_caller(frame, subject)
        self.steps = tuple(map(Step, callers(caller)))
        if witnessed and len({top_level(step.module) for step in self.steps}) == 1:
            # Nobody called another package, so the line says it all. A module's
            # top-level code can be large, and is let go.
            self.steps = self.steps[:1]
            self.steps[0].code = None

    @property
    def caller(self) -> Step | None:
        """Return the step that called logging, if that is known."""
        return self.steps[0] if self.witnessed and self.steps else None

    def places(self) -> list[Step]:
        """Return the caller and then, if it acted for another package, that one."""
        if not self.caller:
            return []
        package = top_level(self.caller.module)
        others = [step for step in self.steps if top_level(step.module) != package]
        return [self.caller, *others[:1]]


class Origins:
    """The origin of each value, and of each member of a list."""

    def __init__(self) -> None:
        # By id, as a handler's class may define equality, or no hash.
        self._tables: dict[int, dict[object, Origin]] = {}
        self._references: dict[int, weakref.ref[object]] = {}

    def find(
        self, subject: object, key: object, member: object = None
    ) -> Origin | None:
        """Return the origin of an attribute's value, or of one member of its list."""
        table = self._tables.get(id(subject), {})
        return table.get(key if member is None else (key, id(member)))

    def remember(self, subject: object, key: object, origin: Origin) -> None:
        """Keep an origin for as long as its subject lives."""
        self._table(subject)[key] = origin

    def commit(self, change: Change, origin: Origin) -> None:
        """Keep the origin of a change that stands."""
        table = self._table(change.subject)
        table[change.key] = origin
        for member in change.removed():
            table.pop((change.key, id(member)), None)
        for member in change.added():
            table[change.key, id(member)] = origin

    def _table(self, subject: object) -> dict[object, Origin]:
        number = id(subject)

        def forget(reference: object) -> None:
            self._tables.pop(number, None)
            self._references.pop(number, None)

        if number not in self._tables:
            self._references[number] = weakref.ref(subject, forget)
            self._tables[number] = {}
        return self._tables[number]
