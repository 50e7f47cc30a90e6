"""What each subcommand does and prints. Each returns its exit status."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Collection

from .. import _config, _pyproject, _why_command
from .._config import working_directory
from .._findings import to_json
from .._output.merge import Merged, Seen
from .._stderr import escape, note, say
from . import launch
from .check import Check


def check(names: list[str], submodules: bool, timeout: float, as_json: bool) -> int:
    from .targets import resolve

    options = _config.load("check", {"mode": "revert"}, os.environ, working_directory())
    for name in "SIGTERM", "SIGHUP":  # end as Ctrl-C does, taking the interpreter along
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, frame: sys.exit(128 + number))
    result = Check(submodules, timeout, lambda text: _progress(f"{len(result.modules)}: {text}"))
    try:
        for name in dict.fromkeys(name.strip() for name in names):
            for target in (targets := resolve(name)):
                result.run(target)
            if not targets:
                result.unchecked[name] = "no module or distribution of that name is installed"
    finally:
        _progress("")
    findings = result.merged.findings.values()
    if as_json:
        unchecked = [{"module": name, "reason": reason} for name, reason in result.unchecked.items()]
        _print_json(findings=[to_json(seen.finding) for seen in findings], unchecked=unchecked)
    else:
        lines = [escape(f"logguard: {name} is unchecked: {why}") for name, why in result.unchecked.items()]
        checked = _count(len(result.modules - set(result.unchecked)), "module")
        rest = f", {len(result.unchecked)} unchecked" if result.unchecked else ""
        lines.append(f"logguard: {_count(len(findings), 'finding')} in {checked} checked{rest}")
        print(*filter(None, [result.merged.text("check", bool(options.pyproject)), *lines]), sep="\n")
    return 1 if findings else 2 if result.unchecked else 0


def why(logger: str, level: str, command: list[str]) -> int:
    with tempfile.TemporaryDirectory(prefix="logguard-") as folder:
        _why_command.ask(folder, logger, level)
        try:
            launch.run(command, {_why_command.VARIABLE: folder})
        except OSError as error:
            raise LookupError(f"cannot run {command[0]}: {error.strerror}") from None
        print(_why_command.collect(folder))
    return 0


def run(mode: str | None, command: list[str]) -> int:
    cwd = working_directory()
    _config.load("run", {"mode": mode}, os.environ, cwd)  # one error now, and not one from every process
    options = _config.load("run", {"mode": mode}, os.environ, cwd, with_file=False)
    if options.mode == "off" and mode is not None:
        raise ValueError(f"--mode: {mode!r} would guard nothing; use warn, revert or strict")
    with tempfile.TemporaryDirectory(prefix="logguard-", ignore_cleanup_errors=True) as scratch:
        folder = _writable(options.journal) or scratch
        earlier = set(os.listdir(folder))
        mode = "warn" if options.mode == "off" else options.mode
        try:
            status = launch.run(command, {"LOGGUARD": mode, "LOGGUARD_QUIET": "1", "LOGGUARD_REPORT": folder})
        except OSError as error:
            note(f"cannot run {command[0]}: {error.strerror}")
            return 127 if isinstance(error, FileNotFoundError) else 126
        merged = _read(folder, earlier)
    if not merged.processes:
        note(f"0 processes on 0 hosts were guarded, so nothing was checked: {_why_command.NO_PYTHON}")
        return status or 2
    say(_job_report(merged, "run"))
    return status or (1 if merged.findings and mode == "strict" else 2 if merged.errors else 0)


def report(folder: str, as_json: bool) -> int:
    merged = _read(folder)
    if not merged.processes and not merged.errors:
        note(f"{folder}: no journal (*.jsonl) here, so 0 processes on 0 hosts were guarded")
    if not merged.processes or (merged.errors and not merged.findings):
        return 2
    if as_json:
        note(_totals(merged))
        _print_json(findings=[_job_json(seen) for seen in merged.findings.values()])
    else:
        print(_job_report(merged, "environment"))
    return 2 if merged.errors else 1 if merged.findings else 0


def _writable(folder: str | None) -> str | None:
    if not folder:
        return None
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return folder
    except OSError as error:
        note(f"LOGGUARD_REPORT: cannot write to {folder}: {error.strerror}")
        return None


def _read(folder: str, ignore: Collection[str] = ()) -> Merged:
    merged = Merged()
    merged.read(folder, ignore)
    for problems in merged.errors, merged.skipped:
        for problem in problems[:10]:
            note(problem)
        if problems[10:]:
            note(f"and {len(problems) - 10} more such files")
    return merged


def _job_report(merged: Merged, way: str) -> str:
    def remark(seen: Seen) -> str:
        only = "only " * (seen.ranks != merged.ranks)
        ranks = [f"{only}{_noun(len(seen.ranks), 'rank')} {_spans(seen.ranks)}"] if seen.ranks else []
        hosts = sorted(seen.hosts)
        named = ", ".join(hosts[:8]) + (f" and {len(hosts) - 8} more" if hosts[8:] else "")
        share = f"in   {seen.processes} of {_count(merged.processes, 'process')}"
        return "; ".join([share, *ranks, f"{_noun(len(hosts), 'host')} {named}"])

    has_pyproject = bool(_pyproject.nearest(working_directory()))
    return "\n".join(filter(None, [merged.text(way, has_pyproject, remark), f"logguard: {_totals(merged)}"]))


def _job_json(seen: Seen) -> dict[str, object]:
    where = {"ranks": sorted(seen.ranks), "hosts": sorted(seen.hosts), "processes": seen.processes}
    return to_json(seen.finding) | where


def _totals(merged: Merged) -> str:
    guarded = f"{_count(merged.processes, 'process')} on {_count(len(merged.hosts), 'host')} guarded"
    return f"{_count(len(merged.findings), 'finding')}; {guarded}"


def _spans(numbers: Collection[int]) -> str:
    """As in 0-63, 70."""
    runs = [
        [n for _, n in run] for _, run in itertools.groupby(enumerate(sorted(numbers)), lambda p: p[1] - p[0])
    ]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)


def _count(number: int, noun: str) -> str:
    return f"{number} {_noun(number, noun)}"


def _noun(number: int, noun: str) -> str:
    return noun if number == 1 else noun + ("es" if noun.endswith("s") else "s")


def _print_json(**content: object) -> None:
    print(json.dumps({"format": 1, **content}, indent=2))


def _progress(text: str) -> None:
    with contextlib.suppress(OSError, AttributeError):
        if sys.stderr.isatty():
            sys.stderr.write(f"\r\x1b[K{escape(text)[: shutil.get_terminal_size().columns - 1]}")
            sys.stderr.flush()
