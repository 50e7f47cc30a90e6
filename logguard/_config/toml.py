"""Parses TOML, even on a Python 3.10 that has no reader."""

from __future__ import annotations

import os
import sys
from typing import Any

from .._base.json_text import from_json

try:
    if sys.version_info >= (3, 11):
        from tomllib import loads as _parse
    else:
        from tomli import loads as _parse
except ImportError:
    import subprocess

    _HAS_READER = False
else:
    _HAS_READER = True

# The Python that the `logguard` command runs in, which always has a reader.
TOOL_VARIABLE = "LOGGUARD_TOOL_PYTHON"

_TO_JSON = """
import sys
del sys.path[0]
import json
toml = __import__("tomllib" if sys.version_info >= (3, 11) else "tomli")
json.dump(toml.load(sys.stdin.buffer), sys.stdout, default=str)
"""


def loads(text: str) -> dict[str, Any]:
    """Return a document. Raises ValueError."""
    return _parse(text) if _HAS_READER else _parsed_by_tool(text)


def _parsed_by_tool(text: str) -> dict[str, Any]:
    if TOOL_VARIABLE not in os.environ:
        raise OSError(None, "Python 3.10 needs tomli for that")
    unguarded = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("LOGGUARD")
    }
    command = [os.environ[TOOL_VARIABLE], "-Ec", _TO_JSON]
    tool = subprocess.run(
        command, input=text.encode(), capture_output=True, env=unguarded
    )
    if tool.returncode:
        raise ValueError(
            tool.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        )
    return dict(from_json(tool.stdout.decode()))
