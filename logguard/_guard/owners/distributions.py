"""Which installed distribution a file belongs to.

This runs inside the guarded program, and so does without importlib.metadata. That would
load some sixty standard modules, such as `email`, whose names the program may be using
for its own. It reads through functions that tests mock, and raises for an odd file.
"""

from __future__ import annotations

import functools
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from typing import Any

from ..._base.cached import cached_property
from ..._base.folders import in_site_packages, inside
from ..._base.frames import raise_if_programs, top_level, within
from ..._base.grouping import grouped
from ..._base.paths import read_bytes, upward
from ..._base.spelling import normal
from ..._base.unmocked import os, re
from .packages import Code, is_package, locate, package_in

_COMMAND_GROUPS = ("[console_scripts]", "[gui_scripts]")


class Distribution:
    """One `.dist-info` or `.egg-info` in `site`. Any of its files may be broken.

    `label` is the name that its folder gives it, and `read` returns one of its files.
    """

    def __init__(
        self, site: str, label: str, read: Callable[[str], str | None]
    ) -> None:
        self._site = site
        self.label = label
        self._read = read

    @cached_property
    def name(self) -> str:
        """Return the distribution's name, as the authors spell it."""
        return self._header("name") or self.label

    @cached_property
    def version(self) -> str | None:
        """Return the distribution's version."""
        return self._header("version")

    @cached_property
    def commands(self) -> dict[str, str]:
        """Return the module that each console script and GUI script runs."""
        commands = {}
        group = ""
        for line in map(str.strip, self.read("entry_points.txt").splitlines()):
            name, equals, target = line.partition("=")
            if line.startswith("["):
                group = line
            elif equals and group in _COMMAND_GROUPS and line[0] not in "#;":
                commands[name.strip()] = target.partition(":")[0].strip()
        return commands

    @cached_property
    def top_names(self) -> set[str]:
        """Return the names that the distribution has at the top of the site."""
        return set(re.findall(r"\n(\w[^/.,\n]*)", f"\n{self.listing()}"))

    @cached_property
    def source(self) -> str | None:
        """Return the local folder or file that the distribution came from."""
        url = str(self._direct_url.get("url"))
        return _path_in(url) if url.startswith("file://") else None

    @property
    def is_editable(self) -> bool:
        """Return whether the code runs from the source folder."""
        details = self._direct_url.get("dir_info")
        return isinstance(details, dict) and bool(details.get("editable"))

    def is_named_after(self, module: str) -> bool:
        """Return whether the distribution has the name of a module's top package."""
        return normal(self.name) == normal(top_level(module))

    def has_script(self, path: str) -> bool:
        """Return whether a script of that name is listed, as after `scripts=`."""
        folder, name = os.path.split(path)
        kind = os.path.basename(folder)
        return kind in ("bin", "Scripts") and f"../{kind}/{name}," in self.listing()

    def has_command_in(self, package: str) -> bool:
        """Return whether one of the commands runs a package's code."""
        return any(within(module, package) for module in self.commands.values())

    def holds(self, package: str) -> bool:
        """Return whether the distribution has installed a package or a module."""
        path = package.replace(".", "/")
        is_there = top_level(package) in self.top_names
        return is_there and (self.lists(f"{path}/") or self.lists(f"{path}."))

    def provides(self, name: str) -> bool:
        """As `holds()`, for a name that may end in attributes: `shop.celery.app`."""
        return self.holds(package_in(self._site, name))

    @functools.lru_cache(maxsize=4096)  # noqa: B019 (it lives as long as the process)
    def lists(self, start: str) -> bool:
        """Return whether a line of the listing starts with some text."""
        return f"\n{start}" in f"\n{self.listing()}"

    def listing(self) -> str:
        """Return the list of files as one text. To parse torch's takes a second."""
        record = self.read("RECORD").replace("\\", "/")
        # An egg-info, such as Debian's, has only the top-level names.
        return record or "".join(
            f"{name}/\n" for name in self.read("top_level.txt").split()
        )

    def read(self, name: str) -> str:
        """Return a metadata file, or "" if that is missing or cannot be read."""
        try:
            return self._read(name) or ""
        except Exception as error:
            raise_if_programs(error)
            return ""

    def _header(self, key: str) -> str | None:
        for line in (self.read("METADATA") or self.read("PKG-INFO")).splitlines():
            if not line:  # the description follows
                break
            name, _, value = line.partition(":")
            if name.lower() == key:
                return value.strip() or None
        return None

    @cached_property
    def _direct_url(self) -> dict[str, Any]:
        text = self.read("direct_url.json")
        if not text:
            return {}
        from ..._base.json_text import from_json

        try:
            return dict(from_json(text))
        except (TypeError, ValueError, RecursionError):
            return {}


def _path_in(url: str) -> str | None:
    """Return the path in a `file://` URL. url2pathname() would load ssl and email."""
    _, _, path = url.removeprefix("file://").partition("/")
    if "%" in path:
        from urllib.parse import unquote

        path = unquote(path)
    if not path or "\0" in path:
        return None
    return os.path.normpath(path if os.name == "nt" else f"/{path}")


def installed(code: Code) -> Distribution | None:
    """Return the distribution whose installer put the file where it is.

    Several may share a package, as dbt-core and dbt-adapters do.
    """
    package, site = locate(*code)
    if not site:
        match = re.match(r"(.*-packages)[/\\]([^/\\.]+)", code.file or "")
        site, package = match.groups() if match else (None, package)
    if not site or not code.file:
        return None
    line = os.path.relpath(code.file, site).replace(os.sep, "/") + ","
    namesakes = _in_site(site).get(normal(package), [])
    for found in namesakes:  # the usual case, which spares reading every listing
        if found.lists(line):
            return found
    everything = _all_in(site)
    holders = [found for found in everything if found.holds(package)]
    listers = [found for found in holders if found.lists(line)]
    namesakes = [
        found for found in namesakes if found.holds(package) or not found.top_names
    ]
    # A listing is optional. Without one, only its commands say what it has installed.
    runners = [
        found
        for found in everything
        if not found.top_names and found.has_command_in(package)
    ]
    return next(iter(listers + namesakes + holders + runners), None)


def editable(file: str | None) -> Distribution | None:
    """Return the innermost editable distribution whose source folder holds a file."""
    holders = {
        found.source: found
        for site in filter(in_site_packages, map(str, sys.path))
        for found in _all_in(site)
        if file and found.is_editable and found.source and inside(file, found.source)
    }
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
    if not distribution or not distribution.name:
        return code.module
    return " ".join(filter(None, [distribution.name, distribution.version]))


def are_kin(first: Code, second: Code) -> bool:
    """Return whether two modules are of one package or one distribution."""
    if locate(*first).package == locate(*second).package:
        return True
    its, others = installed(first), installed(second)
    return its is not None and others is not None and its.name == others.name


def _all_in(site: str) -> list[Distribution]:
    return [found for namesakes in _in_site(site).values() for found in namesakes]


def _in_site(site: str) -> dict[str, list[Distribution]]:
    """Return the distributions in a folder, by the normal spelling of their names."""
    try:
        # Inside a zip file, the nearest path that exists is that file's.
        existing = next(filter(os.path.exists, upward(site)), site)
        return _read_site(site, existing, os.stat(existing).st_mtime_ns)
    except Exception as error:  # which must not cost a finding
        raise_if_programs(error)
        return {}


@functools.lru_cache(maxsize=256)
def _read_site(
    site: str, existing: str, modified: int
) -> dict[str, list[Distribution]]:
    """Read a site. `modified` outdates the cache: a notebook installs as it runs."""
    found = _in_zip(site) if os.path.isfile(existing) else _in_folder(site)
    return grouped(found, lambda one: normal(one.label or one.name))


def _in_folder(site: str) -> Iterator[Distribution]:
    # Outside site-packages, an egg-info is what a build has left behind.
    kinds = (".dist-info", ".egg-info") if in_site_packages(site) else (".dist-info",)
    for entry in sorted(os.listdir(site)):
        stem, extension = os.path.splitext(entry)
        if entry == "EGG-INFO":  # the site is an egg, and has the name
            stem, extension = os.path.basename(site), ".egg-info"
        if extension.lower() in kinds:
            read = functools.partial(_read_file, os.path.join(site, entry))
            yield Distribution(site, stem.partition("-")[0], read)


def _read_file(info: str, name: str) -> str:
    is_lone_file = name == "PKG-INFO" and os.path.isfile(info)  # as distutils wrote it
    path = info if is_lone_file else os.path.join(info, name)
    return read_bytes(path).removeprefix(BOM_UTF8).decode(errors="replace")


def _in_zip(site: str) -> Iterator[Distribution]:
    from importlib import metadata

    for found in metadata.distributions(path=[site]):
        distribution = Distribution(site, "", found.read_text)
        if in_site_packages(site) or distribution.read("METADATA"):
            yield distribution
