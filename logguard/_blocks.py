"""What guard() returns."""

from __future__ import annotations

import functools
import sys

from . import _scopes
from ._config.options import ENVIRONMENT, INSTALL
from ._frames import module_of
from ._guard import GUARD
from ._internal import get_ident
from ._scopes import Block

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import TypeVar

    from ._config.options import Options
    from ._findings import Finding

    Function = TypeVar("Function", bound=Callable[..., object])


class Guarded:
    """A context manager and decorator. It can be used again, and in several threads."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._open: list[Block] = []
        self._findings: tuple[Finding, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Return what the last block changed. It is filled when a block ends."""
        return self._findings

    def __enter__(self) -> Guarded:
        frame = sys._getframe(1)
        self._begin(module_of(frame), frame.f_code.co_filename, frame)
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        frame = sys._getframe(1)
        blocks = [block for block in self._open if block.thread == get_ident()]
        # A generator or an ExitStack may leave from another frame, or another thread.
        blocks = (
            [block for block in blocks if block.frame is frame] or blocks or self._open
        )
        strict_error = self._end(blocks[-1], error is not None) if blocks else None
        if strict_error:
            raise strict_error

    def __call__(self, function: Function) -> Function:
        """Return the function, with each of its calls run in a block."""
        from ._decorate import in_blocks

        module = str(getattr(function, "__module__", ""))
        file = getattr(sys.modules.get(module), "__file__", None)
        begin = functools.partial(self._begin, module, file)
        return in_blocks(function, begin, self._end)  # type: ignore[return-value]

    def __del__(self) -> None:
        # Ctrl-C can come just as __exit__ starts, and leave a block open.
        for block in self._open:
            block.close()
            GUARD.release(block)

    def _begin(self, module: str, file: str | None, frame: FrameType) -> Block | None:
        options = self._options_at(frame)
        if not options or options.mode == "off":
            return None
        block = Block(module, file, frame, options)
        self._open.append(block)
        GUARD.begin_block(block)
        return block

    def _end(self, block: Block, failed: bool) -> BaseException | None:
        try:
            return GUARD.end_block(block, failed)
        finally:
            self._findings = tuple(block.findings)
            self._open.remove(block)

    def _options_at(self, frame: FrameType) -> Options | None:
        """Return the options, with what the guards around this place lend to them."""
        options = self._options
        installed = GUARD.installation.known
        # A guard started by LOGGUARD has nothing that the block has not read itself.
        if installed and installed.way is not ENVIRONMENT:
            options = options.with_lists_of(installed)
        if installed and installed.way is INSTALL:
            unset = {"mode", "quiet", "on_finding"} - options.arguments
            options = options.replace(**{key: getattr(installed, key) for key in unset})
        scope = _scopes.innermost(frame)
        outer = scope.block() if scope else None
        return options.with_lists_of(outer.options) if outer else options
