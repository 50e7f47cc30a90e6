"""Applies the four rules of `defend`, and reports a handler as one first applies."""

from __future__ import annotations

import logging
import weakref
from typing import TYPE_CHECKING, Any

from ..._base.internal import internal_work
from ..._base.streams import logs
from ..._guard.blame.asking import is_applications
from ..._guard.blame.case import code_of_scope
from ..._guard.owners.ownership import Role
from ..._guard.record.origins import origin_at, who_sets_up
from ..._guard.undo.keep_working import replaced_streams
from ..._guard.watch.handlers import is_console
from ..._guard.watch.lock import logging_lock
from ..._guard.watch.logging_settings import LOGGER_HANDLERS, ROOT_HANDLERS
from ..._guard.watch.scopes import innermost
from ..._guard.watch.setting_types import holds, without
from . import console, harm
from .basic_config import Beside
from .whose import Whose

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from ..._guard.blame.case import Blame, Case
    from ..._guard.owners.ownership import Owners
    from ..._guard.owners.packages import Code
    from ..._guard.record.history import Write
    from ..._guard.record.recorder import Recorder
    from ..._guard.undo.undoer import LastingChange
    from ..._guard.watch.hooks import Library
    from ..._guard.watch.scopes import Scope


class Defender:
    """`owners()` gives None once the mode is no longer `defend`."""

    def __init__(
        self,
        recorder: Recorder,
        hooks: Library,
        owners: Callable[[], Owners | None],
        tell: Callable[[Scope, list[LastingChange]], None],
    ) -> None:
        self._recorder = recorder
        self._hooks = hooks
        self._owners = owners
        self._tell = tell
        self.on_skip: Callable[[Any, Any], object] | None = None
        # By import and module: the additions to root that no rule has applied to yet.
        self._untold: dict[tuple[Scope, Code], list[LastingChange]] = {}
        self._affected: weakref.WeakValueDictionary[int, Any]  # handlers, by id
        self._affected = weakref.WeakValueDictionary()

    # The first two rules: what is undone as an import ends.

    def judged(self, write: Write, blame: Blame, case: Case) -> Blame | None:
        """Return a write's blame, marked as tolerated unless a rule undoes it."""
        if harm.is_named(write.change, blame):
            return blame
        if harm.spoils_yours(write.change, case) or harm.hides_yours(write, case):
            return blame._replace(is_partial=True)
        return blame._replace(is_tolerated=True) if blame.acts_at else None

    def ending(self, writes: list[Write]) -> None:
        """As an import ends, let its last write to a value decide for earlier ones."""
        last = {write.history: write.blame for write in writes}
        for write in writes:
            decisive = last[write.history]
            if write.blame and decisive and write.change.setting.replaces_whole:
                write.blame = write.blame._replace(is_tolerated=decisive.is_tolerated)

    def settled(
        self, scope: Scope, lasting: list[LastingChange]
    ) -> list[LastingChange]:
        """Return those of an import's changes that are to be reported now."""
        for change, blame, *_ in lasting:
            if blame.is_partial and change.setting in (ROOT_HANDLERS, LOGGER_HANDLERS):
                self._put_yours_last(change.subject, change.removed())
        for left in lasting:
            change = left.change
            if (
                left.blame.is_tolerated
                and change.setting is ROOT_HANDLERS
                and change.added()
            ):
                self._untold.setdefault((scope, left.blame.code), []).append(left)
        self.hook_consoles()
        return [left for left in lasting if not left.blame.is_tolerated]

    def _put_yours_last(self, logger: Any, put_back: list[Any]) -> None:
        """Place your handlers behind the library's, whose filters may hide secrets.

        Other libraries' handlers that came back along with yours go again.
        """
        owners = self._owners()
        if not owners:
            return
        whose = Whose(self._recorder, owners)
        yours = [
            old for old in put_back if whose.have_you_added(logger, "handlers", old)
        ]
        with logging_lock():
            others = without(logger.handlers, put_back)
            wanted = others + [old for old in yours if holds(logger.handlers, old)]
            if wanted != logger.handlers:
                logger.handlers = wanted  # a new list, as a thread may be reading it
                is_root = logger is logging.root
                self._recorder.accept(
                    logger, ROOT_HANDLERS if is_root else LOGGER_HANDLERS
                )

    # The third rule: your basicConfig() works.

    def let_work(self, arguments: dict[str, Any], frame: FrameType) -> Beside | None:
        """Return what makes a basicConfig() work, if only libraries are in its way."""
        owners, scope = self._owners(), innermost(frame)
        caller = origin_at(scope, who_sets_up(frame, None))
        if not owners or not is_applications(caller, owners):
            return None
        present = logging.root.handlers[:]
        if not all(map(Whose(self._recorder, owners).has_library_added, present)):
            return None
        self._affected.update({id(handler): handler for handler in present})
        self.hook_consoles()
        for running in scope.chain() if scope else ():
            self.divert_streams(running)
        return Beside(present, arguments, has_console=any(map(is_console, present)))

    # The fourth rule: a library's console handler skips what yours writes.

    def hook_consoles(self) -> None:
        """Prepare each console handler that a library has put on root."""
        owners = self._owners()
        if not owners:
            return
        for handler in logging.root.handlers[:]:
            if self._may_skip(handler, Whose(self._recorder, owners)):
                console.hook_filter(type(handler), self._hooks, self._skips)

    def would_skip(self, handler: Any, logger: logging.Logger, level: int) -> bool:
        """Return whether a handler on root skips a logger's records of some level."""
        owners = self._owners()
        if not owners:
            return False
        whose = Whose(self._recorder, owners)
        if not self._may_skip(handler, whose):
            return False
        return console.is_written_by_yours(logger, level, whose)

    def _may_skip(self, handler: Any, whose: Whose) -> bool:
        is_on_root = holds(logging.root.handlers, handler)
        return is_on_root and whose.has_library_added(handler) and is_console(handler)

    def _skips(self, handler: Any, record: logging.LogRecord) -> bool:
        is_skipped = False
        with internal_work:
            logger = console.logger_at_root(handler)
            is_skipped = bool(
                logger and self.would_skip(handler, logger, record.levelno)
            )
        if is_skipped and self.on_skip:
            self.on_skip(handler, record)
        if is_skipped and id(handler) not in self._affected:
            self._affected[id(handler)] = handler
            self.tell_what_is_due()
        return is_skipped

    def divert_streams(self, scope: Scope) -> None:
        """Keep your handlers out of each stream that an import has made log."""
        owners = self._owners()
        if not owners or owners.role(code_of_scope(scope)) is not Role.GUARDED:
            return
        for swap in replaced_streams(scope):
            if logs(swap.replacement):
                console.divert(swap, Whose(self._recorder, owners).is_your_handler)

    # Reporting.

    def tell_what_is_due(self) -> None:
        """Report each library whose handler the last two rules have applied to."""
        for (scope, module), changes in list(self._untold.items()):
            added = [handler for left in changes for handler in left.change.added()]
            if any(id(handler) in self._affected for handler in added):
                if self._untold.pop((scope, module), None):  # or a thread was first
                    self._tell(scope, changes)
            elif not any(holds(logging.root.handlers, handler) for handler in added):
                self._untold.pop((scope, module), None)
