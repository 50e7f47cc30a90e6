"""The lines from which GitHub Actions marks an offending import in a pull request."""

from __future__ import annotations

from .._base.folders import inside
from .._base.frames import is_stdlib_file
from .._base.paths import upward, working_directory
from .._base.stderr import escape, say
from .._base.unmocked import os
from .._findings import Finding
from .._guard.owners.ownership import is_installed
from .._guard.owners.packages import Code
from .._guard.report import text
from .._guard.report.results import Reported

Place = tuple[str, int]


def annotate(reported: list[Reported]) -> None:
    """Under GitHub Actions, write one error to stderr for each offending module."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    root = _repository()
    for group in text.by_module(reported):
        places = _places_in(root, group[0].finding) if root else []
        properties = ""
        if places:
            file, line = places[-1]
            path = os.path.relpath(os.path.realpath(file), root).replace(os.sep, "/")
            properties = f" file={_property(path)},line={line}"
        say(f"::error{properties}::logguard: {_message(text.summary(group))}")


def _repository() -> str | None:
    """Return the folder that GitHub takes paths from."""
    cwd = working_directory()
    for folder in upward(cwd):
        if os.path.exists(os.path.join(folder, ".git")):
            return os.path.realpath(folder)
    folder_without_git = os.environ.get("GITHUB_WORKSPACE") or cwd
    return folder_without_git and os.path.realpath(folder_without_git)


def _places_in(root: str, finding: Finding) -> list[Place]:
    """Return the project's lines that led to a change, the innermost last."""
    places = []
    for file, line in finding.stack:
        if _is_in_repository(file, root):
            places.append((file, line))
        if (file, line) == (finding.file, finding.line):
            break  # what follows is a helper that the offender called
    return places


def _is_in_repository(file: str, root: str) -> bool:
    if not os.path.isfile(file) or not inside(os.path.realpath(file), root):
        return False
    # A Python and its scripts may be kept in the repository's folder.
    return not is_stdlib_file(file) and not is_installed(Code("__main__", file))


def _message(words: str) -> str:
    return escape(words).replace("%", "%25")


def _property(value: str) -> str:
    return _message(value).replace(":", "%3A").replace(",", "%2C")
