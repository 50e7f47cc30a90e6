"""Lines of Python for the user to paste, which show records or hide them."""

from __future__ import annotations

import re

from .. import model
from ..model import BAD_ARGUMENTS, ancestry, level_above, level_code, logger_code
from .route import Route

_MISSING_FIELD = re.compile(r"Formatting field not found in record: '(\w+)'")
_BEYOND_MENDING = (model.FAILED, model.SKIPPED, model.HELD, model.CLOSED)


def on_handlers(logger: str, statement: str) -> str:
    """Return the line that runs a statement for each `handler` of a logger."""
    return f"for handler in {logger_code(logger)}.handlers: {statement}"


def drop_from_file(logger: str, file: str) -> str:
    """Return the line that keeps one file's records from a logger's handlers."""
    test = f"lambda record: record.pathname != {file!r}"
    return on_handlers(logger, f"handler.addFilter({test})")


def quieten(record: model.Record) -> str:
    """Return the line that hides a library's records of one level, and those below."""
    higher = level_above(record["level"])
    if record["logger"] == "root":  # whose level is the application's too
        return drop_from_file("root", record["file"] or "")
    level = level_code(higher) if higher else record["level"] + 1
    return f"{logger_code(record['logger'])}.setLevel({level})"


def silence(question: model.Question, text: str) -> str:
    """Return the line that hides the records with some text, and few others."""
    higher = level_above(question["level"])
    logger = logger_code(question["name"])
    level_set = question["tree"]["loggers"][question["nearest"]]["level_set"]
    is_set_later = level_set is not None and not level_set["importing"]
    # Root's level would hide others' records too, and a call would overwrite this one.
    if question["nearest"] == 0 or is_set_later or not higher:
        return f"{logger}.addFilter(lambda record: {text!r} not in record.getMessage())"
    return f"{logger}.setLevel({level_code(higher)})"


def mend(error: str, holder: str) -> tuple[str, str] | None:
    """Return advice and its line, for an error of a handler on the logger `holder`."""
    if error.startswith(BAD_ARGUMENTS):
        advice = "give the message one placeholder for each argument, as in"
        return advice, 'log.info("total %s", total)'
    field = _MISSING_FIELD.search(error)
    if not field:
        return None
    default = f"lambda record: vars(record).setdefault({field[1]!r}, '-') or True"
    advice = "give other records that field too, after your set-up, with"
    return advice, on_handlers(holder, f"handler.addFilter({default})")


def failing_handler(question: model.Question) -> tuple[str, int] | None:
    """Return the logger whose handler raised, and that handler's place in its list."""
    tree = question["tree"]
    for logger in ancestry(tree, question["nearest"]):
        for index, attachment in enumerate(logger["handlers"]):
            if tree["handlers"][attachment["handler"]]["outcome"] == model.FAILED:
                return logger["name"], index
    return None


def show(route: Route) -> str:
    """Return the line that takes away all that hides a record."""
    failing = failing_handler(route.question)
    if failing:
        handler = f"{logger_code(failing[0])}.handlers[{failing[1]}]"
        if route.deliveries:
            return f"del {handler}"
        return f"{handler} = logging.StreamHandler()"
    statements = list(route.fixes)
    if not route.deliveries:
        statements += _to_a_handler(route.question)
    return "; ".join(statements)


def _to_a_handler(question: model.Question) -> list[str]:
    """Open the way to the nearest handler that can write, or else add one.

    A new handler is the last choice, since it may double other records.
    """
    tree, level = question["tree"], question["level"]
    statements = []
    for logger in ancestry(tree, question["nearest"]):
        code = logger_code(logger["name"])
        for index, attachment in enumerate(logger["handlers"]):
            handler = tree["handlers"][attachment["handler"]]
            if not _can_write(handler):
                continue
            if handler["level"] > level:
                statements.append(
                    f"{code}.handlers[{index}].setLevel({level_code(level)})"
                )
            if handler["filters"]:
                statements.append(f"{code}.handlers[{index}].filters.clear()")
            return statements
        if not logger["propagate"]:
            statements.append(f"{code}.propagate = True")
    if not tree["loggers"][0]["handlers"]:
        return [*statements, model.basic_config_code(tree)]
    return [f"{logger_code(question['name'])}.addHandler(logging.StreamHandler())"]


def _can_write(handler: model.Handler) -> bool:
    if handler["discards"] or handler["is_closed"] or handler["forwards"] is not None:
        return False
    return handler["outcome"] not in _BEYOND_MENDING
