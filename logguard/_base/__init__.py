"""Small tools that every other folder uses. They know nothing of what is watched."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What some standard modules held before a test could mock it. See unmocked.py.
originals: "dict[str, dict[str, Any]]" = {
    "os": vars(os).copy(),
    "os.path": vars(sys.modules["genericpath"]) | vars(os.path),
}
