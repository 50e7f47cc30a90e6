"""The fresh interpreter in which `logguard check` imports modules. It tells of each step in a file."""

from __future__ import annotations

import importlib
import json
import logging
import os
import pkgutil
import sys
from collections import deque
from typing import TYPE_CHECKING

from .. import _config
from .._config import working_directory
from .._guard import GUARD
from .._names import covered
from .._output import publish
from .._stack import is_stdlib, within

if TYPE_CHECKING:
    from .._config import Options
    from .._judge.arbiter import Verdict

_APPLICATION = "myapp"


class Probe:
    """Allowed changes are undone like any other, or they would mask the next. They are only not told."""

    def __init__(self, events: str, options: Options) -> None:
        self._events, self._pid = events, os.getpid()
        self._allowed, options.allow = options.allow, ()

    def extend(self, options: Options) -> None:
        """A package that installs a guard of its own is checked all the same."""

    def take(self, verdict: Verdict) -> None:
        for finding, entry in zip(verdict.findings, publish.entries(verdict), strict=False):
            allowed = covered(finding.module, finding.file, self._allowed, finding.setting)
            self.tell({"offender": finding.module, **({} if allowed else entry)})

    def tell(self, event: dict[str, object]) -> None:
        if os.getpid() != self._pid:  # the module has forked
            os._exit(0)
        with open(self._events, "a", encoding="ascii") as file:
            file.write(json.dumps(event) + "\n")

    def check(self, name: str, descend: bool) -> list[str]:
        """Import a module. Returns its submodules, if they are wanted."""
        self.tell({"started": name})
        loaded, children, reason = {name, *sys.modules}, [], None
        try:
            module = importlib.import_module(name)
            children = _submodules(name, module) if descend else []
        except SystemExit as error:
            reason = f"it exits on import, with status {error.code!r}"
        except BaseException as error:
            reason = f"its import fails: {type(error).__name__}: {error}".strip().splitlines()[0]
        others = {other.partition(".")[0] for other in set(sys.modules) - loaded}
        alone = others <= {"logguard", *sys.stdlib_module_names}
        self.tell({"ended": name, "children": children, "reason": reason, "alone": alone})
        return children


def main() -> None:
    with open(sys.argv.pop(), encoding="ascii") as file:
        job = json.load(file)
    target, cwd = job["target"], working_directory()
    package = target.partition(".")[0]
    options = _config.load(
        "check", {"mode": "revert", "quiet": True, "third_party": package}, os.environ, cwd
    )
    options.callers, options.presumes, options.sidelined = (_APPLICATION,), False, frozenset(job["sidelined"])
    probe = Probe(job["events"], options)
    _forget(package)
    sys.path.insert(0, cwd or "")
    if not GUARD.hold(probe):
        return
    GUARD.install("check", lambda: options, None, quiet=True)
    GUARD.gate = probe
    if job["configured"]:
        logging.basicConfig(level=logging.INFO)
        logging.getLogger(_APPLICATION)
    queue = deque(job["queue"])
    while queue:
        name = queue.popleft()
        children = probe.check(name, job["descend"])
        logging.setLogRecordFactory(logging.LogRecord)  # revert leaves it
        queue.extendleft(child for child in reversed(children) if child not in job["skip"])
    os._exit(0)  # without waiting for the package's threads


def _forget(package: str) -> None:
    """One that start-up has imported already would not run again."""
    origin = getattr(getattr(sys.modules.get(package), "__spec__", None), "origin", None)
    if origin and not is_stdlib(origin) and package != "logguard":
        for name in [name for name in sys.modules if within(name, package)]:
            del sys.modules[name]


def _submodules(name: str, module: object) -> list[str]:
    try:  # a package may have put any object in its place
        folders = [folder for folder in module.__path__ if isinstance(folder, str)]  # type: ignore[attr-defined]
    except Exception:
        return []
    # An alias of a package around it would lead round in a circle.
    around = [sys.modules.get(name[:end]) for end, letter in enumerate(name) if letter == "."]
    visited = {os.path.realpath(folder) for package in around for folder in getattr(package, "__path__", ())}
    folders = [folder for folder in folders if os.path.realpath(folder) not in visited]
    names = {found.name for found in pkgutil.iter_modules(folders)}
    for folder in filter(os.path.isdir, folders):
        names.update(entry for entry in os.listdir(folder) if _is_namespace(os.path.join(folder, entry)))
    return [f"{name}.{child}" for child in sorted(names) if child != "__main__" and "-" not in child]


def _is_namespace(path: str) -> bool:
    """pkgutil leaves out a folder of modules that has no __init__.py."""
    if not os.path.basename(path).isidentifier() or os.path.islink(path):
        return False
    return any(file.endswith(".py") for _, _, files in os.walk(path) for file in files)
