"""Reads the running program: whose a frame is, who called it, and what objects hold."""

from __future__ import annotations

import itertools
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

# The logging libraries that are watched beside `logging`, once they are imported.
OPTIONAL_NAMES = ("loguru", "structlog")

# Code that only passes a call on, and so is never held responsible for it.
_MACHINERY = {
    *OPTIONAL_NAMES,
    "logging",
    "logguard",
    "importlib",
    "_frozen_importlib",
    "_frozen_importlib_external",
    "zipimport",
}

_SITE_ENDING = f"-packages{os.sep}"
_LOGGING_MODULES = ("logging", "logging.handlers")
_CO_VARARGS = 0x04

MISSING: Any = object()  # what `peek()` gives for an attribute that is not there

get_frame = sys._getframe  # bound now, as a test may mock it


def _stdlib_folders() -> tuple[str, ...]:
    """Return where the standard library is kept, be it in folders or in a zip."""
    encodings = getattr(sys.modules.get("encodings"), "__file__", None) or ""
    folders = [
        os.path.dirname(os.path.dirname(encodings)),
        os.path.join(sys.base_exec_prefix, "DLLs"),
        *(entry for entry in sys.path if str(entry).endswith("lib-dynload")),
    ]
    return tuple(f"{folder}{os.sep}" for folder in folders if folder)


STDLIB_FOLDERS = _stdlib_folders()


def is_stdlib_file(file: str) -> bool:
    """Return whether a path leads into the standard library."""
    if file.startswith(STDLIB_FOLDERS):
        return _SITE_ENDING not in file  # site-packages is kept there too
    return file in ("built-in", "frozen") or file.startswith("<frozen ")


def is_stdlib(module: str, file: str | None) -> bool:
    """Return whether a module is part of the standard library."""
    if module.partition(".")[0] not in sys.stdlib_module_names:
        return module == "__main__" and file is not None and is_stdlib_file(file)
    # A script may be called calendar.py, so the name is not enough. But a frozen
    # program keeps all of its modules in one place.
    return file is None or is_stdlib_file(file) or is_frozen()


def is_frozen() -> bool:
    """Return whether the program was bundled by a tool such as PyInstaller."""
    return bool(getattr(sys, "frozen", False))


def within(name: str, package: str) -> bool:
    """Return whether a dotted name is `package`, or below it."""
    return name == package or name.startswith(package + ".")


def top_level(name: str) -> str:
    """Return the first part of a dotted name."""
    return name.partition(".")[0]


def module_of(frame: FrameType) -> str:
    """Return the name of the module whose code a frame runs."""
    name = frame.f_globals.get("__name__")
    return name if isinstance(name, str) else ""


def home_of(frame: FrameType) -> str:
    """Return the file of a frame's module. Generated code has another of its own."""
    file = frame.f_globals.get("__file__")
    return file if isinstance(file, str) else frame.f_code.co_filename


def is_machinery(frame: FrameType) -> bool:
    """Return whether a frame is importlib's, a logging library's or logguard's."""
    return is_machinery_module(module_of(frame))


def is_machinery_module(name: str) -> bool:
    """Return whether a module is importlib's, a logging library's or logguard's."""
    return name.partition(".")[0] in _MACHINERY


def is_logguards(function: object) -> bool:
    """Return whether a function is one of ours, though it may bear another's name."""
    namespace = peek(function, "__globals__")
    home = namespace.get("__name__") if type(namespace) is dict else ""
    return within(str(home), "logguard")


def runs_stdlib(frame: FrameType) -> bool:
    """Return whether a frame runs code of the standard library."""
    if is_stdlib_file(frame.f_code.co_filename):
        return True
    return is_stdlib(module_of(frame), home_of(frame))


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield a frame, then its caller, and so on."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def is_running(frame: FrameType) -> bool:
    """Return whether a frame is on this thread's stack."""
    current: FrameType | None = get_frame(1)
    while current and current is not frame:  # quicker than `outward()`
        current = current.f_back
    return current is frame


def is_forked_to_exec() -> bool:
    """Return whether `subprocess` has forked this process, to run a `preexec_fn`."""
    return "subprocess" in map(module_of, outward(get_frame()))


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield the frames that can be held responsible, innermost first.

    The last is the top-level code of the module that is running.
    """
    for current in outward(frame):
        if is_machinery(current) or runs_stdlib(current):
            continue
        yield current
        if current.f_code.co_name == "<module>":
            return


def peek(subject: object, name: str) -> Any:
    """Read an attribute without running `__getattr__`: the object may be half built."""
    try:
        return object.__getattribute__(subject, name)
    except AttributeError:
        return MISSING
    except Exception as error:  # from a property
        raise_if_programs(error)
        return MISSING


def is_a(value: object, name: str) -> bool:
    """Return whether a value is of a class of `logging` or `logging.handlers`.

    isinstance() would raise while a test has mocked that class.
    """
    for kind in type(value).__mro__:
        if kind.__name__ == name and kind.__module__ in _LOGGING_MODULES:
            return True
    return False


def hide_frame(error: BaseException) -> None:
    """Take the frame that has caught an error out of its traceback."""
    if error.__traceback__:
        error.__traceback__ = error.__traceback__.tb_next


def raise_if_programs(error: Exception) -> None:
    """Raise an error again if it is meant for the program. Call it before swallowing.

    A signal handler can raise at any instruction, as for a timeout, and so can another
    thread. Such an error only passes through logguard. Any other is logguard's to deal
    with, even if it came from the program's code, such as a property that we read.
    """
    raise_if_from_signal(error)
    # Neither logguard nor the standard library raises an error of the program's class.
    home = top_level(str(type(error).__module__))
    is_foreign = home != "logguard" and home not in sys.stdlib_module_names
    if is_foreign and all(map(runs_stdlib, _called(error))):
        raise error


def raise_if_from_signal(error: Exception) -> None:
    """As `raise_if_programs()`, around a callback, which may raise anything."""
    if any(map(_may_be_signal_handler, _called(error))):
        raise error


def _called(error: Exception) -> list[FrameType]:
    """Return the frames that an error has come through, other than logguard's."""
    frames = []
    traceback = error.__traceback__
    while traceback:
        frames.append(traceback.tb_frame)
        traceback = traceback.tb_next
    return [frame for frame in frames if not within(module_of(frame), "logguard")]


def _may_be_signal_handler(frame: FrameType) -> bool:
    """Return whether a function was given a frame, as Python gives a signal handler."""
    arguments = _arguments(frame)
    if any(type(argument) is type(frame) for argument in arguments):
        return True
    # After `del signum, frame` only the gaps are left. `del finding` leaves no pair.
    return any(
        second is MISSING and (first is MISSING or type(first) is int)
        for first, second in itertools.pairwise(arguments)
    )


def _arguments(frame: FrameType) -> list[object]:
    """Return a function's arguments, with MISSING for each that it has deleted."""
    code, variables = frame.f_code, frame.f_locals
    count = code.co_argcount + code.co_kwonlyargcount
    arguments = [variables.get(name, MISSING) for name in code.co_varnames[:count]]
    if code.co_flags & _CO_VARARGS:
        rest = variables.get(code.co_varnames[count], (MISSING, MISSING))
        arguments += rest if type(rest) is tuple else [rest]
    return arguments
