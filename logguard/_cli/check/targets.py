"""What a name given to `logguard check` stands for.

It runs in the Python that is checked, and imports none of the packages.
"""

from __future__ import annotations

import importlib.metadata
import importlib.util
import json
import sys
from importlib.machinery import ModuleSpec, PathFinder, all_suffixes
from importlib.metadata import Distribution
from pathlib import Path

from ..._base.frames import top_level
from ..._base.spelling import normal
from ..environment import TOOLS

# What an editable install puts in site-packages, and what is only ever run.
_NOT_IMPORTED = ("__editable__", "_editable_impl", "__main__")

# What careless wheels leave at the top of site-packages.
_STRAYS = {"conftest", "setup", "test", "tests"}


def main() -> None:
    """Answer the job in the folder that the last argument names, with a `Survey`."""
    folder = Path(sys.argv.pop())
    names, with_installed, exclude = json.loads((folder / "job").read_text())
    named = {name: resolve(name) for name in names}
    version = sys.version.split()[0]
    everything = installed() if with_installed else []
    exclude += [module for name in exclude for module in resolve(name)]
    survey = sys.prefix, version, named, everything, exclude
    (folder / "survey").write_text(json.dumps(survey))


def resolve(name: str) -> list[str]:
    """Return the module of that name if there is one, or else the distribution's."""
    if not name:  # on 3.10 it would match any distribution
        return []
    spec = _find(top_level(name))
    if spec and spec.origin and "-" not in name:
        return [name]
    try:
        distribution = importlib.metadata.distribution(name)
    except (importlib.metadata.PackageNotFoundError, ValueError):
        return [name] if spec else []
    return _modules_of(distribution) or [normal(name)]


def installed() -> list[str]:
    """Return the modules of every distribution in this environment.

    The largest come first, so that no core is left idle while one of them ends.
    """
    sizes = {}
    for distribution in importlib.metadata.distributions():
        if normal(distribution.metadata["Name"] or "") not in TOOLS:
            size = len(distribution.read_text("RECORD") or "")
            sizes.update(dict.fromkeys(_modules_of(distribution), size))
    return sorted(sizes.keys() - _STRAYS, key=lambda module: (-sizes[module], module))


def _modules_of(distribution: Distribution) -> list[str]:
    declared = (distribution.read_text("top_level.txt") or "").split()
    try:
        return _listed(distribution) or declared or _editable(distribution)
    except (TypeError, ValueError):  # its RECORD is damaged
        return declared or [normal(distribution.metadata["Name"] or "")]


def _find(name: str) -> ModuleSpec | None:
    """Look in the working directory, and then on the path."""
    try:
        local = PathFinder.find_spec(name, [""]) if name.isidentifier() else None
        if local and local.origin:
            return local
        return importlib.util.find_spec(name) or local
    except (ImportError, ValueError, OSError):
        return None


def _listed(distribution: Distribution) -> list[str]:
    """Return its outermost packages and modules, below any namespace that it shares."""
    modules = set()
    for path in distribution.files or ():
        is_module = path.name.endswith(tuple(all_suffixes()))
        if is_module and "__pycache__" not in path.parts:
            stem = path.name.partition(".")[0]
            folders = path.parts[:-1]
            modules.add(folders if stem == "__init__" else (*folders, stem))
    names = []
    for parts in modules:
        is_inner = any(parts[:depth] in modules for depth in range(1, len(parts)))
        if parts and not is_inner and all(map(str.isidentifier, parts)):
            names.append(".".join(parts))
    return sorted(name for name in names if not name.startswith(_NOT_IMPORTED))


def _editable(distribution: Distribution) -> list[str]:
    """Return the packages in the folders that an editable install's .pth file names."""
    packages = set()
    for path in distribution.files or ():
        if path.suffix != ".pth" or not Path(str(path.locate())).is_file():
            continue
        lines = path.read_text().splitlines()
        for folder in set(lines) & set(sys.path):
            packages |= {
                init.parent.name for init in Path(folder).glob("*/__init__.py")
            }
    return sorted(packages - _STRAYS)
