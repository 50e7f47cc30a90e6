"""Whether a handler is the application's or a library's.

Some are neither: those of a server, of instrumentation, and of an allowed module.
"""

from __future__ import annotations

import functools
import logging

from ..._guard.blame.asking import is_applications
from ..._guard.blame.case import code_of
from ..._guard.owners.ownership import Owners, Role, covering_change
from ..._guard.owners.packages import Code
from ..._guard.process import GUARD
from ..._guard.record.origins import CREATED, Origin
from ..._guard.watch.handlers import loggers
from ..._guard.watch.setting_types import holds, is_null

_is_yours = functools.lru_cache(maxsize=256)(is_applications)  # asked for each record


class Whose:
    """Answers from the record of who added or made each handler."""

    def __init__(self) -> None:
        assert GUARD.pipeline
        self.pipeline = GUARD.pipeline
        self.recorder = self.pipeline.recorder()
        owners = self.pipeline.judge().installed_owners()
        assert owners
        self.owners = owners

    def have_you_added(self, holder: object, key: str, member: object) -> bool:
        """Return whether the application put a handler or a filter on a list."""
        origin = self._who_added(holder, key, member)
        if not origin:  # it is older than the guard
            return not is_null(member)
        return _is_yours(origin, self.owners)

    def is_your_handler(self, handler: object) -> bool:
        """Return whether the application made a handler, or gave it to a logger."""
        if _is_yours(self.recorder.origins.find(handler, CREATED), self.owners):
            return True
        return any(
            self.have_you_added(logger, "handlers", handler)
            for logger in loggers()
            if holds(logger.handlers, handler)
        )

    def has_library_added(self, handler: object) -> bool:
        """Return whether a library put a handler on root without being asked to."""
        origin = self._who_added(logging.root, "handlers", handler)
        if not origin or not is_librarys(origin, self.owners):
            return False
        return not _is_allowed(origin, self.owners)

    def _who_added(self, holder: object, key: str, member: object) -> Origin | None:
        added = self.recorder.origin_now(holder, key, member)
        if added and added.caller:
            return added
        # No hook sees `handlers.append()`, so the handler's maker is the best clue.
        return self.recorder.origins.find(member, CREATED) or added


@functools.lru_cache(maxsize=256)
def is_librarys(origin: Origin | None, owners: Owners) -> bool:
    """Return whether a library did something without being asked to."""
    modules = _modules_of(origin) if origin else []
    if not modules or owners.role(modules[0]) is not Role.GUARDED:
        return False
    return not is_applications(origin, owners)


def _is_allowed(origin: Origin, owners: Owners) -> bool:
    allow = owners.options.allow
    modules = _modules_of(origin) if allow else []
    return any(
        covering_change(code, allow, "root.handlers", "root") for code in modules
    )


def _modules_of(origin: Origin) -> list[Code]:
    """Return the module that called logging, and the one that was being imported."""
    modules = [code_of(origin.caller)] if origin.caller else []
    if origin.importing:
        modules.append(Code(*origin.importing))
    return modules
