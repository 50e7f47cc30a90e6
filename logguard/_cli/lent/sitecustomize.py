"""Starts the guard as logguard.pth would, and makes way for the next such file.

Any Python may run this, even 2.7.
"""

import os
import sys


def _make_way():
    # type: () -> None
    name, folder = "sitecustomize", os.path.dirname(__file__)
    later = sys.path[sys.path.index(folder) + 1 :] if folder in sys.path else []
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    if _is_import_statement():
        # Where there is no other, the importer gets the ImportError that it expects.
        # Python 2 empties a module that nothing refers to, so this one is held.
        _this = sys.modules.pop(name)
        __import__(name)
        return
    # Another tool's sitecustomize has looked for the next one, and found this.
    from importlib.machinery import PathFinder

    spec = PathFinder.find_spec(name, [entry for entry in later if entry != folder])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        module = sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(module)


def _is_import_statement():
    # type: () -> bool
    frame = sys._getframe(3)  # the one that runs this file
    while frame.f_back and "importlib" in frame.f_code.co_filename:
        if frame.f_code.co_name == "_find_and_load":
            return True
        frame = frame.f_back
    return sys.version_info < (3, 4)  # which has no other way


if __name__ == "sitecustomize":
    if sys.version_info >= (3, 10) and sys.implementation.name == "cpython":
        __import__("logguard._startup")
    _make_way()
