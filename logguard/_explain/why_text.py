"""The answer of `why` as text."""

from __future__ import annotations

from .._base.stderr import escape
from . import model
from .route import Credit, Route

_INDENT = " " * 8
_STANDARD_LEVELS = {10: "DEBUG", 20: "INFO", 30: "WARNING", 40: "ERROR", 50: "CRITICAL"}


def answer(question: model.Question) -> list[str]:
    """Return the lines of the answer. The first has the word SHOWN or HIDDEN."""
    route = Route(question)
    tree = question["tree"]
    lines = [_first_line(route)]
    if not question["exists"]:
        nearest = tree["loggers"][question["nearest"]]["name"]
        lines.append(
            f"{_INDENT}no such logger exists yet; a new one would follow {nearest}"
        )
    if question["similar"]:
        lines.append(f"{_INDENT}did you mean {' or '.join(question['similar'])}?")
    for step in route.steps:
        lines.append(f"  {step.mark.value:<4}  {step.text}")
        credits = (_credit(credit, tree) for credit in step.credits)
        lines += [f"{_INDENT}  {credit}" for credit in credits if credit]
    if not tree["is_traced"]:
        lines.append("  call logguard.install() first to see which line set each")
    return list(map(escape, lines))


def silencer(question: model.Question, text: str) -> str:
    """Return the line of code that hides such records, and few others."""
    higher = [level for level in _STANDARD_LEVELS if level > question["level"]]
    is_root = question["nearest"] == 0
    name = "" if is_root else repr(question["name"])
    logger = f"logging.getLogger({name})"
    level_set = question["tree"]["loggers"][question["nearest"]]["level_set"]
    is_set_later = level_set is not None and not level_set["importing"]
    # Root's level would hide others' records too, and a call would overwrite this one.
    if is_root or is_set_later or not higher:
        return f"{logger}.addFilter(lambda record: {text!r} not in record.getMessage())"
    return f"{logger}.setLevel(logging.{_STANDARD_LEVELS[higher[0]]})"


def where(setter: model.Setter) -> str:
    """Return where something was done, to follow a verb such as "set"."""
    if setter["lines"]:
        return f"at {', called from '.join(line['place'] for line in setter['lines'])}"
    if setter["importing"]:
        return f"while {setter['importing']} was imported, at a line that is not known"
    return "at a line that is not known"


def _first_line(route: Route) -> str:
    question = route.question
    level = model.level_name(question["tree"], question["level"])
    word = "SHOWN" if route.times else "HIDDEN"
    line = f"{word}: {level} records from logger {question['name']}"
    if route.times > 1:
        often = "twice" if route.times == 2 else f"{route.times} times"
        line += f", {often} in one place"
    if route.depends_on:
        outcome = "drops them" if route.times else "lets them through"
        line += f", unless {' or '.join(route.depends_on)} {outcome}"
    return line


def _credit(credit: Credit, tree: model.Tree) -> str:
    if credit.setter:
        return f"{credit.verb} {where(credit.setter)}"
    if credit.is_default:
        return "the default"
    return f"{credit.verb} where logguard did not see it" if tree["is_traced"] else ""
