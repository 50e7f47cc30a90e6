"""The note that your basicConfig() did nothing, where no finding says why."""

from __future__ import annotations

import logging
from types import FrameType

from .._base.words import describe
from .._guard.blame.asking import is_your_doing
from .._guard.blame.case import code_of
from .._guard.blame.rules import excuse
from .._guard.owners.distributions import library_name
from .._guard.owners.ownership import Owners, covering_change
from .._guard.owners.packages import Code
from .._guard.process import GUARD
from .._guard.record.origins import Origin
from .._guard.report.places import quoted
from .._guard.report.results import Note, ScopeResult
from .._guard.watch.handlers import is_pytest_handler
from .._guard.watch.setting_types import handlers_of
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
    note_on = _note_under_defend if GUARD.mode == "defend" else _note_on_a_call
    note = note_on(ignored, owners) if owners else None
    if owners and note:
        stderr = GUARD.late_stderr()
        GUARD.pipeline.report(ScopeResult(None, stderr, owners.options, [], [note]))


def _note_on_a_call(ignored: IgnoredConfig, owners: Owners) -> Note | None:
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


def _note_under_defend(ignored: IgnoredConfig, owners: Owners) -> Note | None:
    """Return the note, if a library's handler has kept `defend` from helping."""
    yours = ignored.origin.caller
    if not yours or not is_your_doing(ignored.origin, owners):
        return None
    for handler, added in _handlers_of_others(owners):
        reason = _why_left_alone(handler, added, owners)
        if reason and not _is_excused(added, owners):
            its = added.caller
            library = library_name(code_of(its)) if its else "other code"
            lines = (
                *quoted("your line", yours),
                *(quoted("its line", its) if its else ()),
                reason,
                "force=True would replace that handler, and end whatever it does",
            )
            cause = f"{library} had put {describe(handler)} on root"
            return Note(f"your basicConfig() did nothing, as {cause}", lines)
    return None


def _handlers_of_others(owners: Owners) -> list[tuple[object, Origin]]:
    """Return root's handlers with their origins, unless one is yours or pytest's."""
    assert GUARD.pipeline
    found = []
    for handler in handlers_of(logging.root):
        added = GUARD.pipeline.recorder().who_added(logging.root, "handlers", handler)
        if not added or is_pytest_handler(handler):
            return []
        is_your_line = added.caller and owners.is_yours(code_of(added.caller))
        if is_your_line or is_your_doing(added, owners):
            return []
        found.append((handler, added))
    return found


def _why_left_alone(handler: object, added: Origin, owners: Owners) -> str:
    """Return why `defend` does not act around a handler, or "" if it does."""
    from .defend.plain import console_logs, is_plain

    if not added.importing or owners.is_yours_or_launchers(Code(*added.importing)):
        return "a call added that handler, so defend leaves it alone"
    if not is_plain(handler, owners):
        return "that handler has a filter or other code, which may hide secrets"
    if console_logs():
        return "stdout or stderr logs, so a handler there would loop"
    return ""


def _is_excused(added: Origin, owners: Owners) -> bool:
    modules = list(map(code_of, added.frames))
    if added.in_block or excuse(added.frames, added.frames, modules[:1], owners):
        return True
    allow = owners.options.allow
    return any(
        covering_change(code, allow, "root.handlers", "root") for code in modules
    )
