"""Starts one of our modules in the Python that is checked, which may lack logguard."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .. import lent

START_UP_SECONDS = 60

# The working directory could shadow our own imports, so it joins sys.path after them.
_START = (
    "import sys; sys.path[:] = [sys.argv.pop()] + list(filter(None, sys.path)); "
    "import logguard; del sys.path[0]; "
    "import logguard._cli.check.{} as module; module.main()"
)
_UNWANTED_VARIABLES = (
    "LOGGUARD",
    "LOGGUARD_REPORT",
    "LOGGUARD_WHY",
    "PYTHON_LAZY_IMPORTS",
)


class Survey(NamedTuple):
    """What an environment holds."""

    prefix: str
    version: str
    named: dict[str, list[str]]  # the modules that each given name stands for
    installed: list[str]  # the modules of every distribution, if that was asked
    unknown: list[str]  # and the distributions whose modules cannot be told
    exclude: list[str]  # the names to leave out, and the modules that they stand for


def survey(
    python: str, names: list[str], with_installed: bool, exclude: list[str]
) -> Survey:
    """Ask a Python what there is to check. Raises ValueError if it does not say."""
    if not shutil.which(python):
        raise ValueError(f"--python: {python} is no program; give a Python's path")
    with tempfile.TemporaryDirectory(prefix="logguard-") as folder:
        Path(folder, "job").write_text(json.dumps([names, with_installed, exclude]))
        try:
            with started(python, "targets", folder) as process:
                process.wait(START_UP_SECONDS)
            return Survey(*json.loads(Path(folder, "survey").read_text()))
        except (OSError, subprocess.TimeoutExpired):
            problem = "gave no answer; it must be CPython 3.10 or later"
            raise ValueError(f"--python: {python} {problem}") from None


@contextlib.contextmanager
def started(python: str, module: str, folder: str) -> Iterator[subprocess.Popen[bytes]]:
    """Run a module's main() in its own process group, so that its children end too."""
    environ = dict(os.environ)
    for name in _UNWANTED_VARIABLES:
        environ.pop(name, None)
    process = subprocess.Popen(
        [
            shutil.which(python) or python,
            "-c",
            _START.format(module),
            folder,
            lent.FOLDER,
        ],
        env=environ,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
