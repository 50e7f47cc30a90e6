"""What guard() returns."""

from __future__ import annotations

import sys

from . import _scopes
from ._config.options import ENVIRONMENT, INSTALL
from ._guard import GUARD
from ._scopes import Block

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ._config.options import Options
    from ._findings import Finding


class Guarded:
    """A guard for blocks of code. It can be used again, and in several threads."""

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
        options = self._options_at(frame)
        if options.mode != "off":
            block = Block(frame, options)
            self._open.append(block)
            GUARD.begin_block(block)
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if not self._open:
            return
        frame = sys._getframe(1)
        from_here = [block for block in self._open if block.frame is frame]
        block = (from_here or self._open)[-1]
        try:
            strict_error = GUARD.end_block(block, failed=error is not None)
        finally:
            self._findings = tuple(block.findings)
        self._open.remove(block)
        if strict_error:
            raise strict_error

    def _options_at(self, frame: FrameType) -> Options:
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
