"""What Windows does in its own way. Import it only there."""

from __future__ import annotations

import ctypes
import sys
from os import write  # bound now, as a test may mock it
from typing import TextIO

assert sys.platform == "win32"

import _winapi  # noqa: E402
import msvcrt  # noqa: E402
from ctypes import wintypes  # noqa: E402

_MOST_MILLISECONDS = 2000  # to wait for a process that may be held in a debugger
_MOST_OF_PATH = 200  # characters, since the name of a mutex has at most 260
_ENABLE_VIRTUAL_TERMINAL_PROCESSING = 0x4
_JOB_OBJECT_EXTENDED_LIMIT_INFORMATION = 9
_JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateMutexW.restype = ctypes.c_ssize_t
_kernel.CreateJobObjectW.restype = ctypes.c_ssize_t


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only `flags` is used."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("other_basic_limits", ctypes.c_size_t * 4),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory_limits", ctypes.c_size_t * 4),
    )


class Turns:
    """Has processes write to one file in turn. O_APPEND lets them overwrite others."""

    def __init__(self, path: str) -> None:
        # With one name for all files, another user's mutex could keep us out.
        name = "logguard-" + path[-_MOST_OF_PATH:].replace("\\", "/")
        self._mutex = _kernel.CreateMutexW(None, False, name)

    def write(self, descriptor: int, data: bytes) -> int:
        """Write as `os.write()` does. Raises OSError if it could spoil the file."""
        if not self._mutex:
            raise OSError("Windows gave no mutex")
        try:
            _winapi.WaitForSingleObject(self._mutex, _MOST_MILLISECONDS)
            return write(descriptor, data)
        finally:
            _kernel.ReleaseMutex(wintypes.HANDLE(self._mutex))


def take_children_along() -> None:
    """Have each process that this one starts end when it does, however it ends."""
    job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
    limits = _JobLimits(flags=_JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
    _kernel.SetInformationJobObject(
        job,
        _JOB_OBJECT_EXTENDED_LIMIT_INFORMATION,
        ctypes.byref(limits),
        ctypes.sizeof(limits),
    )
    _kernel.AssignProcessToJobObject(job, wintypes.HANDLE(_winapi.GetCurrentProcess()))


def is_alive(pid: int) -> bool:
    """Return whether a process is running. os.kill() would end it."""
    try:
        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
    except OSError:
        return False
    try:
        return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
    finally:
        _winapi.CloseHandle(handle)


def console_takes_escapes(stream: TextIO) -> bool:
    """Return whether a console acts on escape codes. An older one prints them."""
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(stream.fileno()))
    mode = wintypes.DWORD()
    _kernel.GetConsoleMode(handle, ctypes.byref(mode))
    return bool(mode.value & _ENABLE_VIRTUAL_TERMINAL_PROCESSING)
