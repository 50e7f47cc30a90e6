"""Whether a file lies in a folder."""

from __future__ import annotations

from .unmocked import os


def inside(file: str, folder: str) -> bool:
    """Return whether a file is in a folder, but not in an environment kept there."""
    for resolve in os.path.normpath, os.path.realpath:
        path = os.path.normcase(resolve(file))
        prefix = os.path.join(os.path.normcase(resolve(folder)), "")
        if path.startswith(prefix):
            return not in_site_packages(path[len(prefix) :])
    return False


def in_site_packages(path: str) -> bool:
    """Return whether a path leads through a package manager's folder."""
    parts = path.split(os.sep)
    return "site-packages" in parts or "dist-packages" in parts
