"""The way of one change, from the import that makes it to the report. Read this first.

    1. An import begins      begin()
    2. A change is recorded  writing(), or checkpoint() for one that no hook saw
       The import ends       end(), which has the next three steps in order
    3. It is judged          blame/, which asks owners/ whose code a module is
    4. It is undone          undo/
    5. It is reported        report/

The import hook calls begin() and end(), by way of process.py. The hooks on `logging`
call writing(). A guard() block is treated like an import: both are a `Scope`.

Most programs have no finding, so the code of each step is loaded at its first need.
"""

from __future__ import annotations

import os
import sys

from .._base.frames import get_frame
from .._base.internal import internal_work
from . import events
from .watch.lock import has_lock, if_lock_is_free, logging_lock
from .watch.logging_hooks import LoggingHooks
from .watch.logging_settings import LOGGER_HANDLERS, ROOT_HANDLERS
from .watch.scopes import Block, innermost, open_blocks, open_imports
from .watch.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .blame.judge import Judge
    from .process import Guard
    from .record.history import PendingChanges
    from .record.recorder import Recorder
    from .report.results import ScopeResult
    from .undo.undoer import LastingChange, Undoer
    from .watch.hooks import Finish, Library, Recording
    from .watch.scopes import Scope
    from .watch.setting_types import Change, Setting

# A block or an import may run for ever, so judging cannot always wait for its end.
_MOST_UNJUDGED = 256


class Pipeline:
    """Hears from the hooks. It lives for as long as `logging` is hooked.

    A `frame` is that of the hook which calls. It says who made a change, and in which
    scope.
    """

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._recorder: Recorder | None = None
        self._pending: PendingChanges | None = None  # the recorder's
        self._judge: Judge | None = None
        self._undoer: Undoer | None = None
        self.hooks = LoggingHooks()
        self._libraries: list[Library] = [self.hooks]
        with logging_lock():
            self.snapshot = Snapshot(self._libraries, LOGGER_HANDLERS)
            for logger in self.hooks.loggers_with_handlers():
                self.snapshot.follow(logger)
        self.hooks.listener = self

    # 1. An import begins.

    def begin(self, scope: Scope) -> None:
        """Open a scope, to which this thread's changes belong from now on."""
        is_first = not (open_imports or open_blocks)
        if not self.snapshot.is_unchanged(exactly=is_first or "." not in scope.name):
            self._record_direct_edits(scope)  # those edits belong to the outer scope
        scope.open()
        if events.running or (self._pending and self._pending.histories):
            with internal_work:
                self._judge_writes()
                self._prepare_to_run(scope)

    # 2. A change is recorded.

    def writing(
        self,
        subject: object,
        setting: Setting,
        frame: FrameType,
        removes: object = None,
    ) -> Recording:
        """Return the context in which a hook makes its write, and so has it recorded.

        `removes` is the handler or filter that the write means to take off a list.
        """
        if internal_work.is_active():
            return None
        with internal_work:  # all that may import is done here, before the lock
            recorder = self.recorder()
            if len(recorder.pending.unjudged) > _MOST_UNJUDGED:
                self._judge_writes()
            if innermost(frame) and not self.snapshot.is_unchanged(exactly=False):
                # The function that made this direct edit may still be on the stack.
                self.checkpoint(frame)
            events.writing.tell(subject, setting)
            return recorder.hooked_write(subject, setting, frame, removes)
        return None

    def checkpoint(self, frame: FrameType | None) -> None:
        """Record each direct edit: a change that no hook saw, as `handlers.clear()`."""
        with internal_work:
            recorder = self.recorder()
            with logging_lock():
                recorder.sweep(frame)

    # The import ends.

    def end(self, scope: Scope, failed: bool) -> BaseException | None:
        """Act on a scope's changes, and return strict mode's error, if any."""
        is_outer = "." not in scope.name or len(open_imports) < 2
        if not self.snapshot.is_unchanged(exactly=is_outer):
            self._record_direct_edits(scope)
        has_writes = scope.has_blame or (self._pending and self._pending.histories)
        if not has_writes and not events.running:
            return None  # as for nearly every import

        result = None
        with internal_work:
            self._judge_writes()
            lasting = self._undo(scope)
            self._prepare_to_run(scope.parent())
            result = self.describe(scope, lasting)
        scope.close()
        self.after_change(get_frame())
        return self.report(result, may_raise=not failed) if result else None

    # 3. It is judged.

    def _judge_writes(self) -> None:
        """Give each of this thread's new writes a `Blame`, or keep it for good.

        The blame names the scope at whose end the write is undone. That is the
        outermost third-party import, since a library may clean up after another.
        """
        if self._pending and self._pending.unjudged:
            self.judge().review()

    # 4. It is undone.

    def _undo(self, scope: Scope) -> list[LastingChange]:
        """Undo what is blamed under a scope, if the mode says so.

        Return the changes that had lasted to its end and are to be reported.
        """
        if self._undoer:
            self._undoer.resume_after(scope)
        if not scope.has_blame:
            return []
        passed_on = self.judge().conclude(scope)
        lasting = self.undoer().settle(scope, passed_on)
        events.settled.tell(scope, lasting)
        return [change for change in lasting if not change.blame.is_tolerated]

    # 5. It is reported.

    def describe(
        self, scope: Scope, lasting: list[LastingChange]
    ) -> ScopeResult | None:
        """Turn a scope's changes into findings and notes, if there are any."""
        if not scope.has_blame:
            return None
        judge = self.judge()
        unknown = [change for change in lasting if not judge.is_known(change)]
        noted = judge.take_noted(scope)
        blames = [change.blame for change in unknown] + [blame for blame, _ in noted]
        if not blames:
            return None
        from .report.describe import describe

        return describe(scope, unknown, noted, judge.owners(blames[0].options))

    def report(
        self, result: ScopeResult, may_raise: bool = False
    ) -> BaseException | None:
        """Tell the user, and return strict mode's error, if any."""
        is_loaded = False
        with internal_work:
            from .report.publish import publish

            is_loaded = True
        # Outside our own work, since it calls the program's `on_finding`.
        return publish(result, self._guard, may_raise) if is_loaded else None

    # That is the whole way. The rest of this file serves it.

    def _record_direct_edits(self, scope: Scope) -> None:
        """Take the checkpoint at a scope's start or end.

        An import that has changed nothing must not wait for the lock: another thread's
        dictConfig() may hold that, and be waiting for this module.
        """
        has_written = self._pending is not None and self._pending.has_writes_in(scope)
        if has_written or isinstance(scope, Block):
            self.checkpoint(scope.frame)
        else:
            self._try_checkpoint(scope.frame)

    def _try_checkpoint(self, frame: FrameType | None) -> None:
        """Take a checkpoint. Wait for the lock only if an import has made an edit."""
        with internal_work:
            recorder = self.recorder()
            if if_lock_is_free(lambda: recorder.sweep(frame)):
                return
            edited = self.snapshot.edited()
            if edited and innermost(frame):
                self.checkpoint(frame)
            else:  # the edits are no import's, and the next one must not be blamed
                self.snapshot.overlook(edited)

    def _prepare_to_run(self, scope: Scope | None) -> None:
        """Before a scope starts or goes on, show logging as the scope should see it.

        Say that a library calls basicConfig(), and then imports the user's settings.py.
        That module's own basicConfig() must work as if the library had done nothing. So
        the library's writes are suspended for as long as it runs.
        """
        events.running.tell(scope)
        chain = scope.chain() if scope else ()
        is_under_blame = any(outer.has_blame for outer in chain)
        if scope and is_under_blame and self.judge().is_application_import(scope):
            self.undoer().suspend_during(scope, lambda write: write.acts_at in chain)

    # What else the hooks report.

    def after_change(self, frame: FrameType) -> None:
        """Hear that a write is over. Inside dictConfig() the lock is not free yet."""
        if not has_lock() and not internal_work.is_active():
            events.after_change.tell(frame)

    def created(self, subject: object, frame: FrameType) -> None:
        """Hear that a handler or a logger is being made."""
        with internal_work:
            self.recorder().note_creation(subject, frame)

    def configuring(self, arguments: dict[str, Any] | None, frame: FrameType) -> Finish:
        """Hear that a set-up starts. `arguments` is None unless it is basicConfig().

        Return what is to be called at its end.
        """
        if internal_work.is_active():
            return None
        at_end: list[Finish] = []
        with internal_work:
            self.recorder()  # loaded now, before the call takes logging's lock
            if arguments is not None:
                if not self.snapshot.is_unchanged(exactly=False):
                    self.checkpoint(frame)  # the handlers may just have been cleared
                at_end.append(self.suspend_for_call(ROOT_HANDLERS, frame))
                events.configuring.tell(arguments, at_end)

        def finish() -> None:
            for step in filter(None, reversed(at_end)):
                with internal_work:
                    step()
            self.after_change(get_frame())

        return finish

    def suspend_for_call(self, setting: Setting, frame: FrameType) -> Finish:
        """Take libraries' changes to a list out, and return what puts them back.

        basicConfig() does nothing if root has a handler. If the application calls it
        from inside a library's import, it must not see that library's handler, which is
        going to be undone.
        """
        if not self._pending or not self._pending.histories:
            return None
        self.judge().review(of_all_threads=True)
        if self.judge().would_blame(setting, frame):
            return None
        return self.undoer().suspend(lambda write: write.change.setting is setting)

    def keeps_open(self, closing: Change, frame: FrameType) -> bool:
        """Hear that a handler is about to be closed. Return True to keep it open.

        A closed handler may drop its records for good. So where the close would be
        undone, it must not happen at all.
        """
        if internal_work.is_active():
            return False
        with internal_work:
            if self._guard.driver.keeps_open(closing.subject):
                return True
            recorder = self.recorder()
            with logging_lock():
                writes = recorder.enter([closing], frame, seen_by_hook=True)
            if writes and self.judge().will_undo(writes[0]):
                return True
            if not writes or not writes[0].blame:
                with logging_lock():
                    recorder.record_removal(closing.subject, None, frame)
        return False

    # Hooking other logging libraries, and unhooking.

    def watch(self, name: str, hook: Callable[[Any], Library]) -> None:
        """Watch a library beside `logging`, such as loguru, that has been imported."""
        with internal_work:
            for earlier in self._libraries[:]:
                if earlier.name == name:  # it has been imported anew
                    earlier.unhook()
                    self._libraries.remove(earlier)
            try:
                library = hook(sys.modules[name])
            except (AttributeError, KeyError):
                problem = f"this version of {name} is not known, so it is not watched"
                internal_work.say_once(problem, name, is_fault=False)
                return
            library.listener = self
            self._libraries.append(library)
        self._try_checkpoint(get_frame())  # for the first look at it

    def unhook(self) -> None:
        """Take the hooks off every library."""
        for library in self._libraries:
            library.unhook()

    # The parts. A first call imports, so make it outside the lock. If two threads make
    # it at once, the first one's part is kept.

    def recorder(self) -> Recorder:
        """Return the `Recorder`, which keeps the changes."""
        if not self._recorder:
            from .record.recorder import Recorder

            if "LOGGUARD_DEBUG" in os.environ:  # whose lines are said under the lock
                from .report import debug  # noqa: F401
            events.recording.tell()
            recorder = Recorder(self.hooks, self.snapshot, self._guard)
            self._recorder = self._recorder or recorder
            self._pending = self._recorder.pending
        return self._recorder

    def judge(self) -> Judge:
        """Return the `Judge`, which decides who answers for a change."""
        if not self._judge:
            from .blame.judge import Judge

            judge = Judge(self.recorder(), self._guard)
            self._judge = self._judge or judge
        return self._judge

    def undoer(self) -> Undoer:
        """Return the `Undoer`, which takes changes out."""
        if not self._undoer:
            from .undo.undoer import Undoer

            recorder = self.recorder()
            undoer = Undoer(recorder.pending, recorder.accept, self._guard.detached)
            self._undoer = self._undoer or undoer
        return self._undoer
