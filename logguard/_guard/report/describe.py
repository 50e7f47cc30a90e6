"""Turns the changes of an import or a block into findings and notes."""

from __future__ import annotations

import sys

from ..._base.folders import in_site_packages
from ..._base.frames import top_level
from ..._base.grouping import grouped
from ..._base.words import describe as describe_value
from ..._findings import Finding
from ..blame.case import Blame, code_of
from ..owners import distributions
from ..owners.ownership import Owners, covering, is_installed
from ..record.origins import Frame
from ..undo.keep_working import is_dead
from ..undo.undoer import LastingChange
from ..watch.handlers import Queues
from ..watch.scopes import Block, Scope
from ..watch.setting_types import Change, without
from .entries import package_name_for
from .places import source_line
from .results import Reported, ScopeResult

# By package: the libraries outside `watch` whose set-up it has changed.
_unwatched: dict[str, set[str]] = {}


def describe(
    scope: Scope,
    changes: list[LastingChange],
    noted: list[tuple[Blame, Change]],
    owners: Owners,
) -> ScopeResult:
    """Return one finding for each module and value, however many writes that took.

    The `noted` changes get only a note, as do those to loguru or structlog that `watch`
    does not name.
    """
    unwatched = [lasting for lasting in changes if lasting.blame.is_unwatched]
    for lasting in unwatched:
        package = top_level(lasting.blame.code.module)
        _unwatched.setdefault(package, set()).add(lasting.blame.library)
    groups = grouped(
        without(changes, unwatched),
        lambda one: (one.blame.code.module, one.change.value_id(), one.reverted),
    )
    reported = [_report(group, owners) for group in groups.values()]
    stderr = sys.stderr if is_dead(scope.stderr) else scope.stderr
    result = ScopeResult(scope, stderr, owners.options, reported, [])
    if noted or unwatched:
        from . import notes

        result.notes.extend(
            notes.on_your_code(noted) + notes.on_other_libraries(unwatched)
        )
    return result


def _report(group: list[LastingChange], owners: Owners) -> Reported:
    """Return the finding for one module's writes to one value."""
    first, last = group[0], group[-1]
    change, blame = last.change, last.blame
    distribution = distributions.find(blame.code)
    route = [frame for frame in _route(last, owners) if frame.line is not None]
    finding = Finding(
        module=blame.code.module,
        setting=change.setting.name,
        target=change.target(),
        before=change.setting.show(first.change.before),
        after=change.setting.show(change.after),
        file=blame.file,
        line=blame.line,
        stack=tuple((frame.file, frame.line) for frame in route),
        distribution=(distribution.name or None) if distribution else None,
        version=distribution.version if distribution else None,
        reverted=last.reverted,
    )
    return Reported(
        finding,
        source=source_line(blame.code.module, blame.file, blame.line),
        occasion=_occasion(blame),
        first_party=_first_party_entry(last),
        left=tuple(sorted(_unwatched.get(top_level(finding.module), ()))),
        never_undone=all(lasting.blame.stays for lasting in group),
        is_beside=bool(last.effect) and not last.reverted,
        effect=last.effect if first.effect else "",
        formatters=_lost_formatters(group),
        streams=tuple(name for lasting in group for name in lasting.streams),
        is_own=owners.is_own_package(blame.code),
    )


def _lost_formatters(group: list[LastingChange]) -> tuple[str, ...]:
    """Return the custom formatters' classes on the handlers that were taken off."""
    gone = []
    for lasting in group:
        change = lasting.change
        if lasting.reverted and change.key in ("handlers", "lastResort"):
            gone += [change.after] if change.key == "lastResort" else change.added()
    queues = Queues()
    behind = [fed for handler in gone for fed in queues.behind(handler)]
    kinds = [type(getattr(handler, "formatter", None)) for handler in behind]
    own = [kind for kind in kinds if kind.__module__ not in ("builtins", "logging")]
    return tuple(dict.fromkeys(map(describe_value, own)))


def _occasion(blame: Blame) -> str:
    if blame.options.call:
        return f"in a call of {blame.options.call}"
    return "in a guard() block" if isinstance(blame.acts_at, Block) else ""


def _first_party_entry(lasting: LastingChange) -> str:
    """Return the entry of `first_party` to suggest, or "".

    If only installed code led to the import, the package may be the user's own.
    """
    blame = lasting.blame
    frames = [frame for frame in lasting.stack.frames if not frame.is_stdlib]
    if not all(is_installed(code_of(frame)) for frame in frames):
        return ""
    if isinstance(blame.acts_at, Block):
        return ""
    if covering(blame.code, blame.options.third_party):
        return ""
    return package_name_for(blame.code, blame.options)


def _route(lasting: LastingChange, owners: Owners) -> list[Frame]:
    """Return the frames from the application's import down to the call into logging."""
    stack, scope = lasting.stack, lasting.blame.acts_at
    end = len(stack.frames)
    if not stack.seen_by_hook:  # the frames inside the module are of a later moment
        end = stack.depths.get(stack.chain[-1], 0)
    outside = stack.depths.get(scope, 0) if scope else 0
    if isinstance(scope, Block):
        outside += 1  # the frame that has the `with`
    start = None
    for index, frame in reversed(list(enumerate(stack.frames[:outside]))):
        # Installed code that only runs the application, such as a server, is left off.
        if owners.is_yours_or_launchers(code_of(frame)) and not in_site_packages(
            frame.home
        ):
            start = index
        elif start is not None and not frame.is_stdlib:
            break
    return stack.frames[start:end]
