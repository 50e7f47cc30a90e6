"""Launchers: installed programs, such as tox or poetry, that start another Python."""

from __future__ import annotations

from collections.abc import Iterator

from .process import Process, Start


def without_launchers(everyone: list[Process]) -> list[Process]:
    """Leave out each launcher that led to the project's code, and ran none itself."""
    return [process for process in everyone if not _has_handed_over(process, everyone)]


def unreached(everyone: list[Process]) -> Iterator[tuple[Process, Start]]:
    """Yield each Python that may have run the program unseen, after what started it."""
    for process in everyone:
        for start in process.starts:
            if not start.child["is_python"] or _is_reached(process, start, everyone):
                continue
            if _matters(process, start, everyone):
                yield process, start


def _is_installed_program(process: Process) -> bool:
    return not process.has_run_project and not process.is_typed


def _has_handed_over(process: Process, everyone: list[Process]) -> bool:
    if not _is_installed_program(process):
        return False
    users = (process for process in everyone if _runs_the_users_code(process))
    return any(_has_led_to(process, user) for user in users)


def _runs_the_users_code(process: Process) -> bool:
    # Many programs start `python -c` as a helper, but none becomes one.
    has_taken_over = process.parent is not None and process.parent.pid == process.pid
    return process.has_run_project or (process.is_typed and has_taken_over)


def _has_led_to(launcher: Process, process: Process) -> bool:
    """Return whether a process descends from a launcher, perhaps by way of a shell."""
    line = [process, *process.ancestors()]
    if launcher in line:
        return launcher is not process
    began_meanwhile = launcher.first_heard < line[-1].first_heard < launcher.last_heard
    return began_meanwhile and bool(launcher.starts)


def _matters(process: Process, start: Start, everyone: list[Process]) -> bool:
    if start.is_exec and not process.is_fork:  # so the program goes on there
        return True
    if not _is_installed_program(process):
        return False
    # Before it runs the program, a launcher may ask Python its version, or run pip.
    return start.child["runs_project"] or not _has_handed_over(process, everyone)


def _is_reached(process: Process, start: Start, everyone: list[Process]) -> bool:
    # A child may be heard from before its parent has told of it.
    since = start.moment if start.is_exec else process.first_heard
    later = [process for process in everyone if process.first_heard > since]
    pid = start.child["pid"]
    if pid is None:
        return any(other.first_heard > start.moment for other in later)
    if not start.child["is_direct"] and any(not other.parent for other in later):
        return True  # nothing links it to its launcher
    # On Windows, and behind a shell, Python is a child of the process that was started.
    return any(
        pid in (other.pid, other.parent_pid) for other in later if not other.is_fork
    )
