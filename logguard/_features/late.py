"""Loads at once all that a guarded program would import at its first need.

Most programs need little of it. But a late import is not safe everywhere:

- A child that is forked while another thread is in one waits for that module for ever.
- Once a script's own typing.py is imported, the standard library's is out of reach.
- pytest opens each of our files to rewrite it, which a test's mock of open() would see.

tests/test_design.py checks that this list leads to all of it.
"""

from __future__ import annotations

import sys

from .._base.frames import raise_if_programs
from .._base.internal import internal_work

MODULES = (
    "logging",  # first, while none of our modules is half loaded
    "atexit",
    "importlib.machinery",
    "tomllib" if sys.version_info >= (3, 11) else "tomli",
    "urllib.parse",
    "logguard._api",
    "logguard._base.bytecode",
    "logguard._parse_entries",
    "logguard._config.pyproject",
    "logguard._features.calls",
    "logguard._features.defend.rules",
    "logguard._features.ignored_config",
    "logguard._features.kept_filters",
    "logguard._features.loguru",
    "logguard._features.mend_now",
    "logguard._features.structlog",
    "logguard._guard.blame.judge",
    "logguard._guard.pipeline",
    "logguard._guard.record.recorder",
    "logguard._guard.report.debug",
    "logguard._guard.report.describe",
    "logguard._guard.report.instead",
    "logguard._guard.report.journal",
    "logguard._guard.report.notes",
    "logguard._guard.report.publish",
    "logguard._guard.report.staying",
    "logguard._guard.undo.undoer",
)

# The standard modules that those bring in, beyond the ones that `logging` does.
STANDARD_NAMES = """
    annotationlib ast contextlib copy dataclasses datetime dis gc importlib inspect
    ipaddress json math opcode token tokenize tomllib typing urllib
"""


def load_all_if_needed(name: str) -> None:
    """Import each module now, if they need a standard name that the program takes."""
    if name in STANDARD_NAMES.split():
        load_all()


def load_all() -> None:
    """Import each module. One that fails is told of only when it is needed."""
    finders = list(sys.path_importer_cache.values())
    has_zip = any(type(finder).__name__ == "zipimporter" for finder in finders)
    with internal_work:
        for name in (*MODULES, "importlib.metadata") if has_zip else MODULES:
            try:
                __import__(name)
            except Exception as error:
                raise_if_programs(error)
