"""Runs the guard for a pytest session, and lists what every process of it found."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from typing import TYPE_CHECKING, Any

import pytest

from .. import _shield
from .._guard import GUARD
from .._judge.ownership import Role, role_of
from .._output import publish, report
from .._output.journal import Journal
from .._output.merge import Merged
from .._stderr import escape, say
from .veil import Veil

if TYPE_CHECKING:
    from pathlib import Path

    from .._config import Options
    from .._judge.arbiter import Verdict

_PYTESTS_OWN = {"_pytest", "pluggy", "iniconfig", "packaging", "pygments", "colorama", "tomli", "logguard"}


def start(config: pytest.Config, options: Options) -> None:
    """Take over from any guard that is running, until pytest is done."""
    earlier, outer, quiet, pid = GUARD.options, GUARD.gate, _shield.quiet, os.getpid()
    from_environment = GUARD.way == "environment"
    if outer and options.mode == "off":
        return
    gate = PytestGate(options, unseen=[] if earlier else _imported_by_plugins(options))
    for verdict in GUARD.publisher().hand_over():
        gate.take(verdict)
    if earlier and not from_environment:
        gate.extend(earlier())
    way, veil = GUARD.way, GUARD.recorder.veil if GUARD.recorder else None

    def stop() -> None:
        GUARD.gate = outer
        if GUARD.recorder:
            GUARD.recorder.use(veil)
        if earlier:
            GUARD.install(way, earlier, None, quiet)
        else:
            GUARD.uninstall()
        if options.mode != "off" and os.getpid() == pid:
            gate.close()

    config.add_cleanup(stop)
    if options.mode == "off":
        GUARD.uninstall()
        return
    GUARD.install("pytest", lambda: options, options.journal, options.quiet)
    GUARD.gate = gate
    if GUARD.recorder:
        GUARD.recorder.use(Veil(options))
    config.pluginmanager.register(gate, "logguard-gate")


class PytestGate:
    """Workers and forked tests write to a shared folder at once, so that a later crash loses nothing."""

    def __init__(self, options: Options, unseen: list[str]) -> None:
        self._options, self._unseen = options, unseen
        options.tests.add("conftest.py")
        self._entries: list[dict[str, object]] = []
        self._test: str | None = None
        self._folder: str | None = None
        self._journal: Journal | None = None
        self._leader: int | None = os.getpid()  # of the process that prints, if this may be it
        self._listed = Merged()

    def extend(self, options: Options) -> None:
        self._options.add_lists(options)
        self._options.on_finding = options.on_finding

    def take(self, verdict: Verdict) -> None:
        entries = publish.entries(verdict)
        for entry, finding in zip(entries, verdict.findings, strict=False):
            importer = report.shorten(finding.stack[0][0]) if finding.stack else "a plugin"
            entry["cause"] = self._test or (importer if verdict.options.way != "environment" else "a plugin")
        self._entries += entries
        self._share(entries)

    def close(self) -> None:
        """Say what no summary has listed: pytest may have stopped before it, or had none."""
        if self._leader:
            listed, merged = self._listed, self._gather()
            if (len(merged.findings), len(merged.notes)) != (len(listed.findings), len(listed.notes)):
                say(self._text(merged.without(listed)))
            if self._folder:
                shutil.rmtree(self._folder, ignore_errors=True)

    def pytest_configure(self, config: pytest.Config) -> None:
        if hasattr(config, "workerinput"):
            self._leader, self._folder = None, config.workerinput.get("logguard")
        with _shield.Shield():
            self._folder = tempfile.mkdtemp(prefix="logguard-") if self._leader else self._folder
            self._journal = Journal(self._folder) if self._folder else None
        self._share(self._entries)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["logguard"] = self._folder

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._entries += getattr(node, "workeroutput", {}).get("logguard", [])  # from another machine

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path) -> None:
        if module_path.name != "__init__.py":  # pytest 7 collects every package's
            self._options.tests.add(str(module_path))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._test = nodeid

    def pytest_runtest_logfinish(self) -> None:
        self._test = None

    def pytest_report_header(self) -> list[str]:
        return [f"logguard: {self._options.mode}", *self._blind_spot()]

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["logguard"] = self._entries
        elif self._options.mode == "strict" and session.exitstatus == 0 and self._gather().findings:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._leader:
            return
        self._listed = merged = self._gather()
        failing = self._options.mode == "strict" and bool(merged.findings)
        if text := self._text(merged):
            terminalreporter.section("logguard", red=failing, yellow=not failing)
            terminalreporter.line(text)
        if failing:
            terminalreporter.line("logguard: the mode is strict, so this run fails", red=True, bold=True)
        for line in self._blind_spot():  # if there was no header
            terminalreporter.line(line)

    def _blind_spot(self) -> list[str]:
        unseen, self._unseen = self._unseen, []
        advice = f"set LOGGUARD={self._options.mode} in the environment to cover them"
        line = f"logguard: not checked, as plugins imported them first: {', '.join(unseen)}; {advice}"
        return [escape(line)] if unseen else []

    def _share(self, entries: list[dict[str, object]]) -> None:
        if self._journal and self._leader != os.getpid():
            self._journal.write(entries)

    def _gather(self) -> Merged:
        merged = Merged()
        for entry in self._entries:
            merged.add(entry)
        if self._folder and os.path.isdir(self._folder):
            merged.read(self._folder)
        return merged

    def _text(self, merged: Merged) -> str:
        return merged.text("pytest", bool(self._options.pyproject), lambda seen: f"from {seen.cause}")


def _imported_by_plugins(options: Options) -> list[str]:
    names = list(sys.modules)  # in the order in which they were imported
    later = {name: sys.modules[name] for name in names[names.index("pytest") + 1 :]}
    files = {
        name: getattr(getattr(m, "__dict__", {}).get("__spec__"), "origin", None)
        for name, m in later.items()
        if type(m) is type(sys)
    }
    guarded = (name for name, file in files.items() if file and role_of(name, file, options) is Role.GUARDED)
    return sorted({name.partition(".")[0] for name in guarded} - _PYTESTS_OWN)
