"""This process's place in a job of many."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from ..._base.frames import get_frame, module_of, outward
from ..._base.unmocked import variable

# Each launcher's variables for the rank and the local rank. Launchers nest, and the
# innermost comes first: under mpirun in a Slurm job, Slurm's are those of a daemon.
_LAUNCHERS = (
    ("RANK", "LOCAL_RANK"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"),
    ("PMIX_RANK", "MPI_LOCALRANKID"),
    ("PMI_RANK", "MPI_LOCALRANKID"),
    ("SLURM_PROCID", "SLURM_LOCALID"),
)

# Where a multiprocessing worker unpickles a task, and so imports its modules.
_RECEIVING = {("multiprocessing.queues", "get"), ("multiprocessing.connection", "recv")}


def rank() -> int | None:
    """Return this process's rank in the whole job."""
    return _first_number(name for name, _ in _LAUNCHERS)


def leads() -> bool:
    """Return whether this process speaks for its host."""
    local = _local_rank()
    return not (rank() if local is None else local)


def label() -> int | None:
    """Return the number that tells this process from the others."""
    number = rank()
    return _local_rank() if number is None else number


def _local_rank() -> int | None:
    """Return the local rank from the innermost launcher that agrees on the rank."""
    agreeing = None, rank()
    return _first_number(
        local for name, local in _LAUNCHERS if _first_number([name]) in agreeing
    )


def is_repeating_parent() -> bool:
    """Return whether a multiprocessing worker is importing its parent's modules."""
    process = sys.modules.get("multiprocessing.process")
    if process is None:
        return False
    if getattr(process.current_process(), "_inheriting", False):
        return True
    if process.parent_process() is None:
        return False
    frames = outward(get_frame())
    return any(
        (module_of(frame), frame.f_code.co_name) in _RECEIVING for frame in frames
    )


def _first_number(names: Iterable[str]) -> int | None:
    for name in names:
        value = variable(name).strip()
        if value.isdecimal():
            return int(value)
    return None
