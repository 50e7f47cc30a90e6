"""The answer of `why` as text."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.frames import top_level
from ..._base.stderr import escape
from .. import model
from ..model import FAILED
from . import cut_off, to_paste
from .problem import OR_REVERT, after, protects_records, where, with_protect
from .record_problems import advice_on_failure
from .route import Credit, Mark, Route

_INDENT = " " * 8


def answer(
    question: model.Question,
    seen: model.Record | None = None,
    details: Sequence[str] = (),
) -> list[str]:
    """Return the lines of the answer. The first says SHOWN, HIDDEN or HANDED ON.

    `seen` is a real call, and `details` are lines about it, to follow the first.
    """
    route = Route(question, seen)
    tree = question["tree"]
    lines = [_first_line(route), *details]
    if seen and seen["fate"] == FAILED:
        lines.append(f"  it failed: {seen['reason']}")
    if not question["exists"]:
        nearest = tree["loggers"][question["nearest"]]["name"]
        text = f"no such logger exists yet; a new one would follow {nearest}"
        lines.append(f"{_INDENT}{text}")
    if question["similar"]:
        lines.append(f"{_INDENT}did you mean {' or '.join(question['similar'])}?")
    for step in route.steps:
        lines.append(f"  {step.mark.value:<4}  {step.text}")
        credits = (_credit(credit, tree) for credit in step.credits)
        lines += [f"{_INDENT}  {credit}" for credit in credits if credit]
    if not tree["is_traced"]:
        lines.append("  call logguard.install() first to see which line set each")
    if not route.times and not route.reaches_loguru:
        lines += _how_to_show(route)
    elif route.times:
        lines += _how_to_reach_your_handlers(question)
    return list(map(escape, lines))


def _how_to_reach_your_handlers(question: model.Question) -> list[str]:
    logged = {question["nearest"]: [(question["level"], 1)]}
    for one in cut_off.in_tree(question["tree"], logged):
        if one.records:
            return ["  it never reaches your handlers", *cut_off.fix_of(one)]
    return []


def _how_to_show(route: Route) -> list[str]:
    setters = [credit.setter for step in route.steps for credit in step.credits]
    place = after(*setters)
    sighting = route.seen and route.seen["sighting"]
    if sighting and not any(setters):  # so any set-up comes later than the call
        place = f"before {sighting['place']} runs, with any set-up of yours above it"
    code = to_paste.show(route)
    lines = [f"  to show it, write this {place}", f"    {code}"]
    if route.seen and route.seen["fate"] == FAILED:
        lines = [f"  to show it, {advice_on_failure(route.seen['reason'])}"]
    elif not code:
        lines = [f"  to show it, change each step that is marked `stop`, {place}"]
    return lines + _how_to_undo(route)


def _how_to_undo(route: Route) -> list[str]:
    """Return the variables that undo an import, if one has stopped the record."""
    stops = [step for step in route.steps if step.mark is Mark.STOP]
    for setter in (credit.setter for step in stops for credit in step.credits):
        if not setter or not setter["importing"] or not setter["remedy"]:
            continue
        variables, package = setter["remedy"], top_level(setter["importing"])
        name = top_level(route.question["name"])
        # Without `protect`, a library may set up its own logger and quieten another's.
        if name.lower() == package.lower() or _is_on_named_logger(setter, route):
            if not protects_records(route.question["tree"], route.question["level"]):
                return []
            variables = with_protect(variables, name)
        return [f"  {OR_REVERT}", f"    {variables}"]
    return []


def _is_on_named_logger(setter: model.Setter, route: Route) -> bool:
    return any(
        setter in (logger["level_set"], logger["disabled_set"], logger["propagate_set"])
        for logger in route.question["tree"]["loggers"][1:]
    )


def _first_line(route: Route) -> str:
    question = route.question
    level = model.level_name(question["tree"], question["level"])
    word = "SHOWN" if route.times else "HANDED ON" if route.reaches_loguru else "HIDDEN"
    line = f"{word}: {level} records from logger {question['name']}"
    if route.times > 1:
        often = "twice" if route.times == 2 else f"{route.times} times"
        line += f", {often} in one place"
    if route.reaches_loguru:
        line += "; they also" if route.times else ""
        return f"{line} go to loguru, which was not followed"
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
