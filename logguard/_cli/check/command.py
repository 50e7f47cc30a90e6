"""`logguard check`."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import json
import math
import os
import signal
import sys
from typing import Any, NamedTuple

from ..._base.paths import working_directory
from ..._base.spelling import normal
from ..._base.stderr import escape, say_line
from ..._base.words import count, first_few
from ..._config.options import Options
from ..._findings import Finding
from ..._journal.annotations import annotate
from ..._load_options import load
from .. import environment
from ..report import say_notes
from ..subcommand import NoAnswer, Subcommand, add_json_flag, print_json
from . import interpreter
from .checker import Outcome, Plan, check_all
from .interpreter import Survey
from .probe import CHECK, is_excluded

_MOST_BYTES = 64 * 1024 * 1024
_MOST_NAMED = 5
_KEYS = ("module", "setting", "target")
_NOT_INSTALLED = "no module or distribution of that name is installed"
_UNKNOWN_MODULES = "its metadata does not say what its modules are; check them by name"

_HELP = """Say whether importing a package changes global logging.

Checking a package runs its code, with your rights: check only what you would import.
With --installed, that is the code of every package in the environment.
Each module is imported in fresh interpreters, with logging untouched and configured.

examples:
  logguard check penman
  logguard check torch.backends --submodules --timeout 120
  logguard check mylib --submodules --exclude mylib.plots
  logguard check --installed --python .venv/bin/python
  logguard check --installed --json > baseline.json
  logguard check --installed --baseline baseline.json

exit status: 0 clean, 1 findings, 2 could not check"""


class Baseline(NamedTuple):
    """The findings that are known, and the modules that could not be checked."""

    findings: frozenset[tuple[str, ...]] = frozenset()
    unchecked: frozenset[str] = frozenset()

    def has(self, finding: Finding) -> bool:
        """Return whether a finding is known. Its line may have moved in an upgrade."""
        return tuple(getattr(finding, key) for key in _KEYS) in self.findings


def _read_baseline(path: str) -> Baseline:
    """Return the baseline in a file. Raises ValueError, naming the file."""
    try:
        with open(path, "rb") as file:  # which reads a pipe to its end
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise ValueError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > _MOST_BYTES:
        raise ValueError(f"{path}: not a baseline: it is over 64 MB")
    try:
        return _parse_baseline(json.loads(data))
    except (KeyError, TypeError, ValueError, RecursionError):
        advice = "write one with `logguard check ... --json`"
        raise ValueError(f"{path}: not a baseline; {advice}") from None


def _parse_baseline(document: Any) -> Baseline:
    if document["format"] != 1 or not isinstance(document["findings"], list):
        raise ValueError("another format")
    findings = (
        tuple(finding[key] for key in _KEYS) for finding in document["findings"]
    )
    unchecked = (entry["module"] for entry in document.get("unchecked", ()))
    return Baseline(frozenset(findings), frozenset(unchecked))


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="MODULE", help="a module, or a distribution")
    add(
        "--submodules",
        action="store_true",
        help="also each module in it, except __main__",
    )
    add(
        "--exclude",
        action="extend",
        type=_names,
        default=[],
        metavar="NAME",
        help="leave out this module, and those in it; may be repeated",
    )
    add(
        "--timeout",
        type=_seconds,
        default=60.0,
        metavar="S",
        help="for each module (default: 60)",
    )
    add(
        "--installed",
        action="store_true",
        help="every distribution, but for installers",
    )
    add("--python", metavar="PATH", help="check in this Python (default: logguard's)")
    add("--baseline", metavar="FILE", help="leave out what an earlier --json has")
    add_json_flag(parser)
    parser.set_defaults(usage_error=parser.error)


def _run(arguments: argparse.Namespace) -> int:
    if not arguments.names and not arguments.installed:
        arguments.usage_error("give a MODULE, or --installed")
    options = load(CHECK, {"mode": "revert"}, os.environ, working_directory())
    baseline = Baseline()
    if arguments.baseline is not None:
        baseline = _read_baseline(arguments.baseline)
    _exit_on_signals()
    python = sys.executable if arguments.python is None else arguments.python
    survey = _survey(python, arguments)
    plan = Plan(python, arguments.submodules, arguments.timeout, survey.exclude)
    outcome = _check(survey, plan)
    findings = outcome.merged.findings
    old = [key for key, seen in findings.items() if baseline.has(seen.finding)]
    for key in old:
        del findings[key]
    in_the_way = [name for name in outcome.unchecked if name not in baseline.unchecked]
    annotate(outcome.merged.reported)
    extent = _extent(survey, outcome, arguments.submodules)
    if arguments.json:
        say_notes(outcome.merged)
        say_line(extent)
        _print_json(outcome)
    else:
        _print_text(outcome, options, [*_hint(in_the_way, survey), extent], len(old))
    if findings:
        return 1
    return 2 if in_the_way else 0


def _survey(python: str, arguments: argparse.Namespace) -> Survey:
    """Return what there is to check. To check logguard alone would prove nothing."""
    names = [name.strip() for name in arguments.names]
    if not names and arguments.python is None and environment.holds_only_logguard():
        raise NoAnswer(
            f"nothing to check: {sys.prefix} holds only logguard itself; name your "
            f"project's Python, as in --python {environment.USUAL_PYTHON}"
        )
    return interpreter.survey(python, names, arguments.installed, arguments.exclude)


def _check(survey: Survey, plan: Plan) -> Outcome:
    named = {module: True for found in survey.named.values() for module in found}
    targets = dict.fromkeys(survey.installed, False) | named
    excluded = {name for name in targets if is_excluded(name, plan.exclude)}
    if excluded and excluded == set(targets):
        raise NoAnswer("nothing to check: --exclude leaves out every module")
    for name in excluded:
        del targets[name]
    outcome = check_all(targets, plan)
    outcome.excluded |= excluded
    for name, found in survey.named.items():
        if not found:
            outcome.unchecked[name] = _NOT_INSTALLED
    for name in survey.unknown:
        if is_excluded(name, plan.exclude) or normal(name) in map(normal, plan.exclude):
            outcome.excluded.add(name)
        elif name not in named:
            outcome.unchecked[name] = _UNKNOWN_MODULES
    return outcome


def _extent(survey: Survey, outcome: Outcome, submodules: bool) -> str:
    """Return what was looked at, since that is all that a clean result speaks of."""
    parts = [f"looked in {survey.prefix} (Python {survey.version})"]
    if not submodules:
        parts.append("without --submodules, only top-level modules were imported")
    if survey.exclude:
        excluded = first_few(sorted(outcome.excluded), _MOST_NAMED)
        parts.append(f"--exclude left out {excluded or 'nothing'}")
    if outcome.accepted:
        accepted = first_few(sorted(outcome.accepted), _MOST_NAMED)
        parts.append(f"`allow` or `known` hides what {accepted} changed")
    return "; ".join(parts)


def _hint(unchecked: list[str], survey: Survey) -> list[str]:
    """Return how to get past a module, unless the user has asked for that very one."""
    asked_for = set(survey.named).union(*survey.named.values())
    others = [name for name in unchecked if name not in asked_for]
    if not others:
        return []
    return [f"to leave a module out, add it as in --exclude {others[0]}"]


def _print_json(outcome: Outcome) -> None:
    findings = outcome.merged.findings.values()
    print_json(
        findings=[dataclasses.asdict(seen.finding) for seen in findings],
        unchecked=[
            {"module": module, "reason": reason}
            for module, reason in outcome.unchecked.items()
        ],
    )


def _print_text(
    outcome: Outcome, options: Options, remarks: list[str], known: int
) -> None:
    report = outcome.merged.render(options)
    if report:
        print(report)
    for module, reason in outcome.unchecked.items():
        print(escape(f"logguard: {module} is unchecked: {reason}"))
    for remark in remarks:
        print(escape(f"logguard: {remark}"))
    findings = count(len(outcome.merged.findings), "finding")
    checked = count(len(outcome.modules - set(outcome.unchecked)), "module")
    totals = f"logguard: {findings} in {checked} checked"
    if outcome.unchecked:
        totals += f", {len(outcome.unchecked)} unchecked"
    if known:
        totals += f"; {known} more in the baseline"
    print(totals)


def _exit_on_signals() -> None:
    """End on these as on Ctrl-C, which takes the interpreters along."""
    for name in "SIGTERM", "SIGHUP", "SIGBREAK":
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda caught, _: sys.exit(128 + caught))


def _names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if not all(names) or ":" in text:
        raise argparse.ArgumentTypeError(f"{text!r} is not valid; use a module's name")
    return names


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(
        f"{text!r} is not valid; use a number of seconds above 0"
    )


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run)
