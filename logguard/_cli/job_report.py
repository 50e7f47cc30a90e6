"""One report for the many processes of a job, for `run` and `report`."""

from __future__ import annotations

from collections.abc import Collection

from .._base.counts import count, first_few, name_ranks, plural
from .._base.paths import working_directory
from .._base.stderr import say, say_line
from .._config import pyproject
from .._config.options import Options, Way
from .._report.merge import Merged, Seen
from .._report.text import render_note

_MOST_PROBLEMS = 10
_MOST_HOSTS = 8


def read(folder: str, ignore: Collection[str] = ()) -> Merged:
    """Merge a folder's journals, and say on stderr what could not be read."""
    merged = Merged()
    merged.read(folder, ignore)
    for problems in merged.errors, merged.skipped:
        for problem in problems[:_MOST_PROBLEMS]:
            say_line(problem)
        if len(problems) > _MOST_PROBLEMS:
            say_line(f"and {len(problems) - _MOST_PROBLEMS} more such files")
    return merged


def render(merged: Merged, way: Way) -> str:
    """Return the findings, each with the processes that had it, and the totals."""
    cwd = working_directory()
    options = Options(way=way, cwd=cwd, pyproject=_pyproject(cwd))
    findings = merged.render(options, lambda seen: _share(seen, merged))
    return "\n".join(filter(None, [findings, f"logguard: {totals(merged)}"]))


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
