"""Which writes have a part in what an import, all told, did to a value."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .._record.history import ValueHistory, Write
    from .._watch.scopes import Scope
    from .._watch.setting_types import Change


def lasting_writes(history: ValueHistory, scope: Scope) -> list[Write]:
    """Return the writes blamed under `scope`, less those that were cleaned up."""
    blamed = [write for write in history.writes if write.acts_at is scope]
    so_far = history.writes[: history.writes.index(blamed[-1]) + 1]
    before = history.replay(write for write in so_far if write.acts_at is not scope)
    after = history.replay(so_far)
    if history.setting.same(before, after):
        return []
    net = history.change(before, after)
    lasting = {write for write in blamed if _has_part(write.change, net)}
    if not lasting:
        lasting = {blamed[-1]}
    lasting |= _replaced_by_others(blamed, lasting)
    return [write for write in blamed if write in lasting]


def _has_part(change: Change, net: Change) -> bool:
    if change.setting.replaces_whole:
        return not change.setting.same(change.before, change.after)
    return _overlap(change.added(), net.added()) or _overlap(
        change.removed(), net.removed()
    )


def _overlap(part: list[object], whole: list[object]) -> bool:
    return not set(map(id, part)).isdisjoint(map(id, whole))


def _replaced_by_others(blamed: list[Write], lasting: set[Write]) -> set[Write]:
    """Return the writes whose handler a later offender removed: that is no clean-up."""
    removers = {}
    for write in blamed:
        for member in write.change.removed():
            removers[id(member)] = _module(write)
    if not removers:
        return set()
    offenders = set(map(_module, lasting))
    replaced = set()
    for write in reversed(blamed):
        replacers = {removers.get(id(member)) for member in write.change.added()}
        by_another = (replacers - {_module(write)}) & offenders
        if by_another and not write.change.setting.stays(write.change):
            replaced.add(write)
            offenders.add(_module(write))
    return replaced


def _module(write: Write) -> str:
    return write.blame.code.module if write.blame else ""
