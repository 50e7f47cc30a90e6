"""Writes to stderr, and never through logging or warnings: both can be silenced."""

from __future__ import annotations

import sys

from .frames import raise_if_from_signal
from .streams import logs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def say(text: str, stream: Any = None) -> None:
    """Write a message. A closed, full or missing stream breaks nothing."""
    if stream is None:
        stream = sys.stderr
    try:
        # A notebook's stream has a logger for its own use, and alone leads to the cell.
        if not hasattr(sys, "ps1") and logs(stream):
            stream = sys.__stderr__
        _write(f"{text}\n", stream)
    except RecursionError:
        raise  # the caller can try again later
    except Exception as error:
        raise_if_from_signal(error)


def say_line(text: str, stream: Any = None) -> None:
    """Write one line that starts with `logguard:`, whatever the text holds."""
    say(f"logguard: {escape(text)}", stream)


def escape(text: str) -> str:
    """Spell out control characters, so that others' text cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(map(_printable, text))


def _printable(character: str) -> str:
    return character if character.isprintable() else ascii(character)[1:-1]


def _write(text: str, stream: Any) -> None:
    encoding = getattr(stream, "encoding", None) or "utf-8"
    data = text.encode(encoding, "backslashreplace")
    stream.flush()
    is_plain_stderr = stream is sys.__stderr__ and sys.platform != "win32"
    if not is_plain_stderr or not hasattr(stream, "buffer"):
        stream.write(data.decode(encoding))
        stream.flush()
        return
    # Bytes that a failed write left in the buffer would make Python exit with 120.
    raw = getattr(stream.buffer, "raw", stream.buffer)
    while data:
        written = raw.write(data)
        if not written:
            return
        data = data[written:]
