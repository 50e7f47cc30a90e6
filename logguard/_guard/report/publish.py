"""Where results go: findings(), the journal, stderr, the callback, strict's error."""

from __future__ import annotations

import atexit
import sys
from typing import TYPE_CHECKING

from ..._base.frames import raise_if_from_signal
from ..._base.internal import internal_work
from ..._base.stderr import say, say_line
from ..._config.options import ENVIRONMENT
from ..._findings import Finding, LoggingMutationError, identity
from ..owners.application import starting_pytest
from ..watch.scopes import Block
from . import journal, ranks, text
from .results import to_entries

if TYPE_CHECKING:
    from ..installation import Installation
    from .results import ScopeResult


class Publisher:
    """Tells of each finding and note once."""

    def __init__(
        self,
        findings: list[Finding],
        journals: dict[str, journal.Journal],
        installation: Installation,
    ) -> None:
        self._findings = findings
        self._journals = journals
        self._installation = installation
        self._known: set[object] = set()
        self._withheld: list[ScopeResult] = []

    def publish(self, result: ScopeResult, may_raise: bool) -> BaseException | None:
        """Tell of a result, and return the error to raise if there is one."""
        error = None
        new = result
        with internal_work:
            new = self._store(result)
        with internal_work:
            if self._installation.driver.takes(new):
                pass
            elif result.options.entry_point is ENVIRONMENT and starting_pytest():
                self._withhold(new)
            elif result.options.mode == "strict" and result.reported and may_raise:
                error = _error(result)
                _tell(new, in_brief=True)
            else:
                _tell(new, in_brief=False)
        for finding in new.findings:
            _call_back(result, finding)
        return error

    def hand_over(self) -> list[ScopeResult]:
        """Return the results that were held back for a driver that was starting."""
        withheld = self._withheld[:]
        self._withheld.clear()
        return withheld

    def _store(self, result: ScopeResult) -> ScopeResult:
        """Store what is new in a result, and return that part."""
        reported = result.reported
        if isinstance(result.scope, Block):
            result.scope.findings += result.findings
            # A block may run for every request, and must not fill memory or screen.
            reported = [item for item in reported if self._is_new_finding(item.finding)]
        notes = [note for note in result.notes if self._is_new(note)]
        new = result._replace(reported=reported, notes=notes)
        self._findings += new.findings
        for file in list(self._journals.values()):
            file.write(to_entries(new))
        return new

    def _is_new_finding(self, finding: Finding) -> bool:
        return self._is_new((identity(finding), finding.reverted, finding.stack))

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._known
        self._known.add(key)
        return is_new

    def _withhold(self, result: ScopeResult) -> None:
        """Keep a result for the pytest plugin, and make sure of it if none comes."""
        self._withheld.append(result)
        if len(self._withheld) > 1:
            return
        atexit.register(self._tell_withheld)
        if result.options.mode == "strict":
            self._installation.fail_pytest_for(self._withheld)

    def _tell_withheld(self) -> None:
        for result in self.hand_over():
            # Its own stream may have been pytest's capture.
            _tell(result._replace(stderr=sys.stderr), in_brief=False)


def _error(result: ScopeResult) -> LoggingMutationError:
    options = result.options
    is_told_later = options.quiet and options.journal  # by `run` or `report`
    report = text.render(result.reported, options, is_last_word=not is_told_later)
    return LoggingMutationError(report, result.findings)


def _tell(result: ScopeResult, in_brief: bool) -> None:
    """Write a result to the stderr that was in place when its scope began."""
    options, stream = result.options, result.stderr
    if options.quiet or ranks.is_repeating_parent():
        return
    if options.as_json:
        journal.say_entries(to_entries(result))
        return
    if stream is None:
        return
    groups = text.by_module(result.reported)
    if not ranks.leads():
        for group in groups:
            say_line(f"rank {ranks.label()}: {text.one_line(group)}", stream)
        return
    for note in result.notes:
        say(text.render_note(note), stream)
    if not groups:
        return
    if in_brief:  # the error has the whole report, but it may be swallowed
        line = text.one_line(groups[0])
        if len(groups) > 1:
            line += f" (and {len(groups) - 1} more)"
        say_line(f"{line}, raising LoggingMutationError", stream)
    else:
        say(text.render(result.reported, options), stream)


def _call_back(result: ScopeResult, finding: Finding) -> None:
    if not result.options.on_finding:
        return
    try:
        result.options.on_finding(finding)
    except Exception as error:
        raise_if_from_signal(error)
        if result.options.quiet:
            return
        with internal_work:
            problem = f"on_finding raised {error!r} for {finding.module}; going on"
            if result.options.as_json:
                journal.say_note(problem)
            else:
                say_line(problem, result.stderr)
