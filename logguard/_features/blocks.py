"""Starts and ends a block: one run of `with guard():`, or of a guarded function."""

from __future__ import annotations

import itertools

from .._guard import events
from .._guard.process import GUARD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._guard.watch.scopes import Block

# After about a thousand rounds, CPython 3.13+ stops optimising logging's classes for
# good. So a program that opens many blocks keeps the hooks on, until uninstall().
_MOST_ROUNDS_OF_PATCHING = 20
_MANY_BLOCKS = object()
_rounds = itertools.count(1)
events.installed.append(lambda options: GUARD.users.discard(_MANY_BLOCKS))


def begin(block: Block) -> None:
    """Open a block, and turn the hooks on for as long as it lasts."""
    GUARD.has_guarded |= block.options.call is None
    if not GUARD.users and next(_rounds) > _MOST_ROUNDS_OF_PATCHING:
        GUARD.users.add(_MANY_BLOCKS)
    try:
        if GUARD.hold(block):
            GUARD.open_journal(block.options)
        GUARD.begin(block)
    except BaseException:  # after Ctrl-C, nobody else would end it
        end(block, failed=True)
        raise


def end(block: Block, failed: bool) -> BaseException | None:
    """End a block, and return strict mode's error, if any."""
    try:
        return GUARD.end(block, failed)
    except BaseException:  # Ctrl-C must not leave it half undone
        GUARD.end(block, True)
        raise
    finally:
        GUARD.release(block)


def pause(block: Block) -> None:
    """Stop guarding for a block whose coroutine or generator is about to wait."""
    pipeline = GUARD.pipeline
    if pipeline and not pipeline.snapshot.is_unchanged(exactly=False):
        pipeline.checkpoint(block.frame)
    block.pause()


def resume(block: Block) -> None:
    """Guard again for a paused block, whose coroutine or generator goes on."""
    if not block.is_over:  # as it is after a fork
        GUARD.begin(block)
