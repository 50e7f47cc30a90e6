"""What the rules decide about a change, as plain data."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .._config.options import Options
    from .._owners.packages import Code
    from .._record.stacks import Step
    from .._watch.scopes import Scope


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
