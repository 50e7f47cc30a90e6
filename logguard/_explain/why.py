"""Follows a record as logging would, without making one."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._guard import GUARD
from .._libraries.logging_kinds import is_null
from .._record.history import State
from .._record.origins import CREATED
from .._record.steps import Origin
from .._report.places import place
from .._settings import MISSING, peek, without
from .._stderr import escape
from .._words import describe, level_name


class Step(NamedTuple):
    mark: str
    text: str
    origin: str = ""


_PASS, _STOP, _OUT, _NOTE = "pass", "stop", "out", ""


def explain(logger: object, level: object) -> str:
    number = _number(level)
    name, own, nearest = _find(logger)
    gates = list(_logger_steps(own, nearest, number))
    routes = list(_handler_steps(nearest, number))
    passes = all(step.mark != _STOP for step in gates)
    shown = passes and any(step.mark == _OUT for step in routes)
    lines = [
        f"{'SHOWN' if shown else 'HIDDEN'}: {level_name(number)} records from logger {name}"
    ]
    if own is None:
        lines.append(
            f"        no such logger exists yet; a new one would follow {nearest.name}"
        )
    for step in gates + routes:
        lines.append(
            f"  {_PASS if step.mark == _OUT and not passes else step.mark:<4}  {step.text}"
        )
        lines += [f"          {line}" for line in step.origin.splitlines()]
    if not GUARD.monitor:
        lines.append("  call logguard.install() first to see which line set each")
    return "\n".join(map(escape, lines))


def _number(level: object) -> int:
    names: dict[str, int] = logging._nameToLevel
    if isinstance(level, int) and not isinstance(level, bool):
        return level
    if isinstance(level, str):
        for spelling in level, level.strip().upper():
            if spelling in names:
                return names[spelling]
        if level.strip().isdecimal():
            return int(level)
    raise ValueError(
        f"level {level!r} is not valid; use a number, or one of {', '.join(names)}"
    )


def _find(logger: object) -> tuple[str, logging.Logger | None, logging.Logger]:
    """The logger's name, the logger if it exists, and the nearest one that does."""
    if isinstance(logger, logging.Logger):
        return logger.name, logger, logger
    if not isinstance(logger, str):
        raise ValueError(f"logger {logger!r} is not valid; use a name or a Logger")
    if logger in ("", logging.root.name):
        return _find(logging.root)
    name = logger
    while name:
        if isinstance(
            found := logging.Logger.manager.loggerDict.get(name), logging.Logger
        ):
            return logger, found if name == logger else None, found
        name = name.rpartition(".")[0]
    return logger, None, logging.root


def _logger_steps(
    own: logging.Logger | None, nearest: logging.Logger, level: int
) -> Iterator[Step]:
    manager = nearest.manager
    floor = Step(_PASS, "logging.disable() is not in force")
    if manager.disable or level <= 0:
        text = f"logging.disable() drops {level_name(manager.disable)} and below"
        floor = Step(
            _STOP if level <= manager.disable else _PASS, text, _set(manager, "disable")
        )
    source = (
        next((logger for logger in _ancestry(nearest) if logger.level), None)
        or [*_ancestry(nearest)][-1]
    )
    whose = "its own" if source is own else f"from {source.name}"
    unchanged = source.level == (logging.WARNING if source is logging.root else 0)
    text = f"the logger's level is {level_name(source.level)}, {whose}"
    threshold = Step(
        _PASS if level >= source.level else _STOP,
        text,
        _set(source, "level", unchanged),
    )
    steps = [floor, threshold]
    cached = getattr(own, "_cache", {}).get(level)
    if cached is not None and cached != all(step.mark == _PASS for step in steps):
        steps = [step._replace(mark=_NOTE) for step in steps]
        text = "but the logger goes by an older answer: a level was assigned without setLevel()"
        steps.append(Step(_PASS if cached else _STOP, text))
    yield steps.pop(0)
    if own and own.disabled:
        yield Step(_STOP, "the logger is disabled", _set(own, "disabled"))
    yield from steps
    yield from _filters(own, "the logger")


def _handler_steps(logger: logging.Logger, level: int) -> Iterator[Step]:
    found = False
    for current in _ancestry(logger):
        for handler in current.handlers[:]:
            found = True
            yield from _handler(
                handler,
                f"on {current.name}",
                level,
                _set(current, "handlers", member=handler),
            )
        if (
            not current.handlers
            and (
                removed := _set(
                    current, "handlers", unchanged=True, verb="last changed"
                )
            )
            != _DEFAULT
        ):
            yield Step(_NOTE, f"{current.name} has no handlers", removed)
        if current.parent and not current.propagate:
            text = f"{current.name} does not propagate, so the handlers above it get nothing"
            yield Step(_STOP, text, _set(current, "propagate"))
            break
        if current.parent:
            set_by = _set(current, "propagate", unchanged=True)
            yield Step(
                _PASS,
                f"{current.name} propagates to {current.parent.name}",
                set_by * (set_by != _DEFAULT),
            )
    if not found and logging.lastResort:
        yield Step(
            _NOTE, "there is no handler on the way, so logging.lastResort is tried"
        )
        yield from _handler(logging.lastResort, "(lastResort, on stderr)", level, "")
    elif not found:
        yield Step(
            _STOP,
            "there is no handler on the way, and no logging.lastResort",
            _set(logging, "lastResort"),
        )


def _handler(handler: Any, where: str, level: int, added: str) -> Iterator[Step]:
    name = f"handler {describe(handler)} {where}"
    if (
        is_null(handler)
        or getattr(type(handler), "handle", None) is logging.NullHandler.handle
    ):
        yield Step(_STOP, f"{name} discards every record", added)
    elif _is_spent(handler):
        yield Step(
            _STOP,
            f"{name} is closed",
            f"{added}\n{_set(handler, 'closed', verb='closed')}",
        )
    else:
        set_by = _set(
            handler, "level", unchanged=not handler.level or not added, verb="level set"
        )
        if handler.level and not _found(handler, "level") and _found(handler, CREATED):
            set_by = _set(handler, CREATED, verb="level set")
        origin = "\n".join(
            line for line in (set_by, added) if line not in ("", _DEFAULT)
        )
        threshold = (
            f"has level {level_name(handler.level)}"
            if handler.level
            else "takes every level"
        )
        yield Step(
            _OUT if level >= handler.level else _STOP, f"{name} {threshold}", origin
        )
        yield from _filters(handler, "that handler")
        if any(
            peek(handler, name) not in (None, MISSING) for name in ("queue", "target")
        ):
            yield Step(
                _NOTE,
                "it hands records on, to handlers whose levels are not followed here",
            )


def _is_spent(handler: Any) -> bool:
    """These two drop records once closed. Others open again, or never mind."""
    if isinstance(handler, logging.FileHandler):
        return (
            handler.stream is None
            and handler.mode == "w"
            and peek(handler, "_closed") is True
        )
    return peek(handler, "_closed") is True and peek(handler, "target") is None


def _filters(holder: Any, whose: str) -> Iterator[Step]:
    for member in getattr(holder, "filters", ())[:]:
        name = (
            f"{describe(member)}({member.name!r})"
            if type(member) is logging.Filter
            else describe(member)
        )
        text = f"filter {name} on {whose} is not run, and is assumed to pass"
        yield Step(_PASS, text, _set(holder, "filters", member=member))


def _ancestry(logger: logging.Logger | None) -> Iterator[logging.Logger]:
    seen: list[object] = []
    while logger and without([logger], seen):
        yield logger
        seen.append(logger)
        logger = logger.parent


_DEFAULT = "the default"


def _set(
    subject: object,
    key: str,
    unchanged: bool = False,
    member: object = None,
    verb: str = "set",
) -> str:
    """Where a value was set, or a member added. `unchanged` says that it is what logging starts with."""
    verb = verb if member is None else "added"
    origin = _origin(subject, key, member)
    if not origin:
        return (
            _DEFAULT
            if unchanged
            else f"{verb} where logguard did not see it" * bool(GUARD.monitor)
        )
    if origin.places():
        return f"{verb} at {', called from '.join(place(s.file, s.line) for s in origin.places())}"
    during = f" while {origin.importing[0]} was imported" if origin.importing else ""
    return f"{verb}{during}, at a line that is not known"


def _origin(subject: object, key: str, member: object) -> Origin | None:
    """Its import may not have ended yet."""
    cells = (
        list(GUARD.monitor.recorder().pending.histories.values())
        if GUARD.monitor
        else []
    )
    writes = [
        write
        for cell in cells
        if cell.subject is subject and cell.key == key
        for write in cell.writes
    ]
    for write in reversed(writes):
        if write.state is not State.SUSPENDED and (
            member is None or not without([member], write.change.added())
        ):
            return write.origin
    return _found(subject, key, member)


def _found(subject: object, key: str, member: object = None) -> Origin | None:
    return (
        GUARD.monitor.recorder().origins.find(subject, key, member)
        if GUARD.monitor
        else None
    )
