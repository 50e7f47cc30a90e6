"""What a library did only because pytest's handlers were hidden. It is taken back, or tests would notice."""

from __future__ import annotations

import ast
import functools
import linecache
import sys
from typing import TYPE_CHECKING, NamedTuple

from .._frames import callers, outward
from .._internal import get_ident
from .._libraries.logging_kinds import clear_level_caches
from .._settings import Change

if TYPE_CHECKING:
    from types import FrameType

    from .._libraries import Finish


class Branch(NamedTuple):
    lines: range
    has_alternative: (
        bool  # whether something else would have run, or these lines all the same
    )


class Provoked:
    def __init__(self) -> None:
        self._asked: dict[
            FrameType, set[int]
        ] = {}  # the lines that were told that there are no handlers
        self._configuring: set[int] = (
            set()
        )  # the threads in a basicConfig() that would have done nothing
        self._changes: list[Change] = []
        self._taken_back: list[
            Change
        ] = []  # kept, as dropping a handler can close its stream

    def misled(self, frame: FrameType) -> None:
        for asker in callers(frame):
            self._asked.setdefault(asker, set()).add(asker.f_lineno)
            if asker.f_code.co_name == "<module>":
                break

    def configuring(self) -> Finish:
        self._configuring.add(get_ident())
        return functools.partial(self._configuring.discard, get_ident())

    def note(self, change: Change, frame: FrameType | None) -> bool:
        """Returns whether the change will be taken back."""
        branches = [
            branch
            for asker in outward(frame)
            for line in self._asked.get(asker, ())
            for branch in _branches(asker.f_code.co_filename, line)
            if asker.f_lineno in branch.lines
        ]
        # Where the two ways differ, it is in the handlers: both tend to set the same level.
        either_way = change.key == "level" and any(
            branch.has_alternative for branch in branches
        )
        if (branches or get_ident() in self._configuring) and not either_way:
            self._changes.append(change)
            return True
        if change.setting.replaces_whole:
            self._changes = [
                c
                for c in self._changes
                if c.subject is not change.subject or c.key != change.key
            ]
        return False

    def take_back(self) -> bool:
        """Returns whether there was anything. What has been undone since is left alone."""
        changes, self._changes, self._asked = self._changes, [], {}
        for change in reversed(changes):
            setting, subject, key = change.setting, change.subject, change.key
            now = setting.read(subject).get(key)
            if not setting.replaces_whole or setting.same(now, change.after):
                inverse = Change(setting, subject, key, change.after, change.before)
                setting.write(subject, key, setting.apply(now, inverse))
        if changes:
            self._taken_back += changes
            clear_level_caches()
        return bool(changes)


@functools.lru_cache(maxsize=256)
def _branches(file: str, line: int) -> list[Branch]:
    """Each `if` that asks at this line, or later asks about a variable that is assigned there."""
    try:
        nodes = list(ast.walk(ast.parse("".join(linecache.getlines(file)))))
    except (SyntaxError, ValueError):
        return []
    assignments = [
        node for node in nodes if isinstance(node, ast.Assign) and line in _lines(node)
    ]
    variables = {
        name
        for node in assignments
        for target in node.targets
        for name in _names(target)
    }
    ifs = (node for node in nodes if isinstance(node, ast.If))
    return [
        _branch(node)
        for node in ifs
        if line in _lines(node.test) or variables & _names(node.test)
    ]


def _branch(node: ast.If) -> Branch:
    if isinstance(node.body[-1], ast.Return):
        return Branch(range(node.lineno, sys.maxsize), len(node.body) > 1)
    either = isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.Or)
    return Branch(_lines(node), either or bool(node.orelse))


def _lines(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _names(node: ast.expr) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
