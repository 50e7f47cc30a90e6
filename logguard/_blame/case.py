"""The facts of one change, as the rules of blame see them."""

from __future__ import annotations

import sys
from functools import cached_property
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.frames import is_stdlib
from .._owners.packages import Code
from .._record.origins import CREATED
from .._watch.scopes import Block
from .._watch.setting_types import Items, peek

if TYPE_CHECKING:
    from .._config.options import Options
    from .._owners.ownership import Owners
    from .._record.recorder import Recorder
    from .._record.stacks import CallStack, Step
    from .._watch.scopes import Scope
    from .._watch.setting_types import Change


class Blame(NamedTuple):
    """Who answers for a change. It is acted on when the scope `acts_at` ends.

    That is the outermost third-party import, or a block. It is None where the change
    stays and gets a note: the code is only taken as the application's, or it had
    called a function of the application's, `callback`, which may have done it instead.
    """

    code: Code
    file: str | None
    line: int | None
    options: Options
    acts_at: Scope | None = None
    library: str = ""  # whose setting it is, if not logging's
    callback: Step | None = None

    @property
    def is_unwatched(self) -> bool:
        """Return whether it is only noted, since `watch` does not name its library."""
        return bool(self.library) and self.library not in self.options.watch

    @property
    def undoes(self) -> bool:
        """Return whether the change is to be taken out again."""
        return self.options.undoes and not self.is_unwatched


class Decision(NamedTuple):
    """Whether anyone answers for a change, and why, in words."""

    reason: str
    blame: Blame | None = None


class Case:
    """A call stack, and the change made there. Without one, it is about to be made."""

    def __init__(
        self,
        stack: CallStack,
        change: Change | None,
        owners: Owners,
        recorder: Recorder,
    ) -> None:
        self.stack = stack
        self.change = change
        self.owners = owners
        self.options = owners.options
        self.recorder = recorder
        self.scope = stack.chain[-1]

    @cached_property
    def steps(self) -> list[Step]:
        """Return the steps inside the scope, less those of its module's loader."""
        steps = self.stack.steps[self.stack.depths.get(self.scope, 0) :]
        for index, step in enumerate(steps):
            if self._is_top_level(step):
                return steps[index:]
        return steps

    @cached_property
    def responsible_steps(self) -> list[Step]:
        """Return those of `steps` that are not the standard library's."""
        return [step for step in self.steps if not step.is_stdlib]

    @cached_property
    def makers(self) -> list[Code]:
        """Return where the new values came from, for a change that no hook saw."""
        change = self.change
        if not change or self.stack.witnessed:
            return []
        values = change.added() if isinstance(change.after, Items) else [change.after]
        return [maker for maker in map(self._maker, values) if maker]

    @cached_property
    def hands(self) -> list[Code]:
        """Return the code that made the change with its own hands."""
        if not self.stack.witnessed:
            return self.makers
        return [code_of(step) for step in self.responsible_steps[-1:]]

    @cached_property
    def suspect(self) -> Blame:
        """Return the blame, should there be any. It has no `acts_at` yet."""
        if isinstance(self.scope, Block):
            return self._suspect_in_block()
        code = code_of_scope(self.scope)
        if self.stack.witnessed and self.steps and self._is_top_level(self.steps[0]):
            return Blame(code, self.steps[0].file, self.steps[0].line, self.options)
        return Blame(code, code.file, None, self.options)

    def blame_for(self, step: Step) -> Blame:
        """Return the blame for one step's line."""
        return Blame(code_of(step), step.file, step.line, self.options)

    def _suspect_in_block(self) -> Blame:
        if self.stack.witnessed and self.responsible_steps:
            return self.blame_for(self.responsible_steps[-1])
        makers = [
            maker for maker in self.makers if not is_stdlib(*maker) and maker.file
        ]
        code = makers[0] if makers else code_of_scope(self.scope)
        return Blame(code, code.file, None, self.options)

    def _is_top_level(self, step: Step) -> bool:
        is_scopes = step.module == self.scope.name or step.home == self.scope.file
        return is_scopes and step.function == "<module>"

    def _maker(self, value: Any) -> Code | None:
        made = self.recorder.origins.find(value, CREATED)
        if made and made.caller and made.time > self.scope.started:
            return code_of(made.caller)
        # The function inside a wrapper of wrapt's, a method, or a partial.
        for wrapped in "_self_wrapper", "__func__", "func":
            if callable(peek(value, wrapped)):
                value = peek(value, wrapped)
        if type(value) is FunctionType:
            namespace = value.__globals__
            return Code(str(namespace.get("__name__")), namespace.get("__file__"))
        if made:
            return None
        kind = value if issubclass(type(value), type) else type(value)
        module = str(kind.__module__)
        return Code(module, getattr(sys.modules.get(module), "__file__", "built-in"))


def code_of(step: Step) -> Code:
    """Return the module of a step."""
    return Code(step.module, step.home)


def code_of_scope(scope: Scope) -> Code:
    """Return the module of a scope."""
    return Code(scope.name, scope.file)
