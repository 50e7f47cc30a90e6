"""Which installed distribution a file belongs to.

importlib.metadata finds and reads them, but it has no lookup by file.
"""

from __future__ import annotations

import functools
import os
import re
import sys
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from ..._base.cached import cached_property
from ..._base.frames import raise_if_programs, top_level
from ..._base.json_text import from_json
from ..._base.paths import in_site_packages, inside, upward
from ..._base.spelling import normal
from .packages import Code, is_package, locate, package_in

if TYPE_CHECKING:
    from importlib import metadata


class Distribution:
    """One `.dist-info` or `.egg-info` folder in `site`."""

    def __init__(self, site: str, found: metadata.Distribution) -> None:
        self._site = site
        self._found = found

    @cached_property
    def name(self) -> str:
        """Return its name, as its authors spell it."""
        return self._header("Name") or ""

    @cached_property
    def version(self) -> str | None:
        """Return its version."""
        return self._header("Version")

    @cached_property
    def commands(self) -> set[str]:
        """Return the names of its console scripts and GUI scripts."""
        groups = "console_scripts", "gui_scripts"
        return {
            entry.name for entry in self._found.entry_points if entry.group in groups
        }

    @cached_property
    def top_names(self) -> set[str]:
        """Return the names that it installed at the top of its site."""
        return {
            top_level(line.partition("/")[0]) for line in self.listing().splitlines()
        }

    @cached_property
    def source(self) -> str | None:
        """Return the local folder or file that it was installed from."""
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

    def is_named_after(self, module: str) -> bool:
        """Return whether it has the name of a module's top package."""
        return normal(self.name) == normal(top_level(module))

    def has_script(self, path: str) -> bool:
        """Return whether it installed a script of that name, as `scripts=` does."""
        folder, name = os.path.split(path)
        kind = os.path.basename(folder)
        return kind in ("bin", "Scripts") and f"../{kind}/{name}," in self.listing()

    def holds(self, package: str) -> bool:
        """Return whether it installed a package or a module."""
        path = package.replace(".", "/")
        is_there = top_level(package) in self.top_names
        return is_there and (self.lists(f"{path}/") or self.lists(f"{path}."))

    def provides(self, name: str) -> bool:
        """As `holds()`, for a name that may end in attributes: `shop.celery.app`."""
        return self.holds(package_in(self._site, name))

    @functools.lru_cache(maxsize=4096)  # noqa: B019 (it lives as long as the process)
    def lists(self, start: str) -> bool:
        """Return whether a line of its listing starts with some text."""
        return f"\n{start}" in f"\n{self.listing()}"

    def listing(self) -> str:
        """Return its files as one text. To parse torch's would take a second."""
        record = self.read("RECORD").replace("\\", "/")
        # An egg-info, such as Debian's, has only the top-level names.
        return record or "".join(
            f"{name}/\n" for name in self.read("top_level.txt").split()
        )

    def read(self, name: str) -> str:
        """Return one of its files, or "". A broken one must not stop the guard."""
        try:
            return self._found.read_text(name) or ""
        except (OSError, ValueError) as error:
            raise_if_programs(error)
            return ""

    def _header(self, key: str) -> str | None:
        has_metadata = self.read("METADATA") or self.read("PKG-INFO")
        values = self._found.metadata.get_all(key) if has_metadata else None
        return values[0] if values else None

    @cached_property
    def _direct_url(self) -> dict[str, Any]:
        try:
            return dict(from_json(self.read("direct_url.json") or "{}"))
        except (TypeError, ValueError):
            return {}


def installed(code: Code) -> Distribution | None:
    """Return the distribution whose installer put the file where it is.

    Several may share a package, as dbt-core and dbt-adapters do.
    """
    package, site = locate(*code)
    match = re.match(r"(.*-packages)[/\\]([^/\\.]+)", code.file or "")
    if not site and match:
        site, package = match.groups()
    if not site or not code.file:
        return None
    line = os.path.relpath(code.file, site).replace(os.sep, "/") + ","
    namesakes = _in_site(site, package)
    for found in namesakes:  # the usual case, which spares reading every listing
        if found.lists(line):
            return found
    holders = [found for found in _in_site(site) if found.holds(package)]
    listers = [found for found in holders if found.lists(line)]
    namesakes = [
        found for found in namesakes if found.holds(package) or not found.top_names
    ]
    return next(iter(listers + namesakes + holders), None)


def editable(file: str | None) -> Distribution | None:
    """Return the innermost editable distribution whose source folder holds a file."""
    holders = {
        found.source: found
        for site in filter(in_site_packages, map(str, sys.path))
        for found in _in_site(site)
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


def _in_site(site: str, name: str | None = None) -> list[Distribution]:
    """Return the distributions in a folder, or only those of one name."""
    # Inside a zip file, the nearest path that exists is that file's.
    existing = next(filter(os.path.exists, upward(site)), None)
    return _read_site(site, name, os.stat(existing).st_mtime_ns) if existing else []


@functools.lru_cache(maxsize=1024)
def _read_site(site: str, name: str | None, modified: int) -> list[Distribution]:
    """Read a folder. `modified` outdates the cache: a notebook installs as it runs."""
    from importlib import metadata  # which is slow to import

    found = [
        Distribution(site, distribution)
        for distribution in metadata.distributions(name=name, path=[site])
    ]
    if in_site_packages(site):
        return found
    # Anywhere else, an egg-info is what a build has left behind.
    return [distribution for distribution in found if distribution.read("METADATA")]
