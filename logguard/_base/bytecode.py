"""Reads compiled code, alike on every version of Python. It needs no source file."""

from __future__ import annotations

import dis
import functools
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

_ENDS = ("RETURN", "RAISE", "RERAISE")
_JUMPS = {*dis.hasjrel, *dis.hasjabs}


class Instruction(NamedTuple):
    """One instruction, alike on every version of Python."""

    name: str
    value: object  # the name or constant that it uses
    offset: int
    line: int | None
    target: int | None  # the offset that it may jump to
    stack_effect: int

    @property
    def is_call(self) -> bool:
        """Return whether it calls something."""
        return "CALL" in self.name and "INTRINSIC" not in self.name

    @property
    def is_branch(self) -> bool:
        """Return whether it jumps or not, depending on a value."""
        return self.target is not None and "_IF_" in self.name

    @property
    def falls_through(self) -> bool:
        """Return whether the next instruction can run after it."""
        always_jumps = self.name.startswith("JUMP") and not self.is_branch
        return not always_jumps and not self.name.startswith(_ENDS)


@functools.lru_cache(maxsize=32)
def instructions(code: CodeType) -> list[Instruction]:
    """Return the instructions of one function or module body."""
    lines: dict[int, int | None] = {}
    for start, end, line in code.co_lines():
        lines.update(dict.fromkeys(range(start, end), line))
    return [
        _simplify(raw, code, lines.get(raw.offset))
        for raw in dis.get_instructions(code)
    ]


def up_to(code: CodeType, offset: int) -> list[Instruction]:
    """Return the instructions that end with the one that a frame's `f_lasti` is in."""
    return [
        instruction
        for instruction in instructions(code)
        if instruction.offset <= offset
    ]


def expression_at(code: CodeType, offset: int) -> list[Instruction]:
    """Return the instructions of the call that is running, with its arguments."""
    expression: list[Instruction] = []
    values = 0
    for instruction in reversed(up_to(code, offset)):
        expression.insert(0, instruction)
        values += instruction.stack_effect
        if values > 0:  # an expression leaves one value
            break
    return expression


def with_nested(code: CodeType) -> Iterator[CodeType]:
    """Yield code, and that of all the functions and classes which it defines."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_nested(constant)


def reachable(code: CodeType, start: int, barrier: int) -> set[int]:
    """Return the offsets that can run from `start` on, without passing `barrier`.

    That includes the `except` of each `try` that begins on the way.
    """
    listing = instructions(code)
    excepts = _except_clauses(code)
    index_of = {instruction.offset: index for index, instruction in enumerate(listing)}
    found = set()
    waiting = [start]
    while waiting:
        offset = waiting.pop()
        if offset in found or offset == barrier:
            continue
        found.add(offset)
        index = index_of[offset]
        instruction = listing[index]
        if instruction.target is not None:
            waiting.append(instruction.target)
        if offset in excepts and excepts[offset] != excepts.get(barrier):
            waiting.append(excepts[offset])
        if instruction.falls_through and index + 1 < len(listing):
            waiting.append(listing[index + 1].offset)
    return found


def _except_clauses(code: CodeType) -> dict[int, int]:
    """Return where an error at each offset leads. Python 3.10 has jumps for that."""
    clauses: dict[int, int] = {}
    for entry in getattr(dis.Bytecode(code), "exception_entries", ()):
        clauses |= dict.fromkeys(range(entry.start, entry.end), entry.target)
    return clauses


def _simplify(raw: dis.Instruction, code: CodeType, line: int | None) -> Instruction:
    value = raw.argval
    if raw.opcode in dis.hasconst and raw.arg is not None:
        value = code.co_consts[raw.arg]  # on 3.11, dis leaves out keywords' names
    target = raw.argval if raw.opcode in _JUMPS else None
    effect = dis.stack_effect(raw.opcode, raw.arg, jump=False)
    return Instruction(raw.opname, value, raw.offset, line, target, effect)
