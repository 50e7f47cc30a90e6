"""The problems in how logging was set up. Each function words one kind."""

from __future__ import annotations

import logging
from collections.abc import Iterator

from ..._base.frames import within
from ..._base.shell import REVERT, assignment
from ..._base.words import listed
from .. import incident, model
from ..model import Setter, ancestry, logger_code, propagation, setting_code
from . import flood
from .problem import (
    NOBODY,
    Causes,
    Problem,
    after,
    culprit_of,
    lines_of,
    protects_records,
    remedy_of,
    with_protect,
)
from .process import Process

_FLOOD = ", and libraries' records now flood the console"
_LOSS = ", and records of yours are dropped"


def _by(
    problem: Problem, *setters: Setter | None, remedy: str | None = None
) -> Problem:
    """Add to a problem which library is behind it, and what would undo that."""
    remedy = remedy or remedy_of(*setters)
    return problem._replace(remedy=remedy, culprit=culprit_of(*setters))


def ignored_basic_config(found: incident.IgnoredBasicConfig) -> Problem:
    """A basicConfig() of the user's did nothing."""
    causes = [("your call", found.yours)]
    causes += lines_of("root was set up by", *found.set_up_by)
    symptom = (
        "your basicConfig() did nothing, so its level, format and file are not used"
    )
    symptom += _on_implied(*found.set_up_by)
    advice = "call it before that other line, or make the two one basicConfig()"
    problem = Problem("ignored_basic_config", "root", symptom, causes, advice)
    if not found.may_force:
        return problem
    advice = "give it force=True"
    if found.lacks_level:
        advice += ", and also a level, since the library's would stay"
    if found.forced:
        advice += ", as in"
    return _by(problem._replace(advice=advice, to_paste=found.forced), *found.set_up_by)


def _on_implied(*added: Setter | None) -> str:
    """Return the words for a handler that a log call has put on root, if one has."""
    names = [
        setter["implied_by"] for setter in added if setter and setter["implied_by"]
    ]
    if not names:
        return ""
    return f"; logging.{names[0]}() calls basicConfig() if root has no handler"


def reloaded(found: incident.Reloaded) -> Problem:
    """A library reloaded `logging`."""
    symptom = (
        f"{found.library} reloaded logging, and left your loggers and handlers behind"
    )
    advice = (
        f"import {found.module} before you set up logging, and before any getLogger()"
    )
    return Problem("overridden", "root", symptom, [("reloaded by", found.line)], advice)


def overridden(found: incident.Overridden) -> Problem:
    """A library or a launcher replaced what the user had set."""
    causes = lines_of("changed by", found.changed)
    if found.yours:
        causes.append(("you had set it at", found.yours))
    advice = f"move your set-up to {after(found.changed)}"
    if found.logger == "root":
        advice += ", and give any basicConfig() in it force=True"
    if found.restore:
        verb = "set logging up" if found.is_repeat else "set it"
        advice = f"{verb} again {after(found.changed)}, with"
    problem = Problem(
        "overridden", found.logger, found.what, causes, advice, found.restore
    )
    return _by(problem, found.changed)


def changed_on_import(
    found: incident.ChangedOnImport, harm: incident.Harmed | None, process: Process
) -> Problem:
    """A finding is in force beside the application's own set-up, or has done harm."""
    symptom = f"{found.library} changed your logging on import, {found.change}"
    if harm and not found.is_beside_set_up:
        symptom += _FLOOD if harm.is_flood else _LOSS
    causes = [("changed by", found.line)]
    for _, line in lines_of("", found.changed)[:1]:
        if line != found.line:
            causes.append(("  through", line))
    if found.is_never_undone:
        advice = "it is never undone, as that could do harm; accept it with"
        code = assignment("LOGGUARD_ALLOW", found.allow)
        return Problem("changed_on_import", found.logger, symptom, causes, advice, code)
    advice, restore = _how_to_restore(found, process)
    advice = f'if you want that, put "{found.allow}" in allow; else {advice}'
    problem = Problem(
        "changed_on_import", found.logger, symptom, causes, advice, restore
    )
    return _by(problem, found.changed, remedy=REVERT)


def _how_to_restore(
    found: incident.ChangedOnImport, process: Process
) -> tuple[str, str | None]:
    """Return advice and its line, which change only the setting that the import did."""
    where, before = after(found.changed), found.before
    if found.setting == "root.handlers":
        return f"call basicConfig() with force=True {where}", None
    if found.setting == "capture_warnings":
        return f"set it back {where}, with", "logging.captureWarnings(False)"
    code = found.restore
    if found.setting == "root.level" and before is not None and process.tree:
        # The user's own lines may be shown only thanks to that level.
        before = min([before, *_levels_shown_by_root(process)])
        code = setting_code(found.setting, found.logger, before)
        if before == process.tree["loggers"][0]["level"]:
            loudest = flood.loudest(process.records, [process.tree])
            code = "; ".join(filter(None, (writer.to_paste for writer in loudest)))
            return (
                f"keep it for your own lines, and quieten the libraries {where}, with",
                code or None,
            )
    return f"set it back {where}{', with' if code else ''}", code


def _levels_shown_by_root(process: Process) -> Iterator[int]:
    """Yield the level of each of the user's written lines whose logger follows root."""
    loggers = process.tree["loggers"][1:] if process.tree else []
    with_level = [logger["name"] for logger in loggers if logger["level"]]
    for record in process.records:
        follows_root = not any(within(record["logger"], name) for name in with_level)
        is_yours = record["by_user"] and record["level"] >= logging.INFO
        if is_yours and follows_root and record["fate"] == model.WRITTEN:
            yield record["level"]


def duplicate(found: incident.Duplicate, tree: model.Tree | None) -> Problem:
    """Several handlers write the same records to one place."""
    name, (first, second, *_) = found.logger, found.added
    verb = "would be" if found.level is None else "are"
    often = "twice" if found.times == 2 else f"{found.times} times"
    symptom = (
        f"records from logger {name} {verb} written {often} to {listed(found.places)}"
    )
    causes = lines_of("handler added by", *found.added)
    advice = "keep only one of these handlers, or have them take different levels"
    if found.holder != name:
        symptom += f", since they go on to logger {found.holder}"
        advice = f"keep only the handler on {name} or only that on {found.holder}"
        advice += ", or have the two take different levels"
    code = found.cure or None
    if first and second and found.is_one_line_twice:
        causes += _callers(first, second)
        advice, code = f"that line ran {often}; run it once", None
        if not first["by_user"]:
            advice = (
                "each such call adds a handler, so call it once and share the result"
            )
    elif code and code.endswith("propagate = False"):
        advice = (
            "its own handlers are enough, so stop them there, after your imports, with"
        )
    elif code:
        advice = f"have each written once, {after(*found.added)}, with"
    symptom += _on_implied(*found.added)
    problem = Problem("duplicate", name, symptom, causes, advice, code)
    return problem._replace(
        remedy=_remedy_for(found, tree) if tree else None,
        culprit=culprit_of(*found.added),
    )


def _remedy_for(found: incident.Duplicate, tree: model.Tree) -> str | None:
    """Return the variables that end a duplicate, unless they would lose its records."""
    remedy, level = remedy_of(*found.added), found.level or logging.WARNING
    if found.logger != "root" and remedy_of(found.added[0]):
        is_safe = protects_records(tree, level)
        return with_protect(remedy, found.logger) if is_safe else None
    names = [logger["name"] for logger in tree["loggers"]]
    index = names.index(found.logger) if found.logger in names else 0
    source = next((one for one in ancestry(tree, index) if one["level"]), None)
    needs_librarys_level = source and remedy_of(source["level_set"])
    return None if needs_librarys_level and level < logging.WARNING else remedy


def beside_default_sink(found: incident.BesideDefaultSink) -> Problem:
    """loguru writes to the console through its default sink, and through the user's."""
    symptom = (
        "loguru's records go to the console twice, as its default sink is there too"
    )
    causes = lines_of("your sink added by", found.added)
    code = "import loguru; loguru.logger.remove(0)"
    advice = "take the default sink off, so that only your sink's level counts, with"
    return Problem("duplicate", "loguru", symptom, causes, advice, code)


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
    advice = f"make the handler {after(found.closed)}"
    if found.is_by_owner:
        advice = "close it only after the last log call, or leave that to the exit"
    problem = Problem("closed_handler", found.logger, symptom, causes, advice)
    return _by(problem, found.closed)


def disabled_logger(found: incident.DisabledLogger) -> Problem:
    """dictConfig() or fileConfig() switched off one of the user's loggers."""
    symptom = f"disable_existing_loggers has switched off your logger {found.logger}"
    causes = lines_of("disabled by", found.disabled)
    advice, code = "set disable_existing_loggers to False in that configuration", None
    if remedy_of(found.disabled):
        advice = (
            f"make your loggers {after(found.disabled)}, or enable them there, with"
        )
        code = f"{logger_code(found.logger)}.disabled = False"
    problem = Problem("disabled_logger", found.logger, symptom, causes, advice, code)
    return _by(problem, found.disabled)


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
        yield Problem("no_handler", name, symptom, causes, advice, code, culprit=NOBODY)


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
    return not all(handler["is_null"] for handler in model.handlers_on(tree, logger))
