"""Applies the four rules of `defend`. The table of features says when."""

from __future__ import annotations

import logging
import weakref
from types import FrameType
from typing import Any

from ..._base.internal import internal_work
from ..._base.streams import logs
from ..._guard.blame.asking import is_applications
from ..._guard.blame.case import Blame, Case, Decision, code_of_scope
from ..._guard.events import Event
from ..._guard.owners.ownership import Role
from ..._guard.process import GUARD
from ..._guard.record.history import Write
from ..._guard.record.origins import origin_at
from ..._guard.undo.keep_working import replaced_streams
from ..._guard.undo.undoer import LastingChange
from ..._guard.watch.handlers import is_console
from ..._guard.watch.lock import logging_lock
from ..._guard.watch.logging_settings import LOGGER_HANDLERS, ROOT_HANDLERS
from ..._guard.watch.scopes import Scope, innermost
from ..._guard.watch.setting_types import Change, handlers_of, holds, without
from . import console, harm
from .basic_config import Beside
from .whose import Whose

skipped = Event()  # (handler, record): for `doctor`, which has seen the filters pass it

# By import and module: the handlers that it gave root, which are not reported yet.
_untold: dict[tuple[Scope, str], list[LastingChange]] = {}
# By id: the libraries' handlers to which the third or the fourth rule has applied.
_affected: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


# The first two rules: what is undone as an import ends.


def judge(write: Write, blame: Blame, case: Case) -> Decision | None:
    """Have a blamed write tolerated, unless it harms the application or is named."""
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
    """Order the handlers that an import has left, and keep their findings for later."""
    for lasting in changes:
        change, blame = lasting.change, lasting.blame
        if blame.is_partial and change.setting in (ROOT_HANDLERS, LOGGER_HANDLERS):
            _put_yours_last(change)
        elif blame.is_tolerated and change.setting is ROOT_HANDLERS and change.added():
            _untold.setdefault((scope, blame.code.module), []).append(lasting)


def _put_yours_last(undone: Change) -> None:
    """Place your handlers behind the library's, whose filters may hide secrets.

    Other libraries' handlers that came back along with yours go again.
    """
    logger, whose = undone.subject, Whose()
    put_back = [old for old in undone.removed() if holds(logger.handlers, old)]
    yours = [old for old in put_back if whose.have_you_added(logger, "handlers", old)]
    with logging_lock():
        wanted = without(logger.handlers, put_back) + yours
        if wanted != logger.handlers:
            logger.handlers = wanted  # a new list, as a thread may be reading the old
            whose.recorder.accept(logger, undone.setting)


# The third rule: your basicConfig() works.


def let_work(arguments: dict[str, Any], frame: FrameType) -> Beside | None:
    """Return what makes your basicConfig() work, if only libraries are in its way."""
    scope, whose, present = innermost(frame), Whose(), handlers_of(logging.root)
    origin = origin_at(scope, frame, routine="basicConfig")
    if not is_applications(origin, whose.owners):
        return None
    if not present or not all(map(whose.has_library_added, present)):
        return None
    _affected.update({id(handler): handler for handler in present})
    _hook_consoles()
    for running in scope.chain() if scope else ():
        divert_streams(running)
    return Beside(present, arguments, has_console=any(map(is_console, present)))


# The fourth rule: a library's console handler skips what yours writes.


def would_skip(handler: Any, logger: logging.Logger, level: int) -> bool:
    """Return whether a handler on root skips a logger's records of some level."""
    if GUARD.mode != "defend" or not holds(handlers_of(logging.root), handler):
        return False
    whose = Whose()
    is_librarys = whose.has_library_added(handler) and is_console(handler)
    return is_librarys and console.is_written_by_yours(logger, level, whose)


def _hook_consoles() -> None:
    whose = Whose()
    for handler in handlers_of(logging.root):
        if whose.has_library_added(handler) and is_console(handler):
            console.hook_filter(type(handler), whose.pipeline.hooks, _skips)


def _skips(handler: Any, record: logging.LogRecord) -> bool:
    is_skipped = False
    with internal_work:
        logger = console.logger_at_root(handler)
        is_skipped = logger is not None and would_skip(handler, logger, record.levelno)
    if is_skipped:
        skipped.tell(handler, record)
    if is_skipped and id(handler) not in _affected:
        _affected[id(handler)] = handler
        _tell_what_is_due()
    return is_skipped


def divert_streams(scope: Scope) -> None:
    """Keep your handlers out of each stream that a library's import has made log."""
    whose = Whose()
    for swap in replaced_streams(scope):
        is_librarys = whose.owners.role(code_of_scope(scope)) is Role.GUARDED
        if is_librarys and logs(swap.replacement):
            console.divert(swap, whose.is_your_handler)


# Reporting.


def catch_up(frame: FrameType) -> None:
    """After any change, prepare new handlers, and report those that are due."""
    with internal_work:
        _hook_consoles()
    _tell_what_is_due()


def _tell_what_is_due() -> None:
    """Report each library to whose handler one of the last two rules has applied."""
    for key, changes in list(_untold.items()):
        added = [handler for lasting in changes for handler in lasting.change.added()]
        is_due = any(id(handler) in _affected for handler in added)
        is_gone = not any(
            holds(handlers_of(logging.root), handler) for handler in added
        )
        if not is_due and not is_gone:
            continue
        is_first = _untold.pop(key, None) is not None  # of the threads that are here
        if is_first and is_due and GUARD.pipeline:
            result = None
            with internal_work:
                result = GUARD.pipeline.describe(key[0], changes)
            if result:
                GUARD.pipeline.report(result._replace(stderr=GUARD.late_stderr()))
