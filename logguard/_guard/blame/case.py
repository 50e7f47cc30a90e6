"""What the rules of blame take and give: the facts of a change, and a decision."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._base.cached import cached_property
from ..._base.frames import is_stdlib, peek
from ..owners.packages import Code
from ..record.origins import CREATED
from ..watch.scopes import Block
from ..watch.setting_types import Items

if TYPE_CHECKING:
    from ..._config.entries import Name
    from ..._config.options import Options
    from ..owners.ownership import Owners
    from ..record.origins import CallStack, Frame
    from ..record.recorder import Recorder
    from ..watch.scopes import Scope
    from ..watch.setting_types import Change


class Blame(NamedTuple):
    """Who answers for a change. It is acted on when the scope `acts_at` ends.

    That scope is the outermost third-party import, or a block. `acts_at` is None if the
    user gets only a note. Then the code is assumed to be the application's, or it had
    called `callback`, a function of the application's that may have made the change.
    """

    code: Code
    file: str | None
    line: int | None
    options: Options
    acts_at: Scope | None = None
    library: str = ""  # whose setting it is, if not logging's
    callback: Frame | None = None
    stays: bool = False  # whether it is only reported, whatever the mode
    is_tolerated: bool = False  # whether `defend` leaves it, without a report
    is_partial: bool = False  # whether it is undone while the package's handlers stay

    @property
    def is_unwatched(self) -> bool:
        """Return whether the change is to loguru or structlog, but not in `watch`."""
        return bool(self.library) and self.library not in self.options.watch

    @property
    def undoes(self) -> bool:
        """Return whether the options call for an undo. `stays` may still forbid one."""
        return self.options.undoes and not self.is_unwatched and not self.is_tolerated


class Decision(NamedTuple):
    """Whether anyone answers for a change, and why, in words."""

    reason: str
    blame: Blame | None = None
    allowed_by: Sequence[Name] = ()  # the entries of `allow` that cover the change


class Case:
    """A change and its call stack. `change` is None for one that is about to come."""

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
        self.origins = recorder.origins
        self.scope = stack.chain[-1]

    @cached_property
    def frames(self) -> list[Frame]:
        """Return the frames from the running module's top level, or block, inward."""
        frames = self.stack.frames[self.stack.depths.get(self.scope, 0) :]
        for index, frame in enumerate(frames):
            if self._is_top_level(frame):
                return frames[index:]
        return frames

    @cached_property
    def responsible_frames(self) -> list[Frame]:
        """Return those of `frames` that are not the standard library's."""
        return [frame for frame in self.frames if not frame.is_stdlib]

    @cached_property
    def value_sources(self) -> list[Code]:
        """Return where the new values came from, for a change that no hook saw.

        After `root.handlers.append(handler)`, that is the module that made the handler.
        """
        change = self.change
        if not change or self.stack.seen_by_hook:
            return []
        values = change.added() if isinstance(change.after, Items) else [change.after]
        return list(filter(None, map(self._source_of, values)))

    @cached_property
    def direct_callers(self) -> list[Code]:
        """Return the module that called logging or, failing that, `value_sources`."""
        if not self.stack.seen_by_hook:
            return self.value_sources
        return [code_of(frame) for frame in self.responsible_frames[-1:]]

    @cached_property
    def suspect(self) -> Blame:
        """Return who is blamed if no rule objects: the running module, at its line."""
        if isinstance(self.scope, Block):
            return self._suspect_in_block()
        code = code_of_scope(self.scope)
        outermost = self.frames[0] if self.frames else None
        if self.stack.seen_by_hook and outermost and self._is_top_level(outermost):
            return Blame(code, outermost.file, outermost.line, self.options)
        return Blame(code, code.file, None, self.options)

    def blame_for(self, frame: Frame) -> Blame:
        """Return the blame for one frame's line."""
        return Blame(code_of(frame), frame.file, frame.line, self.options)

    def _suspect_in_block(self) -> Blame:
        if self.stack.seen_by_hook and self.responsible_frames:
            return self.blame_for(self.responsible_frames[-1])
        sources = [
            source
            for source in self.value_sources
            if source.file and not is_stdlib(*source)
        ]
        code = sources[0] if sources else code_of_scope(self.scope)
        return Blame(code, code.file, None, self.options)

    def _is_top_level(self, frame: Frame) -> bool:
        if frame.function != "<module>":
            return False
        return frame.module == self.scope.name or frame.home == self.scope.file

    def _source_of(self, value: Any) -> Code | None:
        """Return the module that made a handler, or defines a function or a class."""
        made = self.origins.find(value, CREATED)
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


def code_of(frame: Frame) -> Code:
    """Return the module of a frame."""
    return Code(frame.module, frame.home)


def code_of_scope(scope: Scope) -> Code:
    """Return the module of a scope."""
    return Code(scope.name, scope.file)
