"""`logguard why`."""

from __future__ import annotations

import argparse
from collections import Counter
from itertools import dropwhile
from typing import NamedTuple

from .._base.grouping import grouped
from .._base.shell import REVERT
from .._base.stderr import escape, say_line
from .._doctor import exchange, model
from .._doctor.answer import to_paste, why_text
from .._doctor.answer.groups import name_of, ranks_of, without_bystanders
from .._doctor.answer.process import Process
from .._doctor.model import WRITTEN
from . import processes
from .subcommand import GREEN, RED, NoAnswer, Subcommand, paint

_HELP = """Run a command, then say whether a record is shown, and which lines decide.

Give a logger and a level to ask about each process as it exits. Or give --message,
with part of a line that you see or miss, to learn which code logs it and what would
silence it, or show it. A call that a level drops is found by its text as written in
the code, before any %s is filled in.

examples:
  logguard why httpx INFO -- python app.py
  logguard why root 10 -- gunicorn -w 2 shop.wsgi
  logguard why --message "HTTP Request" -- python app.py

exit status: 0 answered, 1 no record has that message, 2 no whole answer"""

_MOST_IN_FULL = 4  # answers, after which the steps are left out


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "logguard why [-h] LOGGER LEVEL -- COMMAND...\n"
        "       logguard why [-h] --message TEXT -- COMMAND..."
    )
    add = parser.add_argument
    add("logger", nargs="?", metavar="LOGGER", help="a logger's name, or root")
    add("level", nargs="?", metavar="LEVEL", help="a level's name or number")
    add(
        "--message",
        metavar="TEXT",
        help="part of a message, without what a format adds",
    )


def _run(arguments: argparse.Namespace) -> int:
    has_logger = arguments.logger is not None
    if arguments.message and not has_logger:
        return _by_message(arguments.message, arguments.command)
    if arguments.message is None and arguments.level is not None:
        return _by_logger(arguments.logger, arguments.level, arguments.command)
    raise ValueError("give either LOGGER and LEVEL, or --message with a text")


class _ProcessAnswer(NamedTuple):
    """One process's answer, and the calls that it rests on."""

    process: Process
    records: list[model.Record]

    @property
    def last(self) -> model.Record | None:
        """Return the entry of the latest call, which decides."""
        return max(self.records, key=lambda record: record["last"], default=None)

    @property
    def key(self) -> object:
        """Return what the answers of a group share. Their messages may differ."""
        sighting = self.last and self.last["sighting"]
        return sighting and sighting["place"], tuple(self.lines())

    @property
    def question(self) -> model.Question:
        """Return the tree at that call or, with no call, at the end."""
        sighting = self.last and self.last["sighting"]
        return sighting["question"] if sighting else self.process.state["question"]

    def lines(self, *details: str) -> list[str]:
        """Return the answer as text."""
        return why_text.answer(self.question, self.last, details)


def _by_logger(logger: str, level: str, command: list[str]) -> int:
    run = processes.ask(command, exchange.WHY, logger, level)
    able = [
        process
        for process in run.processes
        if _seen(process) or (process.state and not process.unread)
    ]
    if not able or (run.unreached and not any(map(_seen, able))):
        raise NoAnswer("; ".join(run.doubts + run.troubles))
    run.say_caveats()
    relevant = without_bystanders(able, _knows_of_logging)
    answers = [_ProcessAnswer(process, _seen(process)) for process in relevant]
    _print_answers(run, answers, is_named=len(relevant) > 1)
    return 2 if run.doubts else 0


def _seen(process: Process) -> list[model.Record]:
    return [record for record in process.records if record["sighting"]]


def _knows_of_logging(process: Process) -> bool:
    if _seen(process) or process.is_set_up:
        return True
    question = process.state["question"]
    return bool(question["exists"] and question["nearest"] != 0)  # root is always there


def _by_message(text: str, command: list[str]) -> int:
    run = processes.ask(command, exchange.MESSAGE, text)
    run.say_caveats()
    by_line: dict[object, _ProcessAnswer] = {}
    for process in run.processes:
        for record in _seen(process):
            line = record["file"], record["line"]
            key = process, line, record["logger"], record["level"]
            by_line.setdefault(key, _ProcessAnswer(process, [])).records.append(record)
    if not by_line and run.doubts:
        return 2
    if not by_line:
        say_line(
            f"no log call's message holds {text!r}. Leave out what a format adds, such "
            "as the time. If the message may be hidden, leave out what its arguments "
            "fill in too. Only logging is searched, and not loguru or print()."
        )
        return 1
    _print_answers(run, list(by_line.values()), len(run.processes) > 1, text)
    return 2 if run.doubts else 0


def _print_answers(
    run: processes.Run, answers: list[_ProcessAnswer], is_named: bool, text: str = ""
) -> None:
    """Print each different answer once. `text` is that of `--message`."""
    for number, group in enumerate(grouped(answers, lambda one: one.key).values()):
        answer = group[0]
        details = _details(group)
        first, *lines = answer.lines(*details)
        if number >= _MOST_IN_FULL:
            lines = lines[: len(details)] + list(dropwhile(_is_step, lines))
        if text and answer.last and answer.last["fate"] == WRITTEN:
            code = escape(to_paste.silence(answer.question, text))
            lines += ["  to silence it, write after your imports:", f"    {code}"]
        word, colon, rest = first.partition(":")
        first = paint(word, GREEN if word == "SHOWN" else RED) + colon + rest
        members = [answer.process for answer in group]
        if is_named or ranks_of(members):
            first += f" ({name_of(members)})"
        print(first, *_with_install(lines, run), sep="\n")


def _is_step(line: str) -> bool:
    return not line.startswith("  to show it")


def _with_install(lines: list[str], run: processes.Run) -> list[str]:
    """Put the way to install logguard before advice that sets one of its variables."""
    for index, line in enumerate(lines):
        if line.lstrip().startswith(REVERT):
            install = [f"  {step}" for step in run.how_to_install()]
            return lines[: index - 1] + install + lines[index - 1 :]
    return lines


def _details(group: list[_ProcessAnswer]) -> list[str]:
    """Return the line that logged and, where the fates differ, how many had each."""
    sighting = group[0].last and group[0].last["sighting"]
    if not sighting:
        return []
    message = f": {sighting['message']}" if sighting["message"] else ""
    details = [f"  logged at {sighting['place']}{message}"]
    counts: Counter[str] = Counter()
    for answer in group:
        for record in answer.records:
            counts[record["fate"]] += record["count"]
    if len(counts) > 1:
        each = ", ".join(f"{count:,} {fate}" for fate, count in counts.items())
        details.append(f"  this is about the last call; in all, {each}")
    return details


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run, takes_command=True)
