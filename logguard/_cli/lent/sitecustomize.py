"""Starts the guard as logguard.pth would, and makes way for the program's own file."""

import os
import sys

if __name__ == "sitecustomize":
    if sys.version_info >= (3, 10) and sys.implementation.name == "cpython":
        __import__("logguard._startup")
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    # Where there is no other, `site` takes the ImportError as it would without us.
    del sys.modules[__name__]
    __import__(__name__)
