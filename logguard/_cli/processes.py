"""Runs a command, hears from its processes, and says what their answers may lack."""

from __future__ import annotations

import contextlib
import os
import secrets
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import BinaryIO, NamedTuple

from .._base.grouping import grouped
from .._base.paths import mentions, working_directory
from .._base.stderr import escape, say_line
from .._base.words import first_few, plural
from .._config.options import ENVIRONMENT
from .._doctor import exchange
from .._doctor.answer import launchers
from .._doctor.answer.diagnosis import uses_logging
from .._doctor.answer.process import Process, Receiver
from .._doctor.exchange import VARIABLE, request_line
from .._load_options import load
from . import environment, launch
from .subcommand import NoAnswer

_STRAGGLER_SECONDS = 2
_MOST_TROUBLES = 3
_LOST = "some of what the processes sent was lost; is {} full? TMPDIR names another"


class Run(NamedTuple):
    """The command's exit status, and those of its processes that have told anything."""

    status: int
    has_failed: bool  # other than by Ctrl-C or a signal
    processes: list[Process]
    unreached: list[str]  # a line for each Python that a launcher started in vain
    gaps: list[str]  # a line for each other reason why there can be no all-clear

    @property
    def doubts(self) -> list[str]:
        """Return why the processes that were heard may not be all of the story."""
        return self.unreached + self.gaps

    @property
    def troubles(self) -> list[str]:
        """Return a line for each reason why some processes' answers are not whole."""
        groups = grouped(self.processes, lambda process: process.trouble)
        groups.pop("", None)
        lines = []
        for trouble, group in list(groups.items())[:_MOST_TROUBLES]:
            others = f" and {len(group) - 1} more" if len(group) > 1 else ""
            lines.append(f"in process {group[0].pid}{others}, {trouble}")
        return lines

    def say_caveats(self) -> None:
        """Say on stderr what the answer that follows may lack."""
        if self.has_failed:
            say_line(f"the command exited with status {self.status}")
        for line in self.doubts + self.troubles:
            say_line(line)

    def how_to_install(self) -> list[str]:
        """Return what must come before a LOGGUARD variable, where logguard is lent."""
        programs = [process.program for process in self.processes if process.program]
        python = next(filter(None, (program["lent_to"] for program in programs)), None)
        if not python:
            return []
        return [
            "LOGGUARD variables do nothing until logguard is installed in that Python:",
            escape(f"    {environment.install_command(python)}"),
        ]


def ask(
    command: Sequence[str],
    *request: str,
    stdout: int | None = None,
    mode: str | None = None,
    has_stdin: bool = True,
) -> Run:
    """Run a command, and return its processes that answer, less the launchers.

    `mode` is for LOGGUARD, if that is to be set. Raises NoAnswer if no process answers.
    """
    # So that a bad option is one error now, and not one from each process.
    load(ENVIRONMENT, {"mode": mode or None}, os.environ, working_directory())
    variables = {} if mode is None else {"LOGGUARD": mode}
    run = hear(command, request, variables, stdout, has_stdin)
    relevant = launchers.without_launchers(run.processes)
    started = [
        process
        for process in run.processes
        if process in relevant or _has_sighting(process)
    ]
    errors = [process.state["error"] for process in started if "error" in process.state]
    told = [
        process
        for process in started
        if process.state or process.records or process.trouble
    ]
    answering = [process for process in told if "error" not in process.state]
    if not answering:
        killed = "the Python process was killed before it had touched logging"
        reasons = [*run.doubts, *errors, killed if started else launch.NO_PYTHON]
        raise NoAnswer(reasons[0])
    answering.sort(key=lambda process: process.rank or 0)
    return run._replace(processes=answering, gaps=run.gaps + _still_running(answering))


def hear(
    command: Sequence[str],
    request: Sequence[str],
    variables: Mapping[str, str],
    stdout: int | None = None,
    has_stdin: bool = True,
) -> Run:
    """Run a command with more variables, and return every process that was reached."""
    with _exchange_file(request_line(*request)) as file:
        variables = {**variables, VARIABLE: file.name}
        end = launch.run(command, variables, stdout, has_stdin)
        receiver = Receiver(file)
        if request[0] != exchange.RUN:
            _wait_for_stragglers(receiver)
        everyone = receiver.processes()
        gaps = [] if receiver.is_whole() else [_LOST.format(tempfile.gettempdir())]
    return Run(*end, everyone, _unreached(everyone), gaps)


def _has_sighting(process: Process) -> bool:
    return any(record["sighting"] for record in process.records)


def _unreached(everyone: list[Process]) -> list[str]:
    """Return a line for each launcher, on the last Python that it started in vain."""
    last = {process.name: start for process, start in launchers.unreached(everyone)}
    return [
        f"{name} {'became' if start.is_exec else 'started'} {start.child['program']}, "
        "which logguard did not reach. Give that program itself as the command. Or "
        "install logging-guard into its Python, and have the launcher pass on the "
        "variables LOGGUARD*"
        for name, start in list(last.items())[:_MOST_TROUBLES]
    ]


def _still_running(answering: list[Process]) -> list[str]:
    running = [
        process
        for process in answering
        if not process.has_ended and _is_alive(process.pid)
    ]
    pids = [str(process.pid) for process in running if uses_logging(process)]
    if not pids:
        return []
    return [
        f"{plural(len(pids), 'process')} {first_few(pids, _MOST_TROUBLES)} did not end "
        "with the command, and may yet log; run a daemon in the foreground"
    ]


@contextlib.contextmanager
def _exchange_file(request: bytes) -> Iterator[BinaryIO]:
    """Yield the file. A worker of another user can open it, but only by its name."""
    with tempfile.TemporaryDirectory(
        prefix="logguard-", ignore_cleanup_errors=True
    ) as folder:
        path = os.path.join(folder, secrets.token_hex())
        with open(path, "xb") as file:
            file.write(request)
        os.chmod(path, 0o666)
        os.chmod(folder, 0o711)
        with open(path, "rb") as file:
            yield file


def _wait_for_stragglers(receiver: Receiver) -> None:
    deadline = time.monotonic() + _STRAGGLER_SECONDS
    while time.monotonic() < deadline:
        running = [
            process.pid for process in receiver.processes() if not process.has_ended
        ]
        if not any(map(_is_alive, running)):
            break
        time.sleep(0.02)


def _is_alive(pid: int) -> bool:
    if sys.platform == "win32":
        from .._base import windows

        return windows.is_alive(pid)
    try:
        os.kill(pid, 0)
    except PermissionError:  # it has become another user's
        return True
    except OSError:
        return False
    return not mentions(f"/proc/{pid}/status", "(zombie)")
