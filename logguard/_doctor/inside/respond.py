"""Answers `why` and `doctor` from inside each process of their command."""

from __future__ import annotations

import atexit
import functools
import logging
import os
import sys
from collections.abc import Callable
from time import monotonic
from types import FrameType
from typing import TypeVar

from ..._base.frames import OPTIONAL_NAMES, raise_if_programs
from ..._base.internal import internal_work
from ..._base.json_text import to_json
from ..._config.options import Options
from ..._features import late
from ..._guard import events
from ..._guard.pipeline import Pipeline
from ..._guard.process import GUARD
from ..._guard.report import ranks
from ..._guard.watch.lock import logging_lock
from ..._guard.watch.scopes import innermost
from .. import exchange
from ..overrides.calls_entry import note_running
from .follow import Follower
from .inquiries import Doctor, Inquiry, Search, Why
from .log_call import LogCall
from .programs import Programs
from .tally import Counter
from .wrappers import other_libraries

Result = TypeVar("Result")

# The states before the last may take this long in all, and this share of the rest.
_FREE_SECONDS = 1.0
_SHARE = 0.1
_MOST_CHARACTERS = 32_000_000

_TOO_OFTEN = "it changed logging too often to report each change, and was then killed"


def start(path: str, read_options: Callable[[], Options]) -> None:
    """Watch this process without changing what it does, and tell what happens."""
    try:
        sender = exchange.Sender(path)
    except OSError:  # the command has ended, and left this variable behind
        return
    late.load_all()
    programs = Programs(sender)
    programs.start()
    if sender.request[0] == exchange.RUN:
        atexit.register(sender.tell, exchange.ENDED)
        return
    GUARD.hold(sender)
    options = read_options()
    if sender.request[0] == exchange.DOCTOR and GUARD.mode == "off":
        # To find what imports change, in silence.
        GUARD.install(options.replace(mode="warn", quiet=True, journal=None))
        GUARD.has_guarded = False
    Responder(sender, programs, options).start()


class Responder:
    """Listens to the guard's events, and to the hooks on log calls.

    It sends logging's state after each change, since the process may be killed. It
    tells of any fault in the inquiry, since `doctor` must then give no all-clear.
    """

    def __init__(
        self, sender: exchange.Sender, programs: Programs, options: Options
    ) -> None:
        self._sender = sender
        self._programs = programs
        self._options = options
        self._follower = Follower(self, is_choosy=sender.request[0] != exchange.DOCTOR)
        self._inquiry = self._new_inquiry()
        self._began = monotonic()
        self._spent = 0.0
        self._characters = 0
        self._last_state = ""
        self._is_changed = True  # since the last state
        self._is_behind = False  # whether that has been said
        self._is_final = False
        self._logger_count = 0
        self._pipeline: Pipeline | None = None

    def start(self) -> None:
        """Put the hooks on log calls, on forks, and on both ways to exit."""
        self.hooked()
        GUARD.keeps_callers = True
        events.imported("logging").append(self.hooked)
        for name in OPTIONAL_NAMES:
            events.imported(name).append(functools.partial(self.imported, name))
        for event in events.changed, events.settled:
            event.append(self.changed)
        events.ignoring.append(self.ignoring)
        events.after_change.append(self.after_change)
        events.running.append(self.running)
        self._programs.before_exec = self._send_all
        other_libraries.on_change = self._used_other_library
        other_libraries.on_drop = self._follower.count_dropped
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                after_in_parent=self._has_forked, after_in_child=self._forked
            )

        # The state is read before logging closes its handlers. The counts come after,
        # since closing a buffer writes its records.
        atexit.unregister(logging.shutdown)
        atexit.register(self._end)
        atexit.register(logging.shutdown)
        self._be_first_at_exit()

        exit_at_once = os._exit

        def _exit(status: int) -> None:
            try:
                self.finish()
                self._end()
            finally:
                exit_at_once(status)

        _exit.__module__, _exit.__qualname__ = "os", "_exit"  # so that it pickles
        os._exit = _exit  # type: ignore[assignment]

    # The guard's events.

    def hooked(self) -> None:
        """Logging has been hooked anew, as after a reload."""
        earlier, self._pipeline = self._pipeline, GUARD.pipeline
        if earlier and earlier.hooks.root is not logging.root:
            self._count(lambda inquiry: inquiry.reloaded(earlier))
        with logging_lock():
            self._follower.start()
            if GUARD.pipeline:
                GUARD.pipeline.snapshot.sweep()  # those hooks are nobody's patches
        self._be_first_at_exit()
        self.changed()

    def imported(self, name: str) -> None:
        """The import of loguru or structlog has ended."""
        with internal_work:
            try:
                other_libraries.hook(sys.modules[name])
            except (AttributeError, KeyError):  # the guard says that it is not known
                other_libraries.unfollowed.add(name)
        self._be_first_at_exit()

    def _be_first_at_exit(self) -> None:
        """Have the state read before a library's exit hook closes its handlers."""
        atexit.unregister(self.finish)
        atexit.register(self.finish)

    def changed(self, *details: object) -> None:
        """Logging has changed. Its lock may be held."""
        self._is_changed = True
        self._follower.forget()

    def ignoring(self, arguments: object, frame: FrameType) -> None:
        """A basicConfig() is about to do nothing."""
        if self._count(lambda inquiry: inquiry.is_called_by_user(frame)):
            note_running(frame)
        self.changed()

    def after_change(self, frame: FrameType) -> None:
        with internal_work:
            self._follower.hook_levels(logging.getLoggerClass())
        self.running(innermost(frame))

    def running(self, scope: object) -> None:
        if not scope:  # which is a good moment to look at logging
            self.update()

    def update(self) -> None:
        """Send the state if it has changed, as far as there is time for that."""
        has_new_loggers = self._logger_count != len(logging.root.manager.loggerDict)
        if self._is_final or not (self._is_changed or has_new_loggers):
            return
        now = monotonic()
        has_time = self._spent < _FREE_SECONDS + _SHARE * (now - self._began)
        if has_time and self._characters < _MOST_CHARACTERS:
            self._send_state()
            self._spent += monotonic() - now
        elif self._is_changed and not self._is_behind:
            self._is_behind = True
            self._sender.tell(exchange.UNREAD, _TOO_OFTEN)

    def finish(self) -> None:
        """Send the last state, as the process is ending."""
        if not self._is_final:
            self._is_final = True
            self._send_state()

    # `Listener` says what these mean.

    def wants(self, call: LogCall, message: Callable[[], object]) -> bool:
        if internal_work.is_active():  # as when an argument's __str__ logs
            return False
        return bool(self._count(lambda inquiry: inquiry.wants(call, message)))

    def started(self, call: LogCall) -> None:
        """Forecast a line's first record and send the state, in case of a kill."""
        self._count(lambda inquiry: inquiry.started(call))
        self._catch_up()

    def counter_for(self, call: LogCall) -> Counter | None:
        if not call.has_record:
            self._catch_up()
        return self._count(lambda inquiry: inquiry.counter_for(call))

    def opened(self, handler: logging.FileHandler, frame: FrameType) -> None:
        self._count(lambda inquiry: inquiry.opened(handler, frame))

    def _catch_up(self) -> None:
        """Send the state if it is due. A process that has logged must have one."""
        if self._is_changed and not internal_work.is_active():
            self.update()

    def _send_state(self) -> None:
        self._is_changed = self._is_behind = False
        self._logger_count = len(logging.root.manager.loggerDict)
        self._attempt(self._state, exchange.UNREAD, "its logging could not be read")

    def _state(self, inquiry: Inquiry) -> None:
        self._programs.look()
        text = to_json({**inquiry.state(), "rank": ranks.label()})
        self._characters += len(text)
        # Most workers end with the state that they were forked with.
        news = "" if text == self._last_state else exchange.compress(text)
        self._last_state = text
        self._sender.tell(exchange.STATE, news)

    def _used_other_library(self) -> None:
        self.changed()
        self._catch_up()

    def _send_all(self) -> None:
        """Send what the exit would, since exec() runs no exit handler. It may fail."""
        self._send_state()
        self._count(lambda inquiry: inquiry.tally.send_counts())

    def _count(self, work: Callable[[Inquiry], Result]) -> Result | None:
        return self._attempt(work, exchange.UNCOUNTED, "a log call was not followed")

    def _attempt(
        self, work: Callable[[Inquiry], Result], kind: str, failure: str
    ) -> Result | None:
        """Return the result of some work. If it fails, send a message of this kind."""
        if sys.is_finalizing():  # when modules go, and the answer is sent
            return None
        with internal_work:
            try:
                return work(self._inquiry)
            except Exception as error:
                raise_if_programs(error)
                self._sender.tell(kind, f"{failure}: {error!r}")
        return None

    def _new_inquiry(self) -> Inquiry:
        kind, *arguments = self._sender.request
        if kind == exchange.DOCTOR:
            return Doctor(self._sender, self._options)
        if kind == exchange.MESSAGE:
            return Search(self._sender, self._options, *arguments)
        return Why(self._sender, self._options, *arguments)

    def _end(self) -> None:
        self._follower.finish()
        self._count(lambda inquiry: inquiry.tally.send_counts())
        self._sender.tell(exchange.ENDED)

    def _has_forked(self) -> None:
        if not self._sender.has_children:
            self._sender.has_children = True
            self._follower.forget()  # so that a write to a file is told again

    def _forked(self) -> None:
        self._follower.forked()
        self._inquiry = self._new_inquiry()
        self._is_final = False
