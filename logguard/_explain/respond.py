"""Answers `why` and `doctor` from inside each process of their command."""

from __future__ import annotations

import functools
import logging
import os
import time

from .._base.frames import raise_if_programs
from .._base.internal import internal_work
from .._runtime.guard import GUARD
from . import exchange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._config.options import Options
    from .._record.recorder import Recorder
    from .exchange import Exchange


_MOST_MATCHES = 50
_MOST_MESSAGE = 200  # characters

# The replies before the last may take this long in all, and this share of the rest.
_FREE_SECONDS = 1.0
_SHARE = 0.1


def start(folder: str, read_options: Callable[[], Options]) -> None:
    """Watch this process without changing what it does, and reply when it ends."""
    link = exchange.Exchange(folder)
    try:
        kind, *arguments = link.request()
        link.announce()
    except OSError:  # the command has ended, and left this variable behind
        return
    GUARD.hold(link)
    if kind == exchange.MESSAGE:
        _Search(arguments[0], link).start()
        return
    if kind == exchange.WHY:
        reporter = Reporter(link, functools.partial(_question, *arguments))
    else:
        options = read_options().replace(mode="warn", quiet=True, journal=None)
        if not GUARD.installation.is_on():
            GUARD.install(options)  # only a guard can tell which entries match
        reporter = Reporter(link, functools.partial(_examination, options))
    reporter.start()
    GUARD.installation.observer = reporter


def _recorder() -> Recorder | None:
    return GUARD.monitor.recorder() if GUARD.monitor else None


def _question(logger: str, level: str) -> dict[str, object]:
    from .capture import ask

    return {"question": ask(logger, level, _recorder(), at_exit=True)}


def _examination(fallback: Options) -> dict[str, object]:
    from .examine import Examiner

    monitor = GUARD.monitor
    if not monitor:
        raise ValueError("this Python's logging cannot be watched")
    owners = monitor.enforcer().owners(GUARD.installation.options() or fallback)
    called = GUARD.calls.called if GUARD.calls else set()
    examiner = Examiner(monitor.recorder(), owners.fixed(), GUARD.installation.matched)
    return {"examination": examiner.examine(called)}


class _Search:
    """Looks for a text in every record. No other hook is on a log call's path."""

    def __init__(self, text: str, link: exchange.Exchange) -> None:
        self._text = text
        self._matches: dict[object, object] = {}
        self._reporter = Reporter(link, self._content)

    def start(self) -> None:
        # Unlike handle(), filter() has returned when handlers look at the call stack.
        def filter(logger: logging.Logger, record: logging.LogRecord) -> object:
            if not internal_work.is_active():  # as when an argument's __str__ logs
                with internal_work:
                    self._look_at(logger, record)
            return super(logging.Logger, logger).filter(record)

        logging.Logger.filter = filter  # type: ignore[assignment, method-assign]
        self._reporter.start()
        GUARD.installation.observer = self._reporter

    def _content(self) -> dict[str, object]:
        return {"matches": list(self._matches.values())}

    def _look_at(self, logger: logging.Logger, record: logging.LogRecord) -> None:
        key = record.pathname, record.lineno, logger.name, record.levelno
        if key in self._matches or len(self._matches) >= _MOST_MATCHES:
            return
        try:
            message = record.getMessage()
        except Exception as error:  # logging will report that itself
            raise_if_programs(error)
            return
        if self._text not in message:
            return
        from .._report.places import cut
        from .capture import ask, line_at
        from .model import Match

        self._matches[key] = Match(
            line=line_at("", record.pathname, record.lineno),
            message=cut(message, _MOST_MESSAGE),
            question=ask(logger, record.levelno, _recorder()),
        )
        self._reporter.write()  # at once, as the process may be killed


class Reporter:
    """Writes what `content` returns, or the text of its ValueError."""

    def __init__(
        self, link: Exchange, content: Callable[[], dict[str, object]]
    ) -> None:
        self._link = link
        self._content = content
        self._started = time.monotonic()
        self._spent = 0.0

    def start(self) -> None:
        """Also reply at os._exit(), and in each forked child."""
        exit_at_once = os._exit

        def _exit(status: int) -> None:
            self.finish()
            exit_at_once(status)

        _exit.__module__, _exit.__qualname__ = "os", "_exit"  # so that it pickles
        os._exit = _exit  # type: ignore[assignment]
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forked)

    def update(self) -> None:
        """Reply now, unless that has taken too much of the program's time."""
        now = time.monotonic()
        if self._spent < _FREE_SECONDS + _SHARE * (now - self._started):
            self.write()
            self._spent += time.monotonic() - now

    def write(self) -> None:
        """Reply now."""
        with internal_work:
            from .._report import ranks

            try:
                reply = self._content()
            except ValueError as error:
                reply = {"error": str(error)}
            self._link.reply({**reply, "rank": ranks.label()})

    def finish(self) -> None:
        """Reply for the last time."""
        self.write()
        self._link.leave()

    def _forked(self) -> None:
        if 0 < self._spent < _FREE_SECONDS:
            self.update()
