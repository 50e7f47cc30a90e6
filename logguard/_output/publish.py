"""Where findings go: the process's list, the journal, stderr, the callback and, in strict, an error."""

from __future__ import annotations

import atexit
import sys
from typing import TYPE_CHECKING, Protocol

from .. import _findings
from .._shield import Shield
from .._stack import Block, module_of, outward
from .._stderr import note, say
from . import ranks, report

if TYPE_CHECKING:
    from .._config import Options
    from .._findings import Finding
    from .._judge.arbiter import Verdict
    from .._judge.policy import Charge
    from .journal import Journal


class Gate(Protocol):
    """Whoever runs the guard for a whole session, so that the program cannot replace or stop it."""

    def extend(self, options: Options) -> None:
        """The program has called install()."""

    def take(self, verdict: Verdict) -> None: ...


class Publisher:
    def __init__(self, found: list[Finding], journals: dict[str, Journal]) -> None:
        self._found, self._journals = found, journals
        self._known: set[object] = set()
        self._withheld: list[Verdict] = []

    def publish(self, verdict: Verdict, failed: bool, gate: Gate | None) -> BaseException | None:
        """Returns the error to raise, if there is one."""
        error, options, new = None, verdict.options, verdict
        with Shield():
            new = self._take_in(verdict)
        with Shield():
            if gate:
                gate.take(_unhandled(new) if isinstance(verdict.scope, Block) else new)
            if options.way == "environment" and _pytest_is_starting():
                self._withhold(new)
            elif options.way != "pytest":
                if options.mode == "strict" and verdict.findings and not failed:
                    error = _findings.LoggingMutationError(_text(verdict), verdict.findings)
                _tell(new, in_brief=error is not None)
        for finding in new.findings if options.on_finding else ():
            _call_back(verdict, finding)
        return error

    def hand_over(self) -> list[Verdict]:
        withheld, self._withheld = self._withheld, []
        return withheld

    def _take_in(self, verdict: Verdict) -> Verdict:
        """Store what is new, and return that part."""
        findings = verdict.findings
        if isinstance(verdict.scope, Block):
            verdict.scope.findings += findings
            # A block may run for every request, and must not fill the memory or the screen.
            findings = [f for f in findings if self._is_new((_findings.identity(f), f.reverted, f.stack))]
        verdict = verdict._replace(
            findings=findings, presumed=[c for c in verdict.presumed if self._is_new(c.module)]
        )
        self._found += findings
        for journal in list(self._journals.values()):
            journal.write(entries(verdict))
        return verdict

    def _is_new(self, key: object) -> bool:
        new = key not in self._known
        self._known.add(key)
        return new

    def _withhold(self, verdict: Verdict) -> None:
        if not self._withheld:  # the plugin may never come for it
            atexit.register(lambda: [_tell(v, in_brief=False) for v in self.hand_over()])  # type: ignore[func-returns-value]
        self._withheld.append(verdict)


def entries(verdict: Verdict) -> list[dict[str, object]]:
    """A verdict as a journal holds it."""
    found = [{"finding": _findings.to_json(f), "source": report.source_line(f)} for f in verdict.findings]
    return [*found, *({"note": _presumption(charge)} for charge in verdict.presumed)]  # type: ignore[list-item]


def _unhandled(verdict: Verdict) -> Verdict:
    """A block is the program's own remedy. A gate hears only of a library's changes that it left in place."""
    return verdict._replace(findings=[f for f in verdict.findings if f.distribution and not f.reverted])


def _presumption(charge: Charge) -> str:
    name = report.entry(charge.module.partition(".")[0])
    if charge.options.pyproject:
        lists = "`first-party` under [tool.logguard] to silence this, or to `third-party`"
    else:
        lists = (
            "`first_party` (LOGGUARD_FIRST_PARTY) to silence this, or to `third_party` (LOGGUARD_THIRD_PARTY)"
        )
    where = report.place(charge.file, charge.line)
    return (
        f"{charge.module} changed global logging at {where}; "
        "it looks like your own code, so the change stays. "
        f'Add "{name}" to {lists} to guard it'
    )


def _text(verdict: Verdict) -> str:
    return report.render(verdict.findings, verdict.options.way, verdict.options.pyproject is not None)


def _tell(verdict: Verdict, in_brief: bool) -> None:
    if verdict.options.quiet or ranks.is_repeating_parent():
        return
    stream, leads, way = verdict.scope.streams[1], ranks.leads(), verdict.options.way
    if stream is None:
        return
    for charge in verdict.presumed if leads else ():
        note(_presumption(charge), stream)
    groups = report.by_module(verdict.findings)
    if not leads:
        for group in groups:
            note(f"rank {ranks.label()}: {report.one_line(group, way)}", stream)
    elif groups and in_brief:  # the error may be swallowed
        others = f" (and {len(groups) - 1} more)" * (len(groups) > 1)
        note(f"{report.one_line(groups[0], way)}{others}, raising LoggingMutationError", stream)
    elif groups:
        say(_text(verdict), stream)


def _call_back(verdict: Verdict, finding: Finding) -> None:
    assert verdict.options.on_finding
    try:
        verdict.options.on_finding(finding)
    except Exception as error:
        if not verdict.options.quiet:
            with Shield():
                note(f"on_finding raised {error!r} for {finding.module}; going on", verdict.scope.streams[1])


def _pytest_is_starting() -> bool:
    frames = outward(sys._getframe())
    return any(f.f_code.co_name == "_prepareconfig" and module_of(f) == "_pytest.config" for f in frames)
