"""Where results go: findings(), the journal, stderr, the callback, strict's error."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._base.frames import raise_if_from_signal
from ..._base.internal import internal_work
from ..._base.stderr import say, say_line
from ..._findings import Finding, LoggingMutationError, identity
from .. import events
from ..watch.scopes import Block
from . import ranks, text
from .results import to_entries

if TYPE_CHECKING:
    from ..process import Guard
    from .results import ScopeResult

_told: set[object] = set()  # so that each finding and note is told once


def publish(result: ScopeResult, guard: Guard, may_raise: bool) -> BaseException | None:
    """Tell of a result, and return the error to raise if there is one."""
    error = None
    new = result
    with internal_work:
        new = _store(result, guard)
    with internal_work:
        if not events.reporting.ask(new):
            if result.options.mode == "strict" and result.reported and may_raise:
                error = _error(result)
            tell(new, in_brief=error is not None)
    for finding in new.findings:
        _call_back(result, finding)
    return error


def _store(result: ScopeResult, guard: Guard) -> ScopeResult:
    """Store what is new in a result, and return that part."""
    reported = result.reported
    if isinstance(result.scope, Block):
        result.scope.findings += result.findings
        # A block may run for every request, and must not fill memory or screen.
        reported = [item for item in reported if _is_new(_key_of(item.finding))]
    new = result._replace(reported=reported, notes=list(filter(_is_new, result.notes)))
    guard.findings += new.findings
    for file in list(guard.journals.values()):
        file.write(to_entries(new))
    return new


def _key_of(finding: Finding) -> object:
    return identity(finding), finding.reverted, finding.stack


def _is_new(key: object) -> bool:
    is_new = key not in _told
    _told.add(key)
    return is_new


def _error(result: ScopeResult) -> LoggingMutationError:
    options = result.options
    is_told_later = options.quiet and options.journal  # by `run` or `report`
    report = text.render(result.reported, options, is_last_word=not is_told_later)
    return LoggingMutationError(report, result.findings)


def tell(result: ScopeResult, in_brief: bool = False) -> None:
    """Write a result to the stderr that was in place when its scope began."""
    options, stream = result.options, result.stderr
    if options.quiet or ranks.is_repeating_parent():
        return
    if options.as_json:
        from .journal import say_entries

        say_entries(to_entries(result))
        return
    if stream is None:
        return
    groups = text.by_module(result.reported)
    if not ranks.leads():
        for group in groups:
            say_line(f"rank {ranks.label()}: {text.one_line(group)}", stream)
        return
    for note in result.notes:
        say(text.render_note(note), stream)
    if not groups:
        return
    if in_brief:  # the error has the whole report, but it may be swallowed
        line = text.one_line(groups[0])
        if len(groups) > 1:
            line += f" (and {len(groups) - 1} more)"
        say_line(f"{line}, raising LoggingMutationError", stream)
    else:
        say(text.render(result.reported, options), stream)


def _call_back(result: ScopeResult, finding: Finding) -> None:
    if not result.options.on_finding:
        return
    try:
        result.options.on_finding(finding)
    except Exception as error:
        raise_if_from_signal(error)
        if result.options.quiet:
            return
        with internal_work:
            problem = f"on_finding raised {error!r} for {finding.module}; going on"
            if result.options.as_json:
                from .journal import say_note

                say_note(problem)
            else:
                say_line(problem, result.stderr)
