"""Tells logguard's own environment, as uvx and pipx make one, from the project's."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
from typing import TYPE_CHECKING

from .._base.spelling import normal

if TYPE_CHECKING:
    from importlib.metadata import Distribution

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

    names = map(name_of, importlib.metadata.distributions())
    return all(normal(name) in TOOLS | _DEPENDENCIES for name in names)


def name_of(distribution: Distribution) -> str:
    """Return a distribution's name. If its metadata is broken, its folder gives one."""
    try:
        name = distribution.metadata.get_all("Name", [""])[0]
    except Exception:  # each Python has its own error for that
        name = ""
    folder = os.path.basename(str(getattr(distribution, "_path", "")))
    return str(name or os.path.splitext(folder)[0].partition("-")[0])


def install_command(python: str) -> str:
    """Return the command that installs this logguard into another Python."""
    import importlib.metadata

    try:
        text = importlib.metadata.distribution("logging-guard").read_text(
            "direct_url.json"
        )
    except importlib.metadata.PackageNotFoundError:
        text = None
    origin = json.loads(text or "{}")
    source = origin.get("url", "PATH-OR-GIT-URL")
    if "vcs_info" in origin:
        source = f"{origin['vcs_info']['vcs']}+{source}"
    python = shlex.quote(python) if os.name != "nt" else python
    if "UV" in os.environ:  # whose environments have no pip
        return f"uv pip install --python {python} {source}"
    return f"{python} -m pip install {source}"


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
