"""Lists what every process of a pytest session found, and fails the run in strict."""

from __future__ import annotations

import shutil
import tempfile
from types import SimpleNamespace
from typing import Any

import pytest
from _pytest.junitxml import xml_key

from .._base.frames import top_level
from .._base.internal import internal_work
from .._base.shell import assignment
from .._base.stderr import escape, say
from .._base.unmocked import os
from .._base.words import count
from .._config.options import Options
from .._findings import Finding
from .._guard.report.journal import Journal
from .._guard.report.places import shorten
from .._guard.report.results import (
    Entry,
    Note,
    Reported,
    ScopeResult,
    note_entry,
    to_entries,
)
from .._journal.annotations import annotate
from .._journal.merge import Merged


class Gate:
    """A pytest plugin. `unseen` are the packages that were imported before the guard.

    Workers and forked tests write to a shared folder at once, so that a later crash
    loses nothing.
    """

    def __init__(self, options: Options, unseen: list[str]) -> None:
        self._options = options
        self._unseen = unseen
        self._entries: list[Entry] = []
        self._test: str | None = None
        self._folder: str | None = None
        self._journal: Journal | None = None
        self._leader_pid: int | None = os.getpid()  # None in a worker
        self._listed = Merged()
        self._has_failed = False

    def take(self, result: ScopeResult, cause: str | None = None) -> None:
        """Keep a result for the summary, each finding with what led to it."""
        reported = [
            item._replace(cause=cause or self._cause(item.finding))
            for item in result.reported
        ]
        self._keep(to_entries(result._replace(reported=reported)))

    def take_note(self, note: Note) -> None:
        """Keep a line on logguard's own work for the summary."""
        self._keep([note_entry(note)])

    def close(self) -> None:
        """Say what no summary has listed: pytest may have stopped before it."""
        if not self._leads():
            return
        rest = self._render(self._gather().without(self._listed))
        if rest:
            say(rest)
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def pytest_configure(self, config: pytest.Config) -> None:
        """Make the shared folder or, in a worker, learn where it is."""
        with internal_work:
            if hasattr(config, "workerinput"):
                self._leader_pid = None
                self._folder = config.workerinput.get("logguard")
            else:
                self._folder = tempfile.mkdtemp(prefix="logguard-")
            if self._folder:
                self._journal = Journal(self._folder)
        self._share(self._entries)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Tell an xdist worker of the shared folder."""
        node.workerinput["logguard"] = self._folder

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Take a worker's entries, since it may have run on another machine."""
        self._entries += getattr(node, "workeroutput", {}).get("logguard", [])

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        """Note which test is running."""
        self._test = nodeid

    def pytest_runtest_logfinish(self) -> None:
        """Note that no test is running."""
        self._test = None

    def pytest_report_header(self) -> list[str]:
        """Give the mode, and what cannot be checked."""
        return [f"logguard: {self._options.mode}", *self._blind_spot()]

    @pytest.hookimpl(specname="pytest_sessionfinish", tryfirst=True)
    def pytest_before_the_xml_is_written(self, session: pytest.Session) -> None:
        """Have a failure in the XML from the start, since a pipe is written once."""
        internal_work.mention_recursion()
        if self._leads():
            self._fail_if_due(session.config)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Fail a run that would have passed or, in a worker, pass the entries on."""
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["logguard"] = self._entries
            return
        if not self._has_failed and self._fail_if_due(session.config):
            _write_junit_again(session.config)  # a plugin has imported as it finished
        if self._has_failed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        """List the findings and notes."""
        if not self._leads():
            return
        self._listed = self._gather()
        fails = self._fails(self._listed)
        text = self._render(self._listed)
        if text:
            terminalreporter.section("logguard", red=fails, yellow=not fails)
            terminalreporter.line(text)
        if self._listed.findings and not fails:  # else the verdict has the count
            terminalreporter.line(f"logguard: {_totals(self._listed.reported)}")
        for line in self._blind_spot():  # if there was no header
            terminalreporter.line(line)

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        """Have the last word, since pytest's own counts may say that all passed."""
        if not self._has_failed:
            return
        is_under_run = self._options.journal and "LOGGUARD_WHY" in os.environ
        if not is_under_run:  # a strict `logguard run` writes them itself
            annotate(self._gather().reported)
        reporter = config.pluginmanager.get_plugin("terminalreporter")
        if reporter:
            reporter.line(self._verdict(), red=True, bold=True)

    def _fail_if_due(self, config: pytest.Config) -> bool:
        merged = self._gather()
        self._has_failed = self._fails(merged)
        if self._has_failed:
            with internal_work:
                _add_junit_failure(config, self._verdict(), self._render(merged))
        return self._has_failed

    def _verdict(self) -> str:
        merged = self._gather()
        reasons = [_totals(merged.reported)] if merged.findings else []
        if merged.has_fault:
            reasons.append("not all of it was guarded")
        return f"logguard: the mode is strict, so this run fails: {'; '.join(reasons)}"

    def _leads(self) -> bool:
        return self._leader_pid == os.getpid()

    def _fails(self, merged: Merged) -> bool:
        is_clean = not merged.findings and not merged.has_fault
        return self._options.mode == "strict" and not is_clean

    def _cause(self, finding: Finding) -> str:
        if self._test:
            return self._test
        return shorten(finding.stack[0][0]) if finding.stack else "a plugin"

    def _blind_spot(self) -> list[str]:
        """Return the line on what was not checked, the first time it is asked for."""
        unseen, self._unseen = self._unseen, []
        if not unseen:
            return []
        problem = f"not checked, as plugins imported them first: {', '.join(unseen)}"
        variable = assignment("LOGGUARD", self._options.mode)
        advice = f"set {variable} in the environment to cover them"
        return [escape(f"logguard: {problem}; {advice}")]

    def _keep(self, entries: list[Entry]) -> None:
        self._entries += entries
        self._share(entries)

    def _share(self, entries: list[Entry]) -> None:
        if self._journal and not self._leads():
            self._journal.write(entries)

    def _gather(self) -> Merged:
        merged = Merged()
        for entry in self._entries:
            merged.add(entry)
        if self._folder and os.path.isdir(self._folder):
            merged.read(self._folder)
        merged.notes |= {Note(error, is_fault=True): None for error in merged.errors}
        return merged

    def _render(self, merged: Merged) -> str:
        return merged.render(self._options, lambda seen: f"from {seen.reported.cause}")


class _Failure(str):
    """A report, with the one line that pytest puts in the `message` attribute."""

    reprcrash: SimpleNamespace


def _add_junit_failure(config: pytest.Config, summary: str, report: str) -> None:
    """Give pytest's writer of XML, if there is one, a failed test case."""
    writer = config.stash.get(xml_key, None)
    if not writer:
        return
    failure: Any = _Failure(report)
    failure.reprcrash = SimpleNamespace(message=summary)
    place = "logguard", None, "strict"
    writer.pytest_runtest_logreport(
        pytest.TestReport("logguard::strict", place, {}, "failed", failure, "call")
    )


def _write_junit_again(config: pytest.Config) -> None:
    """Replace the XML that has been written, unless it went to a pipe or the like."""
    writer = config.stash.get(xml_key, None)
    if writer and os.path.isfile(writer.logfile):
        writer.pytest_sessionfinish()


def _totals(reported: list[Reported]) -> str:
    """Return a count, as in "1 package changed logging (48 findings)"."""
    findings = [item.finding for item in reported]
    packages = {
        finding.distribution or top_level(finding.module) for finding in findings
    }
    who = count(len(packages), "package")
    return f"{who} changed logging ({count(len(findings), 'finding')})"
