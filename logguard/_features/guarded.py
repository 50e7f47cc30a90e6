"""What guard() returns."""

from __future__ import annotations

import functools
import sys
import weakref
from types import MethodType

from .._base.frames import get_frame, module_of
from .._base.internal import current_thread
from .._config.options import ENVIRONMENT, INSTALL
from .._guard.process import GUARD
from .._guard.watch import scopes
from .._guard.watch.scopes import Block
from . import blocks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import TypeVar

    from .._config.options import Options
    from .._findings import Finding

    Function = TypeVar("Function", bound=Callable[..., object])


class _NotingLookup:
    """A method that keeps a weak reference to each bound copy that is looked up.

    A `with` statement holds its `__exit__` for just as long as it runs. Ctrl-C can
    come as that method starts, and the reference is then the only sign that the block
    is over.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function

    def __get__(self, guard: Guarded | None, owner: type) -> Callable[..., None]:
        if guard is None:
            return self._function
        method = MethodType(self._function, guard)
        guard.statements[current_thread()] = weakref.ref(method)
        return method


class Guarded:
    """A context manager and decorator. It can be used again, and in several threads."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._open: list[Block] = []
        self.statements: dict[int, Callable[[], object]] = {}  # see _NotingLookup
        self._last: Block | None = None

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Return what the last block changed. It is filled when a block ends."""
        return tuple(self._last.findings) if self._last else ()

    def __enter__(self) -> Guarded:
        frame = get_frame(1)
        statement = self.statements.pop(current_thread(), None)
        block = self._new_block(module_of(frame), frame.f_code.co_filename, frame)
        if block:
            block.statement = statement if statement and statement() else None
            self._open.append(block)
            blocks.begin(block)
        return self

    @_NotingLookup
    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        block = self._leaving(get_frame(1))
        if not block:
            return
        try:
            block.statement = None  # which has let go of this method by now
            self._last = block
            strict_error = blocks.end(block, failed=error is not None)
        finally:
            block.close()  # Ctrl-C may have come before anything else could
            self._open.remove(block)
        if strict_error:
            raise strict_error

    def __call__(self, function: Function) -> Function:
        """Return the function, with each of its calls run in a block."""
        from .wrappers import in_blocks

        module = str(getattr(function, "__module__", ""))
        file = getattr(sys.modules.get(module), "__file__", None)
        new_block = functools.partial(self._block_for_call, module, file)
        return in_blocks(function, new_block)  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle without the blocks. cloudpickle sends a script's function whole."""
        return Guarded, (self._options,)

    def _block_for_call(
        self, module: str, file: str | None, frame: FrameType
    ) -> Block | None:
        self._last = self._new_block(module, file, frame)
        return self._last

    def _leaving(self, frame: FrameType) -> Block | None:
        """Return the open block that `__exit__` is for. An ExitStack has no `with`."""
        running = [block for block in self._open if not block.is_over]
        in_thread = [block for block in running if block.thread == current_thread()]
        in_frame = [block for block in in_thread if block.frame is frame]
        candidates = in_frame or in_thread or running
        return candidates[-1] if candidates else None

    def _new_block(
        self, module: str, file: str | None, frame: FrameType
    ) -> Block | None:
        options = self._options_at(frame)
        return None if options.mode == "off" else Block(module, file, frame, options)

    def _options_at(self, frame: FrameType) -> Options:
        """Return this guard's options, filled in from the guards that are around it."""
        options = self._options
        installed = GUARD.early
        # A guard started by LOGGUARD has nothing that the block has not read itself.
        if installed and installed.entry_point is not ENVIRONMENT:
            options = options.with_lists_of(installed)
        if installed and installed.entry_point is INSTALL:
            unset = {"mode", "quiet", "on_finding"} - options.arguments
            options = options.replace(**{key: getattr(installed, key) for key in unset})
        scope = scopes.innermost(frame)
        outer = scope.block() if scope else None
        return options.inside_block(outer.options) if outer else options
