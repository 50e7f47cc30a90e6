"""Keeps logguard's own work, and its faults, away from the program."""

from __future__ import annotations

import sys
from _thread import get_ident

busy: set[int] = set()  # the threads that are at work for us, and so are not watched
quiet = False
_said: set[object] = set()


class Shield:
    """Inside it, hooks pass calls straight on, and an exception becomes one line on stderr."""

    def __enter__(self) -> None:
        self._nested = get_ident() in busy
        busy.add(get_ident())

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        try:
            return isinstance(error, Exception) and fault(error)
        finally:
            if not self._nested:
                busy.discard(get_ident())


def fault(error: Exception) -> bool:
    # A program at its recursion limit, or shutting down, is no fault of ours.
    if not isinstance(error, RecursionError) and not sys.is_finalizing():
        say_once(f"internal error, so a change may be missed; the program goes on: {error!r}", type(error))
    return True


def say_once(text: str, kind: object = None) -> None:
    if not quiet and kind not in _said:
        _said.add(kind)
        try:
            from ._stderr import note

            note(text)
        except Exception:
            pass
