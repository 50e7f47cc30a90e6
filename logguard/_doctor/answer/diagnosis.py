"""Puts together what all processes have told `doctor`, into problems and totals."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._base.grouping import grouped
from ..._base.words import listed
from ..._guard.watch.setting_types import without
from .. import incident, model
from ..model import WRITTEN
from . import cut_off, record_problems, set_up_problems, tree_text
from .cut_off import CutOff
from .groups import without_bystanders
from .problem import Problem
from .process import Process
from .record_problems import FileUse

# In the order in which they are shown: causes come before their effects.
KINDS = (
    "ignored_basic_config",
    "overridden",
    "changed_on_import",
    "closed_handler",
    "disabled_logger",
    "duplicate",
    "no_handler",
    "not_set_up",
    "failed_record",
    "stuck_in_queue",
    "shared_file",
    "skipped_filter",
)


class Found(NamedTuple):
    """A problem, and the processes that have it."""

    problem: Problem
    processes: list[Process]


class Diagnosis(NamedTuple):
    """What `doctor` has found in all of a command's processes."""

    problems: list[Found]
    records: list[model.Record]  # the most frequent first
    groups: list[list[Process]]  # the processes that have the same tree
    unmatched: list[tuple[str, str]]  # each an option and an entry
    idle_mode: str | None  # the mode in pyproject.toml, if no guard ran
    harmless: list[incident.ChangedOnImport]  # the findings that are no problem here
    could_double: list[Problem]  # libraries' duplicates that no record has shown
    cut_off: list[CutOff]
    processes: list[Process]


def tree_of(group: list[Process]) -> model.Tree:
    """Return the tree that a group's processes have."""
    assert group[0].tree
    return group[0].tree


def uses_logging(process: Process) -> bool:
    """Return whether a process has logged, or has been set up to."""
    if process.records or process.is_set_up:
        return True
    loggers = process.tree["loggers"] if process.tree else []
    setters = [logger["handlers_set"] or logger["level_set"] for logger in loggers]
    return any(setter and setter["by_user"] for setter in setters)


def diagnose(everyone: list[Process]) -> Diagnosis:
    """Return all that there is to say of a command's processes."""
    problems = _find(everyone)
    troubled = {process for found in problems for process in found.processes}
    relevant = without_bystanders(
        [process for process in everyone if process.tree],
        lambda process: process in troubled or uses_logging(process),
    )
    groups = grouped(relevant, lambda one: str(tree_text.entries(tree_of([one]))))
    records = _summed_records(everyone)
    return Diagnosis(
        problems,
        records,
        [*groups.values()],
        _unmatched(everyone),
        _idle_mode(everyone),
        _harmless(everyone, problems),
        _could_double(everyone),
        cut_off.libraries(relevant),
        everyone,
    )


def unfollowed(everyone: list[Process]) -> list[str]:
    """Return which of loguru and structlog have written records of their own."""
    return sorted(
        {name for process in everyone for name in process.state.get("unfollowed", ())}
    )


def unfollowed_lines(everyone: list[Process]) -> list[str]:
    """Return the line on loguru and structlog, if they have written records."""
    names = unfollowed(everyone)
    if not names:
        return []
    return [f"  {listed(names)} wrote records too, which were not followed"]


def _harmless(
    everyone: list[Process], problems: list[Found]
) -> list[incident.ChangedOnImport]:
    told = {place for found in problems for place in found.problem.places}
    harmless = {}
    for found in (found for process in everyone for found in process.examined):
        if not isinstance(found, incident.ChangedOnImport):
            continue
        is_told = (found.line["file"], found.line["number"]) in told
        if found.is_quieting or not (is_told or found.is_beside_set_up):
            harmless[found.line["place"], found.change] = found
    return list(harmless.values())


def _could_double(everyone: list[Process]) -> list[Problem]:
    return [
        set_up_problems.duplicate(found, process.tree)
        for process in everyone
        for found in process.examined
        if isinstance(found, incident.Duplicate) and not found.is_yours
    ]


def _harm_of(
    found: incident.ChangedOnImport, process: Process
) -> incident.Harmed | None:
    """Return what a finding has been seen to do to a record, if anything."""
    for _, harm in process.incidents:
        if not isinstance(harm, incident.Harmed) or not found.changed:
            continue
        is_same_line = harm.changed["lines"] == found.changed["lines"]
        is_same_import = harm.changed["importing"] == found.changed["importing"]
        if harm.key == found.key and is_same_line and is_same_import:
            return harm
    return None


def _idle_mode(everyone: list[Process]) -> str | None:
    modes = [process.state["idle_mode"] for process in everyone if process.tree]
    return modes[0] if modes and all(modes) else None


def _unmatched(everyone: list[Process]) -> list[tuple[str, str]]:
    """Return each option and entry that has matched nothing in any process."""
    matched: dict[tuple[str, str], bool] = {}
    for process in everyone:
        entries = process.state["examination"]["entries"] if process.tree else ()
        for option, entry, has_matched in entries:
            matched[option, entry] = matched.get((option, entry), False) or has_matched
    return [key for key, has_matched in matched.items() if not has_matched]


def _find(processes: list[Process]) -> list[Found]:
    """Return the problems of a command. Those that processes share are one."""
    has_root_handlers = any(
        process.root and process.root["handlers"] for process in processes
    )
    same: dict[object, list[Found]] = {}
    for process in processes:
        for problem in _problems(process, has_root_handlers):
            key: object = problem.root_cause, problem.logger, problem.to_paste
            if problem.kind == "duplicate":  # records of each level may show a part
                key = problem.kind, problem.logger
            same.setdefault(key, []).append(Found(problem, [process]))
    found = [*map(_merged, same.values()), *_shared_files(processes)]
    return sorted(found, key=lambda one: KINDS.index(one.problem.kind))


def _summed_records(processes: list[Process]) -> list[model.Record]:
    """Return the log calls of all processes, the most frequent first."""
    sums: dict[object, model.Record] = {}
    for process in processes:
        for record in process.records:
            where = record["logger"], record["level"], record["file"], record["line"]
            key = where, record["fate"], record["reason"]
            if key in sums:
                sums[key]["count"] += record["count"]
            else:
                sums[key] = record.copy()
    return sorted(sums.values(), key=lambda record: -record["count"])


def _problems(process: Process, has_root_handlers: bool) -> list[Problem]:
    """Return the problems of one process, less those that give way to something."""
    incidents = [found for _, found in process.incidents]
    for found in incidents:
        if isinstance(found, incident.Reloaded):  # of which all else may be an effect
            return [set_up_problems.reloaded(found)]
    written = _loggers_that_wrote(process)
    # The first of a logger's duplicates speaks for the rest: the worst, and the latest.
    duplicates = [one for one in incidents if isinstance(one, incident.Duplicate)]
    duplicates.sort(key=lambda one: len(one.added))
    incidents = [*reversed(duplicates), *without(incidents, duplicates)]
    for found in process.examined:
        if not isinstance(found, incident.Duplicate) or (
            found.is_yours and found.logger not in written
        ):
            incidents.append(found)
    problems = list(filter(None, (_problem(found, process) for found in incidents)))

    # A master may import the application, and leave the set-up to its workers.
    is_master = has_root_handlers and not (process.root and process.root["handlers"])
    if process.tree and not is_master:
        unserved = set_up_problems.no_handler(process.tree)
        problems += [problem for problem in unserved if problem.logger not in written]

    if any(map(_spoils_root, problems)):  # which explains the dropped records
        problems = [problem for problem in problems if problem.kind != "not_set_up"]
    others = [problem for problem in problems if problem.kind != "changed_on_import"]
    told = {place for problem in others for place in problem.places}
    changes = [problem for problem in problems if problem.kind == "changed_on_import"]
    return others + [problem for problem in changes if told.isdisjoint(problem.places)]


def _problem(found: incident.Incident, process: Process) -> Problem | None:
    match found:
        case incident.IgnoredBasicConfig():
            return set_up_problems.ignored_basic_config(found)
        case incident.Overridden():
            return set_up_problems.overridden(found)
        case incident.ChangedOnImport():
            harm = _harm_of(found, process)
            if (harm or found.is_beside_set_up) and not found.is_quieting:
                return set_up_problems.changed_on_import(found, harm, process)
        case incident.ClosedHandler():
            return set_up_problems.closed_handler(found)
        case incident.DisabledLogger():
            return set_up_problems.disabled_logger(found)
        case incident.Duplicate():
            return set_up_problems.duplicate(found, process.tree)
        case incident.BesideDefaultSink():
            return set_up_problems.beside_default_sink(found)
        case incident.NotSetUp():
            return record_problems.not_set_up(found, process)
        case incident.FailedRecord():
            return record_problems.failed_record(found)
        case incident.StuckInQueue():
            return record_problems.stuck_in_queue(found, process)
        case incident.SkippedFilter():
            return record_problems.skipped_filter(found)
    return None  # it shows something only together with others


def _spoils_root(problem: Problem) -> bool:
    is_spoilt = problem.kind in ("ignored_basic_config", "overridden")
    return is_spoilt and problem.logger == "root"


def _loggers_that_wrote(process: Process) -> set[str]:
    """Return the loggers that a written record came from or through."""
    names = set()
    for record in process.records:
        name = record["logger"] if record["fate"] == WRITTEN else ""
        while name:
            names |= {name, "root"}
            name = name.rpartition(".")[0]
    return names


def _merged(same: list[Found]) -> Found:
    causes = {
        (label, line["file"], line["number"]): (label, line)
        for found in same
        for label, line in found.problem.causes
    }
    processes = dict.fromkeys(process for found in same for process in found.processes)
    return Found(same[0].problem._replace(causes=[*causes.values()]), [*processes])


def _shared_files(processes: list[Process]) -> Iterator[Found]:
    all_uses = [
        FileUse(process, moment, found)
        for process in processes
        for moment, found in process.incidents
        if isinstance(found, incident.Wrote | incident.Emptied)
    ]
    for uses in grouped(all_uses, lambda use: use.what.file).values():
        for problem, sharing in record_problems.shared_file(uses):
            yield Found(problem, sharing)
