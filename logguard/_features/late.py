"""Every module that is imported at its first need, and a way to load them all.

Most programs need few of them. But a late import is not safe everywhere:

- A child that is forked while another thread is in one waits for that module for ever.
- Once a script's own typing.py is imported, the standard library's is out of reach.
- pytest opens each of our files to rewrite it, which a test's mock of open() would see.

tests/test_design.py checks that the list is whole.
"""

from __future__ import annotations

import importlib
import sys
from typing import Any

from .._base.frames import raise_if_programs
from .._base.internal import internal_work

MODULES = (
    "logging",  # first, while none of our modules is half loaded
    "atexit",
    "importlib.machinery",
    "importlib.metadata._adapters",  # which newer Pythons load late
    "email.parser",
    "tomllib" if sys.version_info >= (3, 11) else "tomli",
    "logguard._api",
    "logguard._base.stderr",
    "logguard._base.words",
    "logguard._guard.blame.logger_names",
    "logguard._features.ignored_config",
    "logguard._config.entries",
    "logguard._config.load",
    "logguard._config.options",
    "logguard._config.pyproject",
    "logguard._features.defend.defender",
    "logguard._doctor.inside.capture",
    "logguard._features.mend_now",
    "logguard._doctor.inside.setters",
    "logguard._doctor.this_process",
    "logguard._doctor.answer.why_text",
    "logguard._findings",
    "logguard._guard.record.recorder",
    "logguard._guard.report.describe",
    "logguard._guard.report.journal",
    "logguard._guard.report.publish",
    "logguard._guard.report.text",
    "logguard._features.calls",
    "logguard._guard.blame.judge",
    "logguard._doctor.inside.knowledge",
    "logguard._features.late",
    "logguard._guard.pipeline",
    "logguard._features.wrappers",
    "logguard._features.catalog",
    "logguard._guard.watch.handlers",
)


def load_all() -> None:
    """Import each module. One that fails is told of only when it is needed."""
    with internal_work:
        for name in MODULES:
            try:
                __import__(name)
            except Exception as error:
                raise_if_programs(error)


def for_pytest() -> Any:
    """Return what `strict` needs in a pytest that has not loaded the plugin."""
    return importlib.import_module("logguard._pytest.unplugged")
