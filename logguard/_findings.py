"""The plain data that users get."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any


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
    """Strict mode met a change to global logging, and has undone it. The text is the full report."""

    def __init__(self, report: str = "", findings: Iterable[Finding] = ()) -> None:
        super().__init__(report)
        self.findings = tuple(findings)


Finding.__module__ = LoggingMutationError.__module__ = "logguard"  # for tracebacks and pickles


def identity(finding: Finding) -> tuple[object, ...]:
    """What two processes, or two runs, must agree on to have had the same finding."""
    return finding.module, finding.setting, finding.target, finding.line


def to_json(finding: Finding) -> dict[str, Any]:
    return {field.name: getattr(finding, field.name) for field in fields(Finding)}


def from_json(data: Mapping[str, Any]) -> Finding:
    """Raises KeyError, TypeError or ValueError for what is not a finding."""
    values = {field.name: data[field.name] for field in fields(Finding)}
    values["stack"] = tuple((str(file), int(line)) for file, line in data["stack"])
    for field in fields(Finding):
        kind = type(values[field.name]).__name__.removesuffix("Type")
        if kind not in str(field.type).partition("[")[0].split(" | "):
            raise TypeError(f"{field.name} is not {field.type}")
    return Finding(**values)
