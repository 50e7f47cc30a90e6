"""Imported by logguard.pth, when the environment asks for a guard."""

from __future__ import annotations

import os

from ._config import MODES, Options, load, working_directory
from ._guard import GUARD
from ._shield import Shield


def _start() -> None:
    environ = {name: value for name, value in os.environ.items() if name.startswith("LOGGUARD")}
    if question := environ.get("LOGGUARD_WHY"):
        from ._why_command import answer_at_exit

        answer_at_exit(question)
    if MODES.get(environ.get("LOGGUARD", "").strip().lower() or "off") == "off":
        return
    cwd, errors, loaded = working_directory(), list[str](), list[Options]()

    def read(with_file: bool) -> Options:
        def complain(error: ValueError) -> None:
            if str(error) not in errors:
                from ._stderr import note

                errors.append(str(error))
                note(f"{error}; falling back to warn")

        return load("environment", {}, environ, cwd, with_file=with_file, complain=complain)

    def options() -> Options:
        if not loaded:  # the file waits for the first change, since parsing it is slow
            loaded.append(read(with_file=True))
        return loaded[0]

    early = read(with_file=False)
    GUARD.install("environment", options, early.journal, early.quiet)


with Shield():
    _start()
