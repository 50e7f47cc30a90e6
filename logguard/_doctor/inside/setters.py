"""Who set each value, as plain data: the lines, whose they are, and what undoes it."""

from __future__ import annotations

import logging

from ..._base.shell import REVERT, assignment, together
from ..._config.options import Options
from ..._features.asked_call import user_frame
from ..._guard.blame.case import code_of
from ..._guard.owners.distributions import are_kin
from ..._guard.owners.ownership import Owners, Role
from ..._guard.owners.packages import Code
from ..._guard.process import GUARD
from ..._guard.record.origins import CREATED, Frame, Origin
from ..._guard.record.recorder import Recorder
from ..._guard.report.entries import package_name_for
from ..._guard.report.places import place, source_line
from ..._guard.watch.handlers import Attached
from ..._guard.watch.logging_settings import ROOT_HANDLERS
from .. import model
from ..overrides.calls_entry import variables_for
from ..overrides.causes import Cause, cause_of

_MOST_CALLERS = 4
_CLOSE_AS_THEY_GO = {"_clearExistingHandlers", "basicConfig"}

# Lines that run again keep their time, so that an incident with them is not new.
_first_times: dict[object, int] = {}


def record_and_owners(options: Options) -> tuple[Recorder, Owners]:
    """Return what the guard knows. The options count only where none is installed."""
    if not GUARD.pipeline:
        raise ValueError("this Python's logging cannot be watched")
    owners = GUARD.pipeline.judge().owners(GUARD.options() or options)
    return GUARD.pipeline.recorder(), owners.fixed()


class Setters:
    """Reads the record. With no `owners`, it cannot say whose a line is."""

    def __init__(self, recorder: Recorder | None, owners: Owners | None = None) -> None:
        self._recorder = recorder
        self._owners = owners
        self._known: dict[object, model.Setter] = {}
        self.is_traced = recorder is not None

    def origin(self, subject: object, key: str, member: object = None) -> Origin | None:
        """Return the origin of a value, or of one member of a list."""
        if not self._recorder:
            return None
        return self._recorder.origin_now(subject, key, member)

    def of(
        self, subject: object, key: str, member: object = None
    ) -> model.Setter | None:
        """Return who set a value, or added one member of a list."""
        return self.at(self.origin(subject, key, member))

    def who_added(self, attached: Attached) -> model.Setter | None:
        """Return who put a handler on a logger."""
        if not self._recorder:
            return None
        logger, handler = attached
        return self.at(self._recorder.who_added(logger, "handlers", handler))

    def at(self, origin: Origin | None) -> model.Setter | None:
        """Return an origin as plain data."""
        if not origin:
            return None
        key = origin.lines(), origin.importing, origin.seen_by_hook, origin.is_implied
        if key not in self._known:
            self._known[key] = self._new_setter(origin)
        return self._known[key]

    def remedy(self, cause: Cause, library: str = "") -> str | None:
        """Return the variables that undo what a library did."""
        if not self._recorder or not self._owners:
            return None
        variables = variables_for(cause, library)
        if self._owners.role(cause.code) is Role.ASSUMED:
            name = package_name_for(cause.code, self._owners.options)
            variables = assignment("LOGGUARD_THIRD_PARTY", name)
        return None if variables is None else together(REVERT, variables)

    def is_asked_for(self, origin: Origin | None) -> bool:
        """Return whether the user's own code made a change, or visibly asked for it."""
        frame = user_frame(origin, self._owners) if self._owners else None
        return frame is not None and self.is_written_by_you(code_of(frame))

    def is_set_up_by_user(self, attached: Attached) -> bool:
        """Return whether the user's own line added a handler, and meant to."""
        added = self.who_added(attached)
        return added is not None and added["by_user"] and not added["implied_by"]

    def is_written_by_you(self, code: Code) -> bool:
        """Return whether a module is the user's, and no tool that is just being run."""
        return self._owners is not None and self._owners.is_written_by_you(code)

    def was_closed_by_owner(self, handler: logging.Handler) -> bool:
        """Return whether the application or the handler's maker closed it on purpose.

        That takes a call of close() or shutdown(). dictConfig() closes as it goes.
        """
        closed = self.origin(handler, "closed")
        if not closed or not _CLOSE_AS_THEY_GO.isdisjoint(closed.routines):
            return False
        if not closed.caller or not self._owners:
            return not closed.importing
        closer = code_of(closed.caller)
        made = self.origin(handler, CREATED)
        if made and made.caller and are_kin(code_of(made.caller), closer):
            return True
        return self._owners.is_yours_or_launchers(closer)

    def _new_setter(self, origin: Origin) -> model.Setter:
        callers = origin.frames[1 : _MOST_CALLERS + 1] if origin.caller else ()
        setter = model.Setter(
            lines=list(map(line_of, origin.places())),
            callers=list(map(line_of, callers)),
            importing=origin.importing[0] if origin.importing else None,
            time=_first_times.setdefault(
                (origin.lines(), origin.importing), origin.time
            ),
            by_user=False,
            implied_by=origin.routines[-1] if origin.is_implied else None,
            remedy=None,
        )
        if self._owners:
            yours = user_frame(origin, self._owners)
            setter["by_user"] = yours is not None and yours is origin.caller
            cause = cause_of(origin, ROOT_HANDLERS, "handlers", self._owners)
            setter["remedy"] = self.remedy(cause) if cause else None
        return setter


def line_of(frame: Frame) -> model.Line:
    """Return a frame as plain data."""
    return line_at(frame.module, frame.file, frame.line)


def line_at(module: str, file: str, number: int | None) -> model.Line:
    """Return a line of a module, with its text."""
    source = source_line(module, file, number)
    return model.Line(
        file=file, number=number, place=place(file, number), source=source
    )
