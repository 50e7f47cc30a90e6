"""Which code runs only for one answer to a question, going by the bytecode."""

from __future__ import annotations

import functools
from types import CodeType
from typing import NamedTuple

from .._bytecode import Instruction, instructions, reachable, up_to


class Branch(NamedTuple):
    """The offsets on the two sides of a test, less those that both sides reach."""

    one_side: set[int]
    other_side: set[int]


class Dependence(NamedTuple):
    """How an instruction stands to a question."""

    is_decided: bool  # whether it runs only for one of the answers
    has_alternative: bool  # whether the other answer would have called something


def dependence(
    code: CodeType, question: int, is_search: bool, offset: int
) -> Dependence:
    """Return how the instruction at `offset` stands to the one at `question`."""
    running = up_to(code, offset)[-1].offset
    calls = {step.offset for step in instructions(code) if step.is_call}
    for branch in _branches(code, question, is_search):
        for taken, other in branch, branch[::-1]:
            if running in taken:
                return Dependence(True, has_alternative=bool(calls & other))
    return Dependence(False, has_alternative=False)


@functools.lru_cache(maxsize=256)
def _branches(code: CodeType, question: int, is_search: bool) -> list[Branch]:
    """Return the tests of an answer: at once, or later by way of a variable."""
    asking = up_to(code, question)[-1]
    after = [step for step in instructions(code) if step.offset >= asking.offset]
    if is_search:
        # any() may be compiled into a loop, whose own tests come first.
        tests = [step for step in after if step.is_branch and step.line == asking.line]
        if tests:
            return [_sides(code, tests[-1])]
    use = _use_of_value(after)
    if not use:
        return []
    if use.is_branch:
        return [_sides(code, use)]
    loads = [index for index, step in enumerate(after) if _loads(step, use.value)]
    uses = filter(None, (_use_of_value(after[index:]) for index in loads))
    return [_sides(code, test) for test in uses if test.is_branch]


def _use_of_value(listing: list[Instruction]) -> Instruction | None:
    """Return the test or the assignment that takes the value being worked out."""
    for step in listing:
        if step.is_branch or step.name.startswith("STORE"):
            return step
        if step.name == "POP_TOP" or not step.falls_through:
            return None
    return None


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
