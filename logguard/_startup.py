"""Imported by logguard.pth, when the environment asks for a guard."""

from __future__ import annotations

import os

from ._guard import GUARD
from ._shield import Shield

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._config import Options


def _start() -> None:
    environ = {name: os.environ[name] for name in os.environ if name.startswith("LOGGUARD")}
    if question := environ.get("LOGGUARD_WHY"):
        from ._why_command import answer_at_exit

        answer_at_exit(question)
    try:
        cwd = os.getcwd()
    except OSError:
        cwd = None
    errors: list[str] = []
    loaded: list[Options] = []

    def complain(error: ValueError) -> None:
        if str(error) not in errors:
            from ._stderr import note

            errors.append(str(error))
            note(f"{error}; falling back to warn")

    def read(with_file: bool) -> Options:
        from ._config import load

        return load("environment", {}, environ, cwd, with_file=with_file, complain=complain)

    def options() -> Options:
        if not loaded:  # the file waits for the first change, since parsing it is slow
            loaded.append(read(with_file=True))
        return loaded[0]

    if len(environ) == 1 and environ.get("LOGGUARD") in ("warn", "revert", "strict"):  # nothing to check yet
        GUARD.install("environment", options, None, quiet=False)
    elif environ.get("LOGGUARD", "").strip() and (early := read(with_file=False)).mode != "off":
        GUARD.install("environment", options, early.journal, early.quiet)


with Shield():
    _start()
