"""What the guard has to tell, as plain data that can be printed or stored."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .._config.options import Options
    from .._findings import Finding
    from .._watch.scopes import Scope


class Reported(NamedTuple):
    """A finding, with what its report shows beside the public fields."""

    finding: Finding
    source: str = ""  # the text of the offending line
    occasion: str = ""  # when it was, unless on import
    cause: str = ""  # what a host knows to have led there, such as a test
    first_party: str = ""  # the entry to paste, should the package be the user's own
    left: tuple[str, ...] = ()  # unwatched libraries that the package changed too


class Note(NamedTuple):
    """Something worth saying that is not a finding."""

    text: str
    details: tuple[str, ...] = ()  # further lines


class ScopeResult(NamedTuple):
    """What an import or a block came to. With no scope, it holds notes on calls."""

    scope: Scope | None
    stderr: object  # the stream that was in place before
    options: Options
    reported: list[Reported]
    notes: list[Note]

    @property
    def findings(self) -> list[Finding]:
        """Return the findings alone."""
        return [item.finding for item in self.reported]
