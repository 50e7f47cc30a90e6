"""Files and lines, as a report shows them."""

from __future__ import annotations

import linecache
import sys
import tokenize  # noqa: F401 (which get_source() would import late)
from importlib.machinery import SourceFileLoader

from ..._base.frames import raise_if_programs
from ..._base.paths import working_directory
from ..._base.unmocked import os, re
from ..record.origins import Frame

MOST_SOURCE = 200  # characters of one line


def place(file: str | None, line: int | None) -> str:
    """Return a short `file:line`."""
    name = shorten(file) if file else "an unknown file"
    return f"{name}:{line}" if line else name


def shorten(file: str) -> str:
    """Return a path from where its package starts, or from the working directory."""
    cell = _cell(file)
    if cell:
        return cell
    installed = re.match(r".*(?:site|dist)-packages[/\\](.+)", file)
    if installed:
        return installed.group(1)
    cwd = working_directory()
    if not cwd:
        return file
    entries = [entry for entry in sys.path if isinstance(entry, str) and entry]
    return _relative(file, [cwd]) or _relative(file, entries) or file


def source_line(module: str, file: str | None, line: int | None) -> str:
    """Return the text of a line, or "" if it cannot be read."""
    if not file or not line:
        return ""
    try:
        return cut(source_lines(module, file)[line - 1].strip(), MOST_SOURCE)
    except Exception as error:
        raise_if_programs(error)
        return ""


def source_lines(module: str, file: str) -> list[str]:
    """Return the lines of a file, without their ends."""
    if os.path.isfile(file):  # linecache would use functions that tests mock
        source = SourceFileLoader(module, file).get_source(module)
        return (source or "").split("\n")
    # linecache has a notebook's cells, and has the module's loader read from a zip.
    namespace = getattr(sys.modules.get(module), "__dict__", None)
    return "".join(linecache.getlines(file, namespace)).split("\n")


def quoted(label: str, frame: Frame) -> list[str]:
    """Return a frame's place after a label, and below it the text of its line."""
    lines = [f"{label}  {place(frame.file, frame.line)}"]
    source = source_line(frame.module, frame.file, frame.line)
    if source:
        lines.append(f"{' ' * len(label)}    {source}")
    return lines


def cut(text: str, limit: int) -> str:
    """Return the start of a text that is too long, and else the whole."""
    return text if len(text) <= limit else f"{text[:limit]}..."


def _cell(file: str) -> str | None:
    """Return `In[2]` for the temporary file of a notebook's cell."""
    try:
        shell = sys.modules["IPython"].get_ipython()
        _, name = shell.compile.format_code_name(file)
    except Exception as error:  # there is no such shell, or the file is no cell
        raise_if_programs(error)
        return None
    return str(name)


def _relative(file: str, folders: list[str]) -> str | None:
    """Return a path from the innermost folder that holds it, other than the root."""
    prefixes = [
        os.path.join(folder, "")
        for folder in folders
        if os.path.dirname(folder) != folder
    ]
    prefix = max(filter(file.startswith, prefixes), key=len, default="")
    return file[len(prefix) :] if prefix else None
