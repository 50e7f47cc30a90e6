"""The one guard of a process: its options, and when its hooks are on."""

from __future__ import annotations

import os
import sys

from .._base import save_re
from .._base.frames import get_frame, is_forked_to_exec, is_stdlib
from .._base.internal import internal_work
from . import events
from .watch import imports, scopes
from .watch.scopes import Block, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any

    from .._config.options import Options
    from .._findings import Finding
    from .pipeline import Pipeline
    from .report.journal import Journal

_UNKNOWN_IMPORTLIB = (
    "this Python's import system is not one that is known: running unguarded"
)


class Driver:
    """What differs where pytest or `logguard check` runs the guard for a whole session.

    Each of those has a subclass. This default is for an ordinary program.
    """

    owns_guard = False  # whether install() and uninstall() must leave it running
    undoes_allowed = False  # whether allowed and known changes reach it as findings
    assumes_project_is_own = True  # whether the project's files are left alone
    arguments_name_packages = True  # whether an argument can name the application

    def listeners(self) -> list[events.Listening]:
        """Return what listens to which event, for as long as this is the driver."""
        return []

    def extend(self, options: Options) -> None:
        """Take in the options of an install() made while the driver owns the guard."""

    def is_application_file(self, file: str) -> bool:
        """Return whether the driver knows a file to be the application's, as a test."""
        return False

    def is_own(self, module: str) -> bool:
        """Return whether a module is the driver's, whose changes are never findings."""
        return False

    def keeps_open(self, handler: object) -> bool:
        """Return whether a handler is the driver's, and must not be closed."""
        return False

    def has_set(self, logger: object, key: str) -> bool:
        """Return whether a logger's value is the driver's, and so nobody's."""
        return False


class _LoggingImport(Scope):
    """The import of `logging` or `logging.config`, at whose end it can be hooked."""


class Guard:
    """At first only the import hook is on. The pipeline comes with `logging`."""

    def __init__(self) -> None:
        self.mode = "off"
        # The options without pyproject.toml, which is slow to parse, until it is read.
        self.early: Options | None = None
        self.read_all: Callable[[], Options] | None = None
        self.driver = Driver()
        self.pipeline: Pipeline | None = None
        self.findings: list[Finding] = []
        self.faults: list[str] = []  # each line that has said what went unguarded
        self.journals: dict[str, Journal] = {}
        self.matched: set[str] = set()  # the entries of `allow` and `known` in use
        self.has_guarded = False  # whether the program has ever started a guard
        self.keeps_callers = False  # whether each origin keeps the lines that led to it
        # What was taken out of logging. It is kept, as dropping a handler can close it.
        self.detached: dict[object, Any] = {}
        self.users: set[object] = set()  # those that need the hooks
        self.first_streams: tuple[object, object] = None, None  # stdout and stderr
        self._watches_forks = False
        self._unhook_imports: Callable[[], None] | None = None
        internal_work.say = self._say
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forked)

    # The options of the installed guard. Blocks have their own.

    def install(
        self,
        early: Options | None,
        read_all: Callable[[], Options] | None = None,
        mode: str = "",
    ) -> None:
        """Guard every import. With no `early` options yet, only the `mode` is known."""
        self.early, self.read_all = early, read_all
        self.mode = early.mode if early else mode
        self.has_guarded = True
        self.first_streams = getattr(sys, "stdout", None), getattr(sys, "stderr", None)
        if self.hold(self):
            self.open_journal(early)
            events.installed.tell(early)

    def uninstall(self) -> None:
        """Stop guarding imports. Blocks that are open go on."""
        self.early, self.read_all, self.mode = None, None, "off"
        events.installed.tell(None)
        self.release(self)

    def options(self) -> Options | None:
        """Return the whole options, or None if no guard is installed."""
        read_all = self.read_all
        if read_all:
            self.early = read_all()
            self.read_all, self.mode = None, self.early.mode
        return self.early

    def early_options(self, scope: Scope | None) -> Options | None:
        """Return the options that apply in a scope, as far as they have been read."""
        block = scope.block() if scope and scopes.open_blocks else None
        return block.options if block else self.early

    def set_driver(self, driver: Driver) -> None:
        """Replace the driver, and the driver's listeners."""
        for event, listener in self.driver.listeners():
            event.remove(listener)
        self.driver = driver
        for event, listener in driver.listeners():
            event.append(listener)

    # Turning the hooks on and off.

    def hold(self, user: object) -> bool:
        """Keep the hooks on until `user` releases them. Return whether they are on."""
        self.users.add(user)
        if not self._unhook_imports:
            self._unhook_imports = imports.hook(self._scope_for, self.begin, self.end)
        if not self._unhook_imports:
            internal_work.say_once(_UNKNOWN_IMPORTLIB)
            return False
        if not self.pipeline and "logging" in sys.modules:
            self._hook_logging()
        return True

    def release(self, user: object) -> None:
        """Take the hooks off, unless another user still holds them."""
        self.users.discard(user)
        if not self.users and self._unhook_imports:
            unhook_imports, self._unhook_imports = self._unhook_imports, None
            unhook_imports()
            self._unhook_logging()

    def _hook_logging(self) -> None:
        if not self._watches_forks and hasattr(os, "register_at_fork"):
            # Only now, so that it runs before logging's own hook takes the lock.
            os.register_at_fork(before=events.forking.tell)
            self._watches_forks = True
        with internal_work:
            import atexit

            from .pipeline import Pipeline

            save_re()
            self._unhook_logging()  # logging may have been reloaded
            self.pipeline = Pipeline(self)
            atexit.unregister(internal_work.mention_recursion)
            atexit.register(internal_work.mention_recursion)
            events.imported("logging").tell()

    def _unhook_logging(self) -> None:
        pipeline, self.pipeline = self.pipeline, None
        if pipeline:
            pipeline.unhook()

    # What the import hook calls. No fault of ours may reach the program.

    def _scope_for(self, spec: ModuleSpec) -> Scope | None:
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
            if not self.users:
                return None
            if name in sys.stdlib_module_names:
                events.shadowing.tell(name)
            frame = get_frame(1)
            if file and ("." not in name or not scopes.open_imports):
                imports.note_importer(name, frame)
            return Scope(name, file, frame)
        except Exception as error:
            internal_work.report_fault(error)
            return None

    def begin(self, scope: Scope) -> None:
        """Open the scope of an import or a block."""
        if type(scope) is _LoggingImport:
            return
        try:
            if self.pipeline:
                self.pipeline.begin(scope)
            else:
                scope.open()
        except Exception as error:
            internal_work.report_fault(error)

    def end(self, scope: Scope, failed: bool) -> BaseException | None:
        """Close a scope, and return strict mode's error, if any."""
        if type(scope) is _LoggingImport:
            if not failed:
                self._logging_imported(scope.name)
            return None
        if scope.is_over:
            return None
        strict_error = None
        try:
            if self.pipeline:
                strict_error = self.pipeline.end(scope, failed)
        except Exception as error:
            internal_work.report_fault(error)
        scope.close()
        if scope.name in events.by_module and not failed and type(scope) is not Block:
            events.imported(scope.name).tell()
        return strict_error

    def _logging_imported(self, name: str) -> None:
        if name == "logging" and self.users:
            self._hook_logging()
        elif self.pipeline:
            with internal_work:
                self.pipeline.hooks.hook_config()

    # Where its words go.

    def open_journal(self, options: Options | None) -> None:
        """Start this process's file in the folder that the options name, if any."""
        if options and options.journal and options.journal not in self.journals:
            with internal_work:
                from .report.journal import Journal

                self.journals[options.journal] = Journal(options.journal)

    def late_stderr(self) -> object:
        """Return the stream for what is told outside an import or a block."""
        # A notebook's stderr is set up after LOGGUARD has started the guard.
        return sys.stderr if hasattr(sys, "ps1") else self.first_streams[1]

    def _say(self, text: str, is_fault: bool) -> bool:
        """Say one line in the journal and on stderr. Return whether it was said."""
        if is_fault and text not in self.faults:
            self.faults.append(text)
        is_taken = events.saying.ask(text, is_fault)
        entry = {"note": text, "fault": True} if is_fault else {"note": text}
        for journal in list(self.journals.values()):
            journal.write([entry])
        if is_taken:
            return True
        options = self.early_options(scopes.innermost(None))
        if options and options.quiet:
            return bool(self.journals)
        if options and options.as_json:
            from .report.journal import say_entries

            say_entries([entry])
        else:
            from .._base.stderr import say_line

            say_line(text)
        return True

    def _forked(self) -> None:
        scopes.close_after_fork()
        if self.users and not is_forked_to_exec():
            for journal in self.journals.values():
                journal.start()


GUARD = Guard()
