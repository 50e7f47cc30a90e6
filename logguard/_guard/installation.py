"""What the installed guard runs with: its options, and its driver, such as pytest."""

from __future__ import annotations

import sys

from .watch.scopes import open_blocks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Protocol

    from .._config.options import Options
    from .report.results import ScopeResult
    from .watch.scopes import Scope
    from .watch.setting_types import Change

    class Observer(Protocol):
        """What `why` and `doctor` put into each process, beside any guard."""

        def hooked(self) -> None:
            """Logging has been hooked anew, as after a reload."""

        def imported(self, name: str) -> None:
            """The import of loguru or structlog has ended."""

        def changed(self) -> None:
            """Logging has changed. Logging's lock may be held."""

        def skipped(self, handler: object, record: object) -> None:
            """`defend` has had a handler skip a record that its filters had passed."""

        def update(self) -> None:
            """It is a good moment to look at logging: no import is running."""

        def finish(self) -> None:
            """The process is ending."""


class Driver:
    """What differs where pytest or `logguard check` runs the guard for a whole session.

    Each of those has a subclass. This default is for an ordinary program.
    """

    owns_guard = False  # whether install() and uninstall() must leave it running
    follows_scopes = False  # whether it needs `follow()` as each scope starts and ends
    may_suspend = False  # whether `suspends()` is worth asking
    undoes_allowed = False  # whether allowed and known changes reach it as findings
    assumes_project_is_own = True  # whether the project's files are left alone

    def extend(self, options: Options) -> None:
        """Take in the options of an install() made while the driver owns the guard."""

    def takes(self, result: ScopeResult) -> bool:
        """Hear of new findings. Returning True keeps them from stderr and errors."""
        return False

    def is_application_file(self, file: str) -> bool:
        """Return whether the driver knows a file to be the application's, as a test."""
        return False

    def is_own(self, module: str) -> bool:
        """Return whether a module is the driver's, whose changes are never findings."""
        return False

    def arguments_name_packages(self) -> bool:
        """Return whether an argument of the command can name the application."""
        return True

    def suspends(self, module: str, scope: Scope) -> bool:
        """Return whether a module's changes must be out of effect in a scope."""
        return False

    def follow(self, guarded: list[bool]) -> bool:
        """Hear, for each scope that this thread is now in, if it is third-party.

        Return whether `show()` now has a library's changes to take back.
        """
        return False

    def is_view_due(self) -> bool:
        """Return whether `show()` has anything to do."""
        return False

    def show(self) -> bool:
        """Show logging as the running code should see it. Return whether it changed."""
        return False

    def written(self, changes: list[Change], frame: FrameType) -> None:
        """Hear of changes that a hook has seen."""

    def configuring(self, force: bool) -> Callable[[], None] | None:
        """Hear that basicConfig() is starting. What it returns is called at its end."""
        return None

    def keeps_open(self, handler: object) -> bool:
        """Return whether a handler is the driver's, and is now hidden."""
        return False

    def has_set(self, logger: object, key: str) -> bool:
        """Return whether a logger's value is the driver's, and so nobody's."""
        return False


class Installation:
    """The driver and the options of the installed guard. Blocks have their own."""

    def __init__(self) -> None:
        self.driver = Driver()
        self.stderr: object = None  # as it was at the start
        self.has_guarded = False  # whether the program has ever started a guard
        self.observer: Observer | None = None
        self.matched: set[str] = set()  # the entries of `allow` and `known` in use
        # The options without pyproject.toml, which is slow to parse, until it is read.
        self.early: Options | None = None
        self.read_all: Callable[[], Options] | None = None

    def set(
        self, early: Options | None, read_all: Callable[[], Options] | None = None
    ) -> None:
        """Replace the options. `read_all` is called when all of them are needed."""
        self.early = early
        self.read_all = read_all

    def fail_pytest_for(self, withheld: list[ScopeResult]) -> None:
        """Have the pytest that is starting fail, if a finding stays in a list."""
        from .._features import late

        late.for_pytest().register_backstop(withheld)

    def late_stderr(self) -> object:
        """Return the stream for what is told outside an import or a block."""
        # A notebook's stderr is set up after LOGGUARD has started the guard.
        return sys.stderr if hasattr(sys, "ps1") else self.stderr

    def is_on(self) -> bool:
        """Return whether a guard is installed."""
        return bool(self.early or self.read_all)

    def options(self) -> Options | None:
        """Return the whole options, or None if no guard is installed."""
        read_all = self.read_all
        if read_all:
            self.set(read_all())
        return self.early

    def options_in(self, scope: Scope) -> Options | None:
        """Return the options that apply in a scope: its block's, if it is in one."""
        block = scope.block()
        return block.options if block else self.options()

    def early_options(self, scope: Scope | None) -> Options | None:
        """Return what `options_in()` would, as far as is known without the file."""
        block = scope.block() if scope and open_blocks else None
        return block.options if block else self.early
