"""This process's place in a job of many."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable

from .._stack import module_of, outward

_RANK = ("RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "PMI_RANK")
_LOCAL_RANK = ("LOCAL_RANK", "SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK")


def rank() -> int | None:
    return _first(_RANK)


def leads() -> bool:
    """Whether it speaks for its host."""
    return not _first([*_LOCAL_RANK, *_RANK])


def label() -> int | None:
    return _first([*_RANK, *_LOCAL_RANK])


def is_repeating_parent() -> bool:
    """Whether a multiprocessing worker is importing its parent's modules, to start or to unpickle a task."""
    process = sys.modules.get("multiprocessing.process")
    if process is None:
        return False
    if getattr(process.current_process(), "_inheriting", False):
        return True
    receiving = ("multiprocessing.queues", "get"), ("multiprocessing.connection", "recv")
    frames = ((module_of(frame), frame.f_code.co_name) for frame in outward(sys._getframe()))
    return process.parent_process() is not None and any(frame in receiving for frame in frames)


def _first(names: Iterable[str]) -> int | None:
    values = (os.environ.get(name, "").strip() for name in names)
    return next((int(value) for value in values if value.isdecimal()), None)
