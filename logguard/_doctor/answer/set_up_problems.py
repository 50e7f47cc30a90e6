"""The problems in how logging was set up. Each function words one kind."""

from __future__ import annotations

import logging
from collections.abc import Iterator

from ..._base.shell import REVERT, assignment, together
from .. import incident, model
from ..incident import Writer
from ..model import Setter, ancestry, level_code, logger_code, propagation
from .problem import NOBODY, Causes, Problem, after, culprit_of, lines_of, remedy_of

_FLOOD = ", and libraries' records now flood the console"
_LOSS = ", and records of yours are dropped"


def ignored_basic_config(found: incident.IgnoredBasicConfig) -> Problem:
    """A basicConfig() of the user's did nothing."""
    causes = [("your call", found.yours)]
    causes += lines_of("root was set up by", *found.set_up_by)
    symptom = (
        "your basicConfig() did nothing, so its level, format and file are not used"
    )
    remedy = remedy_of(*found.set_up_by)
    advice = "call it first, or give it force=True"
    if any(setter and setter["by_user"] for setter in found.set_up_by):
        # Here force=True would take the user's own handler away.
        advice = "call it before that other line, or make the two one basicConfig()"
        remedy = None
    elif remedy:
        advice = "give it force=True, or have the library's change undone with"
    return Problem(
        "ignored_basic_config",
        "root",
        symptom,
        causes,
        advice,
        remedy,
        culprit_of(*found.set_up_by),
    )


def overridden(found: incident.Overridden) -> Problem:
    """A library or a launcher replaced what the user had set."""
    causes = lines_of("changed by", found.changed)
    if found.yours:
        causes.append(("you had set it at", found.yours))
    remedy = remedy_of(found.changed)
    advice = "set it again after that line has run"
    if remedy:
        advice += ", or have the change undone with"
    else:
        advice += "; no entry of `calls` would undo it"
    culprit = culprit_of(found.changed)
    return Problem(
        "overridden", found.logger, found.what, causes, advice, remedy, culprit
    )


def changed_on_import(
    found: incident.ChangedOnImport, harm: incident.Harmed | None
) -> Problem:
    """A finding is in force beside the application's own set-up, or has done harm."""
    symptom = f"{found.library} changed your logging on import, {found.change}"
    if harm and not found.is_beside_set_up:
        symptom += _FLOOD if harm.is_flood else _LOSS
    causes = [("changed by", found.line)]
    for _, line in lines_of("", found.changed)[:1]:
        if line != found.line:
            causes.append(("  through", line))
    advice = f'if you want that, put "{found.allow}" in allow; else undo it with'
    to_paste = REVERT
    if found.is_never_undone:
        advice = "it is never undone, as that could do harm; accept it with"
        to_paste = assignment("LOGGUARD_ALLOW", found.allow)
    return Problem(
        "changed_on_import",
        found.logger,
        symptom,
        causes,
        advice,
        to_paste,
        culprit_of(found.changed),
    )


def duplicate(found: incident.Duplicate) -> Problem:
    """Two handlers write the same records to one place."""
    name, first, second = found.logger, found.first["added"], found.second["added"]
    verb = "are" if found.was_seen else "would be"
    symptom = f"records from logger {name} {verb} written twice to {found.place}"
    causes = lines_of("handler added by", first, second)
    to_paste = remedy_of(first, second)
    if to_paste:
        advice = "have the library's handler taken off with"
        if name != "root" and remedy_of(first):
            to_paste = together(to_paste, assignment("LOGGUARD_PROTECT", name))
    elif first and second and found.is_one_line_twice:
        causes += _callers(first, second)
        advice = "that line ran twice; run it once"
        if found.are_alone:
            advice += ", or take the old handler off just before it with"
            to_paste = f"{logger_code(name)}.handlers.clear()"
    elif _needs_no_propagation(found):
        advice = (
            f"keep its records from the second handler, {after(first, second)}, with"
        )
        to_paste = f"{logger_code(name)}.propagate = False"
    else:
        advice, to_paste = _keep_apart(found.first, found.second)
    culprit = culprit_of(first, second)
    return Problem("duplicate", name, symptom, causes, advice, to_paste, culprit)


def _needs_no_propagation(found: incident.Duplicate) -> bool:
    """Return whether a handler that the user had a library add writes all there is.

    That one is worth keeping, since it has the library's format.
    """
    first, second = found.first, found.second
    if not found.is_only_one_above or (first["added"] and first["added"]["by_user"]):
        return False
    if first["is_choosy"] or second["has_other_places"]:
        return False
    return first["level"] <= second["level"]


def _keep_apart(first: Writer, second: Writer) -> tuple[str, str | None]:
    """Return advice and its line, which leave each record written once."""
    where = after(first["added"], second["added"])
    pairs = [(first, second)]  # the second gets every record that the first does
    if first["logger"] == second["logger"]:
        pairs.append((second, first))
    for spare, other in sorted(pairs, key=lambda pair: pair[0]["level"]):
        if other["is_choosy"] or spare["has_other_places"]:
            continue
        handler = f"{logger_code(spare['logger'])}.handlers[{spare['position']}]"
        which = "first" if spare is first else "second"
        if spare["level"] >= other["level"]:
            return (
                f"remove the {which} of these handlers, or do that {where}, with",
                f"del {handler}",
            )
        test = f"lambda record: record.levelno < {level_code(other['level'])}"
        advice = f"give the {which} handler only what the other leaves, {where}, with"
        return advice, f"{handler}.addFilter({test})"
    return "give these handlers filters that no record passes both of", None


def _callers(first: Setter, second: Setter) -> Causes:
    """Return the lines that led to each run, as far as the two ways part."""
    causes: Causes = []
    for one, other in zip(first["callers"], second["callers"], strict=False):
        if one != other:
            return [*causes, ("  first called from", one), ("  and then from", other)]
        causes.append(("  called from", one))
    return causes


def closed_handler(found: incident.ClosedHandler) -> Problem:
    """A handler is closed, but still gets records."""
    symptom = f"handler {found.handler} is closed, and drops its records"
    causes = lines_of("closed by", found.closed) + lines_of("added by", found.added)
    remedy = remedy_of(found.closed)
    advice = "make the handler after that line"
    if remedy:
        advice += ", or keep it open with"
    elif found.is_by_owner:
        advice = "close it only after the last log call, or leave that to the exit"
    return Problem(
        "closed_handler",
        found.logger,
        symptom,
        causes,
        advice,
        remedy,
        culprit_of(found.closed),
    )


def disabled_logger(found: incident.DisabledLogger) -> Problem:
    """dictConfig() or fileConfig() switched off one of the user's loggers."""
    symptom = f"disable_existing_loggers has switched off your logger {found.logger}"
    causes = lines_of("disabled by", found.disabled)
    remedy = remedy_of(found.disabled)
    advice = "have the library's change undone with"
    if not remedy:
        advice = "set disable_existing_loggers to False in that configuration"
    return Problem(
        "disabled_logger",
        found.logger,
        symptom,
        causes,
        advice,
        remedy,
        culprit_of(found.disabled),
    )


def no_handler(tree: model.Tree) -> Iterator[Problem]:
    """The user lowered the level of a logger whose records reach no handler."""
    served = _levels_in_use(tree)
    for index, logger in enumerate(tree["loggers"]):
        setter = logger["level_set"]
        is_lowered = 0 < logger["level"] < logging.WARNING
        is_user_code = setter is not None and setter["by_user"]
        if not is_lowered or not is_user_code or id(logger) in served:
            continue
        name, level = logger["name"], model.level_name(tree, logger["level"])
        symptom = f"logger {name} has level {level}, but its records reach no handler"
        causes = lines_of("level set by", setter)
        last = list(propagation(tree, index))[-1]
        advice = f"add a handler {after(setter)}, for example with"
        code = model.basic_config_code(tree)
        if last["parent"] is not None:
            causes += lines_of("kept from root by", last["propagate_set"])
            code = f"{logger_code(last['name'])}.addHandler(logging.StreamHandler())"
        yield Problem("no_handler", name, symptom, causes, advice, code, NOBODY)


def _levels_in_use(tree: model.Tree) -> set[int]:
    """Return the ids of the loggers whose level governs records that are handled."""
    served = set()
    for index in range(len(tree["loggers"])):
        if any(_has_had_a_handler(tree, logger) for logger in propagation(tree, index)):
            sources = (logger for logger in ancestry(tree, index) if logger["level"])
            served.add(id(next(sources, None)))
    return served


def _has_had_a_handler(tree: model.Tree, logger: model.Logger) -> bool:
    if not logger["handlers"]:
        # A tidy program takes its handlers off before it ends.
        return bool(logger["handlers_set"] and not logger["handlers_set"]["remedy"])
    attached = (tree["handlers"][one["handler"]] for one in logger["handlers"])
    return not all(handler["is_null"] for handler in attached)
