"""The one guard of a process: when its hooks are on, and where its results go."""

from __future__ import annotations

import _thread
import os
import sys

from .._base.frames import OPTIONAL_NAMES, is_stdlib, module_of, outward
from .._base.internal import internal_work
from .installation import Installation
from .watch import imports, scopes
from .watch.scopes import Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any

    from .._config.options import Options
    from .._doctor.inside.knowledge import Knowledge
    from .._features.calls import Calls
    from .._findings import Finding
    from .pipeline import Monitor
    from .report.journal import Journal
    from .report.publish import Publisher
    from .report.results import ScopeResult
    from .watch.scopes import Block

_UNKNOWN_IMPORTLIB = (
    "this Python's import system is not one that is known: running unguarded"
)

# After about a thousand rounds, CPython 3.13+ stops optimising logging's classes for
# good. So a program that opens many blocks keeps the hooks on.
_MOST_ROUNDS_OF_PATCHING = 20
_MANY_BLOCKS = object()


class _LoggingImport(Scope):
    """The import of `logging` or `logging.config`, at whose end it can be hooked."""


class Guard:
    """Owns all of logguard's state, and loads each part only when it is needed.

    At start-up only the import hook is on. The Monitor comes once `logging` has been
    imported, and the Publisher at the first finding or note.
    """

    def __init__(self) -> None:
        self.installation = Installation()
        self.monitor: Monitor | None = None  # None until logging is imported
        self.findings: list[Finding] = []
        self.journals: dict[str, Journal] = {}
        self.calls: Calls | None = None
        self._users: set[object] = set()
        self._rounds_of_patching = 0
        self._watches_forks = False
        self._unhook_imports: Callable[[], None] | None = None
        self._publisher: Publisher | None = None
        # What was taken out of logging. It is kept, as dropping a handler can close it.
        self._detached: dict[object, Any] = {}
        internal_work.say = self._say
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forked)

    def __reduce__(self) -> str:
        """Pickle by name, so that a function uses the guard where it arrives."""
        return "GUARD"

    # Turning the hooks on and off.

    def install(
        self, options: Options | None, read_all: Callable[[], Options] | None = None
    ) -> None:
        """Guard every import. `read_all` gives the options that are slow to read."""
        self.installation.set(options, read_all)
        self.installation.has_guarded = True
        self.installation.stderr = getattr(sys, "stderr", None)
        self._unwrap_calls()
        if self.hold(self.installation) and options:
            self.open_journal(options)
            self._wrap_calls(options)

    def install_for_doctor(self, options: Options) -> None:
        """Find what imports change, in silence, unless a guard is on already."""
        if not self.installation.is_on():
            self.install(options.replace(mode="warn", quiet=True, journal=None))
            self.installation.has_guarded = False

    def uninstall(self) -> None:
        """Stop guarding imports. Blocks that are open go on."""
        self._unwrap_calls()
        self.installation.set(None)
        self._users.discard(_MANY_BLOCKS)
        self.release(self.installation)

    def save(self) -> Callable[[], None]:
        """Return a function that brings back the present driver and options."""
        driver = self.installation.driver
        early, read_all = self.installation.early, self.installation.read_all

        def restore() -> None:
            if early or read_all:
                self.install(early, read_all)
            else:
                self.uninstall()
            self.installation.driver = driver

        return restore

    def hold(self, user: object) -> bool:
        """Keep the hooks on until `user` releases them. Return whether they are on."""
        self._users.add(user)
        if not self._unhook_imports:
            self._unhook_imports = imports.hook(self._prepare, self.begin, self.end)
        if not self._unhook_imports:
            internal_work.say_once(_UNKNOWN_IMPORTLIB)
            return False
        if not self.monitor and "logging" in sys.modules:
            self._hook_logging()
        return True

    def release(self, user: object) -> None:
        """Take the hooks off, unless another user still holds them."""
        self._users.discard(user)
        if not self._users and self._unhook_imports:
            unhook_imports, self._unhook_imports = self._unhook_imports, None
            unhook_imports()
            self._unhook_logging()

    def open_journal(self, options: Options) -> None:
        """Start this process's file in the folder that the options name, if any."""
        if options.journal and options.journal not in self.journals:
            with internal_work:
                from .report.journal import Journal

                self.journals[options.journal] = Journal(options.journal)

    def would_skip(self, handler: object, logger: Any, level: int) -> bool:
        """Return whether `defend` has a handler skip a logger's records of a level."""
        return bool(self.monitor and self.monitor.would_skip(handler, logger, level))

    def publisher(self) -> Publisher:
        """Return what tells the user of results."""
        if not self._publisher:
            from .report.publish import Publisher

            self._publisher = Publisher(self.findings, self.journals, self.installation)
        return self._publisher

    def knowledge(self, options: Options) -> Knowledge:
        """Return what is known. The options count only where no guard is installed."""
        from .._doctor.inside.knowledge import Knowledge

        if not self.monitor:
            raise ValueError("this Python's logging cannot be watched")
        enforcer = self.monitor.enforcer()
        return Knowledge(
            recorder=self.monitor.recorder(),
            owners=enforcer.owners(self.installation.options() or options).fixed(),
            left=enforcer.left,
            matched=self.installation.matched,
            called=self.calls.called if self.calls else set(),
            has_guarded=self.installation.has_guarded,
        )

    # As an import or a block starts and ends.

    def begin(self, scope: Scope) -> None:
        """Open a scope: the changes that this thread makes from now on are its."""
        if type(scope) is _LoggingImport:
            return
        try:
            if self.monitor:
                self.monitor.begin(scope)
            else:
                scope.open()
        except Exception as error:
            internal_work.report_fault(error)

    def end(self, scope: Scope, failed: bool) -> BaseException | None:
        """Act on a scope's changes, and return strict mode's error, if any."""
        if type(scope) is _LoggingImport:
            if not failed:
                self._logging_imported(scope.name)
            return None
        if scope.is_over:
            return None
        result = None
        try:
            if self.monitor:
                result = self.monitor.end(scope)
        except Exception as error:
            internal_work.report_fault(error)
        if not scope.is_over:
            scope.close()
        if (self.calls or scope.name in OPTIONAL_NAMES) and not failed:
            self._imported(scope)
        return self._publish(result, may_raise=not failed) if result else None

    def begin_block(self, block: Block) -> None:
        """Open a block, and turn the hooks on for as long as it lasts."""
        self.installation.has_guarded |= block.options.call is None
        if not self._users:
            self._rounds_of_patching += 1
            if self._rounds_of_patching > _MOST_ROUNDS_OF_PATCHING:
                self._users.add(_MANY_BLOCKS)
        try:
            if self.hold(block):
                self.open_journal(block.options)
            self.begin(block)
        except BaseException:  # after Ctrl-C, nobody else would end it
            self.end_block(block, failed=True)
            raise

    def end_block(self, block: Block, failed: bool) -> BaseException | None:
        """End a block, as `end()` does."""
        try:
            return self.end(block, failed)
        except BaseException:  # Ctrl-C must not leave it half undone
            self.end(block, True)
            raise
        finally:
            self.release(block)

    def pause(self, block: Block) -> None:
        """Stop guarding for a block whose coroutine or generator is about to wait."""
        if self.monitor and not self.monitor.snapshot.is_unchanged(exactly=False):
            self.monitor.checkpoint(block.frame)
        block.pause()

    def resume(self, block: Block) -> None:
        """Guard again for a paused block, whose coroutine or generator goes on."""
        if not block.is_over:  # as it is after a fork
            self.begin(block)

    def _logging_imported(self, name: str) -> None:
        if name == "logging" and self._users:
            self._hook_logging()
        elif self.monitor:
            self.monitor.hook_config()

    def _imported(self, scope: Scope) -> None:
        """Hook loguru, structlog or the functions in `calls`, as their import ends."""
        if isinstance(scope, scopes.Block):
            return
        if self.monitor and scope.name in OPTIONAL_NAMES:
            self.monitor.hook_library(scope.name)
            if self.installation.observer:
                self.installation.observer.imported(scope.name)
            self.be_first_at_exit()
        if self.calls and scope.name in self.calls.modules:
            self.calls.wrap(scope.name)

    def _wrap_calls(self, options: Options) -> None:
        if not options.calls:
            return
        with internal_work:
            from .._features.calls import Calls

            self.calls = Calls(options, self)
        if self.calls:
            self.calls.wrap_imported()

    def _unwrap_calls(self) -> None:
        calls, self.calls = self.calls, None
        if calls:
            calls.unwrap()

    def _prepare(self, spec: ModuleSpec) -> Scope | None:
        """Return the scope for a module that is about to run, if it is watched."""
        try:
            name = f"{spec.name}"
            file = spec.origin if type(spec.origin) is str else None
            if file and is_stdlib(name, file):
                is_hooked = name in ("logging", "logging.config")
                return _LoggingImport(name, file, None) if is_hooked else None
            if internal_work.is_active():
                internal_work.unshadow(spec)
                return None
            if not self._users:
                return None
            frame = sys._getframe(1)
            if file and ("." not in name or not scopes.open_imports):
                imports.note_importer(name, frame)
            return Scope(name, file, frame)
        except Exception as error:
            internal_work.report_fault(error)
            return None

    def _publish(
        self, result: ScopeResult, may_raise: bool = False
    ) -> BaseException | None:
        with internal_work:
            self.publisher()
        return self._publisher.publish(result, may_raise) if self._publisher else None

    def _hook_logging(self) -> None:
        if not self._watches_forks and hasattr(os, "register_at_fork"):
            # Only now, so that it runs before logging's own hook takes the lock.
            os.register_at_fork(before=self._forking)
            self._watches_forks = True
        with internal_work:
            from .pipeline import Monitor

            self._unhook_logging()  # logging may have been reloaded
            self.monitor = Monitor(self.installation, self._detached, self._publish)
            self.be_first_at_exit()
            if self.installation.observer:
                self.installation.observer.hooked()

    def be_first_at_exit(self) -> None:
        """Run `_at_exit()` before a library's exit hook closes its handlers."""
        import atexit

        atexit.unregister(self._at_exit)
        atexit.register(self._at_exit)

    def _at_exit(self) -> None:
        internal_work.mention_recursion()
        if self.installation.observer:
            self.installation.observer.finish()

    def _unhook_logging(self) -> None:
        monitor, self.monitor = self.monitor, None
        if monitor:
            monitor.unhook()

    def _say(self, text: str, is_fault: bool) -> bool:
        """Say one line in the journal and on stderr. Return whether either has it."""
        entry = {"note": text, "fault": True} if is_fault else {"note": text}
        for journal in list(self.journals.values()):
            journal.write([entry])
        options = self.installation.early_options(scopes.innermost(None))
        if options and options.quiet:
            return bool(self.journals)
        if options and options.as_json:
            from .report.journal import say_entries

            say_entries([entry])
        else:
            from .._base.stderr import say_line

            say_line(text)
        return True

    def _forking(self) -> None:
        """Load every part now, so that no other thread is in one of our imports."""
        if _thread._count():
            with internal_work:
                from .._features import late

                late.load_all()

    def _forked(self) -> None:
        scopes.close_after_fork()
        will_exec = "subprocess" in map(module_of, outward(sys._getframe()))
        if self._users and not will_exec:
            for journal in self.journals.values():
                journal.start()


GUARD = Guard()
