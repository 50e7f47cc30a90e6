"""Which code runs only for one answer to a question, going by the bytecode.

Watching what happens cannot tell. Each of these is told that there are no handlers,
and then adds one. Only the first would not have added it in a plain pytest run:

    if not log.handlers:               if log.handlers:
        log.addHandler(handler)            log.handlers.clear()
                                       log.addHandler(handler)
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

from .._base.bytecode import Instruction, instructions, reachable, up_to


class Branch(NamedTuple):
    """The offsets on the two sides of a test, less those that both sides reach."""

    one_side: set[int]
    other_side: set[int]


class Dependence(NamedTuple):
    """How an instruction stands to a question."""

    is_decided: bool  # whether it runs only for one of the answers
    has_alternative: bool  # whether the other answer would have called something


def dependence(code: CodeType, question: int, offset: int) -> Dependence:
    """Return how the instruction at `offset` stands to the one at `question`."""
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
