"""The plain data that users get."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One change to global logging, and the code that made it."""

    module: str
    setting: str
    target: str
    before: str
    after: str
    file: str | None
    line: int | None
    stack: tuple[tuple[str, int], ...]
    distribution: str | None
    version: str | None
    reverted: bool


class LoggingMutationError(RuntimeError):
    """Strict mode has undone a change to global logging. The text is the report."""

    def __init__(self, report: str = "", findings: Iterable[Finding] = ()) -> None:
        super().__init__(report)
        self.findings = tuple(findings)


# For tracebacks and pickles.
Finding.__module__ = "logguard"
LoggingMutationError.__module__ = "logguard"


def identity(finding: Finding) -> tuple[object, ...]:
    """Return what two processes must agree on to have had the same finding."""
    return finding.module, finding.setting, finding.target, finding.line
