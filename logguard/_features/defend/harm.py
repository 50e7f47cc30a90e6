"""The changes that `defend` undoes: the first two of its rules, and what you name."""

from __future__ import annotations

import functools
import logging

from ..._base.frames import is_a
from ..._guard.blame.asking import is_your_doing
from ..._guard.blame.case import Blame, Case, code_of
from ..._guard.blame.yours import have_you_added, is_your_logger, overwrites_yours
from ..._guard.owners.ownership import Owners, Role
from ..._guard.owners.packages import Code
from ..._guard.record.history import Write
from ..._guard.record.origins import CREATED, Origin
from ..._guard.watch.handlers import Queues, loggers
from ..._guard.watch.logging_settings import ROOT_LEVEL
from ..._guard.watch.scopes import Block
from ..._guard.watch.setting_types import Change, Holder, handlers_of, holds
from .plain import is_plain


def is_named(change: Change, blame: Blame) -> bool:
    """Return whether `calls`, a block, `watch` or `protect` names a change."""
    if isinstance(blame.acts_at, Block) or blame.library in blame.options.watch:
        return True
    is_on_logger = change.setting.holder == Holder.LOGGER
    return is_on_logger and blame.options.protects(str(change.subject.name))


def spoils_yours(change: Change, case: Case) -> bool:
    """Return whether a change overwrites, removes or closes what you had set."""
    setting, subject = change.setting, change.subject
    if not setting.replaces_whole:
        removed = change.removed()
        if setting.library:  # loguru comes with a sink that nobody has added
            who_added = functools.partial(case.recorder.origin_now, subject, change.key)
            removed = list(filter(who_added, removed))
        queues = Queues()
        lost = [old for old in removed if not _is_still_fed(old, subject, queues)]
        return any(_have_you_added(subject, change.key, old, case) for old in lost)
    if setting.holder == Holder.HANDLER:
        return _is_your_handler(subject, case) or _will_be_put_back(subject, case)
    return overwrites_yours(change, case)


def _is_still_fed(handler: object, logger: object, queues: Queues) -> bool:
    """Return whether a library has only put a handler behind a queue or a wrapper."""
    return any(
        holds([*queues.behind(other)[1:], *vars(other).values()], handler)
        for other in handlers_of(logger)
        if is_a(other, "Handler")
    )


def hides_yours(write: Write, case: Case) -> bool:
    """Return whether a write drops records of yours, and lets no other through."""
    change, earlier = write.change, write.history.base
    subject, after = change.subject, change.after
    if change.setting.name == "disable":
        return _is_above(after, earlier)
    if change.setting is ROOT_LEVEL:
        # A library may raise the level as far as WARNING, after another has lowered it.
        if _is_librarys(case.origins.find(subject, "level"), case.owners):
            earlier = max(earlier, logging.WARNING)
        return _is_above(after, earlier)
    if change.setting.holder == Holder.ROOT:
        return change.key == "disabled" and bool(after)
    is_on_logger = change.setting.holder == Holder.LOGGER
    if not is_on_logger or not is_your_logger(subject, case.origins, case.owners):
        return False
    if change.key == "level":
        inherited = _inherited_level(subject, case)
        return _is_above(after, earlier) and not _is_above(inherited, after)
    if change.key == "disabled":
        return bool(after)
    return change.key == "propagate" and not after and not _may_mask(subject, case)


def _may_mask(logger: logging.Logger, case: Case) -> bool:
    """Return whether a logger has a library's handler that may be hiding secrets."""
    return not all(
        is_plain(handler, case.owners)
        or _have_you_added(logger, "handlers", handler, case)
        for handler in handlers_of(logger)
    )


def _have_you_added(holder: object, key: str, member: object, case: Case) -> bool:
    return have_you_added(holder, key, member, case.recorder, case.owners)


def _is_your_handler(handler: object, case: Case) -> bool:
    """Return whether the application made a handler, or gave it to a logger."""
    if is_your_doing(case.origins.find(handler, CREATED), case.owners):
        return True
    return any(
        _have_you_added(logger, "handlers", handler, case)
        for logger in loggers()
        if holds(handlers_of(logger), handler)
    )


def _is_librarys(origin: Origin | None, owners: Owners) -> bool:
    """Return whether a library did something without being asked to."""
    if not origin or is_your_doing(origin, owners):
        return False
    importing = Code(*origin.importing) if origin.importing else None
    code = code_of(origin.caller) if origin.caller else importing
    return code is not None and owners.role(code) is Role.GUARDED


def _inherited_level(logger: logging.Logger, case: Case) -> int:
    """Return the level that a logger would take from its parents, with no library."""
    while logger.parent:
        logger = logger.parent
        origin = case.recorder.origin_now(logger, "level")
        if logger.level and not _is_librarys(origin, case.owners):
            return logger.level
    return logging.WARNING


def _is_above(level: object, other: object) -> bool:
    return isinstance(level, int) and isinstance(other, int) and level > other


def _will_be_put_back(handler: object, case: Case) -> bool:
    """Return whether the running import has taken a handler off, which gets undone."""
    return any(
        write.blame and write.blame.undoes and holds(write.change.removed(), handler)
        for write in case.recorder.pending.writes()
    )
