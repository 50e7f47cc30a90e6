"""What `doctor`, `why` and `why --message` each gather inside a process."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable
from types import FrameType

from ..._base.frames import (
    callers,
    get_frame,
    home_of,
    module_of,
    outward,
    raise_if_programs,
)
from ..._config.options import Options
from ..._guard.owners.packages import Code
from ..._guard.pipeline import Pipeline
from ..._guard.process import GUARD
from ..._guard.report.places import cut, place
from .. import exchange, incident, model
from ..exchange import Sender
from ..model import MOST_ENTRIES
from ..overrides.calls_entry import note_running
from .capture import Capture, ask, level_number
from .examine import Examiner
from .fate import fate_of, forecast
from .incidents import Witness, emptying, reloading
from .log_call import LogCall
from .setters import Setters, record_and_owners
from .tally import Counter, Tally, record_of
from .wrappers import other_libraries

_MOST_MATCHES = 50
_MOST_MESSAGE = 200  # characters
_PICKLED = "<dynamic-code>"  # cloudpickle's file name for a script's functions


class Inquiry:
    """The part that they share. `follow.Listener` says what most methods are for."""

    most_entries = _MOST_MATCHES

    def __init__(self, sender: Sender, options: Options) -> None:
        self._sender = sender
        self._options = options
        self.tally = Tally(sender, self.most_entries)

    def state(self) -> dict[str, object]:
        """Return what there is to say of logging as it is now."""
        return {}

    def wants(self, call: LogCall, message: Callable[[], object]) -> bool:
        """Return whether a call is to be counted."""
        return True

    def started(self, call: LogCall) -> None:
        """Hear of a line's first record."""

    def opened(self, handler: logging.FileHandler, frame: FrameType) -> None:
        """Hear that a file is about to be opened."""

    def reloaded(self, earlier: Pipeline) -> None:
        """Hear that `logging` has been reloaded, by the code that is running."""

    def counter_for(self, call: LogCall) -> Counter | None:
        """Return what counts a call. A new entry gets the tree as it is just now."""
        fate = fate_of(call)

        def new() -> model.Record:
            record = record_of(call, fate)
            outcomes = {id(visit.handler): visit.outcome for visit in fate.visits}
            capture = Capture(self._setters(), call.is_open, outcomes)
            record["sighting"] = model.Sighting(
                question=ask(call.logger, call.level, capture),
                place=place(call.file, call.line),
                message=cut(call.message, _MOST_MESSAGE),
            )
            return record

        return self.tally.counter(self._place_of(call), call, fate, new)

    def _place_of(self, call: LogCall) -> object:
        """Return what sets a call's entry apart, beside its logger, level and fate."""
        return call.file, call.line

    def is_called_by_user(self, frame: FrameType) -> bool:
        """Return whether the user's own code has made the call into logging."""
        caller = next(callers(frame), None)
        code = Code(module_of(caller), home_of(caller)) if caller else None
        return code is not None and self._setters().is_written_by_you(code)

    def _setters(self) -> Setters:
        return Setters(*record_and_owners(self._options))


class Why(Inquiry):
    """Follows the calls of one logger and level."""

    def __init__(
        self, sender: Sender, options: Options, logger: str, level: str
    ) -> None:
        super().__init__(sender, options)
        self._logger = logger or logging.root.name
        self._level = level

    def state(self) -> dict[str, object]:
        try:
            level = level_number(self._level)
        except ValueError as error:
            return {"error": str(error)}
        return {
            "question": ask(self._logger, level, Capture(self._setters(), at_exit=True))
        }

    def wants(self, call: LogCall, message: Callable[[], object]) -> bool:
        if call.logger.name != self._logger or not call.is_own:
            return False
        try:
            return call.level == level_number(self._level)
        except ValueError:  # the program may yet add a level of that name
            return False

    def _place_of(self, call: LogCall) -> object:
        return None


class Search(Inquiry):
    """Follows the calls whose message holds a text."""

    def __init__(self, sender: Sender, options: Options, text: str) -> None:
        super().__init__(sender, options)
        self._text = text

    def wants(self, call: LogCall, message: Callable[[], object]) -> bool:
        call.message = _text_of(message())
        return call.is_own and self._text in call.message


class Doctor(Inquiry):
    """Follows every call."""

    most_entries = MOST_ENTRIES

    def __init__(self, sender: Sender, options: Options) -> None:
        super().__init__(sender, options)
        self._files: dict[str, str] = {}  # the real path, by the one in a record
        self._user_files: set[str] = set()
        self._told: set[object] = set()

    def state(self) -> dict[str, object]:
        return doctor_state(self._options)

    def started(self, call: LogCall) -> None:
        if call.is_own:
            self._find_real_file(call)
            record = record_of(call, forecast(call), self._is_by_user(call))
            self._sender.send(exchange.FORECAST, record)

    def opened(self, handler: logging.FileHandler, frame: FrameType) -> None:
        emptied = emptying(handler, frame, self._setters())
        if emptied:
            self._tell(emptied)

    def reloaded(self, earlier: Pipeline) -> None:
        found = reloading(earlier, record_and_owners(self._options)[1])
        if found:
            self._tell(found)

    def counter_for(self, call: LogCall) -> Counter | None:
        self._find_real_file(call)
        fate = fate_of(call)
        by_user = self._is_by_user(call)
        witness = Witness(call, fate, by_user, self._setters())
        for found in witness.incidents():
            self._tell(found)
        if not call.is_own and not call.error:
            return None  # the process that made the record has counted it
        places = witness.places()
        key = self._place_of(call), *places
        return self.tally.counter(
            key, call, fate, lambda: record_of(call, fate, by_user, places)
        )

    def _tell(self, found: incident.Incident) -> None:
        """Send an incident, unless the same one has been sent."""
        if isinstance(found, incident.Wrote):
            found = found._replace(has_children=self._sender.has_children)
        key = str(found)
        if isinstance(found, incident.FailedRecord):  # whose text may be new each time
            key = str(found._replace(error=""))
        if key not in self._told and len(self._told) < MOST_ENTRIES:
            self._told.add(key)
            self._sender.send(exchange.INCIDENT, incident.pack(found))

    def _find_real_file(self, call: LogCall) -> None:
        """Set `call.file` to the module's own file, and note if that is the user's.

        The two differ for a function that cloudpickle has sent. Only a live frame can
        tell, so the answer is kept from a file's first call, which is still running.
        """
        if call.file not in self._files:
            frames = outward(get_frame())
            found = (frame for frame in frames if frame.f_code.co_filename == call.file)
            frame = next(found, None)
            if not frame:
                return
            code = Code(module_of(frame), home_of(frame))
            real = home_of(frame) if call.file == _PICKLED else call.file
            self._files[call.file] = real
            if self._setters().is_written_by_you(code):
                self._user_files.add(real)
        call.file = self._files[call.file]

    def _is_by_user(self, call: LogCall) -> bool:
        by_user = call.file in self._user_files
        if by_user:
            note_running(get_frame())
        return by_user


def doctor_state(options: Options) -> dict[str, object]:
    """Return what `doctor` needs to know of this process, with these settings."""
    is_idle = options.mode_given and options.mode != "off" and not GUARD.has_guarded
    return {
        "examination": Examiner(*record_and_owners(options)).examine(),
        "unfollowed": sorted(other_libraries.unfollowed),
        # Only a run of pytest loads this module, and `import pytest` does not.
        "is_pytest": "_pytest.helpconfig" in sys.modules,
        "idle_mode": options.mode if is_idle else None,
    }


def _text_of(message: object) -> str:
    """Return a record's message or, where there is none, the text as it was given."""
    if isinstance(message, logging.LogRecord):
        try:
            return message.getMessage()
        except Exception as error:  # logging will report that itself
            raise_if_programs(error)
            message = message.msg
    return message if isinstance(message, str) else ""
