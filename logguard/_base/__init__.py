"""Small tools that every other folder uses. They know nothing of what is watched."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What unmocked.py builds on, saved before a test can mock it. To save all of `os` would
# slow start-up, and most of it comes from `posix` or `nt`, which nobody mocks.
originals: "dict[str, Any]" = {
    "modules": (os, sys.modules[os.name]),
    "os": {
        "environ": os.environ,
        "getcwd": os.getcwd,
        "makedirs": os.makedirs,
        "name": os.name,
        "sep": os.sep,
    },
    "os.path": vars(sys.modules["genericpath"]) | vars(os.path),
}


def save_re() -> None:
    """Save the functions of `re` too, once `logging` has imported that."""
    import re

    names = "compile escape findall fullmatch match search split sub"
    originals.setdefault("re", {name: getattr(re, name) for name in names.split()})
