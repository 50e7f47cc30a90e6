"""Which installed distribution a file belongs to.

importlib.metadata takes 40 ms to import and has no lookup by file, so the few files
that are needed are read here.
"""

from __future__ import annotations

import functools
import os
import re
import sys
from typing import Any
from urllib.parse import unquote, urlsplit

from .._base.cached import cached_property
from .._base.frames import raise_if_programs
from .._base.paths import in_site_packages, inside, read_bytes, upward
from .._base.spelling import normal
from .packages import Code, is_package, locate, package_in

_HEADER_BYTES = 8192


class Distribution:
    """One `.dist-info` or `.egg-info` folder."""

    def __init__(self, site: _Site, folder: str) -> None:
        self._site = site
        self._folder = folder
        self.folder_name = folder.rpartition(".")[0].partition("-")[0]

    @cached_property
    def name(self) -> str:
        """Return its name, as its authors spell it."""
        return self._header("Name") or self.folder_name

    @cached_property
    def version(self) -> str | None:
        """Return its version."""
        return self._header("Version")

    @cached_property
    def commands(self) -> set[str]:
        """Return the names of the distribution's console scripts and GUI scripts."""
        text = self._read("entry_points.txt").decode(errors="replace")
        names = set()
        for heading in "[console_scripts]", "[gui_scripts]":
            section = text.partition(heading)[2].partition("\n[")[0]
            names.update(re.findall(r"^\s*([^\s=]+)\s*=", section, re.MULTILINE))
        return names

    @functools.lru_cache(maxsize=256)  # noqa: B019 (it lives as long as the process)
    def has_script(self, path: str) -> bool:
        """Return whether the distribution installed a script, as `scripts=` does."""
        folder, name = os.path.split(path)
        if os.path.basename(folder) not in ("bin", "Scripts"):
            return False
        entry = f"../{os.path.basename(folder)}/{name},"
        return os.fsencode(entry) in self._listing()

    @cached_property
    def top_level(self) -> set[str]:
        """Return the names that it installed at the top of site-packages."""
        starts = {line.partition(b"/")[0] for line in self._listing().splitlines()}
        return {os.fsdecode(start.partition(b".")[0]) for start in starts} - {""}

    @cached_property
    def source(self) -> str | None:
        """Return the local folder or file that the distribution was installed from."""
        url = self._direct_url.get("url", "")
        if not url.startswith("file:"):
            return None
        path = urlsplit(url).path
        if os.name != "nt":
            # url2pathname() would do the same, but it imports ssl, which breaks a
            # program that has yet to be patched by gevent.
            return unquote(path)
        from urllib.request import url2pathname

        return url2pathname(path)

    @property
    def is_editable(self) -> bool:
        """Return whether its code runs from its source folder."""
        return bool(self._direct_url.get("dir_info", {}).get("editable"))

    @functools.lru_cache(maxsize=4096)  # noqa: B019 (it lives as long as the process)
    def holds(self, package: str) -> bool:
        """Return whether the distribution installed a package or a module."""
        listing = b"\n" + self._listing()
        line_start = b"\n" + os.fsencode(package.replace(".", "/"))
        return line_start + b"/" in listing or line_start + b"." in listing

    @functools.lru_cache(maxsize=4096)  # noqa: B019 (it lives as long as the process)
    def has_file(self, path: str) -> bool:
        """Return whether its RECORD lists a file, given from site-packages down."""
        line_start = b"\n" + os.fsencode(path.replace(os.sep, "/")) + b","
        return line_start in b"\n" + self._listing()

    def is_named_after(self, module: str) -> bool:
        """Return whether it has the name of a module's top package."""
        return normal(self.name) == normal(module.partition(".")[0])

    def provides(self, name: str) -> bool:
        """As `holds()`, for a name that may end in attributes: `shop.celery.app`."""
        return self.holds(package_in(self._site.path, name))

    @cached_property
    def _direct_url(self) -> dict[str, Any]:
        data = self._read("direct_url.json")
        if not data:
            return {}
        from .._base.json_text import from_json

        try:
            return dict(from_json(data.decode()))
        except (TypeError, ValueError):
            return {}

    def _listing(self) -> bytes:
        """Return its files, as bytes, since torch's list is over a megabyte."""
        record = self._read("RECORD")
        if record:
            return record.replace(b"\\", b"/")
        # An egg-info, such as Debian's, has only the top-level names.
        return b"".join(name + b"/\n" for name in self._read("top_level.txt").split())

    def _header(self, key: str) -> str | None:
        data = self._read("METADATA", _HEADER_BYTES)
        data = data or self._read("PKG-INFO", _HEADER_BYTES)
        text = data.decode(errors="replace")
        match = re.search(rf"^{key}:[ \t]*(\S+)", text, re.MULTILINE)
        return match.group(1) if match else None

    def _read(self, name: str, size: int = -1) -> bytes:
        try:
            return self._site.read(f"{self._folder}/{name}", size)
        except (OSError, KeyError) as error:
            raise_if_programs(error)
            return b""


class _Site:
    """A folder in which distributions are installed."""

    def __init__(self, path: str) -> None:
        self.path = path
        endings: tuple[str, ...] = (".dist-info",)
        if in_site_packages(path):  # any other egg-info is what a build has left behind
            endings += (".egg-info",)
        folders = sorted(name for name in self.names() if name.endswith(endings))
        self._all = [Distribution(self, folder) for folder in folders]
        self._by_name = {normal(found.folder_name): found for found in self._all}

    def names(self) -> list[str]:
        return os.listdir(self.path)

    def read(self, name: str, size: int) -> bytes:
        return read_bytes(os.path.join(self.path, name), size)

    def owner(self, package: str, file: str) -> Distribution | None:
        """Return the distribution that lists a file, or else one that has its package.

        Several may share a package, as dbt-core and dbt-adapters do.
        """
        path = os.path.relpath(file, self.path)
        namesake = self._by_name.get(normal(package))
        if namesake and namesake.has_file(path):
            return namesake  # the usual case, which spares reading every RECORD
        candidates = self._by_top_level.get(package.partition(".")[0], [])
        for found in candidates:
            if found.has_file(path):
                return found
        if namesake and (namesake.holds(package) or not namesake.top_level):
            return namesake
        return next((found for found in candidates if found.holds(package)), None)

    @cached_property
    def editables(self) -> list[Distribution]:
        return [found for found in self._all if found.is_editable]

    @cached_property
    def _by_top_level(self) -> dict[str, list[Distribution]]:
        index: dict[str, list[Distribution]] = {}
        for distribution in self._all:
            for name in distribution.top_level:
                index.setdefault(name, []).append(distribution)
        return index


class _ZippedSite(_Site):
    """The same in a zip file, such as a zipapp, which is opened for each read."""

    def __init__(self, path: str, archive: str) -> None:
        self._archive = archive
        self._prefix = os.path.join(path, "")[len(archive) + 1 :].replace(os.sep, "/")
        super().__init__(path)

    def names(self) -> list[str]:
        import zipfile

        if not zipfile.is_zipfile(self._archive):
            return []
        with zipfile.ZipFile(self._archive) as archive:
            folder = zipfile.Path(archive, self._prefix)
            return [entry.name for entry in folder.iterdir()]

    def read(self, name: str, size: int) -> bytes:
        import zipfile

        with zipfile.ZipFile(self._archive) as archive:
            return archive.read(self._prefix + name)


def installed(code: Code) -> Distribution | None:
    """Return the distribution whose installer put the file where it is."""
    package, base = locate(*code)
    if not base and code.file:
        match = re.match(r"(.*-packages)[/\\]([^/\\.]+)", code.file)
        if match:
            base, package = match.groups()
    site = _site(base) if base else None
    return site.owner(package, code.file) if site and code.file else None


def editable(file: str | None) -> Distribution | None:
    """Return the innermost editable distribution whose source folder holds a file."""
    if not file:
        return None
    folders = [entry for entry in map(str, sys.path) if in_site_packages(entry)]
    holders = {}
    for site in filter(None, map(_site, folders)):
        for found in site.editables:
            if found.source and inside(file, found.source):
                holders[found.source] = found
    return holders[max(holders, key=len)] if holders else None


def find(code: Code) -> Distribution | None:
    """Return the distribution that a module is part of, installed in either way."""
    distribution = installed(code)
    if distribution:
        return distribution
    # An editable project's folder also holds scripts, tests and plug-ins.
    package, base = locate(*code)
    if not base:
        return None
    is_in_package = package != code.module or is_package(os.path.join(base, package))
    return editable(code.file) if is_in_package else None


def library_name(code: Code) -> str:
    """Return a module's distribution with its version, or else the module."""
    distribution = find(code)
    if not distribution:
        return code.module
    return " ".join(filter(None, [distribution.name, distribution.version]))


def are_kin(first: Code, second: Code) -> bool:
    """Return whether two modules are of one package or one distribution."""
    if locate(*first).package == locate(*second).package:
        return True
    distribution = installed(first)
    return distribution is not None and distribution is installed(second)


def _site(path: str) -> _Site | None:
    # Inside a zip file, the nearest path that exists is that file's.
    existing = next(filter(os.path.exists, upward(path)), path)
    try:
        return _read_site(path, existing, os.stat(existing).st_mtime_ns)
    except OSError as error:
        raise_if_programs(error)
        return None


@functools.lru_cache(maxsize=64)
def _read_site(path: str, existing: str, modified: int) -> _Site:
    """Read a folder. `modified` outdates the cache: a notebook installs as it runs."""
    return _ZippedSite(path, existing) if os.path.isfile(existing) else _Site(path)
