"""The lines of Python that `why` gives to paste, which show a record or hide it.

None of them edits a handler. Which handler is meant, and what else it serves, is too
easy to get wrong, so that advice is given in words.
"""

from __future__ import annotations

from .. import model
from ..model import ancestry, level_above, level_code, logger_code
from .route import Route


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


def show(route: Route) -> str:
    """Return the line that takes away all that hides a record, or "" if none does."""
    if route.deliveries:
        return "; ".join(route.fixes)
    tree, statements = route.question["tree"], list(route.fixes)
    for logger in ancestry(tree, route.question["nearest"]):
        attached = model.handlers_on(tree, logger)
        if any(_takes(handler, route.question["level"]) for handler in attached):
            return "; ".join(statements)
        if not logger["propagate"]:
            statements.append(f"{logger_code(logger['name'])}.propagate = True")
    if tree["loggers"][0]["handlers"]:
        return ""
    return "; ".join([*statements, model.basic_config_code(tree)])


def _takes(handler: model.Handler, level: int) -> bool:
    """Return whether a handler that the record has not come to would write it."""
    if handler["discards"] or handler["is_closed"] or handler["forwards"] is not None:
        return False
    return (
        handler["level"] <= level and not handler["filters"] and not handler["outcome"]
    )
