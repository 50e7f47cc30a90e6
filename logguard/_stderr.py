"""Text out to stderr, never through logging or warnings: an offender can silence both."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def say(text: str, stream: Any = None) -> None:
    """Write a message that starts with `logguard:`. A closed, full or missing stream breaks nothing."""
    stream = sys.stderr if stream is None else stream
    try:
        encoding = getattr(stream, "encoding", None) or "utf-8"
        data = f"{text}\n".encode(encoding, "backslashreplace")
        stream.flush()
        buffer: Any = getattr(stream, "buffer", None)
        if buffer and stream is sys.__stderr__ and sys.platform != "win32":
            # Bytes left in the buffer by a failed write would make Python exit with status 120.
            raw = getattr(buffer, "raw", buffer)
            while data and (written := raw.write(data)):
                data = data[written:]
        else:
            stream.write(data.decode(encoding))
            stream.flush()
    except Exception:
        pass


def note(text: str, stream: Any = None) -> None:
    """Say one line, whatever the text holds."""
    say(f"logguard: {escape(text)}", stream)


def escape(text: str) -> str:
    """Others' text with its control characters spelled out, so that it cannot drive a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
