"""Answers `why` and `doctor` from inside each process of their command."""

from __future__ import annotations

import atexit
import functools
import logging
import os
import signal

from .._frames import hide_frame
from .._guard import GUARD
from .._internal import internal_work
from . import exchange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._config.options import Options
    from .._record import Recorder

_MOST_SIGHTINGS = 50
_MOST_MESSAGE = 200  # characters


def start(folder: str, read_options: Callable[[], Options]) -> None:
    """Watch this process without changing what it does, and reply when it ends."""
    link = exchange.Exchange(folder)
    try:
        kind, *arguments = link.request()
        link.announce()
    except OSError:  # the command has ended, and left this variable behind
        return
    GUARD.hold(link)
    content: Callable[[], dict[str, object]]
    if kind == exchange.WHY:
        content = functools.partial(_question, *arguments)
    elif kind == exchange.MESSAGE:
        content = _Search(arguments[0], link).content
    else:
        options = read_options().replace(mode="warn", quiet=True, journal=None)
        if not GUARD.installation.is_on():
            GUARD.install(options)  # only a guard can tell which entries match
        content = functools.partial(_examination, options)
    _call_at_the_end(functools.partial(_reply, link, content))


def _reply(link: exchange.Exchange, content: Callable[[], dict[str, object]]) -> None:
    with internal_work:
        from .._report import ranks

        try:
            reply = content()
        except ValueError as error:
            reply = {"error": str(error)}
        link.reply({**reply, "rank": ranks.label()})


def _recorder() -> Recorder | None:
    return GUARD.monitor.recorder() if GUARD.monitor else None


def _question(logger: str, level: str) -> dict[str, object]:
    from .ask import ask

    return {"question": ask(logger, level, _recorder(), at_exit=True)}


def _examination(fallback: Options) -> dict[str, object]:
    from .examine import Examiner

    monitor = GUARD.monitor
    if not monitor:
        raise ValueError("this Python's logging cannot be watched")
    owners = monitor.enforcer().owners(GUARD.installation.options() or fallback)
    called = GUARD.calls.called if GUARD.calls else set()
    return {"examination": Examiner(monitor.recorder(), owners).examine(called)}


class _Search:
    """Looks for a text in every record. No other hook is on a log call's path."""

    def __init__(self, text: str, link: exchange.Exchange) -> None:
        self._text = text
        self._link = link
        self._sightings: dict[object, object] = {}
        original = logging.Logger.handle

        @functools.wraps(original)
        def handle(logger: logging.Logger, record: logging.LogRecord) -> None:
            if not internal_work.is_active():  # as when an argument's __str__ logs
                with internal_work:
                    self._look_at(logger, record)
            try:
                return original(logger, record)
            except BaseException as error:
                hide_frame(error)
                raise

        logging.Logger.handle = handle  # type: ignore[assignment, method-assign]

    def content(self) -> dict[str, object]:
        return {"sightings": list(self._sightings.values())}

    def _look_at(self, logger: logging.Logger, record: logging.LogRecord) -> None:
        key = record.pathname, record.lineno, logger.name, record.levelno
        if key in self._sightings or len(self._sightings) >= _MOST_SIGHTINGS:
            return
        try:
            message = record.getMessage()
        except Exception:  # logging will report that itself
            return
        if self._text not in message:
            return
        from .._report.places import cut
        from .ask import ask
        from .capture import line_at
        from .model import Sighting

        self._sightings[key] = Sighting(
            line=line_at("", record.pathname, record.lineno),
            message=cut(message, _MOST_MESSAGE),
            question=ask(logger, record.levelno, _recorder()),
        )
        _reply(self._link, self.content)  # at once, as the process may be killed


def _call_at_the_end(function: Callable[[], None]) -> None:
    """Call a function at exit, at os._exit(), and at SIGTERM, which stops a server."""
    exit_at_once = os._exit

    def _exit(status: int) -> None:
        function()
        exit_at_once(status)

    def terminate(number: int, frame: object) -> None:
        function()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    atexit.register(function)  # it runs before logging closes every handler
    _exit.__module__, _exit.__qualname__ = "os", "_exit"  # so that it pickles
    os._exit = _exit  # type: ignore[assignment]
    if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, terminate)
