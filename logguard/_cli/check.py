"""`logguard check`."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import math
import os
import shutil
import signal
import sys

from .._config.load import load
from .._config.options import Options
from .._paths import working_directory
from .._report.counts import count
from .._stderr import escape
from .checker import Checker, Outcome
from .probe import CHECK
from .subcommand import Subcommand, add_json_flag, print_json

_HELP = """Say whether importing a package changes global logging.

Checking a package runs its code, with your rights: check only what you would import.
Each module is imported in fresh interpreters, with logging untouched and configured.

examples:
  logguard check penman
  logguard check torch.backends --submodules --timeout 120
  logguard check PyYAML --json

exit status: 0 clean, 1 findings, 2 could not check"""


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="+", metavar="MODULE", help="a module, or a distribution")
    add(
        "--submodules",
        action="store_true",
        help="also each module in it, except __main__",
    )
    add(
        "--timeout",
        type=_seconds,
        default=60.0,
        metavar="S",
        help="for each module (default: 60)",
    )
    add_json_flag(parser)


def _run(arguments: argparse.Namespace) -> int:
    from .targets import resolve  # importlib.metadata is slow to import

    options = load(CHECK, {"mode": "revert"}, os.environ, working_directory())
    _exit_on_signals()
    outcome = Outcome()
    try:
        for name in dict.fromkeys(name.strip() for name in arguments.names):
            targets = resolve(name)
            if not targets:
                outcome.unchecked[name] = (
                    "no module or distribution of that name is installed"
                )
            for target in targets:
                checker = Checker(
                    arguments.submodules, arguments.timeout, _show_progress
                )
                outcome.update(checker.check(target))
    finally:
        _show_progress("")
    if arguments.json:
        _print_json(outcome)
    else:
        _print_text(outcome, options)
    if outcome.merged.findings:
        return 1
    return 2 if outcome.unchecked else 0


def _print_json(outcome: Outcome) -> None:
    findings = outcome.merged.findings.values()
    print_json(
        findings=[dataclasses.asdict(seen.finding) for seen in findings],
        unchecked=[
            {"module": module, "reason": reason}
            for module, reason in outcome.unchecked.items()
        ],
    )


def _print_text(outcome: Outcome, options: Options) -> None:
    report = outcome.merged.render(options)
    if report:
        print(report)
    for module, reason in outcome.unchecked.items():
        print(escape(f"logguard: {module} is unchecked: {reason}"))
    findings = count(len(outcome.merged.findings), "finding")
    checked = count(len(outcome.modules - set(outcome.unchecked)), "module")
    totals = f"logguard: {findings} in {checked} checked"
    if outcome.unchecked:
        totals += f", {len(outcome.unchecked)} unchecked"
    print(totals)


def _exit_on_signals() -> None:
    """End on these as on Ctrl-C, which takes the interpreters along."""
    for name in "SIGTERM", "SIGHUP":
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda caught, _: sys.exit(128 + caught))


def _show_progress(text: str) -> None:
    with contextlib.suppress(OSError, AttributeError):
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            sys.stderr.write(f"\r\x1b[K{escape(text)[:width]}")
            sys.stderr.flush()


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(
        f"{text!r} is not valid; use a number of seconds above 0"
    )


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run)
