"""Whose code a frame or a file is, as far as that is known without any settings."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType

_STDLIB = os.path.dirname(getattr(os, "__file__", None) or "\0/") + os.sep
_STDLIB_STARTS = _STDLIB, "<frozen "
_MACHINERY = {
    "logging",
    "logguard",
    "importlib",
    "_frozen_importlib",
    "_frozen_importlib_external",
    "zipimport",
}


def is_stdlib(file: str) -> bool:
    if file.startswith(_STDLIB_STARTS):
        return "-packages" not in file[len(_STDLIB) :]
    return file in {"built-in", "frozen"}


def within(name: str, package: str) -> bool:
    return name == package or name.startswith(package + ".")


def module_of(frame: FrameType) -> str:
    name = frame.f_globals.get("__name__")
    return name if isinstance(name, str) else ""


def is_machinery(frame: FrameType) -> bool:
    """Whether it is importlib's, logging's or our own."""
    return module_of(frame).partition(".")[0] in _MACHINERY


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    """The frames that can be held responsible, innermost first."""
    return (f for f in outward(frame) if not is_machinery(f) and not is_stdlib(f.f_code.co_filename))


def working_directory() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None
