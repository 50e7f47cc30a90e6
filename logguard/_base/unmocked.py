"""Copies of `os` and `re` that a test's mocks do not reach.

A test may import a library while `os.stat` or `os.path.exists` is mocked, or under
pyfakefs. The guard must still find its files, and the mock must not count the guard's
calls. So code that runs inside a guarded program takes the two modules from here.
"""

from __future__ import annotations

import os
import re
from types import FunctionType, SimpleNamespace

from . import originals

__all__ = ["os", "re", "variable"]

_PATH_MODULES = ("genericpath", "ntpath", "posixpath")


def variable(name: str) -> str:
    """Return an environment variable, or "". A test may have mocked `environ.get`."""
    return os.environ[name] if name in os.environ else ""  # noqa: SIM401


def _copy_of_os() -> SimpleNamespace:
    """Return a copy of `os`, in which `path.isfile()` calls the copy's `stat()`."""
    module, builtin = originals["modules"]
    copy = SimpleNamespace(**vars(module) | vars(builtin) | originals["os"])
    copy.path = SimpleNamespace(**originals["os.path"])
    copy.path.os = copy
    namespace = vars(copy.path)
    for name, value in originals["os.path"].items():
        if type(value) is not FunctionType:
            continue
        if value.__globals__.get("__name__") in _PATH_MODULES:
            twin = FunctionType(value.__code__, namespace, name, value.__defaults__)
            twin.__kwdefaults__ = value.__kwdefaults__
            namespace[name] = twin
    return copy


TYPE_CHECKING = False
if not TYPE_CHECKING:
    os = _copy_of_os()
    re = SimpleNamespace(**vars(re) | originals.get("re", {}))
