"""Lists the modules directly below a package."""

from __future__ import annotations

import os
import pkgutil
import sys
from typing import Any


def submodules(name: str, package: Any) -> list[str]:
    """Return the full names of an imported package's modules, except `__main__`."""
    try:
        folders = [folder for folder in package.__path__ if isinstance(folder, str)]
    except Exception:  # it is no package, or has put another object in its place
        return []
    # An alias of a package around it would lead round in a circle.
    around = _folders_around(name)
    folders = [folder for folder in folders if os.path.realpath(folder) not in around]
    names = {found.name for found in pkgutil.iter_modules(folders)}
    for folder in filter(os.path.isdir, folders):
        for entry in os.listdir(folder):
            if _holds_modules(os.path.join(folder, entry)):
                names.add(entry)
    names.discard("__main__")
    return [f"{name}.{child}" for child in sorted(names)]


def _folders_around(name: str) -> set[str]:
    folders: set[str] = set()
    while "." in name:
        name = name.rpartition(".")[0]
        paths = getattr(sys.modules.get(name), "__path__", ())
        folders.update(map(os.path.realpath, paths))
    return folders


def _holds_modules(path: str) -> bool:
    """Return whether it is a folder of modules, even one that pkgutil skips."""
    if os.path.islink(path):
        return False
    if not os.path.basename(path).isidentifier():
        return os.path.isfile(os.path.join(path, "__init__.py"))
    files = (file for _, _, names in os.walk(path) for file in names)
    return any(file.endswith(".py") for file in files)
