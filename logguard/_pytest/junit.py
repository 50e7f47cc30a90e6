"""Shows a failed gate in the JUnit XML file that pytest has written."""

from __future__ import annotations

import os
from xml.etree import ElementTree

import pytest


def add_failure(config: pytest.Config, summary: str, report: str) -> None:
    """Add one failed test case, if there is such a file."""
    name = config.getoption("xmlpath", None)
    if not name:
        return
    expanded = os.path.expanduser(os.path.expandvars(name))
    path = config.invocation_params.dir / expanded
    tree = ElementTree.parse(path)
    suite = next(tree.iter("testsuite"))
    for counter in "tests", "failures":
        suite.set(counter, str(int(suite.get(counter, "0")) + 1))
    case = ElementTree.SubElement(
        suite, "testcase", classname="logguard", name="strict", time="0"
    )
    ElementTree.SubElement(case, "failure", message=summary).text = report
    tree.write(path, encoding="utf-8", xml_declaration=True)
