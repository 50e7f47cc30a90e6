"""Applies the four rules of `defend`. The table of features says when.

The last two rules are about a *left* handler: one that a library's import has put on
root, and that `defend` has not undone. Each is decided on once, and is then a finding.
"""

from __future__ import annotations

import logging
from types import FrameType
from typing import Any

from ..._base.internal import internal_work
from ..._guard import events
from ..._guard.blame.asking import is_your_doing
from ..._guard.blame.case import Blame, Case, Decision
from ..._guard.blame.yours import have_you_added
from ..._guard.owners.ownership import Owners
from ..._guard.pipeline import Pipeline
from ..._guard.process import GUARD
from ..._guard.record.history import Write
from ..._guard.record.origins import origin_at
from ..._guard.undo.undoer import LastingChange
from ..._guard.watch.handlers import writes_all_of
from ..._guard.watch.lock import logging_lock
from ..._guard.watch.logging_settings import LOGGER_HANDLERS, ROOT_HANDLERS
from ..._guard.watch.scopes import Scope, innermost
from ..._guard.watch.setting_types import Change, Items, handlers_of, holds, without
from . import harm
from .basic_config import Wake
from .plain import console_logs, is_plain

# What can become of a left handler, in the words of its report.
_BESIDE = "your basicConfig() works all the same, and this handler goes on writing too"
_LEVEL_ONLY = "your basicConfig() sets only the level, and this handler writes for it"
_TAKEN_OFF = "a handler of yours writes all that this one would, so defend took it off"

# Both are by the id of a handler that is not reported yet.
_left: dict[int, LastingChange] = {}  # the change that added it
_outcomes: dict[int, str] = {}  # what your basicConfig() has come to


# The first two rules: what is undone as an import ends.


def judge(write: Write, blame: Blame, case: Case) -> Decision | None:
    """Leave a library's write in place, unless it harms you or a setting names it."""
    if harm.is_named(write.change, blame):
        return None
    is_harmful = harm.spoils_yours(write.change, case) or harm.hides_yours(write, case)
    for earlier in write.history.writes if write.change.setting.replaces_whole else ():
        # An import's last write to a value decides for its earlier ones.
        if earlier.blame and earlier.acts_at is blame.acts_at:
            earlier.blame = earlier.blame._replace(is_tolerated=not is_harmful)
    if is_harmful:
        return Decision("it harms your own set-up", blame._replace(is_partial=True))
    tolerated = blame._replace(is_tolerated=True) if blame.acts_at else None
    return Decision("defend leaves what does no harm to your own set-up", tolerated)


def settled(scope: Scope, changes: list[LastingChange]) -> None:
    """As an import ends, decide on its handlers, and add any findings to `changes`."""
    new: dict[int, LastingChange] = {}
    for lasting in changes:
        change, blame = lasting.change, lasting.blame
        if blame.is_partial and change.setting in (ROOT_HANDLERS, LOGGER_HANDLERS):
            _put_yours_last(change)
        elif blame.is_tolerated and change.setting is ROOT_HANDLERS:
            new |= {id(added): _part_of(lasting, added) for added in change.added()}
    _left.update(new)
    for gone in {*_left, *_outcomes} - set(map(id, handlers_of(logging.root))):
        _left.pop(gone, None)
        _outcomes.pop(gone, None)
    changes += filter(None, map(_decide_on, new))


def _part_of(lasting: LastingChange, handler: object) -> LastingChange:
    """Return the part of a change that adds one handler."""
    before = lasting.change.before
    after = Items.of([*before, handler], before.home)
    change = Change(ROOT_HANDLERS, lasting.change.subject, "handlers", before, after)
    return lasting._replace(change=change)


def _put_yours_last(undone: Change) -> None:
    """Place your handlers behind the library's, whose filters may hide secrets.

    Other libraries' handlers that came back along with yours go again.
    """
    logger = undone.subject
    put_back = [old for old in undone.removed() if holds(logger.handlers, old)]
    yours = [old for old in put_back if _is_yours(old, logger)]
    with logging_lock():
        _set_handlers(undone, without(logger.handlers, put_back) + yours)


# The third rule: your basicConfig() works.


def let_work(arguments: dict[str, Any], frame: FrameType) -> Wake | None:
    """Return what makes your basicConfig() work, if that is plainly safe."""
    present = handlers_of(logging.root)
    if not present or not all(map(_is_left, present)) or not _may_touch(present):
        return None
    origin = origin_at(innermost(frame), frame, routine="basicConfig")
    if not is_your_doing(origin, _owners()):
        return None

    def remember(has_added_handlers: bool) -> None:
        outcome = _BESIDE if has_added_handlers else _LEVEL_ONLY
        _outcomes.update(dict.fromkeys(map(id, present), outcome))

    return Wake(present, arguments, remember)


def _is_left(handler: object) -> bool:
    """Return whether a handler is undecided. Its import may still be running."""
    if id(handler) in _outcomes:
        return False
    return id(handler) in _left or any(
        write.blame
        and write.blame.is_tolerated
        and holds(write.change.added(), handler)
        for write in _pipeline().recorder().pending.writes()
    )


def report_outcomes(frame: FrameType) -> None:
    """As your basicConfig() returns, decide on the handlers that were in its way."""
    result = None
    with internal_work:
        changes = list(filter(None, map(_decide_on, list(_outcomes))))
        scope = changes[0].blame.acts_at if changes else None
        result = _pipeline().describe(scope, changes) if scope else None
    if result:
        _pipeline().report(result._replace(stderr=GUARD.late_stderr()))


# The fourth rule: a left handler goes if one of yours writes all that it would.


def _decide_on(handler_id: int) -> LastingChange | None:
    """Apply the rule to a left handler, and return its finding if it now has one."""
    lasting = _left.pop(handler_id, None)
    if not lasting:  # its import is still running, or another thread was first
        return None
    outcome = _outcomes.pop(handler_id, "")
    if _is_needless(lasting.change.after[-1]):
        with logging_lock():
            events.undoing.tell(lasting.change, lasting.blame)
            others = without(logging.root.handlers, lasting.change.added())
            _set_handlers(lasting.change, others)
        outcome = _TAKEN_OFF
    if not outcome:
        _left[handler_id] = lasting
        return None
    blame = lasting.blame._replace(is_tolerated=False)
    return lasting._replace(blame=blame, reverted=outcome is _TAKEN_OFF, effect=outcome)


def _is_needless(handler: logging.Handler) -> bool:
    others = [
        other
        for other in without(handlers_of(logging.root), [handler])
        if id(other) not in _left and _is_yours(other, logging.root)
    ]
    is_covered = any(writes_all_of(yours, handler) for yours in others)
    return is_covered and _may_touch([handler])


def _may_touch(handlers: list[logging.Handler]) -> bool:
    return all(is_plain(each, _owners()) for each in handlers) and not console_logs()


def _set_handlers(change: Change, handlers: list[logging.Handler]) -> None:
    """Give a changed logger other handlers. Call it under the lock."""
    if handlers != change.subject.handlers:
        change.subject.handlers = handlers  # a thread may be reading the old list
        _pipeline().recorder().accept(change.subject, change.setting)


def _is_yours(handler: object, logger: logging.Logger) -> bool:
    return have_you_added(
        logger, "handlers", handler, _pipeline().recorder(), _owners()
    )


def _pipeline() -> Pipeline:
    assert GUARD.pipeline
    return GUARD.pipeline


def _owners() -> Owners:
    owners = _pipeline().judge().installed_owners()
    assert owners
    return owners
