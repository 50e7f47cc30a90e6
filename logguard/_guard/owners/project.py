"""The project: the folders in which the user's own code is kept."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from ..._base.frames import raise_if_programs, top_level
from ..._base.paths import read_bytes, upward
from ..._base.unmocked import os, re
from .packages import is_package

# `name="shop"` in setup.py, or `name = shop` on a line of setup.cfg.
_NAME_PATTERNS = {
    "setup.py": rb"""setup\((?:[^()]|\([^()]*\))*?\bname\s*=\s*["']([\w.-]+)["']""",
    "setup.cfg": rb"(?m)^\[metadata\][^\[]*?^name\s*=\s*([\w.-]+)",
}


def folders(starts: Iterable[str]) -> set[str]:
    """Return each start, widened to the nearest folder with pyproject.toml or .git."""
    return {_nearest_with(start, "pyproject.toml", ".git") or start for start in starts}


def is_source(source: str, package: str, starts: Iterable[str]) -> bool:
    """Return whether a package's source is the project, or a wheel built there."""
    projects = {_buildable_around(start) for start in starts}
    source = os.path.realpath(source)
    if source in projects:
        return True
    project, folder = os.path.split(os.path.dirname(source))
    return folder == "dist" and project in projects and _may_build(project, package)


def _may_build(project: str, package: str) -> bool:
    """`pip wheel -w dist .` also puts the wheel of every dependency into dist/."""
    name = top_level(package)
    places = [os.path.join(project, folder) for folder in ("", "src", "lib")]
    paths = [
        os.path.join(place, entry)
        for place in filter(os.path.isdir, places)
        for entry in os.listdir(place)
    ]
    if any(os.path.basename(path) in (name, f"{name}.py") for path in paths):
        return True
    # With no name and no package in sight, nothing tells the project's wheel apart.
    is_nameless = not setuptools_name(project)
    has_setup_script = os.path.isfile(os.path.join(project, "setup.py"))
    packages = {os.path.basename(path) for path in paths if is_package(path)}
    return has_setup_script and is_nameless and packages <= {"test", "tests"}


@functools.lru_cache(maxsize=16)
def setuptools_name(start: str) -> str | None:
    """Return the name that the project's setup.py or setup.cfg spells out."""
    folder = _buildable_around(start)
    if not folder:
        return None
    for file, pattern in _NAME_PATTERNS.items():
        try:
            match = re.search(pattern, read_bytes(os.path.join(folder, file)))
        except OSError as error:
            raise_if_programs(error)
            continue
        if match:
            return match.group(1).decode()
    return None


def _buildable_around(start: str) -> str | None:
    return _nearest_with(os.path.realpath(start), "pyproject.toml", *_NAME_PATTERNS)


@functools.lru_cache(maxsize=32)
def _nearest_with(start: str, *names: str) -> str | None:
    for folder in upward(start):
        if any(os.path.exists(os.path.join(folder, name)) for name in names):
            return folder
    return None
