"""Finds and reads pyproject.toml."""

from __future__ import annotations

import functools
import sys

from .._base.frames import raise_if_programs
from .._base.paths import TABLE_NAMES, may_hold_settings, read_bytes, upward
from .._base.unmocked import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Pyproject:
    """The file that holds the settings, or else the nearest one.

    It is no NamedTuple, since install() can do without importing `typing`.
    """

    def __init__(
        self,
        path: str,
        project: str | None = None,
        table: dict[str, Any] | None = None,
        heading: str = "[tool.logguard]",
    ) -> None:
        self.path = path
        self.project = project  # the name that the nearest file gives
        self.table = table  # the settings, if it has any
        self.heading = heading  # as the file spells it

    @property
    def folder(self) -> str:
        """Return the folder from which the file's paths start."""
        return os.path.dirname(self.path)


def nearest(start: str | None) -> str | None:
    """Return the path of the nearest pyproject.toml, from a folder upward."""
    paths = (os.path.join(folder, "pyproject.toml") for folder in upward(start))
    return next(filter(os.path.isfile, paths), None)


def find(start: str | None, inherited: str | None = None) -> Pyproject | None:
    """Return the settings for a folder. Raises ValueError, naming the file.

    If the folder has none, they are those of the `inherited` file, if that is given.
    """
    own = _search(start)
    if not inherited or (own and own.table is not None):
        return own
    other = _search(os.path.dirname(inherited))
    if own and other and other.table is not None:
        return Pyproject(other.path, own.project, other.table, other.heading)
    return own or other


def _search(start: str | None) -> Pyproject | None:
    """Look for settings from a folder upward.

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
        if may_hold_settings(path):
            found = _with_table(_read(path), path)
            if found.table is not None:
                return Pyproject(path, project, found.table, found.heading)
        if os.path.exists(os.path.join(folder, ".git")):
            break
    return None if document is None else Pyproject(first, project)


def settings_in(path: str) -> Pyproject:
    """Return one file's settings, as far as they can be read. It is for advice."""
    try:
        return _with_table(_read(path), path)
    except ValueError:
        return Pyproject(path)


def _with_table(document: dict[str, Any], path: str) -> Pyproject:
    names = [name for name in TABLE_NAMES if _dig(document, "tool", name) is not None]
    if not names:
        return Pyproject(path)
    if len(names) > 1:
        both = f"[tool.{names[0]}] and [tool.{names[1]}]"
        raise ValueError(f"{path}: it has both {both}; merge them into the first")
    name = f"tool.{names[0]}"
    table = document["tool"][names[0]]
    if not isinstance(table, dict):
        raise ValueError(f"{path}: {name} must be a table, written [{name}]")
    return Pyproject(path, table=table, heading=f"[{name}]")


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
    except ImportError:  # in a Python that has only been lent logguard
        raise ValueError(f"{path}: cannot be read: Python 3.10 needs tomli") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path}: cannot be read: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: not valid TOML: {error}") from None


@functools.lru_cache(maxsize=4)  # a guard() block in a loop reads the same each time
def _parse(data: bytes) -> dict[str, Any]:
    # These are slow to import.
    if sys.version_info >= (3, 11):
        from tomllib import loads
    else:
        from tomli import loads

    return loads(data.decode("utf-8-sig"))


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
