"""`logguard why`."""

from __future__ import annotations

import argparse

from .._base.stderr import escape, say_line
from .._explain import exchange, model, why_text
from . import processes
from .processes import Reply
from .subcommand import GREEN, RED, Subcommand, paint

_HELP = """Run a command, then say whether a record is shown, and which lines decide.

Give a logger and a level to ask about each process as it exits. Or give --message,
with part of a line that you have seen, to learn which code logs it and what would
silence it. A record that a level drops is never made, so --message cannot find it.

examples:
  logguard why httpx INFO -- python app.py
  logguard why root 10 -- gunicorn -w 2 shop.wsgi
  logguard why --message "HTTP Request" -- python app.py

exit status: 0 answered, 1 no record has that message, 2 could not"""

_MOST_IN_FULL = 4  # answers, after which only the first line of each is printed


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


def _by_logger(logger: str, level: str, command: list[str]) -> int:
    replies = processes.ask(command, exchange.WHY, logger, level)
    replies = processes.without_bystanders(replies, _knows_of_logging)
    groups = processes.grouped(
        replies, lambda reply: tuple(why_text.answer(reply["question"]))
    )
    for number, (lines, group) in enumerate(groups.items()):
        shown = lines if number < _MOST_IN_FULL else lines[:1]
        _print_answer(list(shown), group, is_named=len(replies) > 1)
    return 0


def _knows_of_logging(reply: Reply) -> bool:
    question = reply["question"]
    has_logger = question["exists"] and question["nearest"] != 0  # root is always there
    return has_logger or model.is_set_up(question["tree"])


def _by_message(text: str, command: list[str]) -> int:
    replies = processes.ask(command, exchange.MESSAGE, text)
    matches = [
        {**one, "rank": reply["rank"]} for reply in replies for one in reply["matches"]
    ]
    if not matches:
        say_line(
            f"no record's message holds {text!r}. A record that a level drops is "
            "never made, and cannot be found this way: use `why LOGGER LEVEL`. "
            "Leave out what a format adds, such as the time. Only records of "
            "the logging module are searched, and not loguru's or structlog's."
        )
        return 1
    groups = processes.grouped(
        matches,
        lambda one: (one["line"]["place"], tuple(why_text.answer(one["question"]))),
    )
    for number, ((place, (first, *steps)), group) in enumerate(groups.items()):
        match = group[0]
        lines = [first, escape(f"  logged at {place}: {match['message']}")]
        if number < _MOST_IN_FULL:
            lines += steps
        silencer = why_text.silencer(match["question"], text)
        lines += [
            "  to silence it, write after your imports:",
            escape(f"    {silencer}"),
        ]
        _print_answer(lines, group, is_named=len(replies) > 1)
    return 0


def _print_answer(lines: list[str], group: list[Reply], is_named: bool) -> None:
    word, colon, rest = lines[0].partition(":")
    first = paint(word, GREEN if word == "SHOWN" else RED) + colon + rest
    if is_named or processes.ranks_of(group):
        first += f" ({processes.name_of(group)})"
    print(first, *lines[1:], sep="\n")


SUBCOMMAND = Subcommand(_HELP, _add_arguments, _run, takes_command=True)
