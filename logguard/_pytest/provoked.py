"""What a library did only because pytest's handlers were hidden.

It is taken back, or tests would notice. What it would have done with those handlers
in view stays.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import CodeType, FrameType

from .._base.bytecode import instructions, up_to
from .._base.frames import callers, outward
from .._base.internal import current_thread
from .._watch.logging_kinds import clear_level_caches
from .._watch.setting_types import Change
from .branches import dependence

_COMPREHENSIONS = ("<genexpr>", "<listcomp>")
_LOADS_OF_NAMES = ("LOAD_ATTR", "LOAD_GLOBAL", "LOAD_NAME")


class Provoked:
    """Collects the changes that follow from a misleading answer."""

    def __init__(self) -> None:
        # By frame, the offsets of the instructions whose answer the hiding changed.
        self._questions: dict[FrameType, set[int]] = {}
        self._searches: set[tuple[FrameType, int]] = set()
        self._configuring: set[int] = set()  # threads in a basicConfig() let through
        self._changes: list[Change] = []
        self._taken_back: list[Change] = []  # kept, as dropping a handler can close it

    def told_empty(self, frame: FrameType) -> None:
        """Hear that code was told that a logger has no handlers."""
        # list(handlers) asks for the length too, but only to make room.
        if (frame, frame.f_lasti) not in self._searches:
            self._misled(frame)

    def searched(self, frame: FrameType, hidden: list[object]) -> None:
        """Hear that code goes through a logger's handlers."""
        self._searches.add((frame, frame.f_lasti))
        for asker in callers(frame):
            self._questions.get(asker, set()).discard(asker.f_lasti)
        if _would_have_found(frame, hidden):
            self._misled(frame)

    def configuring(self) -> Callable[[], None]:
        """Take all of this thread's changes as provoked, until the result is called."""
        self._configuring.add(current_thread())
        return functools.partial(self._configuring.discard, current_thread())

    def note(self, change: Change, frame: FrameType) -> bool:
        """Hear of a change, and return whether it will be taken back."""
        if self._is_provoked(change, frame):
            self._changes.append(change)
            return True
        if change.setting.replaces_whole:
            self._changes = [
                other for other in self._changes if not _same_value(other, change)
            ]
        return False

    def take_back(self) -> bool:
        """Undo what was provoked and still stands. Return whether there was any."""
        changes, self._changes = self._changes, []
        self._questions.clear()
        self._searches.clear()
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

    def _misled(self, frame: FrameType) -> None:
        for asker in callers(frame):  # the answer may be returned to any of them
            self._questions.setdefault(asker, set()).add(asker.f_lasti)

    def _is_provoked(self, change: Change, frame: FrameType) -> bool:
        is_provoked = current_thread() in self._configuring
        for asker in outward(frame):
            for question in self._questions.get(asker, ()):
                found = dependence(asker.f_code, question, asker.f_lasti)
                # Two ways differ in their handlers, and tend to set the same level.
                if found.has_alternative and change.key == "level":
                    return False
                is_provoked = is_provoked or found.is_decided
        return is_provoked


def _same_value(first: Change, second: Change) -> bool:
    return first.subject is second.subject and first.key == second.key


def _would_have_found(frame: FrameType, hidden: list[object]) -> bool:
    """Return whether a search asks only for a class that a hidden handler has.

    That is `any(isinstance(h, logging.StreamHandler) for h in handlers)`. Of any other
    search, nothing says that the hiding changed its answer.
    """
    classes = {kind.__name__ for handler in hidden for kind in type(handler).__mro__}
    names = _names_in_search(frame) - {"logging"}
    return {"isinstance"} < names <= {"isinstance", *classes}


def _names_in_search(frame: FrameType) -> set[object]:
    """Return the names in the comprehension that a frame is in, or is starting."""
    code = frame.f_code
    if code.co_name in _COMPREHENSIONS:
        return set(code.co_names)
    for step in reversed(up_to(code, frame.f_lasti)):
        if isinstance(step.value, CodeType) and step.value.co_name in _COMPREHENSIONS:
            return set(step.value.co_names)
        if step.name == "POP_TOP" or step.name.startswith("STORE") or step.is_branch:
            break
    # From 3.12 a list comprehension is a loop in the code around it.
    rest = [step for step in instructions(code) if step.offset >= frame.f_lasti]
    end = next((step.target for step in rest if step.name == "FOR_ITER"), None)
    loop = [step for step in rest if step.offset < (end or 0)]
    if not any(step.name == "LIST_APPEND" for step in loop):
        return set()
    return {step.value for step in loop if step.name in _LOADS_OF_NAMES}
