"""Puts the package that this file lies in, and nothing else, in its own place."""

import os
import sys

if __name__ == "logguard":
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    home = os.path.normpath(os.path.join(os.path.dirname(__file__), "../../.."))
    spec = PathFinder.find_spec(__name__, [home])
    assert spec
    assert spec.loader
    package = sys.modules[__name__] = module_from_spec(spec)
    spec.loader.exec_module(package)
