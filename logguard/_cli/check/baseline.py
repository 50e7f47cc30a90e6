"""`check --baseline`: what an earlier `check --json` had found."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from ..._base.paths import read_bytes
from ..._findings import Finding

_MOST_BYTES = 64 * 1024 * 1024
_KEYS = ("module", "setting", "target")


class Baseline(NamedTuple):
    """The findings that are known, and the modules that could not be checked."""

    findings: frozenset[tuple[str, ...]] = frozenset()
    unchecked: frozenset[str] = frozenset()

    def has(self, finding: Finding) -> bool:
        """Return whether a finding is known. Its line may have moved in an upgrade."""
        return tuple(getattr(finding, key) for key in _KEYS) in self.findings


def read(path: str) -> Baseline:
    """Return the baseline in a file. Raises ValueError, naming the file."""
    try:
        data = read_bytes(path, _MOST_BYTES + 1)
    except OSError as error:
        raise ValueError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > _MOST_BYTES:
        raise ValueError(f"{path}: not a baseline: it is over 64 MB")
    try:
        return _parse(json.loads(data))
    except (KeyError, TypeError, ValueError, RecursionError):
        advice = "write one with `logguard check ... --json`"
        raise ValueError(f"{path}: not a baseline; {advice}") from None


def _parse(document: Any) -> Baseline:
    if document["format"] != 1 or not isinstance(document["findings"], list):
        raise ValueError("another format")
    findings = (
        tuple(finding[key] for key in _KEYS) for finding in document["findings"]
    )
    unchecked = (entry["module"] for entry in document.get("unchecked", ()))
    return Baseline(frozenset(findings), frozenset(unchecked))
