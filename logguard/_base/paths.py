"""The working directory, the folders above it, and the files there."""

from __future__ import annotations

from io import FileIO

from . import originals
from .frames import raise_if_programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# Under [tool] in pyproject.toml: the name of the package, and of its distribution.
TABLE_NAMES = ("logguard", "logging-guard", "logging_guard")
# The variable in which `run`, `doctor` and the like pass on the file that they found.
INHERITED_FILE = "LOGGUARD_INHERITED_FILE"

# Start-up needs this file, and has no time to load unmocked.py.
_OS, _PATH = originals["os"], originals["os.path"]


def working_directory() -> str | None:
    """Return the working directory, or None if it is gone."""
    try:
        return str(_OS["getcwd"]())
    except OSError as error:
        raise_if_programs(error)
        return None


def upward(folder: str | None) -> Iterator[str]:
    """Yield a folder, then its parent, and so on."""
    while folder:
        yield folder
        parent = _PATH["dirname"](folder)
        if parent == folder:
            return
        folder = parent


def read_bytes(path: str, size: int = -1) -> bytes:
    """Return a file's content. It avoids open(), which a test may have mocked."""
    with FileIO(path) as file:
        return file.read(size)


def may_hold_settings(path: str) -> bool:
    """Return whether a pyproject.toml has a name of our table anywhere in its text."""
    return mentions(path, *TABLE_NAMES)


def mentions(path: str, *words: str) -> bool:
    """Return whether a text file exists and holds one of the words."""
    try:
        data = read_bytes(path).replace(b"\0", b"")  # so that UTF-16 gets its error
    except OSError as error:
        raise_if_programs(error)
        return False
    return any(word.encode() in data for word in words)
