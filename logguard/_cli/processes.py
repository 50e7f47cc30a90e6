"""Runs a command for `why` or `doctor`, and groups the replies of its processes."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from .._base.stderr import say_line
from .._base.words import count, name_ranks
from .._explain.exchange import VARIABLE, Exchange
from . import launch
from .subcommand import NoAnswer

Reply = dict[str, Any]  # respond.py says what it holds

_STRAGGLER_SECONDS = 2
_ORDINARY_ENDS = (0, 130, 143)  # the last two are Ctrl-C and SIGTERM


def ask(
    command: Sequence[str], *request: str, stdout: int | None = None
) -> list[Reply]:
    """Run a command, and return the replies. Raises NoAnswer if there is none."""
    with tempfile.TemporaryDirectory(
        prefix="logguard-", ignore_cleanup_errors=True
    ) as folder:
        exchange = Exchange(folder)
        exchange.ask(*request)
        status = launch.run(command, {VARIABLE: folder}, stdout)
        _wait_for_stragglers(exchange)
        has_started = bool(exchange.unfinished())
        replies = exchange.replies()
    answers = [reply for reply in replies if "error" not in reply]
    if replies and not answers:
        raise NoAnswer(replies[0]["error"])
    if not answers and has_started:
        raise NoAnswer("the Python process was killed before it had touched logging")
    if not answers:
        raise NoAnswer(launch.NO_PYTHON)
    if status not in _ORDINARY_ENDS:
        say_line(f"the command exited with status {status}")
    return sorted(answers, key=lambda reply: reply["rank"] or 0)


def without_bystanders(
    replies: list[Reply], matters: Callable[[Reply], object]
) -> list[Reply]:
    """Leave out a server's master and the like, unless all processes are such."""
    return list(filter(matters, replies)) or replies


def grouped(
    replies: Iterable[Reply], key: Callable[[Reply], Hashable]
) -> dict[Any, list[Reply]]:
    """Return the replies that have each key."""
    groups: dict[Any, list[Reply]] = {}
    for reply in replies:
        groups.setdefault(key(reply), []).append(reply)
    return groups


def ranks_of(group: list[Reply]) -> list[int]:
    """Return the ranks that a group's processes have."""
    return sorted({reply["rank"] for reply in group} - {None})


def name_of(group: list[Reply]) -> str:
    """Return a group by its ranks, or else by its size."""
    ranks = ranks_of(group)
    return name_ranks(ranks) if ranks else count(len(group), "process")


def _wait_for_stragglers(exchange: Exchange) -> None:
    deadline = time.monotonic() + _STRAGGLER_SECONDS
    while time.monotonic() < deadline and any(map(_is_alive, exchange.unfinished())):
        time.sleep(0.02)


def _is_alive(pid: int) -> bool:
    if os.name != "posix":  # where signal 0 would end it
        return False
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
