"""The one note on a library's call: it has made your basicConfig() do nothing."""

from __future__ import annotations

from types import FrameType

from .._guard.blame.case import code_of
from .._guard.blame.rules import excuse
from .._guard.owners.distributions import library_name
from .._guard.owners.ownership import Owners, covering_change
from .._guard.process import GUARD
from .._guard.record.origins import Origin
from .._guard.report.places import quoted
from .._guard.report.results import Note, ScopeResult
from .asked_call import unasked_call, user_frame
from .for_doctor import IgnoredConfig

_lines_seen: set[object] = set()  # such a line may run for every request


def tell(arguments: dict[str, object], frame: FrameType) -> None:
    """Hear of a basicConfig() that is about to do nothing, and say why."""
    ignored = IgnoredConfig(arguments, frame)
    if ignored.origin.lines() in _lines_seen or not GUARD.pipeline:
        return
    _lines_seen.add(ignored.origin.lines())
    owners = GUARD.pipeline.judge().installed_owners()
    note = _note_on(ignored, owners) if owners else None
    if owners and note:
        stderr = GUARD.late_stderr()
        GUARD.pipeline.report(ScopeResult(None, stderr, owners.options, [], [note]))


def _note_on(ignored: IgnoredConfig, owners: Owners) -> Note | None:
    """Return the note, if a call is to blame. An import gives a finding instead."""
    yours = user_frame(ignored.origin, owners)
    # With a handler of the application's there, it would have done nothing anyway.
    if not yours or any(user_frame(added, owners) for added in ignored.handlers):
        return None
    for added in filter(None, ignored.handlers):
        call = unasked_call(added, owners)
        if call and added.caller and not _is_excused(added, owners):
            library = library_name(code_of(added.caller))
            lines = (
                *quoted("your line", yours),
                *quoted("its line", added.caller),
                *quoted("your call", call),
                "for the way to mend that, run the program under `logguard doctor`",
            )
            cause = f"a call into {library} had put a handler on root"
            return Note(f"your basicConfig() did nothing, as {cause}", lines)
    return None


def _is_excused(added: Origin, owners: Owners) -> bool:
    modules = list(map(code_of, added.frames))
    if added.in_block or excuse(added.frames, added.frames, modules[:1], owners):
        return True
    allow = owners.options.allow
    return any(
        covering_change(code, allow, "root.handlers", "root") for code in modules
    )
