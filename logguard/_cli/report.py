"""`logguard report`."""

from __future__ import annotations

import argparse
import dataclasses

from .._base.stderr import say_line
from .._config.options import ENVIRONMENT
from .._report.merge import Seen
from . import job_report
from .subcommand import NoAnswer, Subcommand, add_json_flag, print_json

_HELP = """Merge the journals that guarded processes wrote to a folder.

examples:
  LOGGUARD=warn LOGGUARD_REPORT=/shared/journal python train.py
  logguard report /shared/journal

exit status: 0 clean, 1 findings, 2 unreadable or empty"""


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", help="the folder that LOGGUARD_REPORT named"
    )
    add_json_flag(parser)


def _run(arguments: argparse.Namespace) -> int:
    merged = job_report.read(arguments.folder)
    if merged.errors and not merged.findings:
        return 2
    if not merged.processes:
        problem = "no journal (*.jsonl) here, so 0 processes on 0 hosts were guarded"
        raise NoAnswer(f"{arguments.folder}: {problem}")
    if arguments.json:
        job_report.say_notes(merged)
        say_line(job_report.totals(merged))
        print_json(findings=[_to_json(seen) for seen in merged.findings.values()])
    else:
        print(job_report.render(merged, ENVIRONMENT))
    if merged.errors:
        return 2
    return 1 if merged.findings else 0


def _to_json(seen: Seen) -> dict[str, object]:
    return {
        **dataclasses.asdict(seen.finding),
        "ranks": sorted(seen.ranks),
        "hosts": sorted(seen.hosts),
        "processes": seen.processes,
    }


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run)
