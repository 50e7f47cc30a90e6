"""The changes that `defend` undoes: the first two of its rules, and what you name."""

from __future__ import annotations

import functools
import logging

from ..._guard.blame.case import Blame, Case
from ..._guard.blame.yours import is_your_logger, overwrites_yours
from ..._guard.record.history import Write
from ..._guard.watch.logging_settings import ROOT_LEVEL
from ..._guard.watch.scopes import Block
from ..._guard.watch.setting_types import Change, Holder, holds
from .whose import Whose, is_librarys


def is_named(change: Change, blame: Blame) -> bool:
    """Return whether `calls`, a block, `watch` or `protect` names a change."""
    if isinstance(blame.acts_at, Block) or blame.library in blame.options.watch:
        return True
    is_on_logger = change.setting.holder == Holder.LOGGER
    return is_on_logger and blame.options.protects(str(change.subject.name))


def spoils_yours(change: Change, case: Case) -> bool:
    """Return whether a change overwrites, removes or closes what you had set."""
    whose = Whose()
    setting, subject = change.setting, change.subject
    if not setting.replaces_whole:
        removed = change.removed()
        if setting.library:  # loguru comes with a sink that nobody has added
            who_added = functools.partial(case.recorder.origin_now, subject, change.key)
            removed = list(filter(who_added, removed))
        return any(whose.have_you_added(subject, change.key, old) for old in removed)
    if setting.holder == Holder.HANDLER:
        return whose.is_your_handler(subject) or _will_be_put_back(subject, case)
    return overwrites_yours(change, case)


def hides_yours(write: Write, case: Case) -> bool:
    """Return whether a write drops records of yours, and lets no other through."""
    change, earlier = write.change, write.history.base
    subject, after = change.subject, change.after
    if change.setting.name == "disable":
        return _is_above(after, earlier)
    if change.setting is ROOT_LEVEL:
        # A library may raise the level as far as WARNING, after another has lowered it.
        if is_librarys(case.origins.find(subject, "level"), case.owners):
            earlier = max(earlier, logging.WARNING)
        return _is_above(after, earlier)
    if change.setting.holder == Holder.ROOT:
        return change.key == "disabled" and bool(after)
    if change.setting.holder != Holder.LOGGER or not is_your_logger(subject, case):
        return False
    if change.key == "level":
        inherited = _inherited_level(subject, case)
        return _is_above(after, earlier) and not _is_above(inherited, after)
    if change.key == "disabled":
        return bool(after)
    return change.key == "propagate" and not after


def _inherited_level(logger: logging.Logger, case: Case) -> int:
    """Return the level that a logger would take from its parents, with no library."""
    while logger.parent:
        logger = logger.parent
        origin = case.recorder.origin_now(logger, "level")
        if logger.level and not is_librarys(origin, case.owners):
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
