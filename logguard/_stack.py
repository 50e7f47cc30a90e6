"""The call stack: whose code a frame runs, and in which module's top level or guard() block."""

from __future__ import annotations

import os
import sys

from ._shield import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType

    from ._config import Options
    from ._findings import Finding

_STDLIB = os.path.dirname(getattr(os, "__file__", None) or "\0/") + os.sep
_LENGTH = len(_STDLIB)
_MACHINERY = {
    "logging",
    "logguard",
    "importlib",
    "_frozen_importlib",
    "_frozen_importlib_external",
    "zipimport",
}

# Modules are found through the stack, by the import hook's frame, so greenlets are told apart as threads are.
modules: dict[FrameType, Scope] = {}
blocks: list[Block] = []
clock = iter(range(sys.maxsize))


def is_stdlib(file: str) -> bool:
    if file[:_LENGTH] == _STDLIB:
        return "-packages" not in file[_LENGTH:]
    return file in {"built-in", "frozen"} or file[:8] == "<frozen "


def within(name: str, package: str) -> bool:
    return name == package or name.startswith(package + ".")


def module_of(frame: FrameType) -> str:
    name = frame.f_globals.get("__name__")
    return name if isinstance(name, str) else ""


def is_machinery(frame: FrameType) -> bool:
    """Whether it is importlib's, logging's or our own."""
    return module_of(frame).partition(".")[0] in _MACHINERY


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    """The frames that can be held responsible, innermost first."""
    while frame is not None:
        if not is_stdlib(frame.f_code.co_filename) and not is_machinery(frame):
            yield frame
        frame = frame.f_back


class Scope:
    """One run of a module's top-level code."""

    awaited = False  # whether the arbiter has something to do when it ends
    _chain: tuple[Scope, ...] = ()

    def __init__(self, name: str, file: str | None, frame: FrameType | None) -> None:
        self.name, self.file, self.frame = name, file, frame
        self.started, self.thread = next(clock), get_ident()
        try:
            self.streams: tuple[object, object] = sys.stdout, sys.stderr
        except AttributeError:
            self.streams = getattr(sys, "stdout", None), getattr(sys, "stderr", None)

    def chain(self) -> tuple[Scope, ...]:
        """The scopes around this one, outermost first, and then itself. First ask while it is running."""
        if not self._chain:
            parent = innermost(self.frame and self.frame.f_back, self.started)
            self._chain = (*parent.chain(), self) if parent else (self,)
        return self._chain

    def open(self) -> None:
        modules[self.frame] = self  # type: ignore[index]

    def close(self) -> None:
        modules.pop(self.frame, None)  # type: ignore[arg-type]
        self.frame = None


class Block(Scope):
    """One run of a `with guard():` block, in the module `name`."""

    def __init__(self, name: str, file: str, frame: FrameType, options: Options) -> None:
        super().__init__(name, file, frame)
        self.options = options
        self.findings: list[Finding] = []

    def open(self) -> None:
        self.chain()  # its frame may return, or yield, before the block ends
        blocks.append(self)

    def close(self) -> None:
        if self in blocks:
            blocks.remove(self)
        self.frame = None


def innermost(frame: FrameType | None, before: int = sys.maxsize) -> Scope | None:
    """The scope that this thread's `frame` runs in."""
    module = None
    if modules:
        while frame is not None and (module := modules.get(frame)) is None:
            frame = frame.f_back
    for block in reversed(blocks[:]):
        if block.thread == get_ident() and block.started < before:
            return module if module and module.started > block.started else block
    return module


def forget_in_child() -> None:
    """After a fork: other threads' imports never end, nor a worker's, and blocks are the parent's."""
    worker = any(module_of(frame).endswith(".popen_fork") for frame in outward(sys._getframe()))
    for scope in [*modules.values(), *blocks]:
        if worker or scope.thread != get_ident() or isinstance(scope, Block):
            scope.close()
