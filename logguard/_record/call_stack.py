"""The whole call stack at a change that may be a finding."""

from __future__ import annotations

from .._frames import is_machinery, outward
from .steps import Step, find_caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .._scopes import Scope


class CallStack:
    """The scopes and the steps that led to a change, outermost first.

    `witnessed` is false for a change that was found afterwards. The steps are then
    those of the moment at which it was found.
    """

    __slots__ = ("chain", "depths", "in_handler", "steps", "witnessed")

    def __init__(
        self, scope: Scope, frame: FrameType | None, subject: object, witnessed: bool
    ) -> None:
        self.chain = scope.chain()
        self.witnessed = witnessed
        self.in_handler = False  # whether a handler did it, as it handled a record
        scopes = {outer.frame: outer for outer in self.chain}
        steps: list[Step] = []
        steps_inside: dict[Scope, int] = {}
        first, _ = find_caller(frame, subject)
        for current in outward(frame):
            if not is_machinery(current):
                if steps or current is first:
                    steps.append(Step(current))
            elif current.f_code.co_name == "callHandlers" and not steps_inside:
                self.in_handler = True
            if current in scopes:
                steps_inside[scopes[current]] = len(steps)
        self.steps = steps[::-1]
        # For each scope, how many steps lie outside it.
        self.depths = {
            scope: len(steps) - count for scope, count in steps_inside.items()
        }
