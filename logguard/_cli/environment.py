"""Tells logguard's own environment, as uvx and pipx make one, from the project's."""

from __future__ import annotations

import os
import shutil
import sys

from .._base.spelling import normal

USUAL_PYTHON = r".venv\Scripts\python" if os.name == "nt" else ".venv/bin/python"

# They are never checked: installers, and logguard.
TOOLS = {
    "conda",
    "distribute",
    "logging_guard",
    "pdm",
    "pip",
    "pipenv",
    "poetry",
    "setuptools",
    "uv",
    "wheel",
}
_DEPENDENCIES = {"tomli", "typing_extensions"}


def holds_only_logguard() -> bool:
    """Return whether this Python has no package but logguard and what that needs."""
    import importlib.metadata  # which is slow to import

    names = (one.metadata["Name"] or "" for one in importlib.metadata.distributions())
    return all(normal(name) in TOOLS | _DEPENDENCIES for name in names)


def is_own_by_accident(program: str) -> bool:
    """Return whether a bare `python` is logguard's own. uvx puts that first on PATH."""
    found = shutil.which(program)
    if not found or os.path.dirname(program) or sys.prefix == sys.base_prefix:
        return False
    if not os.path.samefile(
        os.path.dirname(found) or ".", os.path.dirname(sys.executable)
    ):
        return False
    is_activated = os.environ.get("VIRTUAL_ENV") == sys.prefix
    return not is_activated and holds_only_logguard()
