"""Takes back what a library did only because pytest's handlers were hidden from it.

Left in place, later tests would notice. What the library would have done anyway stays.
Which is which is read from its bytecode, since watching cannot tell. Both of these are
told that there are no handlers, and then add one. In a plain pytest run, only the
second would have:

    if not log.handlers:               if log.handlers:
        log.addHandler(handler)            log.handlers.clear()
                                       log.addHandler(handler)
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import NamedTuple

from ..._base.bytecode import Instruction, instructions, reachable, up_to
from ..._base.frames import callers, outward
from ..._base.internal import current_thread
from ..._guard.watch.logging_settings import clear_level_caches
from ..._guard.watch.setting_types import Change

_COMPREHENSIONS = ("<genexpr>", "<listcomp>")
_LOADS_OF_NAMES = ("LOAD_ATTR", "LOAD_GLOBAL", "LOAD_NAME")


class CausedByHiding:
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
        """Take all of this thread's changes as caused, until the result is called."""
        self._configuring.add(current_thread())
        return functools.partial(self._configuring.discard, current_thread())

    def note(self, change: Change, frame: FrameType) -> bool:
        """Hear of a change, and return whether it will be taken back."""
        if self._is_caused(change, frame):
            self._changes.append(change)
            return True
        if change.setting.replaces_whole:
            self._changes = [
                other for other in self._changes if not _same_value(other, change)
            ]
        return False

    def has_changes(self) -> bool:
        """Return whether there is anything to take back."""
        return bool(self._changes)

    def take_back(self) -> None:
        """Undo those changes that are in effect."""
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

    def _misled(self, frame: FrameType) -> None:
        for asker in callers(frame):  # the answer may be returned to any of them
            self._questions.setdefault(asker, set()).add(asker.f_lasti)

    def _is_caused(self, change: Change, frame: FrameType) -> bool:
        is_caused = current_thread() in self._configuring
        for asker in outward(frame):
            for question in self._questions.get(asker, ()):
                found = _dependence(asker.f_code, question, asker.f_lasti)
                # Two ways differ in their handlers, and tend to set the same level.
                if found.has_alternative and change.key == "level":
                    return False
                is_caused = is_caused or found.is_decided
        return is_caused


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


class Branch(NamedTuple):
    """The offsets that run only on one side of a test, and only on the other."""

    one_side: set[int]
    other_side: set[int]


class Dependence(NamedTuple):
    """Whether an instruction depends on the answer to a question about handlers."""

    is_decided: bool  # whether it runs only for one of the answers
    has_alternative: bool  # whether the other answer would have called something


def _dependence(code: CodeType, question: int, offset: int) -> Dependence:
    """Return whether the instruction at `offset` depends on the one at `question`."""
    running = up_to(code, offset)[-1].offset
    calls = {step.offset for step in instructions(code) if step.is_call}
    for branch in _branches(code, question):
        for taken, other in branch, branch[::-1]:
            if running in taken:
                return Dependence(True, has_alternative=bool(calls & other))
    return Dependence(False, has_alternative=False)


@functools.lru_cache(maxsize=256)
def _branches(code: CodeType, question: int) -> list[Branch]:
    asking = up_to(code, question)[-1]
    after = [step for step in instructions(code) if step.offset >= asking.offset]
    return [_sides(code, test) for test in _tests(after)]


def _tests(listing: list[Instruction]) -> Iterator[Instruction]:
    """Yield the tests of a value: in its own statement, or later through a variable."""
    previous = listing[0]
    for step in _rest_of_statement(listing):
        if step.is_branch:
            yield step
            return
        # After a SWAP, it is only a comprehension that puts its variable back.
        if step.name.startswith("STORE") and previous.name != "SWAP":
            for index, later in enumerate(listing):
                if later.offset > step.offset and _loads(later, step.value):
                    yield from _tests(listing[index:])
        previous = step


def _rest_of_statement(listing: list[Instruction]) -> Iterator[Instruction]:
    """Yield what runs until the first instruction's statement ends, without loops."""
    last_line = 0
    may_have_ended = False
    resume_at = 0
    for step in listing:
        if step.offset < resume_at:
            continue
        if may_have_ended and (step.line or 0) > last_line:
            return
        last_line = max(last_line, step.line or 0)
        yield step
        may_have_ended |= step.name.startswith(("STORE", "POP_TOP", "FOR_ITER"))
        if step.target is not None and step.target > step.offset:
            resume_at = step.target
        elif not step.falls_through:
            return


def _loads(step: Instruction, variable: object) -> bool:
    # From 3.13, one instruction may store or load two variables.
    stored = variable[0] if isinstance(variable, tuple) else variable
    names = step.value if isinstance(step.value, tuple) else (step.value,)
    return "LOAD" in step.name and "CONST" not in step.name and stored in names


def _sides(code: CodeType, test: Instruction) -> Branch:
    following = next(step for step in instructions(code) if step.offset > test.offset)
    jumped = reachable(code, test.target or 0, barrier=test.offset)
    went_on = reachable(code, following.offset, barrier=test.offset)
    return Branch(jumped - went_on, went_on - jumped)
