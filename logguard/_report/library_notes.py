"""The notes on changes to loguru or structlog, where `watch` does not name them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._owners.distributions import library_name
from .places import place, source_line
from .results import Note

if TYPE_CHECKING:
    from .._undo.undoer import Offence


def library_notes(offences: list[Offence]) -> list[Note]:
    """Return one note for each module and library."""
    groups: dict[object, list[Offence]] = {}
    for offence in offences:
        key = offence.blame.code.module, offence.change.setting.library
        groups.setdefault(key, []).append(offence)
    return [_note(group) for group in groups.values()]


def _note(offences: list[Offence]) -> Note:
    blame, library = offences[0].blame, offences[0].change.setting.library
    settings = ", ".join(sorted({offence.change.setting.name for offence in offences}))
    lines = []
    for file, line in dict.fromkeys(
        (one.blame.file, one.blame.line) for one in offences
    ):
        lines.append(f"at   {place(file, line)}")
        source = source_line(blame.code.module, file, line)
        if source:
            lines.append(f"       {source}")
    lines += [
        "to make it a finding, which revert undoes, set",
        f"  LOGGUARD_WATCH={library}",
    ]
    what = f"changed the set-up of {library} ({settings}), and that stays"
    return Note(f"{library_name(blame.code)} {what}", tuple(lines))
