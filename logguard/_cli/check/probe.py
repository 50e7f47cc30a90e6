"""The fresh interpreter in which `logguard check` imports modules.

It tells of each step in a file, as one JSON object with one of these keys:
"started", "ended", "excluded", "offender", "accepted", "finding" or "note".
"""

from __future__ import annotations

import contextlib
import importlib
import json
import logging
import os
import pkgutil
import sys
from collections import deque
from types import ModuleType
from typing import Any, NamedTuple

from ... import _features  # noqa: F401 (which attaches them to the guard)
from ..._base.frames import is_stdlib, top_level
from ..._base.internal import forget_package
from ..._base.paths import working_directory
from ..._base.shell import REVERT
from ..._config.entries import Name
from ..._config.options import EntryPoint
from ..._findings import Finding
from ..._guard import events
from ..._guard.owners.ownership import covering_change
from ..._guard.owners.packages import Code
from ..._guard.process import GUARD, Driver
from ..._guard.report.results import Reported, ScopeResult, finding_entry, note_entry
from ..._guard.report.text import by_module
from ..._guard.watch.scopes import Scope
from ..._load_options import load
from . import reproduce

CHECK = EntryPoint(
    "{}", f"a program can undo it with {REVERT}", is_gate=True, is_trial=True
)
_APPLICATION = "myapp"


class Job(NamedTuple):
    """What one interpreter is to do."""

    target: str
    configured: bool  # whether logging is set up first
    descend: bool  # whether submodules join the queue
    queue: list[str]
    skip: list[str]
    suspended: list[str]  # known offenders, kept from hiding others
    with_cwd: bool  # whether the working directory is on the path
    exclude: list[str]  # as `--exclude` names them


class _Probe(Driver):
    """Tells of findings. Accepted ones are undone too, or they would hide the next."""

    owns_guard = True
    assumes_project_is_own = False
    undoes_allowed = True

    def __init__(self, job: Job, file: str, accepted: tuple[Name, ...]) -> None:
        self._job = job
        self._file = file
        self._accepted = accepted
        self._pid = os.getpid()
        self._importing = job.target
        self._lazy_tried = set(getattr(sys, "lazy_modules", ()))

    def listeners(self) -> list[events.Listening]:
        return [(events.reporting, self._report), (events.running, self._suspend)]

    def _report(self, result: ScopeResult) -> None:
        for group in by_module(result.reported):
            self._tell({"offender": group[0].finding.module})
            self._tell_findings(group)
        for note in result.notes:
            self._tell(note_entry(note))

    def _suspend(self, scope: Scope | None) -> None:
        """Keep known offenders from hiding what the module that now runs would do."""
        if not scope or not self._job.suspended or not GUARD.pipeline:
            return
        others = set(self._job.suspended) - {scope.name}
        GUARD.pipeline.undoer().suspend_during(
            scope, lambda write: bool(write.blame and write.blame.code.module in others)
        )

    def check(self, name: str) -> list[str]:
        """Import a module, and return its submodules if they are wanted."""
        self._tell({"started": name})
        loaded = {name, *sys.modules}
        faults_before = len(GUARD.faults)
        children = []
        reason = None
        try:
            module = self._import(name)
            self._run_lazy_imports()
            if self._job.descend:
                children = self._not_excluded(submodules(name, module))
        except SystemExit as error:
            reason = f"it exits on import, with status {error.code!r}"
        except BaseException as error:
            reason = f"its import fails: {type(error).__name__}: {error}"
            reason = reason.strip().splitlines()[0]
        reason = reason or next(iter(GUARD.faults[faults_before:]), None)
        packages = set(map(top_level, set(sys.modules) - loaded))
        alone = packages <= {"logguard", *sys.stdlib_module_names}
        self._tell(
            {"ended": name, "children": children, "reason": reason, "alone": alone}
        )
        return children

    def _run_lazy_imports(self) -> None:
        """Import what `lazy import` has put off, as a program's first use would."""
        while names := set(getattr(sys, "lazy_modules", ())) - self._lazy_tried:
            self._lazy_tried |= names
            for name in self._not_excluded(sorted(names)):
                # A name may be no module, or an optional one that is not installed.
                if top_level(name) not in sys.stdlib_module_names:
                    with contextlib.suppress(Exception, SystemExit):
                        self._import(name)

    def _not_excluded(self, names: list[str]) -> list[str]:
        excluded = [name for name in names if is_excluded(name, self._job.exclude)]
        if excluded:
            self._tell({"excluded": excluded})
        return [name for name in names if name not in excluded]

    def _import(self, name: str) -> ModuleType:
        self._importing = name
        return importlib.import_module(name)

    def _tell_findings(self, of_one_module: list[Reported]) -> None:
        new = [item for item in of_one_module if not self._is_accepted(item.finding)]
        findings = [item.finding for item in new]
        if len(new) < len(of_one_module):
            self._tell({"accepted": of_one_module[0].finding.module})
        command = reproduce.command(self._importing, findings, self._job.configured)
        for item in new:
            self._tell(finding_entry(item._replace(command=command)))

    def _is_accepted(self, finding: Finding) -> bool:
        code = Code(finding.module, finding.file)
        return bool(
            covering_change(code, self._accepted, finding.setting, finding.target)
        )

    def _tell(self, event: dict[str, object]) -> None:
        if os.getpid() != self._pid:  # the module has forked
            os._exit(0)
        with open(self._file, "a", encoding="ascii") as file:
            file.write(json.dumps(event) + "\n")


def is_excluded(module: str, exclude: list[str]) -> bool:
    """Return whether one of the names is a module, or a package around it."""
    return any(Name(text, None).names(module) for text in exclude)


def main() -> None:
    """Do the job in the folder that the last argument names."""
    if sys.platform == "win32":  # which has no process group to end
        from ..._base import windows

        windows.take_children_along()
    folder = sys.argv.pop()
    with open(os.path.join(folder, "job"), encoding="ascii") as file:
        job = Job(*json.load(file))
    cwd = working_directory()
    package = top_level(job.target)
    arguments = {"mode": "revert", "quiet": True, "third_party": package}
    options = load(CHECK, arguments, os.environ, cwd)
    probe = _Probe(job, os.path.join(folder, "events"), options.allow + options.known)
    _forget(package)
    if job.with_cwd:
        sys.path.insert(0, cwd or "")
    if not GUARD.hold(probe):
        return
    GUARD.set_driver(probe)
    GUARD.install(options.replace(callers=(_APPLICATION,)))
    if job.configured:
        logging.basicConfig(level=logging.INFO)
        logging.getLogger(_APPLICATION)

    queue = deque(job.queue)
    while queue:
        children = probe.check(queue.popleft())
        logging.setLogRecordFactory(logging.LogRecord)  # revert leaves it
        queue.extendleft(child for child in reversed(children) if child not in job.skip)
    os._exit(0)  # without waiting for the package's threads


def _forget(package: str) -> None:
    """Unload a package that start-up has imported, since it would not run again."""
    spec = getattr(sys.modules.get(package), "__spec__", None)
    file = getattr(spec, "origin", None)
    if not file or is_stdlib(package, file) or package == "logguard":
        return
    forget_package(package)


def submodules(name: str, package: Any) -> list[str]:
    """Return the full names of an imported package's modules, except `__main__`."""
    try:
        folders = [folder for folder in package.__path__ if isinstance(folder, str)]
    except Exception:  # it is no package, or has put another object in its place
        return []
    # An alias of a package around it would lead round in a circle.
    around = _folders_around(name)
    folders = [folder for folder in folders if os.path.realpath(folder) not in around]
    names = {found.name for found in pkgutil.iter_modules(folders)}
    for folder in filter(os.path.isdir, folders):
        for entry in os.listdir(folder):
            if _holds_modules(os.path.join(folder, entry)):
                names.add(entry)
    names.discard("__main__")
    return [f"{name}.{child}" for child in sorted(names)]


def _folders_around(name: str) -> set[str]:
    folders: set[str] = set()
    while "." in name:
        name = name.rpartition(".")[0]
        paths = getattr(sys.modules.get(name), "__path__", ())
        folders.update(map(os.path.realpath, paths))
    return folders


def _holds_modules(path: str) -> bool:
    """Return whether it is a folder of modules, even one that pkgutil skips."""
    if os.path.islink(path):
        return False
    if not os.path.basename(path).isidentifier():
        return os.path.isfile(os.path.join(path, "__init__.py"))
    files = (file for _, _, names in os.walk(path) for file in names)
    return any(file.endswith(".py") for file in files)
