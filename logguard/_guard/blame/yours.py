"""Whether the value or the handler that a library has changed was the application's."""

from __future__ import annotations

import logging

from ..owners.ownership import Owners
from ..owners.packages import Code
from ..record.origins import CREATED, Origins
from ..record.recorder import Recorder
from ..watch.setting_types import Change, Holder, is_null
from .asking import is_your_doing
from .case import Blame, Case
from .logger_names import is_stdlib_logger, namesake
from .whose_logger import is_application_name, is_own_name


def have_you_added(
    holder: object, key: str, member: object, recorder: Recorder, owners: Owners
) -> bool:
    """Return whether the application put a handler or a filter on a list."""
    origin = recorder.who_added(holder, key, member)
    if not origin:  # it is older than the guard
        return not is_null(member)
    return is_your_doing(origin, owners)


def is_another_librarys(change: Change, blame: Blame, case: Case) -> bool:
    """Return whether neither you nor the blamed package have a part in a logger."""
    name = str(change.subject.name)
    if blame.options.protects(name) or is_own_name(name, blame.code):
        return False
    is_yours = is_your_logger(change.subject, case.origins, case.owners)
    return not is_yours and not overwrites_yours(change, case)


def is_your_logger(logger: logging.Logger, origins: Origins, owners: Owners) -> bool:
    """Return whether a logger has your name, or else nobody's name and your set-up."""
    name = str(logger.name)
    if is_stdlib_logger(name):
        return False
    if is_named_after_you(name, owners):
        return True
    set_ups = (origins.find(logger, key) for key in (CREATED, "level", "handlers"))
    return not namesake(name) and any(
        is_your_doing(origin, owners) for origin in set_ups
    )


def is_named_after_you(name: str, owners: Owners) -> bool:
    """Return whether a logger's name is that of the application's code."""
    package = namesake(name)
    if package:
        return owners.is_yours(Code(*package))
    return is_application_name(name, owners)


def overwrites_yours(change: Change, case: Case) -> bool:
    """Return whether a change replaces a single value that the application had set."""
    origin = case.origins.find(change.subject, change.key)
    if not origin:
        return _is_older_than_guard(change, case)
    if origin.disables_existing_loggers:
        return False  # dictConfig() does that to every logger, and means none of them
    if origin.seen_by_hook:
        return is_your_doing(origin, case.owners)
    # No hook sees `logging.raiseExceptions = False`, so it goes by what was running.
    # Any other direct edit is more likely a library's, such as Sentry's patch.
    if change.setting.holder != Holder.MODULE:
        return False
    return not origin.importing or case.owners.is_yours(Code(*origin.importing))


def _is_older_than_guard(change: Change, case: Case) -> bool:
    """Return whether a value was set before the guard started."""
    setting = change.setting
    history = case.recorder.pending.history(change.subject, setting, change.key)
    value = history.base if history else change.before
    if setting.holder == Holder.LOGGER:
        return bool(case.recorder.origins_of(change.subject, change.key, value))
    return bool(setting.default) and setting.show(value) != setting.default
