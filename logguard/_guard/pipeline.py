"""Hears from the hooks, and takes each change to the record and then to the rules."""

from __future__ import annotations

import os
import sys

from .._base.frames import OPTIONAL_NAMES, peek, top_level
from .._base.internal import internal_work
from .._base.paths import in_site_packages
from .watch.imports import is_imported
from .watch.lock import has_lock, if_lock_is_free, logging_lock
from .watch.logging_hooks import LoggingHooks
from .watch.logging_settings import LOGGER_HANDLERS, ROOT_HANDLERS
from .watch.scopes import Block, innermost, open_blocks, open_imports
from .watch.setting_types import Holder
from .watch.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .._features.defend.defender import Defender
    from .blame.judge import Enforcer
    from .installation import Installation
    from .record.history import PendingChanges
    from .record.origins import Origin
    from .record.recorder import Recorder
    from .report.results import ScopeResult
    from .watch.hooks import Finish, Library, Recording
    from .watch.scopes import Scope
    from .watch.setting_types import Change, Reading, Setting

# A block or an import may run for ever, so judging cannot always wait for its end.
_MOST_UNJUDGED = 256


class Monitor:
    """The hooks' `Listener`. It lives for as long as logging is hooked.

    To keep start-up short, the recorder is loaded at the first write, and the enforcer
    at the first write that may be a finding. Most programs never need the enforcer.
    """

    def __init__(
        self,
        installation: Installation,
        detached: dict[object, Any],
        tell: Callable[[ScopeResult], object],
    ) -> None:
        self._installation = installation
        self._tell = tell
        self._detached = detached
        self._recorder: Recorder | None = None
        self._enforcer: Enforcer | None = None
        self._pending: PendingChanges | None = None  # the recorder's
        self._has_root_changed = False  # since the last look for libraries' handlers
        self._hooks = LoggingHooks()
        self._libraries: list[Library] = [self._hooks]
        with logging_lock():
            self.snapshot = Snapshot(self._libraries, LOGGER_HANDLERS)
            for logger in self._hooks.loggers_with_handlers():
                self.snapshot.follow(logger)
        self._hooks.listener = self
        for name in filter(is_imported, OPTIONAL_NAMES):
            self.hook_library(name)

    def hook_library(self, name: str) -> None:
        """Watch one of the optional libraries, which has been imported."""
        with internal_work:
            from .._features.catalog import OPTIONAL

            for library in self._libraries[:]:
                if library.name == name:  # it has been imported anew
                    library.unhook()
                    self._libraries.remove(library)
            try:
                library = OPTIONAL[name](sys.modules[name])
            except (AttributeError, KeyError):
                problem = f"this version of {name} is not known, so it is not watched"
                internal_work.say_once(problem, name, is_fault=False)
                return
            library.listener = self
            self._libraries.append(library)
        self._try_checkpoint(sys._getframe())  # for the first look at it

    def hook_config(self) -> None:
        """Watch logging.config, which has been imported."""
        with internal_work:
            self._hooks.hook_config()

    def would_skip(self, handler: object, logger: Any, level: int) -> bool:
        """Return whether `defend` has a handler skip a logger's records of a level."""
        defender = self._enforcer and self._enforcer.defender
        return bool(defender and defender.would_skip(handler, logger, level))

    def unhook(self) -> None:
        """Take the hooks off every library."""
        for library in self._libraries:
            library.unhook()

    def recorder(self) -> Recorder:
        """Return the record. The first call imports, so make it outside the lock."""
        if not self._recorder:
            from .record.recorder import Recorder

            if "LOGGUARD_DEBUG" in os.environ:  # `_explain()` runs under the lock
                from .report import text  # noqa: F401

            recorder = Recorder(
                self._hooks, self.snapshot, self._installation, self._explain
            )
            self._recorder = self._recorder or recorder  # a thread may have been first
            self._pending = self._recorder.pending
        return self._recorder

    def enforcer(self) -> Enforcer:
        """Return what judges and undoes."""
        if not self._enforcer:
            from .blame.judge import Enforcer

            enforcer = Enforcer(
                self.recorder(),
                self._installation,
                self._detached,
                self._hooks,
                self._tell,
            )
            self._enforcer = self._enforcer or enforcer
        return self._enforcer

    # As scopes start and end.

    def begin(self, scope: Scope) -> None:
        """Open a scope. A change that no hook has seen yet is the outer scope's."""
        is_first = not (open_imports or open_blocks)
        if not self.snapshot.is_unchanged(is_first or "." not in scope.name):
            self._compare(scope)
        if "_pytest.logging" in sys.modules:
            self._hide_pytest_under_strict()
        scope.open()
        pending = self._pending and self._pending.histories
        if pending or self._installation.driver.follows_scopes:
            with internal_work:
                self.enforcer().began(scope)

    def end(self, scope: Scope) -> ScopeResult | None:
        """Close a scope, and act on what it has changed."""
        is_outer = "." not in scope.name or len(open_imports) < 2
        if not self.snapshot.is_unchanged(is_outer):
            self._compare(scope)
        result = None
        pending = self._pending and self._pending.histories
        if pending or scope.has_blame or self._installation.driver.follows_scopes:
            with internal_work:
                result = self.enforcer().ended(scope)
            self._has_root_changed |= scope.has_blame
        if is_outer and scope.has_new_streams():
            self._streams_replaced(scope)
        scope.close()
        if not isinstance(scope, Block) and (
            self._has_root_changed or self._installation.observer
        ):
            self.wrote(sys._getframe())
        return result

    def checkpoint(self, frame: FrameType | None) -> None:
        """Record each change that no hook has seen, such as `handlers.clear()`.

        It is put down to the scope that `frame` runs in.
        """
        with internal_work:
            recorder = self.recorder()
            with logging_lock():
                recorder.sweep(frame)

    def _hide_pytest_under_strict(self) -> None:
        """Hide pytest's handlers from imports, where no plugin of ours does."""
        kinds = [type(handler).__module__ for handler in self._hooks.root.handlers]
        if "_pytest.logging" not in kinds or self._installation.driver.follows_scopes:
            return
        with internal_work:
            options = self._installation.options()
            if options and options.mode == "strict":
                from .._features import late

                self._installation.driver = late.for_pytest().HidingDriver()

    def _compare(self, scope: Scope) -> None:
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

    # What the hooks report. `Listener` says what each call means.

    def writing(
        self,
        subject: object,
        setting: Setting,
        frame: FrameType,
        removes: object = None,
    ) -> HookedWrite | None:
        if internal_work.is_active():
            return None
        with internal_work:  # all that may import is done here, before the lock
            recorder = self.recorder()
            if self._pending and len(self._pending.unjudged) > _MOST_UNJUDGED:
                self.enforcer().review()
            write = HookedWrite(recorder, subject, setting, removes)
            if innermost(frame):
                write.is_unclaimed = self._is_unclaimed(subject, setting)
                if not self.snapshot.is_unchanged(exactly=False):
                    self.checkpoint(frame)  # while a callback that did it still runs
            self._catch_up_view()
            if self._enforcer and setting.name == "handler.filters":
                self._enforcer.expect_filter(subject)
            self._has_root_changed |= setting is ROOT_HANDLERS
            return write
        return None

    def wrote(self, frame: FrameType) -> None:
        if self._has_root_changed and not has_lock():
            self._has_root_changed = False
            self._root_changed(frame)
        if self._installation.observer and not innermost(frame):
            self._installation.observer.update()

    def defer_close(self, change: Change, frame: FrameType) -> bool:
        if internal_work.is_active():
            return False
        with internal_work:
            if self._installation.driver.keeps_open(change.subject):
                return True
            recorder = self.recorder()
            with logging_lock():
                writes = recorder.enter([change], frame, seen_by_hook=True)
            if writes and self.enforcer().will_undo(writes[0]):
                return True
            with logging_lock():
                if not writes or not writes[0].blame:
                    recorder.record_removal(change.subject, None, frame)
        return False

    def changed(self, changes: list[Change], frame: FrameType) -> None:
        if internal_work.is_active():
            return
        with internal_work:
            recorder = self.recorder()
            with logging_lock():
                recorder.enter(changes, frame, seen_by_hook=True)

    def will_put_back(self, member: object) -> bool:
        with internal_work:
            if self._has_pending():
                return self.enforcer().will_put_back(member)
        return False

    def suspend_for_call(self, setting: Setting, frame: FrameType) -> Finish:
        if internal_work.is_active():
            return None
        with internal_work:
            self.recorder()  # loaded now, before the call takes logging's lock
            if self._has_pending():
                return _internally(self.enforcer().suspend_for_call(setting, frame))
        return None

    def setting_up(self, frame: FrameType) -> Finish:
        if internal_work.is_active():
            return None
        with internal_work:
            self.recorder().note_set_up(None, frame)
        return lambda: self.wrote(sys._getframe())

    def ignoring(self, arguments: dict[str, Any], frame: FrameType) -> Recording:
        if internal_work.is_active():
            return None
        with internal_work:
            defender = self._defender()
            beside = defender.let_work(arguments, frame) if defender else None
            if beside:
                self._has_root_changed = True
                return beside
            self._ignored_config(frame)
        return None

    def configuring(self, force: bool, frame: FrameType) -> Finish:
        if internal_work.is_active():
            return None
        if not self.snapshot.is_unchanged(exactly=False):
            self.checkpoint(frame)  # the handlers may have been cleared just before
        resume = self.suspend_for_call(ROOT_HANDLERS, frame)
        tell_driver = None
        with internal_work:
            self._catch_up_view()
            tell_driver = self._installation.driver.configuring(force)
        return _internally(tell_driver, resume)

    def created(self, subject: object, frame: FrameType) -> None:
        with internal_work:
            self.recorder().note_creation(subject, frame)

    def _defender(self) -> Defender | None:
        options = self._installation.options()
        is_defend = options and options.mode == "defend"
        return self.enforcer().defending() if is_defend else None

    def _streams_replaced(self, scope: Scope) -> None:
        with internal_work:
            defender = self._defender()
            if defender:
                defender.divert_streams(scope)

    def _root_changed(self, frame: FrameType) -> None:
        """Under `defend`, prepare for a handler that a library's call has added."""
        defender = self._enforcer and self._enforcer.defender
        root = self._hooks.root
        with internal_work:
            for handler in root.handlers[:]:
                origin = self.recorder().origins.find(root, "handlers", handler)
                if origin and origin.caller and in_site_packages(origin.caller.home):
                    defender = self._defender()
            if defender:
                defender.hook_consoles()
        if defender:
            defender.tell_what_is_due()

    def _catch_up_view(self) -> None:
        """Have the driver do what it had to put off while the lock was taken."""
        if self._installation.driver.is_view_due():
            with logging_lock():
                self.recorder().update_view()

    def _has_pending(self) -> bool:
        return bool(self._pending and self._pending.histories)

    def _is_unclaimed(self, subject: object, setting: Setting) -> bool:
        """Return whether an import is about to change a logger named after nobody."""
        if setting.holder != Holder.LOGGER or open_blocks:
            return False
        name = str(peek(subject, "name"))
        if top_level(name) in sys.modules:
            return False
        from .blame.logger_names import is_unclaimed

        options = self._installation.options()
        return options is not None and is_unclaimed(name, options)

    def _ignored_config(self, frame: FrameType) -> None:
        ignored = self.recorder().note_ignored_config(frame)
        origins = filter(None, ignored.handlers) if ignored else ()
        if ignored and any(origin.crosses_packages() for origin in origins):
            result = self.enforcer().note_on(ignored)
            if result:
                self._tell(result)
        self.wrote(frame)

    def _explain(self, change: Change, origin: Origin, reason: str) -> None:
        """For LOGGUARD_DEBUG, tell of a change that will not be judged."""
        options = self._installation.early_options(innermost(None))
        if options and options.debug:
            from .report.text import say_debug_line

            say_debug_line(change, origin, f"not a finding: {reason}")


class HookedWrite:
    """Reads one setting before and after a write, and records the difference.

    The hook enters it under logging's lock, so no other thread takes the write for one
    that no hook saw. Meanwhile the hooks are idle, so a function such as
    removeHandler(), which may also assign, is one write.
    """

    def __init__(
        self, recorder: Recorder, subject: object, setting: Setting, removes: object
    ) -> None:
        self._recorder = recorder
        self._subject = subject
        self._setting = setting
        self._removes = removes
        self._before: Reading | None = None
        self.is_unclaimed = False  # see `Recorder.enter()`

    def __enter__(self) -> None:
        frame = sys._getframe(1)  # the hook's: to hold on to it would make a cycle
        internal_work.begin(frame)
        with internal_work:
            self._before = self._recorder.before_write(
                self._subject, self._setting, frame
            )

    def __exit__(self, *error: object) -> None:
        frame = sys._getframe(1)
        with internal_work:
            if self._before is not None:
                self._recorder.after_write(
                    self._subject, self._setting, self._before, frame, self.is_unclaimed
                )
            if self._removes is not None:
                self._recorder.record_removal(self._removes, self._subject, frame)
        internal_work.end(frame)


def _internally(*steps: Finish) -> Finish:
    """Return a function that runs each of the steps as logguard's own work."""

    def finish() -> None:
        for step in filter(None, steps):
            with internal_work:
                step()

    return finish
