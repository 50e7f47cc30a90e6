"""Which installed distribution a file belongs to.

importlib.metadata takes 40 ms to import, and has no lookup by file, so the few files needed are read here.
"""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from io import FileIO  # not open(), which a test may have mocked

from .._names import in_site_packages, inside, normal


class Distribution:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    @cached_property
    def name(self) -> str:
        return self._header("Name") or os.path.basename(self._folder).rpartition(".")[0].partition("-")[0]

    @cached_property
    def version(self) -> str | None:
        return self._header("Version")

    @cached_property
    def scripts(self) -> set[str]:
        section = self._read("entry_points.txt").partition("[console_scripts]")[2].partition("\n[")[0]
        return set(re.findall(r"^\s*([^\s=]+)\s*=", section, re.MULTILINE))

    @cached_property
    def top_level(self) -> set[str]:
        starts = {line.partition(b"/")[0] for line in self._listing().splitlines()}
        return {os.fsdecode(start.partition(b".")[0]) for start in starts} - {""}

    @cached_property
    def editable_root(self) -> str | None:
        if not re.search(r'"editable"\s*:\s*true', text := self._read("direct_url.json")):
            return None
        import json
        from urllib.parse import unquote, urlsplit

        path = unquote(urlsplit(json.loads(text)["url"]).path)
        return path.lstrip("/") if os.name == "nt" else path

    @functools.lru_cache(maxsize=4096)  # noqa: B019 (distributions live as long as the process)
    def holds(self, package: str) -> bool:
        """Whether it installed this package or module."""
        listing, path = self._listing(), os.fsencode(package.replace(".", "/"))
        starts = path + b"/", path + b"."
        return listing.startswith(starts) or any(b"\n" + start in listing for start in starts)

    def provides(self, name: str) -> bool:
        """As holds(), for a name that may run on into attributes, like `shop.celery.app`."""
        return self.holds(_package(os.path.dirname(self._folder), name.split(".")))

    def _listing(self) -> bytes:
        """Bytes, as torch's is over a megabyte. An egg-info, such as Debian's, lists only top-level names."""
        listing = self._bytes("RECORD") or b"".join(n + b"/\n" for n in self._bytes("top_level.txt").split())
        return listing.replace(b"\\", b"/")

    def _header(self, key: str) -> str | None:
        text = self._read("METADATA", 8192) or self._read("PKG-INFO", 8192)
        match = re.search(rf"^{key}:[ \t]*(\S+)", text, re.MULTILINE)
        return match and match.group(1)

    def _read(self, name: str, size: int = -1) -> str:
        return self._bytes(name, size).decode(errors="replace")

    def _bytes(self, name: str, size: int = -1) -> bytes:
        try:
            with FileIO(os.path.join(self._folder, name)) as file:
                return file.read(size)
        except OSError:
            return b""


class _Folder:
    """The distributions that are installed in one folder."""

    def __init__(self, path: str) -> None:
        # An egg-info anywhere else is what building a project leaves in its source.
        kinds = (".dist-info", ".egg-info") if in_site_packages(path) else ".dist-info"
        names = sorted(name for name in os.listdir(path) if name.endswith(kinds))
        self.all = {name: Distribution(os.path.join(path, name)) for name in names}
        self._by_name = {normal(name.rpartition(".")[0].partition("-")[0]): d for name, d in self.all.items()}

    @cached_property
    def _by_top_level(self) -> dict[str, list[Distribution]]:
        index: dict[str, list[Distribution]] = {}
        for distribution in self.all.values():
            for name in distribution.top_level:
                index.setdefault(name, []).append(distribution)
        return index

    def owner(self, package: str) -> Distribution | None:
        likely = self._by_name.get(normal(package))
        if likely and (likely.holds(package) or not likely.top_level):
            return likely
        return next(
            (d for d in self._by_top_level.get(package.partition(".")[0], ()) if d.holds(package)), None
        )

    @cached_property
    def editables(self) -> list[Distribution]:
        return [distribution for distribution in self.all.values() if distribution.editable_root]


def locate(module: str, file: str | None) -> tuple[str, str | None]:
    """A module's package, which is below any namespace package, and the folder that its name starts from."""
    parts = module.split(".")
    if not file or not os.path.isabs(file):
        return parts[0], None
    base = file
    for _ in range(len(parts) + os.path.basename(file).startswith("__init__.")):
        base = os.path.dirname(base)
    by_name = file[len(base) :].lstrip("/\\").startswith(parts[0])  # and not by path, under any name
    return (_package(base, parts), base) if by_name else (parts[0], None)


def _package(base: str, parts: list[str]) -> str:
    depth = next((n for n in range(1, len(parts)) if _is_package(os.path.join(base, *parts[:n]))), len(parts))
    return ".".join(parts[:depth])


def installed(module: str, file: str | None) -> Distribution | None:
    """The distribution whose installer put the file where it is."""
    package, base = locate(module, file)
    if not base and file and (match := re.match(r"(.*-packages)[/\\]([^/\\.]+)", file)):
        base, package = match.groups()
    folder = _folder(base) if base else None
    return folder.owner(package) if folder else None


def editable(file: str | None) -> Distribution | None:
    holders = [d for d in _editables() if file and inside(file, d.editable_root or "")]
    return max(holders, key=lambda d: len(d.editable_root or ""), default=None)


def find(module: str, file: str | None) -> Distribution | None:
    if distribution := installed(module, file):
        return distribution
    # An editable project's folder also holds scripts, tests and plug-ins, which are not part of it.
    package, base = locate(module, file)
    return (
        editable(file) if base and (package != module or _is_package(os.path.join(base, package))) else None
    )


def _editables() -> Iterator[Distribution]:
    for entry in sys.path[:]:
        if isinstance(entry, str) and in_site_packages(entry) and (folder := _folder(entry)):
            yield from folder.editables


def _folder(path: str) -> _Folder | None:
    try:
        return _read_folder(path, os.stat(path).st_mtime_ns)  # a notebook may install more as it runs
    except OSError:
        return None


@functools.lru_cache(maxsize=64)
def _read_folder(path: str, modified: int) -> _Folder:
    return _Folder(path)


@functools.lru_cache(maxsize=1024)
def _is_package(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in ("__init__.py", "__init__.pyc"))
