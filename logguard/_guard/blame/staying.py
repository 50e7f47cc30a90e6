"""The findings that no mode undoes, as that could break a package or show secrets."""

from __future__ import annotations

import logging

from ..record.history import Write
from ..watch.handlers import filters_of, is_custom
from ..watch.logging_settings import LOGGER_HANDLERS, LOGGER_LEVEL, ROOT_LEVEL
from ..watch.setting_types import Change, Holder
from .case import Blame, Case


def stays(write: Write, blame: Blame, case: Case) -> bool:
    """Return whether a blamed write is only reported."""
    change = write.change
    if change.setting.stays(change):
        return True
    if case.owners.is_yours(blame.code):  # in a block, where all is to be undone
        return False
    if _may_mask(change):
        return True
    if not _is_quieting(write, case):
        return False
    from .yours import is_another_librarys

    return is_another_librarys(change, blame, case)


def _is_quieting(write: Write, case: Case) -> bool:
    """Return whether a write keeps a named logger's records out of the logs."""
    change = write.change
    if change.setting.holder != Holder.LOGGER:
        return False
    if change.key == "level":
        if not isinstance(change.after, int):
            return False
        earlier = _effective_level(change.subject, case)
        return change.after >= logging.WARNING or change.after > earlier
    if change.key == "disabled" and write.origin:
        return bool(change.after) and not write.origin.disables_existing_loggers
    return change.key == "propagate" and not change.after


def _effective_level(logger: logging.Logger, case: Case) -> int:
    """Return a logger's effective level, without the running import's writes."""
    history = case.recorder.pending.history
    while True:
        setting = LOGGER_LEVEL if logger.parent else ROOT_LEVEL
        pending = history(logger, setting, "level")
        level: int = pending.base if pending else logger.level
        if level or not logger.parent:
            return level
        logger = logger.parent


def revise(writes: list[Write]) -> None:
    """As an import ends, correct what `stays()` said by what came afterwards.

    A module's last write to a value speaks for its earlier ones. And if the import gave
    a logger a handler, then `propagate = False` only sends the records there. With that
    handler gone, they would go nowhere.
    """
    rerouted = {
        id(write.change.subject)
        for write in writes
        if write.change.setting is LOGGER_HANDLERS and write.change.added()
    }
    last_word: dict[object, bool] = {}
    for write in reversed(writes):
        change, blame = write.change, write.blame
        if not blame or not change.setting.replaces_whole:
            continue
        is_rerouting = change.key == "propagate" and id(change.subject) in rerouted
        key = write.history, blame.code.module
        last_word.setdefault(key, blame.stays and not is_rerouting)
        write.blame = blame._replace(stays=last_word[key])


def _may_mask(change: Change) -> bool:
    """Return whether a change has the package's code make the text of every record."""
    if change.setting.name == "patched":
        return change.key == "LogRecord" or _is_record_class(change.subject)
    if change.setting.name == "handler.formatter":
        return is_custom(change.after)
    return change.key == "lastResort" and bool(filters_of(change.after))


def _is_record_class(subject: object) -> bool:
    # By name, as the package may have replaced logging.LogRecord too.
    return isinstance(subject, type) and subject.__name__ == "LogRecord"
