"""The libraries whose records never reach the application's handlers."""

from __future__ import annotations

from .._base.frames import top_level
from .model import Setter, Tree


def isolated_libraries(tree: Tree) -> dict[str, Setter]:
    """Return, by `protect` entry, where a library cut its logger off from root."""
    if not tree["loggers"][0]["handlers"]:
        return {}
    found: dict[str, list[tuple[str, Setter]]] = {}
    for logger in tree["loggers"]:
        setter = logger["propagate_set"]
        if not logger["propagate"] and setter and setter["remedy"]:
            found.setdefault(top_level(logger["name"]), []).append(
                (logger["name"], setter)
            )
    entries = {}
    for package, cut_off in found.items():
        name, setter = cut_off[0]
        entries[name if len(cut_off) == 1 else package] = setter
    return entries
