"""What a name given to `logguard check` stands for."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import sys
from importlib.machinery import ModuleSpec, PathFinder, all_suffixes
from pathlib import Path

from .._names import normal


def resolve(name: str) -> list[str]:
    """The module of that name if there is one, or else the distribution's. It imports nothing."""
    if not name:  # on 3.10 it would match any distribution
        return []
    spec = _find(name.partition(".")[0])
    if spec and spec.origin and "-" not in name:
        return [name]
    try:
        distribution = importlib.metadata.distribution(name)
    except (importlib.metadata.PackageNotFoundError, ValueError):
        return [name] if spec else []
    named = (distribution.read_text("top_level.txt") or "").split()
    return _listed(distribution) or named or _editable(distribution) or [normal(name)]


def _find(name: str) -> ModuleSpec | None:
    try:
        local = PathFinder.find_spec(name, [""]) if name.isidentifier() else None
        return local if local and local.origin else importlib.util.find_spec(name) or local
    except (ImportError, ValueError, OSError):
        return None


def _listed(distribution: importlib.metadata.Distribution) -> list[str]:
    """Its outermost packages and modules, which are below any namespace package that it shares."""
    paths = [path for path in distribution.files or () if path.name.endswith(tuple(all_suffixes()))]
    modules = {(*path.parts[:-1], path.name.partition(".")[0]) for path in paths}
    modules = {parts[:-1] if parts[-1] == "__init__" else parts for parts in modules}
    outermost = (m for m in modules if m and not any(m[:depth] in modules for depth in range(1, len(m))))
    names = (".".join(parts) for parts in outermost if all(map(str.isidentifier, parts)))
    return sorted(
        name for name in names if not name.startswith(("__editable__", "_editable_impl", "__main__"))
    )


def _editable(distribution: importlib.metadata.Distribution) -> list[str]:
    """An editable install lists only a .pth file, which names its source folder."""
    files = [Path(str(path.locate())) for path in distribution.files or () if path.suffix == ".pth"]
    folders = [Path(line) for file in files for line in file.read_text().splitlines() if line in sys.path]
    packages = [init.parent.name for folder in folders for init in folder.glob("*/__init__.py")]
    return sorted(set(packages) - {"test", "tests"})
