"""`logguard report`, and the merged report that `logguard run` prints too."""

from __future__ import annotations

import argparse
import dataclasses
from collections.abc import Callable, Collection

from .._base.paths import working_directory
from .._base.stderr import say, say_line
from .._base.words import count, first_few, name_ranks, plural
from .._config import pyproject
from .._config.options import ENVIRONMENT, EntryPoint, Options
from .._guard.report.results import Entry, finding_entry, note_entry
from .._guard.report.text import render_note
from .._journal.merge import Merged, Seen
from .subcommand import NoAnswer, Subcommand, add_json_flag, print_json

_MOST_PROBLEMS = 10
_MOST_HOSTS = 8

_REPORT = EntryPoint("{}", ENVIRONMENT.remedy, is_gate=True)

_HELP = """Merge the journals that guarded processes wrote to a folder.

examples:
  LOGGUARD=warn LOGGUARD_REPORT=/shared/journal python train.py
  logguard report /shared/journal

exit status: 0 clean, 1 findings, 2 unreadable or empty"""


def read_journals(
    folder: str, ignore: Collection[str] = (), tell: Callable[[str], None] = say_line
) -> Merged:
    """Merge a folder's journals, and say on stderr what could not be read."""
    merged = Merged()
    merged.read(folder, ignore)
    for problems in merged.errors, merged.skipped:
        for problem in problems[:_MOST_PROBLEMS]:
            tell(problem)
        if len(problems) > _MOST_PROBLEMS:
            tell(f"and {len(problems) - _MOST_PROBLEMS} more such files")
    return merged


def render_job(merged: Merged, options: Options) -> str:
    """Return the findings, each with the processes that had it, and the totals."""
    cwd = working_directory()
    options = options.replace(cwd=cwd, pyproject=_pyproject(cwd))
    findings = merged.render(options, lambda seen: _share(seen, merged))
    return "\n".join(filter(None, [findings, f"logguard: {totals(merged)}"]))


def job_entries(merged: Merged) -> list[Entry]:
    """Return what `render_job()` tells of, as entries of a journal."""
    findings = [
        finding_entry(seen.reported) | _spread(seen)
        for seen in merged.findings.values()
    ]
    return [*findings, *map(note_entry, merged.notes)]


def say_notes(merged: Merged) -> None:
    """Write the notes to stderr, where stdout is for JSON alone."""
    for note in merged.notes:
        say(render_note(note))


def totals(merged: Merged) -> str:
    """Return how many findings there are, and how many processes were guarded."""
    processes = count(merged.processes, "process")
    hosts = count(len(merged.hosts), "host")
    return f"{count(len(merged.findings), 'finding')}; {processes} on {hosts} guarded"


def _share(seen: Seen, merged: Merged) -> str:
    parts = [f"in   {seen.processes} of {count(merged.processes, 'process')}"]
    if seen.ranks:
        ranks = name_ranks(seen.ranks)
        parts.append(ranks if seen.ranks == merged.ranks else f"only {ranks}")
    hosts = sorted(seen.hosts)
    parts.append(f"{plural(len(hosts), 'host')} {first_few(hosts, _MOST_HOSTS)}")
    return "; ".join(parts)


def _pyproject(cwd: str | None) -> str | None:
    try:
        found = pyproject.find(cwd)
    except ValueError:  # it is only for the advice
        return pyproject.nearest(cwd)
    return found.path if found else None


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", help="the folder that LOGGUARD_REPORT named"
    )
    add_json_flag(parser)


def _run(arguments: argparse.Namespace) -> int:
    merged = read_journals(arguments.folder)
    if merged.errors and not merged.findings:
        return 2
    if not merged.processes:
        problem = "no journal (*.jsonl) here, so 0 processes on 0 hosts were guarded"
        raise NoAnswer(f"{arguments.folder}: {problem}")
    if arguments.json:
        say_notes(merged)
        say_line(totals(merged))
        print_json(findings=[_to_json(seen) for seen in merged.findings.values()])
    else:
        print(render_job(merged, Options(entry_point=_REPORT)))
    if merged.errors:
        return 2
    return 1 if merged.findings else 0


def _to_json(seen: Seen) -> dict[str, object]:
    return dataclasses.asdict(seen.finding) | _spread(seen)


def _spread(seen: Seen) -> dict[str, object]:
    return {
        "ranks": sorted(seen.ranks),
        "hosts": sorted(seen.hosts),
        "processes": seen.processes,
    }


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run)
