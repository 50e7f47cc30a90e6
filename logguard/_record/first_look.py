"""The changes that plainly cannot be findings.

Most programs have no others, and so never load the rest of the rules.
"""

from __future__ import annotations

import logging

from .._frames import within
from .._libraries.logging_settings import CLOSED, NEW_LOGGER, ROOT_HANDLERS
from .._scopes import Block
from .._settings import Holder, holds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._config.options import Options
    from .._libraries.logging_hooks import LoggingHooks
    from .._scopes import Scope
    from .._settings import Change
    from .origins import Origins
    from .pending import PendingChanges


def reason_to_ignore(
    change: Change,
    scope: Scope | None,
    hooks: LoggingHooks,
    pending: PendingChanges,
    options: Options | None,
) -> str:
    """Return why a change needs no judging, or "" if it does."""
    if not scope:
        return "no import or block is running"
    setting, subject = change.setting, change.subject
    is_loggers = setting.holder == Holder.LOGGER
    if is_loggers and not hooks.is_named(subject):
        return "the logger is private to its maker"
    if not setting.counts(change):
        return "a change of this kind is never a finding"
    if pending.history(subject, setting, change.key):
        return ""
    if change.before is change.after:
        return "the value is the same"
    if setting.holder == Holder.HANDLER and not _is_watched_handler(
        change, hooks, pending
    ):
        return "the handler is not one of the root logger's"
    if not is_loggers or (options and options.protects(str(subject.name))):
        return ""
    if is_plainly_own_logger(change, scope, pending.origins):
        return "the module sets up its own logger"
    return ""


def is_plainly_own_logger(change: Change, scope: Scope, origins: Origins) -> bool:
    """Return whether a module sets up its own logger, and overwrites nobody's value.

    This is only a shortcut, for speed: `whose_logger` gives the same answer.
    """
    if isinstance(scope, Block) or not within(str(change.subject.name), scope.name):
        return False
    if not change.setting.replaces_whole:
        return not change.removed()
    origin = origins.find(change.subject, change.key)
    if not origin:
        return change.before is NEW_LOGGER.get(change.key)
    if change.key == "disabled" or not origin.caller or not origin.importing:
        return False
    importing, _ = origin.importing
    return within(origin.caller.module, scope.name) and within(importing, scope.name)


def _is_watched_handler(
    change: Change, hooks: LoggingHooks, pending: PendingChanges
) -> bool:
    if change.setting is CLOSED or change.subject is logging.lastResort:
        return True
    root = hooks.root
    earlier = pending.standing(root, ROOT_HANDLERS, "handlers")
    return holds(earlier, change.subject) or holds(root.handlers[:], change.subject)
