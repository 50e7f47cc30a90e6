"""Keeps logguard's own work, and its faults, away from the program."""

from __future__ import annotations

import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

get_ident = _thread.get_ident  # one for the whole package: gevent replaces it, between our own imports
busy: set[int] = set()  # the threads that are at work for us, and so are not watched
quiet = False
_borrowed: list[str] = []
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
                while _borrowed:
                    sys.modules.pop(_borrowed.pop(), None)


def unshadow(spec: ModuleSpec) -> None:
    """Our late imports must neither run a script that is called copy.py, nor take its name from it."""
    if spec.name in sys.stdlib_module_names:
        from importlib.machinery import PathFinder

        home = os.path.dirname(os.__file__)
        if real := PathFinder.find_spec(spec.name, [home, os.path.join(home, "lib-dynload")]):
            vars(spec).update(vars(real))
            _borrowed.append(spec.name)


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
