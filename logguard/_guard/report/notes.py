"""The notes on an import: changes that stay, and are no finding."""

from __future__ import annotations

from ..._base.grouping import grouped
from ..._base.shell import assignment
from ..._config.pyproject import settings_in
from ..blame.case import Blame
from ..owners.distributions import library_name
from ..record.origins import Frame
from ..undo.undoer import LastingChange
from ..watch.setting_types import Change
from .entries import package_name_for
from .places import place, quoted, source_line
from .results import Note


def on_your_code(staying: list[tuple[Blame, Change]]) -> list[Note]:
    """Return the notes on changes that your own code has made, or may have."""
    notes = []
    own_code: dict[str, tuple[Blame, list[str]]] = {}
    for blame, change in staying:
        if blame.callback:
            notes.append(_unsure_note(blame, blame.callback, change))
        else:
            _, settings = own_code.setdefault(blame.code.module, (blame, []))
            settings.append(change.setting.name)
    return notes + [_own_code_note(*module) for module in own_code.values()]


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


def on_other_libraries(lasting: list[LastingChange]) -> list[Note]:
    """Return one note for each module that has changed loguru or structlog."""
    groups = grouped(lasting, lambda one: (one.blame.code.module, one.blame.library))
    return [_library_note(group) for group in groups.values()]


def _library_note(group: list[LastingChange]) -> Note:
    code, library = group[0].blame.code, group[0].blame.library
    settings = ", ".join(sorted({changed.change.setting.name for changed in group}))
    places = [(changed.blame.file, changed.blame.line) for changed in group]
    lines = []
    for file, line in dict.fromkeys(places):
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
