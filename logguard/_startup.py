"""Imported by logguard.pth, when the environment asks for a guard."""

from __future__ import annotations

import os
import sys

from . import _features  # noqa: F401 (which attaches them to the guard)
from ._base.internal import forget_package, internal_work
from ._base.paths import (
    INHERITED_FILE,
    may_hold_settings,
    mentions,
    upward,
    working_directory,
)
from ._guard.process import GUARD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._config.options import Options


class _Environment:
    """The variables and the working directory that the process started with."""

    def __init__(self) -> None:
        names = [name for name in os.environ if name.startswith("LOGGUARD")]
        self.variables = {name: os.environ[name] for name in names}
        self._errors: set[str] = set()
        self.cwd = working_directory()

    def has_only_a_mode(self) -> bool:
        """Return whether there is nothing to check before the first change."""
        mode = self.variables.get("LOGGUARD")
        is_plain = mode in ("warn", "defend", "revert", "strict")
        return is_plain and len(self.variables) == 1

    def file_is_needed_at_once(self) -> bool:
        """Return whether a pyproject.toml may have options that cannot wait."""
        paths = [os.path.join(folder, "pyproject.toml") for folder in upward(self.cwd)]
        if INHERITED_FILE in self.variables:
            paths.append(self.variables[INHERITED_FILE])
        for path in filter(os.path.exists, paths):
            if may_hold_settings(path) and mentions(path, "calls", "watch", "protect"):
                return True
        return False

    def options(self, with_file: bool = True) -> Options:
        """Read the options. A bad one is a line on stderr, and the program goes on."""
        from ._config.options import ENVIRONMENT
        from ._load_options import load

        return load(
            ENVIRONMENT,
            {},
            self.variables,
            self.cwd,
            with_file=with_file,
            complain=self._complain,
        )

    def _complain(self, problem: str) -> None:
        from ._base.stderr import say_line
        from ._guard.report.journal import say_note

        if problem not in self._errors:
            self._errors.add(problem)
            as_json = self.variables.get("LOGGUARD_REPORT", "").strip() == "-"
            tell = say_note if as_json else say_line
            tell(problem)


def _install(environment: _Environment, with_file: bool) -> None:
    if not environment.variables.get("LOGGUARD", "").strip():
        return
    early = None
    if not environment.has_only_a_mode():
        early = environment.options(with_file=False)
    if early and early.mode == "off":
        return
    if with_file:
        GUARD.install(environment.options())
    else:  # the file is slow to parse, so it waits for the first change
        GUARD.install(early, environment.options, environment.variables["LOGGUARD"])


def _answer_command(environment: _Environment) -> None:
    path = environment.variables.get("LOGGUARD_WHY")
    if path:  # the process runs under the `logguard` command
        import logging  # noqa: F401 (while none of our modules is half loaded)

        from ._doctor.inside import respond

        respond.start(path, environment.options)


def _start() -> None:
    environment = _Environment()
    with_file = environment.file_is_needed_at_once()
    if environment.has_only_a_mode() and not with_file:  # which imports next to nothing
        _install(environment, with_file)
        return
    from ._base import script_folder

    taken = script_folder.standard_names().difference(sys.modules)
    try:
        if taken:
            from ._features import late

            late.load_all()
        _install(environment, with_file)
        _answer_command(environment)
    finally:
        for name in taken:
            forget_package(name)


with internal_work:
    _start()
