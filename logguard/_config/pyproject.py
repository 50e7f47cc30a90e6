"""Finds and reads pyproject.toml."""

from __future__ import annotations

import codecs
import functools
import os
from typing import Any, NamedTuple

from .._base.frames import raise_if_programs
from .._base.paths import mentions, read_bytes, upward


class Pyproject(NamedTuple):
    """The file that holds the settings, or else the nearest one."""

    path: str
    table: dict[str, Any]  # its [tool.logguard]
    project: str | None  # the name that the nearest file gives


def nearest(start: str | None) -> str | None:
    """Return the path of the nearest pyproject.toml, from a folder upward."""
    paths = (os.path.join(folder, "pyproject.toml") for folder in upward(start))
    return next(filter(os.path.isfile, paths), None)


def find(start: str | None) -> Pyproject | None:
    """Return the settings for a folder. Raises ValueError, naming the file.

    Past a file with no [tool.logguard], the search goes on as far as `.git`. A file
    that does not mention logguard is never an error.
    """
    first = nearest(start)
    if not first:
        return None
    document = _read_if_valid(first)
    project = _project_name(document or {})
    for folder in upward(os.path.dirname(first)):
        path = os.path.join(folder, "pyproject.toml")
        table = _table(_read(path), path) if mentions(path, "logguard") else None
        if table is not None:
            return Pyproject(path, table, project)
        if os.path.exists(os.path.join(folder, ".git")):
            break
    return None if document is None else Pyproject(first, {}, project)


def table_in(path: str) -> dict[str, Any] | None:
    """Return a file's [tool.logguard], or None if it has none that can be read."""
    table = _dig(_read_if_valid(path), "tool", "logguard")
    return table if isinstance(table, dict) else None


def _table(document: dict[str, Any], path: str) -> dict[str, Any] | None:
    table = _dig(document, "tool", "logguard")
    if table is None or isinstance(table, dict):
        return table
    raise ValueError(f"{path}: tool.logguard must be a table, written [tool.logguard]")


def _project_name(document: dict[str, Any]) -> str | None:
    name = _dig(document, "project", "name") or _dig(document, "tool", "poetry", "name")
    return name if isinstance(name, str) else None


def _read_if_valid(path: str) -> dict[str, Any] | None:
    try:
        return _read(path)
    except ValueError:
        return None


def _read(path: str) -> dict[str, Any]:
    try:
        return _parse(read_bytes(path))
    except OSError as error:
        raise_if_programs(error)
        raise ValueError(f"{path}: cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: not valid TOML: {error}") from None


@functools.lru_cache(maxsize=4)  # a guard() block in a loop reads the same each time
def _parse(data: bytes) -> dict[str, Any]:
    from . import toml  # which is slow to import

    # Windows PowerShell writes UTF-16.
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return toml.loads(data.decode("utf-16" if is_wide else "utf-8").lstrip("\ufeff"))


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
