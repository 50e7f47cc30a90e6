"""Turns the changes of an import or a block into findings and notes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._base.frames import top_level
from ..._base.paths import in_site_packages
from ..._base.shell import assignment
from ..._config.pyproject import settings_in
from ..._findings import Finding
from ..blame.case import code_of
from ..owners import distributions
from ..owners.distributions import library_name
from ..owners.ownership import Owners, covering, is_installed
from ..watch.scopes import Block
from ..watch.setting_types import without
from .entries import package_name_for
from .places import place, quoted, source_line
from .results import Note, Reported, ScopeResult

if TYPE_CHECKING:
    from ..blame.case import Blame
    from ..record.origins import Frame
    from ..undo.undoer import LastingChange
    from ..watch.scopes import Scope
    from ..watch.setting_types import Change


def describe(
    scope: Scope,
    lasting: list[LastingChange],
    staying: list[tuple[Blame, Change]],
    owners: Owners,
    unwatched: dict[str, set[str]],
) -> ScopeResult:
    """Return one finding for each module and value, however many writes that took.

    `staying` are the changes that get only a note. `unwatched` has, by package, the
    libraries outside `watch` whose set-up it has changed. This adds to it.
    """
    noted = [one for one in lasting if one.blame.is_unwatched]
    for one in noted:
        package = top_level(one.blame.code.module)
        unwatched.setdefault(package, set()).add(one.blame.library)
    groups: dict[object, list[LastingChange]] = {}
    for one in without(lasting, noted):
        value = one.change.value_id()
        groups.setdefault((one.blame.code.module, value, one.reverted), []).append(one)
    reported = [_report(group, owners, unwatched) for group in groups.values()]
    notes = _notes_on_what_stays(staying) + _library_notes(noted)
    return ScopeResult(scope, scope.stderr, owners.options, reported, notes)


def _report(
    group: list[LastingChange], owners: Owners, unwatched: dict[str, set[str]]
) -> Reported:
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
        left=tuple(sorted(unwatched.get(top_level(finding.module), ()))),
        never_undone=all(one.blame.stays for one in group),
        is_beside=blame.is_tolerated,
        streams=tuple(name for one in group for name in one.streams),
        is_own=owners.is_own_package(blame.code),
    )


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
        if owners.is_application(code_of(frame)) and not in_site_packages(frame.home):
            start = index
        elif start is not None and not frame.is_stdlib:
            break
    return stack.frames[start:end]


def _notes_on_what_stays(staying: list[tuple[Blame, Change]]) -> list[Note]:
    notes = []
    own_code: dict[str, tuple[Blame, list[str]]] = {}
    for blame, change in staying:
        if blame.callback:
            notes.append(_unsure_note(blame, blame.callback, change))
        else:
            _, settings = own_code.setdefault(blame.code.module, (blame, []))
            settings.append(change.setting.name)
    return notes + [_own_code_note(*one) for one in own_code.values()]


def _unsure_note(blame: Blame, callback: Frame, change: Change) -> Note:
    library = blame.code.module
    function = f"{callback.module}.{callback.function}()"
    return Note(
        f"a handler of yours was taken off logger {change.target()}, and stays off",
        (
            f"either {library} did that, or your {function}, which it called",
            f"{library} was at  {place(blame.file, blame.line)}",
            *quoted("you were at", callback),
            "if you did not mean it, add the handler again; "
            "if you did, use removeHandler()",
        ),
    )


def _own_code_note(blame: Blame, settings: list[str]) -> Note:
    if blame.options.pyproject:
        heading = settings_in(blame.options.pyproject).heading
        lists = f"`first-party` under {heading} to silence this, or to `third-party`"
    else:
        lists = (
            "`first_party` (LOGGUARD_FIRST_PARTY) to silence this, "
            "or to `third_party` (LOGGUARD_THIRD_PARTY)"
        )
    module = blame.code.module
    name = package_name_for(blame.code, blame.options)
    return Note(
        f"{module} changed global logging at {place(blame.file, blame.line)}; "
        "it looks like your own code, so the change stays. "
        f'Add "{name}" to {lists} to guard it. '
        f"It changed {', '.join(settings)}"
    )


def _library_notes(lasting: list[LastingChange]) -> list[Note]:
    """Return one note for each module that has changed loguru or structlog."""
    groups: dict[object, list[LastingChange]] = {}
    for one in lasting:
        groups.setdefault((one.blame.code.module, one.blame.library), []).append(one)
    return [_library_note(group) for group in groups.values()]


def _library_note(group: list[LastingChange]) -> Note:
    code, library = group[0].blame.code, group[0].blame.library
    settings = ", ".join(sorted({one.change.setting.name for one in group}))
    lines = []
    for file, line in dict.fromkeys((one.blame.file, one.blame.line) for one in group):
        lines.append(f"at   {place(file, line)}")
        source = source_line(code.module, file, line)
        if source:
            lines.append(f"       {source}")
    lines += [
        "to make it a finding, which revert undoes, set",
        f"  {assignment('LOGGUARD_WATCH', library)}",
    ]
    what = f"changed the set-up of {library} ({settings}), and that stays"
    return Note(f"{library_name(code)} {what}", tuple(lines))
