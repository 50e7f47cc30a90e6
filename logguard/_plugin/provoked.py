"""What a library did only because pytest's handlers were hidden. It is taken back, or tests would notice."""

from __future__ import annotations

import ast
import functools
import linecache
import logging
import sys
from typing import TYPE_CHECKING

from .._judge.undo import clear_level_caches
from .._observe.settings import Change
from .._shield import get_ident
from .._stack import callers, outward

if TYPE_CHECKING:
    from types import FrameType

    from .._observe.witness import Finish


class Provoked:
    def __init__(self) -> None:
        self._asked: dict[FrameType, set[int]] = {}  # the lines that were told that there are no handlers
        self._configuring: set[int] = set()  # the threads in a basicConfig() that would have done nothing
        self._changes: list[Change] = []
        self._taken_back: list[Change] = []  # kept, as dropping a handler can close its stream

    def misled(self, frame: FrameType) -> None:
        if asker := next(callers(frame), None):
            self._asked.setdefault(asker, set()).add(asker.f_lineno)

    def configuring(self) -> Finish:
        self._configuring.add(get_ident())
        return functools.partial(self._configuring.discard, get_ident())

    def written(self, changes: list[Change], frame: FrameType | None) -> None:
        asked = ((f, line) for f in outward(frame) for line in self._asked.get(f, ()))
        branches = (f.f_lineno in _branch(f.f_code.co_filename, line) for f, line in asked)
        if get_ident() in self._configuring or any(branches):
            self._changes += changes

    def take_back(self) -> bool:
        """Returns whether there was anything. What has been undone or overwritten since is left alone."""
        changes, self._changes, self._asked = self._changes, [], {}
        for change in reversed(changes):
            setting, subject, key = change.setting, change.subject, change.key
            now = setting.read(subject).get(key)
            if not setting.scalar or setting.same(now, change.after):
                inverse = Change(setting, subject, key, change.after, change.before)
                setting.write(subject, key, setting.apply(now, inverse))
        if changes:
            self._taken_back += changes
            clear_level_caches(logging.root, logging.root.manager)
        return bool(changes)


@functools.lru_cache(maxsize=64)
def _branch(file: str, line: int) -> range:
    """The lines that depend on an `if` that is asked at this line."""
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return range(0)
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and node.lineno <= line <= (node.test.end_lineno or 0):
            returns = isinstance(node.body[-1], ast.Return)
            return range(line, sys.maxsize if returns else (node.end_lineno or 0) + 1)
    return range(0)
