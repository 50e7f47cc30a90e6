"""Imported by logguard.pth, when the environment asks for a guard."""

from __future__ import annotations

import os

from ._base.internal import internal_work
from ._base.paths import mentions, upward, working_directory
from ._runtime.guard import GUARD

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
        for folder in upward(self.cwd):
            path = os.path.join(folder, "pyproject.toml")
            is_ours = mentions(path, "logguard")
            if is_ours and mentions(path, "calls", "watch", "protect"):
                return True
        return False

    def options(self, with_file: bool = True) -> Options:
        """Read the options. A bad one is a line on stderr, and the program goes on."""
        from ._config.load import load
        from ._config.options import ENVIRONMENT

        return load(
            ENVIRONMENT,
            {},
            self.variables,
            self.cwd,
            with_file=with_file,
            complain=self._complain,
        )

    def _complain(self, error: ValueError) -> None:
        from ._base.stderr import say_line

        if str(error) not in self._errors:
            self._errors.add(str(error))
            say_line(f"{error}; falling back to warn")


def _install(environment: _Environment) -> None:
    if not environment.variables.get("LOGGUARD", "").strip():
        return
    early = None
    if not environment.has_only_a_mode():
        early = environment.options(with_file=False)
    if early and early.mode == "off":
        return
    if environment.file_is_needed_at_once():
        GUARD.install(environment.options())
    else:  # the file is slow to parse, so it waits for the first change
        GUARD.install(early, read_all=environment.options)


def _start() -> None:
    environment = _Environment()
    _install(environment)
    path = environment.variables.get("LOGGUARD_WHY")
    if path:  # the process runs under `why` or `doctor`
        import logging  # noqa: F401 (while none of our modules is half loaded)

        from ._explain import respond

        respond.start(path, environment.options)


with internal_work:
    _start()
