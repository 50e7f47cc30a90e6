"""The problems that show in what became of records. Each function words one kind."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from typing import NamedTuple

from ..._base.words import count
from ..._guard.report.places import shorten
from .. import incident, model
from ..model import BAD_ARGUMENTS, level_code, logger_code
from .problem import NOBODY, Problem, lines_of, remedy_of
from .process import Process


def not_set_up(found: incident.NotSetUp, process: Process) -> Problem | None:
    """A call of the user's was dropped by root's default level, or met no handler."""
    root = process.root
    parents = (ancestor.root for ancestor in process.ancestors() if ancestor.is_set_up)
    parent = None if process.is_set_up else next(parents, None)
    chosen = [
        logger["level"] for logger in (root, parent) if logger and logger["level_set"]
    ]
    if found.lacks_level and any(level > found.level for level in chosen):
        return None  # that level would have dropped it as well

    lack = "root's level was never set, and is WARNING"
    if not found.lacks_level:
        lack = "no handler is on their way"
    symptom = f"your records are dropped: {lack}"
    advice = "set logging up before that line, with"
    code: str | None = _set_up_code(found, process.tree)
    if parent:
        symptom = "records are dropped in a worker, which lacks its parent's set-up"
        advice = "set logging up in the worker too, at the start of what it runs, with"
    elif root and _came_later(found, root):
        symptom = "your records are dropped, as they are logged before your set-up"
        advice, code = "move your set-up ahead of that line", None
    causes = [("logged at", found.line)]
    culprit = NOBODY if code and not found.lacks_level and not parent else None
    return Problem(
        "not_set_up", found.logger, symptom, causes, advice, code, culprit=culprit
    )


def _came_later(found: incident.NotSetUp, root: model.Logger) -> bool:
    """Return whether root has in the end what a call had lacked, from no library."""
    if found.lacks_level:
        return root["level_set"] is not None and not remedy_of(root["level_set"])
    added = [attachment["added"] for attachment in root["handlers"]]
    return found.holder == "root" and not all(map(remedy_of, added))


def _set_up_code(found: incident.NotSetUp, tree: model.Tree | None) -> str:
    level = min(found.level, logging.INFO)
    holder = logger_code(found.holder)
    if found.lacks_handler and found.holder == "root":
        return model.basic_config_code(tree, level if found.lacks_level else None)
    statements = []
    if found.lacks_level:
        statements.append(f"{holder}.setLevel({level_code(level)})")
    if found.lacks_handler:
        statements.append(f"{holder}.addHandler(logging.StreamHandler())")
    return "; ".join(statements)


def failed_record(found: incident.FailedRecord) -> Problem:
    """A handler raised as it took a record."""
    made, formatted = found.made, found.formatted
    causes = [("logged at", found.line), *lines_of("handler made at", made)]
    if formatted and (not made or formatted["lines"] != made["lines"]):
        causes += lines_of("its format set at", formatted)
    symptom = f"a record was not written: {found.error}"
    advice = advice_on_failure(found.error)
    if found.error.startswith(BAD_ARGUMENTS) and not found.by_user:
        advice = (
            "that is the library's fault; tell its authors, or raise its logger's level"
        )
    return Problem("failed_record", found.logger, symptom, causes, advice)


def advice_on_failure(error: str) -> str:
    """Return what to do about an error that a handler has raised."""
    if error.startswith(BAD_ARGUMENTS):
        return 'give the message one placeholder for each argument, as in "total %s"'
    if "Formatting field not found" in error:
        return "give that field a default in the Formatter, by its `defaults` argument"
    if error.startswith("UnicodeEncodeError"):
        return 'give the handler, or its stream, encoding="utf-8"'
    if "closed file" in error:
        return "keep that file open, or remove the handler before it is closed"
    return "mend that error in the handler or its format, or use another handler"


def stuck_in_queue(found: incident.StuckInQueue, process: Process) -> Problem:
    """Records were still in a queue as the process ended."""
    symptom = "records were still in a queue at exit, and so were never written"
    causes = lines_of("handler added by", found.added)
    advice = "start its listener if nothing does, and have it stopped at exit with"
    code = "atexit.register(listener.stop)"
    if process.is_fork:
        advice = "a forked process has no listener of its own, so use a queue like"
        code = "multiprocessing.Queue()"
    return Problem("stuck_in_queue", found.logger, symptom, causes, advice, code)


def skipped_filter(found: incident.SkippedFilter) -> Problem:
    """A filter on a logger does not see the records of the loggers below it."""
    name = found.logger
    symptom = f"records from logger {found.below} go past your filter on logger {name}"
    causes = lines_of("filter added by", found.added)
    advice = f"put it on each handler of logger {found.holder}, which see all records"
    return Problem("skipped_filter", name, symptom, causes, advice)


class FileUse(NamedTuple):
    """A process wrote to a file, or emptied it."""

    process: Process
    moment: int
    what: incident.Wrote | incident.Emptied


def shared_file(uses: list[FileUse]) -> Iterator[tuple[Problem, list[Process]]]:
    """Several processes use one file, and one of them rotates or empties it."""
    writes = [use for use in uses if isinstance(use.what, incident.Wrote)]
    for use in uses:
        others = [write for write in writes if write.process is not use.process]
        if isinstance(use.what, incident.Emptied):
            harmed = [other for other in others if other.moment < use.moment]
            what = "one empties it after another has written"
            advice = 'open it with mode "a", or give each process a file of its own'
        elif use.what.rotates:
            harmed = [other for other in others if _overlap(other, use)]
            what = "rotating it loses lines"
            advice = (
                "let one process write, through a QueueListener; or rotate the file "
                "from outside, and use a WatchedFileHandler"
            )
        else:
            continue
        if harmed:
            yield _shared_file([use, *harmed], what, advice)
            return


def _shared_file(
    uses: list[FileUse], what: str, advice: str
) -> tuple[Problem, list[Process]]:
    first = uses[0].what
    processes = list(dict.fromkeys(use.process for use in uses))
    sharing = count(len(processes), "process")
    symptom = f"{sharing} use {shorten(first.file)}, and {what}"
    causes = lines_of("handler from", *(use.what.added for use in uses))
    return Problem("shared_file", first.logger, symptom, causes, advice), processes


def _overlap(first: FileUse, second: FileUse) -> bool:
    """Return whether two processes had a file open for writing at the same time."""
    if _hands_over(first, second) or _hands_over(second, first):
        return False
    one, other = first.process, second.process
    return one.began < other.last_heard and other.began < one.last_heard


def _hands_over(parent: FileUse, child: FileUse) -> bool:
    """Return whether a process wrote before it forked the other, as a daemon does."""
    is_parent = child.process.is_fork and parent.process in child.process.ancestors()
    had_forked = isinstance(parent.what, incident.Wrote) and parent.what.has_children
    return is_parent and not had_forked
