"""This process's place in a job of many."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable

from .._frames import module_of, outward

_RANK = ("RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "PMI_RANK")
_LOCAL_RANK = ("LOCAL_RANK", "SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK")

# Where a multiprocessing worker unpickles a task, and so imports its modules.
_RECEIVING = {("multiprocessing.queues", "get"), ("multiprocessing.connection", "recv")}


def rank() -> int | None:
    """Return this process's rank in the whole job."""
    return _first_number(_RANK)


def leads() -> bool:
    """Return whether this process speaks for its host."""
    return not _first_number([*_LOCAL_RANK, *_RANK])


def label() -> int | None:
    """Return the number that tells this process from the others."""
    return _first_number([*_RANK, *_LOCAL_RANK])


def is_repeating_parent() -> bool:
    """Return whether a multiprocessing worker is importing its parent's modules."""
    process = sys.modules.get("multiprocessing.process")
    if process is None:
        return False
    if getattr(process.current_process(), "_inheriting", False):
        return True
    if process.parent_process() is None:
        return False
    frames = outward(sys._getframe())
    return any(
        (module_of(frame), frame.f_code.co_name) in _RECEIVING for frame in frames
    )


def _first_number(variables: Iterable[str]) -> int | None:
    for variable in variables:
        value = os.environ.get(variable, "").strip()
        if value.isdecimal():
            return int(value)
    return None
