"""The modules beside a script that have the names of standard ones, such as json.py.

logguard starts before Python puts the script's folder on `sys.path`. What it imports
then would stay in `sys.modules`, and the script would never get its own module.
"""

from __future__ import annotations

import os
import sys

from .frames import raise_if_programs, top_level
from .paths import working_directory


def standard_names() -> set[str]:
    """Return the standard names that the script's folder will take."""
    folder = _folder()
    try:
        entries = os.listdir(folder) if folder else []
    except OSError as error:
        raise_if_programs(error)
        return set()
    names = set(map(top_level, entries)) & sys.stdlib_module_names
    if not folder or not names:
        return set()
    from importlib.machinery import PathFinder

    specs = (PathFinder.find_spec(name, [folder]) for name in names)
    return {spec.name for spec in specs if spec and spec.origin}


def _folder() -> str | None:
    """Return what is going to be the first entry of `sys.path`."""
    script = sys.argv[0] if getattr(sys, "argv", None) else ""
    if os.path.isdir(script):
        return script
    if sys.flags.isolated or getattr(sys.flags, "safe_path", False):
        return None
    if script in ("", "-", "-c", "-m"):
        return working_directory()
    return os.path.dirname(os.path.realpath(script))
