"""The changes that plainly cannot be findings.

Most programs have no others, and so never load the rest of the rules.
"""

from __future__ import annotations

import logging
import sys

from .._base.frames import top_level, within
from .._watch.logging_settings import CLOSED, NEW_LOGGER, ROOT_HANDLERS, is_null
from .._watch.scopes import Block, innermost, open_blocks
from .._watch.setting_types import Holder, holds, peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .._runtime.installation import Installation
    from .._watch.logging_hooks import LoggingHooks
    from .._watch.scopes import Scope
    from .._watch.setting_types import Change, Setting
    from .history import PendingChanges
    from .stacks import Origin


class FirstLook:
    """Tells the changes that need no judging."""

    def __init__(
        self, hooks: LoggingHooks, pending: PendingChanges, installation: Installation
    ) -> None:
        self._hooks = hooks
        self._pending = pending
        self._origins = pending.origins
        self._installation = installation
        self._unclaimed: str | None = None  # the logger that is about to be written to

    def prepare(self, subject: Any, setting: Setting, frame: FrameType) -> None:
        """Learn of a logger's name what cannot be looked up under the lock."""
        if setting.holder != Holder.LOGGER or open_blocks:
            return
        name = str(peek(subject, "name"))
        self._unclaimed = None
        if top_level(name) in sys.modules or not innermost(frame):
            return
        from .logger_names import is_unclaimed

        options = self._installation.options()
        self._unclaimed = name if options and is_unclaimed(name, options) else None

    def reason_to_ignore(self, change: Change, scope: Scope | None) -> str:
        """Return why a change needs no judging, or "" if it does."""
        if not scope:
            return "no import or block is running"
        setting, subject = change.setting, change.subject
        is_on_logger = setting.holder == Holder.LOGGER
        if is_on_logger and not self._hooks.is_named(subject):
            return "the logger is private to its maker"
        if not setting.counts(change):
            return "a change of this kind is never a finding"
        if self._pending.history(subject, setting, change.key):
            return ""
        if change.before is change.after:
            return "the value is the same"
        if setting.holder == Holder.HANDLER and not self._is_watched_handler(change):
            return "the handler is not one of the root logger's"
        if is_on_logger and self.is_plainly_own_logger(change, scope):
            return "the module sets up its own logger"
        return ""

    def is_plainly_own_logger(self, change: Change, scope: Scope) -> bool:
        """Return whether a module sets up its own logger, and overwrites nobody.

        This is only a shortcut, for speed: `whose_logger` gives the same answer.
        """
        name = str(change.subject.name)
        options = self._installation.known_options(scope)
        if isinstance(scope, Block) or (options and options.protects(name)):
            return False
        if within(name, scope.name):
            return self._overwrites_only_own(change, scope)
        if name != self._unclaimed or change.key == "disabled":
            return False
        return self._has_only_own_values(change, scope)

    def _overwrites_only_own(self, change: Change, scope: Scope) -> bool:
        if not change.setting.replaces_whole:
            return not change.removed()
        origin = self._origins.find(change.subject, change.key)
        if not origin:
            return change.before is NEW_LOGGER.get(change.key)
        return change.key != "disabled" and _is_from(origin, scope)

    def _has_only_own_values(self, change: Change, scope: Scope) -> bool:
        logger = change.subject
        values = {key: peek(logger, key) for key in (*NEW_LOGGER, "handlers")}
        values[change.key] = change.before
        origins = [
            self._origins.find(logger, key)
            for key, default in NEW_LOGGER.items()
            if values[key] is not default
        ]
        for handler in values["handlers"][:]:
            if not is_null(handler):
                origins.append(self._origins.find(logger, "handlers", handler))
        return all(_is_from(origin, scope) for origin in origins)

    def _is_watched_handler(self, change: Change) -> bool:
        if change.setting is CLOSED or change.subject is logging.lastResort:
            return True
        root = self._hooks.root
        earlier = self._pending.standing(root, ROOT_HANDLERS, "handlers")
        return holds(earlier, change.subject) or holds(root.handlers[:], change.subject)


def _is_from(origin: Origin | None, scope: Scope) -> bool:
    """Return whether a module's own code set a value, during its own import."""
    if not origin or not origin.caller or not origin.importing:
        return False
    importing, _ = origin.importing
    return within(origin.caller.module, scope.name) and within(importing, scope.name)
