"""Finds and reads pyproject.toml."""

from __future__ import annotations

import codecs
import functools
import os
import sys
from collections.abc import Iterator
from io import FileIO
from typing import Any


def upward(folder: str | None) -> Iterator[str]:
    while folder:
        yield folder
        parent = os.path.dirname(folder)
        folder = parent if parent != folder else None


def nearest(start: str | None) -> str | None:
    return next(filter(os.path.isfile, (os.path.join(f, "pyproject.toml") for f in upward(start))), None)


def read(path: str) -> tuple[str | None, dict[str, Any]]:
    """The project's name, and its [tool.logguard]. Raises ValueError, naming the file."""
    try:
        with FileIO(path) as file:
            document = _parse(file.read())
    except OSError as error:
        raise ValueError(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path}: not valid TOML: {error}") from None
    table = _dig(document, "tool", "logguard")
    if not isinstance(table, dict | None):
        raise ValueError(f"{path}: tool.logguard must be a table, written [tool.logguard]")
    name = _dig(document, "project", "name") or _dig(document, "tool", "poetry", "name")
    return name if isinstance(name, str) else None, table or {}


@functools.lru_cache(maxsize=1)  # a guard() block in a loop reads the same file each time
def _parse(data: bytes) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as Windows PowerShell writes it
    return tomllib.loads(data.decode("utf-16" if wide else "utf-8").lstrip("\ufeff"))


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
