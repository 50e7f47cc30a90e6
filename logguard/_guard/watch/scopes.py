"""Scopes: the imports and the guard() blocks that are running now.

Each change belongs to the innermost scope. If app.py imports a, and a imports b, the
chain of scopes is a, b while b's top-level code runs.
"""

from __future__ import annotations

import itertools
import sys

from ..._base.frames import get_frame, is_running, module_of, outward
from ..._base.internal import current_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from ..._config.options import Options
    from ..._findings import Finding

# Orders scopes and changes across threads: each next() gives a higher number.
clock = itertools.count(1)

# An import is found by its hook's frame, so that greenlets are told apart too.
open_imports: dict[FrameType | None, Scope] = {}
open_blocks: list[Block] = []


class Scope:
    """One run of a module's top-level code."""

    has_blame = False  # whether there is something to settle when it ends
    is_over = False
    thread: int | None = None  # set by `chain()`, which few imports need
    _around: tuple[Scope, ...] | None = None  # with itself, it would be a cycle

    def __init__(self, name: str, file: str | None, frame: FrameType | None) -> None:
        self.name = name
        self.file = file
        self.frame = frame
        self.started = next(clock)
        self.stdout: object = getattr(sys, "stdout", None)
        self.stderr: object = getattr(sys, "stderr", None)

    def chain(self) -> tuple[Scope, ...]:
        """Return the scopes around this one, outermost first, and then itself.

        The first call must come while the scope is running.
        """
        if self._around is None:
            caller = self.frame.f_back if self.frame else None
            parent = innermost(caller, self.started)
            self._around = parent.chain() if parent else ()
            self.thread = current_thread()
        return (*self._around, self)

    def parent(self) -> Scope | None:
        """Return the scope that this one runs in."""
        around = self.chain()[:-1]
        return around[-1] if around else None

    def block(self) -> Block | None:
        """Return the innermost block among this scope and those around it."""
        for scope in reversed(self.chain()):
            if isinstance(scope, Block):
                return scope
        return None

    def open(self) -> None:
        """Take the changes from now on as this scope's."""
        open_imports[self.frame] = self

    def close(self) -> None:
        """End the scope, and let go of its frame."""
        open_imports.pop(self.frame, None)
        self.frame = None
        self.is_over = True


class Block(Scope):
    """One run of a `with guard():` block or a guarded function, in module `name`."""

    def __init__(
        self, name: str, file: str | None, frame: FrameType, options: Options
    ) -> None:
        super().__init__(name, file, frame)
        self.options = options
        self.findings: list[Finding] = []
        # A weak reference that lives for as long as its `with` statement runs.
        self.statement: Callable[[], object] | None = None

    def open(self) -> None:
        self.chain()  # its frame may return, or yield, before the block ends
        self.thread = current_thread()  # and a generator may go on in another thread
        open_blocks.append(self)

    def pause(self) -> None:
        """Leave the thread's changes to others, until the next `open()`."""
        if self in open_blocks:
            open_blocks.remove(self)

    def close(self) -> None:
        self.pause()
        self.frame = None
        self.is_over = True


def innermost(frame: FrameType | None, before: int = sys.maxsize) -> Scope | None:
    """Return the scope that a frame of this thread runs in.

    An import is found by walking up the stack to its hook's frame. A block is found by
    its thread. Where there are both, the one that started later is the inner one.
    """
    module = None
    while open_imports and frame is not None and module is None:
        module = open_imports.get(frame)
        frame = frame.f_back
    for block in reversed(open_blocks[:]):
        if block.thread != current_thread():
            continue
        if block.statement and not block.statement():
            block.close()  # Ctrl-C has kept it from ending
        elif block.started < before:
            is_inside_block = module is not None and module.started > block.started
            return module if is_inside_block else block
    return module


def close_after_fork() -> None:
    """Close the scopes that will never end in a child process.

    Those are other threads' imports, every block, and in a worker all of them.
    """
    modules = map(module_of, outward(get_frame()))
    is_worker = any(module.endswith(".popen_fork") for module in modules)
    for scope in [*open_imports.values(), *open_blocks]:
        is_running_here = scope.frame is not None and is_running(scope.frame)
        if is_worker or not is_running_here or isinstance(scope, Block):
            scope.close()
