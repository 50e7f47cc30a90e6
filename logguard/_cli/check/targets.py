"""What a name given to `logguard check` stands for.

It runs in the Python that is checked, and imports none of the packages.
"""

from __future__ import annotations

import importlib.metadata
import importlib.util
import json
import sys
from collections.abc import Iterable
from importlib.machinery import ModuleSpec, PathFinder, all_suffixes
from importlib.metadata import Distribution, PackagePath
from pathlib import Path, PurePath

from ..._base.frames import top_level
from ..._base.spelling import normal
from ..environment import TOOLS, name_of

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
    everything, unknown = installed() if with_installed else ([], [])
    exclude += [module for name in exclude for module in resolve(name)]
    survey = sys.prefix, version, named, everything, unknown, exclude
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


def installed() -> tuple[list[str], list[str]]:
    """Return every distribution's modules, and the distributions that do not say.

    The largest modules come first, so that no core is left idle while one of them ends.
    """
    sizes: dict[str, int] = {}
    unknown = set()
    for distribution in importlib.metadata.distributions():
        name = name_of(distribution)
        modules = [] if normal(name) in TOOLS else _modules_of(distribution)
        if modules is None:
            unknown.add(name)
        elif modules:
            sizes |= dict.fromkeys(modules, len(_read(distribution, "RECORD") or ""))
    largest_first = sorted(sizes.keys() - _STRAYS, key=lambda m: (-sizes[m], m))
    return largest_first, sorted(unknown)


def _modules_of(distribution: Distribution) -> list[str] | None:
    """Return a distribution's modules, or None if there is no telling."""
    top_level_text = _read(distribution, "top_level.txt")
    declared = (top_level_text or "").split()
    try:
        files = distribution.files or []
        modules = _outermost(files) or declared or _editable(distribution, files)
    except Exception:  # its RECORD is damaged
        return declared or None
    if modules:
        return modules
    is_listed = bool(files) or top_level_text is not None
    # A .pth file can bring in any module, unless it only declares a namespace.
    paths = [file for file in files if file.suffix == ".pth"]
    has_more = not all(file.name.endswith("-nspkg.pth") for file in paths)
    return [] if is_listed and not has_more else None


def _read(distribution: Distribution, file: str) -> str | None:
    try:
        return distribution.read_text(file)
    except (OSError, ValueError):
        return None


def _find(name: str) -> ModuleSpec | None:
    """Look in the working directory, and then on the path."""
    try:
        local = PathFinder.find_spec(name, [""]) if name.isidentifier() else None
        if local and local.origin:
            return local
        return importlib.util.find_spec(name) or local
    except (ImportError, ValueError, OSError):
        return None


def _outermost(files: Iterable[PurePath]) -> list[str]:
    """Return the outermost packages and modules of some files, below any namespace."""
    modules = set()
    for path in files:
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


def _editable(distribution: Distribution, files: list[PackagePath]) -> list[str]:
    """Return the modules in the folders that an editable install's .pth file names."""
    folders = set()
    for file in files:
        if file.suffix == ".pth":
            folders |= set(file.read_text().splitlines()) & set(sys.path)
    modules: set[str] = set()
    for folder in map(Path, folders):
        patterns = ["**/*.py"]
        if (folder / "pyproject.toml").exists():  # whose scripts must not be run
            patterns = ["*/__init__.py", f"{normal(name_of(distribution))}.py"]
        found = (path for pattern in patterns for path in folder.glob(pattern))
        modules.update(_outermost(path.relative_to(folder) for path in found))
    return sorted(modules - _STRAYS)
