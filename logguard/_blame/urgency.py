"""Which changes `defend` undoes at once, though logging has not been set up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._owners.packages import Code
from .._record.origins import CREATED
from .._watch.handlers import loggers
from .._watch.logging_settings import CLOSED
from .._watch.scopes import Block
from .._watch.setting_types import Holder, holds, is_null
from .case import Blame, Case, code_of

if TYPE_CHECKING:
    from .._record.origins import Origin
    from .._watch.setting_types import Change


def is_urgent(change: Change, blame: Blame, case: Case) -> bool:
    """Return whether the user has named a change, or it spoils what they had set."""
    if isinstance(blame.acts_at, Block):  # of `guard()`, or of an entry of `calls`
        return True
    if blame.library:
        return not blame.is_unwatched
    setting, subject = change.setting, change.subject
    if setting.holder == Holder.LOGGER and case.options.protects(str(subject.name)):
        return True
    if setting is CLOSED:
        return _is_used_by_application(subject, case)
    if setting.replaces_whole:
        return _is_set_by_application(change, case)
    return any(
        _is_added_by_application(subject, change.key, member, case)
        for member in change.removed()
    )


def _is_set_by_application(change: Change, case: Case) -> bool:
    origin = case.origins.find(change.subject, change.key)
    if not origin or origin.seen_by_hook:
        return _is_by_application(origin, case)
    # No hook sees `logging.raiseExceptions = False`, so it goes by what was running.
    # Any other direct edit is more likely a library's, such as Sentry's patch.
    if change.setting.holder != Holder.MODULE:
        return False
    return not origin.importing or case.owners.is_user_code(Code(*origin.importing))


def _is_added_by_application(
    subject: object, key: str, member: object, case: Case
) -> bool:
    origin = case.recorder.origin_now(subject, key, member)
    if origin or case.origins.find(member, CREATED):
        return _is_by_application(origin, case)
    return not is_null(member)  # it is older than the guard


def _is_used_by_application(handler: object, case: Case) -> bool:
    """Return whether the application added a handler, which may be off by now."""
    for write in case.recorder.pending.writes():
        is_put_back = write.blame is not None and write.blame.undoes
        if is_put_back and holds(write.change.removed(), handler):
            return True
    return any(
        _is_added_by_application(logger, "handlers", handler, case)
        for logger in loggers()
        if holds(logger.handlers, handler)
    )


def _is_by_application(origin: Origin | None, case: Case) -> bool:
    if not origin or not origin.caller or origin.is_implied:
        return False
    return case.owners.is_user_code(code_of(origin.caller))
