"""Whether the value or the handler that a library has changed was the application's."""

from __future__ import annotations

import logging

from ..owners.ownership import Owners
from ..owners.packages import Code
from ..record.origins import CREATED
from ..record.recorder import Recorder
from ..watch.setting_types import Change, Holder, is_null
from .asking import is_applications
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
    return is_applications(origin, owners)


def is_another_librarys(change: Change, blame: Blame, case: Case) -> bool:
    """Return whether neither you nor the blamed package have a part in a logger."""
    name = str(change.subject.name)
    if blame.options.protects(name) or is_own_name(name, blame.code):
        return False
    return not is_your_logger(change.subject, case) and not overwrites_yours(
        change, case
    )


def is_your_logger(logger: logging.Logger, case: Case) -> bool:
    """Return whether a logger is named after the application, or was set up by it."""
    name, owners = str(logger.name), case.owners
    if is_stdlib_logger(name):
        return False
    package = namesake(name)
    if package:
        return owners.is_yours(Code(*package))
    if is_application_name(name, owners):
        return True
    origins = (case.origins.find(logger, key) for key in (CREATED, "level", "handlers"))
    return any(is_applications(origin, owners) for origin in origins)


def overwrites_yours(change: Change, case: Case) -> bool:
    """Return whether a change replaces a single value that the application had set."""
    origin = case.origins.find(change.subject, change.key)
    if not origin:
        return _is_older_than_guard(change, case)
    if origin.disables_existing_loggers:
        return False  # dictConfig() does that to every logger, and means none of them
    if origin.seen_by_hook:
        return is_applications(origin, case.owners)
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
