"""Shows a failed gate in the JUnit XML that pytest writes."""

from __future__ import annotations

import os
from types import SimpleNamespace
from typing import Any

import pytest
from _pytest.junitxml import xml_key


class _Failure(str):
    """A report, with the one line that pytest puts in the `message` attribute."""

    reprcrash: SimpleNamespace


def add_failure(config: pytest.Config, summary: str, report: str) -> None:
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


def write_again(config: pytest.Config) -> None:
    """Replace the XML that has been written, unless it went to a pipe or the like."""
    writer = config.stash.get(xml_key, None)
    if writer and os.path.isfile(writer.logfile):
        writer.pytest_sessionfinish()
