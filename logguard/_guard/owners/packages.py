"""Which package a module belongs to, going by where its file lies."""

from __future__ import annotations

import functools
from typing import NamedTuple

from ..._base.unmocked import os


class Code(NamedTuple):
    """A module, and the file that it was loaded from."""

    module: str
    file: str | None


class Location(NamedTuple):
    """A module's package, which is below any namespace package.

    `base` is the folder that its name starts from. It is None for a module that was
    loaded by path, under a name of the loader's choosing.
    """

    package: str
    base: str | None


def locate(module: str, file: str | None) -> Location:
    """Return where a module lies."""
    parts = module.split(".")
    if not file or not os.path.dirname(file):
        return Location(parts[0], None)
    base = file = os.path.abspath(file)  # a zipapp's files may be relative
    if os.path.basename(file).startswith("__init__."):
        base = os.path.dirname(base)
    for _ in parts:
        base = os.path.dirname(base)
    relative = file[len(base) :].lstrip("/\\")
    if not relative.startswith(parts[0]):
        return Location(parts[0], None)
    return Location(package_in(base, module), base)


def package_in(base: str, name: str) -> str:
    """Return the outermost regular package in a dotted name, or else the whole name."""
    parts = name.split(".")
    for depth in range(1, len(parts)):
        if is_package(os.path.join(base, *parts[:depth])):
            return ".".join(parts[:depth])
    return name if os.path.isdir(base) else parts[0]


@functools.lru_cache(maxsize=1024)
def is_package(folder: str) -> bool:
    """Return whether a folder has an `__init__` module."""
    names = "__init__.py", "__init__.pyc"
    return any(os.path.isfile(os.path.join(folder, name)) for name in names)
