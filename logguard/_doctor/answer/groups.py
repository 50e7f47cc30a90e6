"""Groups the processes of a command, and names the groups."""

from __future__ import annotations

from collections.abc import Callable

from ..._base.words import count, name_ranks
from .process import Process


def without_bystanders(
    processes: list[Process], matters: Callable[[Process], object]
) -> list[Process]:
    """Leave out a server's master and the like, unless all processes are such."""
    return list(filter(matters, processes)) or processes


def ranks_of(group: list[Process]) -> list[int]:
    """Return the ranks that a group's processes have."""
    return sorted({process.rank for process in group if process.rank is not None})


def name_of(group: list[Process]) -> str:
    """Return a group by its ranks, or else by its size."""
    ranks = ranks_of(group)
    return name_ranks(ranks) if ranks else count(len(group), "process")
