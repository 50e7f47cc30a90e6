"""When `defend` undoes a finding: at once, at a step of the application's, or never.

docs/defend.md has the table that this follows.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._record.origins import CREATED
from .._watch.handlers import is_console, loggers
from .._watch.hooks import Step
from .._watch.logging_settings import CLOSED, LOGGER_HANDLERS, ROOT_HANDLERS
from .._watch.scopes import Block
from .._watch.setting_types import Holder, holds, is_null
from .asking import is_applications
from .staying import is_quieting
from .yours import is_your_logger, overwrites_yours

if TYPE_CHECKING:
    from .._record.history import Write
    from .._watch.setting_types import Change
    from .case import Blame, Case
    from .set_up import SetUp


def awaited_step(write: Write, blame: Blame, case: Case, set_up: SetUp) -> str:
    """Return the `Step` that a finding or a note waits for, or "" for none."""
    change = write.change
    if not blame.acts_at:  # it is only a note
        return Step.ADDS if blame.callback else Step.TAKES_OVER
    if blame.is_unwatched:
        return "" if isinstance(blame.acts_at, Block) else blame.library
    if _is_named(change, blame) or _spoils_application(change, case, set_up):
        return ""
    if is_quieting(write) and not is_your_logger(change.subject, case):
        return Step.NEVER
    if _hides_records(write):
        return Step.ADDS
    if _adds_only_consoles(change):
        return Step.ADDS_CONSOLE
    return Step.TAKES_OVER


def sort_out_quieting(writes: list[Write]) -> None:
    """As an import ends, make findings of its writes that only looked like quieting.

    It may have set another level since. Or it may have given the logger a handler, and
    then `propagate = False` sends the records there. With that handler gone, they would
    go nowhere.
    """
    last = {write.history: write for write in writes}
    rerouted = {
        id(write.change.subject)
        for write in writes
        if write.change.setting is LOGGER_HANDLERS and write.change.added()
    }
    for write in writes:
        change, blame = write.change, write.blame
        is_rerouting = change.key == "propagate" and id(change.subject) in rerouted
        is_replaced = write is not last[write.history]
        if blame and blame.is_quieting and (is_rerouting or is_replaced):
            write.blame = blame._replace(waits_for=Step.TAKES_OVER)


def _is_named(change: Change, blame: Blame) -> bool:
    """Return whether `calls`, a block, `watch` or `protect` names a change."""
    if isinstance(blame.acts_at, Block) or blame.library:
        return True
    is_on_logger = change.setting.holder == Holder.LOGGER
    return is_on_logger and blame.options.protects(str(change.subject.name))


def _hides_records(write: Write) -> bool:
    """Return whether undoing a write can only let more records through."""
    after, without_libraries = write.change.after, write.history.base
    if write.change.key == "disabled":
        return bool(after) and not without_libraries
    if write.change.setting.name not in ("root.level", "disable"):
        return False
    are_numbers = isinstance(after, int) and isinstance(without_libraries, int)
    return are_numbers and after > without_libraries


def _adds_only_consoles(change: Change) -> bool:
    added = change.added() if change.setting is ROOT_HANDLERS else []
    return bool(added) and all(map(is_console, added))


def _spoils_application(change: Change, case: Case, set_up: SetUp) -> bool:
    """Return whether a change overwrites, removes or closes the application's own."""
    setting, subject = change.setting, change.subject
    if setting.holder == Holder.HANDLER:
        # One behind a queue is on no logger, and is known only by who made it.
        is_made = is_applications(case.origins.find(subject, CREATED), case.owners)
        if is_made and Step.ADDS in set_up.taken:
            return True
        if _is_used_by_application(subject, case):
            return True
    if setting is CLOSED:
        return False
    if setting.replaces_whole:
        return overwrites_yours(change, case)
    return any(
        _is_added_by_application(subject, change.key, member, case)
        for member in change.removed()
    )


def _is_added_by_application(
    subject: object, key: str, member: object, case: Case
) -> bool:
    origin = case.recorder.origin_now(subject, key, member)
    if origin or case.origins.find(member, CREATED):
        return is_applications(origin, case.owners)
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
