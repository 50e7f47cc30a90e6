"""Reads all that `doctor` needs into the model, with whose code set each thing."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._call_notes.causes import Cause, cause_of, user_frame
from .._call_notes.notes import in_words, variables_for
from .._call_notes.overrides import Kind, Override, Overrides
from .._owners.distributions import library_name
from .._owners.ownership import Role
from .._report.advice import package_name_for
from .._watch import handlers
from .._watch.logging_settings import NEW_LOGGER, ROOT_HANDLERS, is_null
from .._watch.setting_types import Holder
from . import model
from .capture import Capture, line_of

if TYPE_CHECKING:
    from .._owners.ownership import Owners
    from .._record.origins import IgnoredConfig, Origin
    from .._record.recorder import Recorder


class Examiner(Capture):
    """A capture of the whole tree, which also asks the rules about each line."""

    def __init__(self, recorder: Recorder, owners: Owners, matched: set[str]) -> None:
        self._matched = matched
        self._origins = recorder.origins
        self._owners = owners
        self._overrides = Overrides(recorder.origins, owners, matched)
        self._remedies: dict[object, str | None] = {}
        super().__init__(recorder, at_exit=True)

    def examine(self, called: set[str]) -> model.Examination:
        """Return the examination. `called` are the entries of `calls` that have run."""
        loggers = handlers.loggers()
        for logger in filter(_is_configured, loggers):
            self.add(logger)
        ignored = map(
            self._ignored_config, list(self._origins.ignored_configs.values())
        )
        overrides = filter(self._is_override, self._overrides.in_effect())
        return model.Examination(
            tree=self.tree,
            ignored_configs=list(filter(None, ignored)),
            overrides=list(map(self._override, overrides)),
            disabled=[
                self.add(logger) for logger in loggers if self._is_disabled_own(logger)
            ],
            entries=list(self._entries(loggers, called)),
        )

    def _new_setter(self, origin: Origin) -> model.Setter:
        setter = super()._new_setter(origin)
        yours = user_frame(origin, self._owners)
        setter["by_user"] = yours is not None and yours is origin.caller
        cause = cause_of(origin, ROOT_HANDLERS, "handlers", self._owners)
        setter["remedy"] = self._remedy(cause) if cause else None
        return setter

    def _remedy(self, cause: Cause, library: str = "") -> str | None:
        """Return the variables that undo what a library did."""
        key = cause.origin.lines(), cause.code, library
        if key not in self._remedies:
            variables = variables_for([cause], [library], self._origins)
            if self._owners.role(cause.code) is Role.ASSUMED:
                name = package_name_for(cause.code, self._owners.options)
                variables = f'LOGGUARD_THIRD_PARTY="{name}"'
            if variables is not None:
                variables = f"LOGGUARD=revert {variables}".strip()
            self._remedies[key] = variables
        return self._remedies[key]

    def _ignored_config(self, ignored: IgnoredConfig) -> model.Incident | None:
        yours = user_frame(ignored.origin, self._owners)
        if not yours or yours is not ignored.origin.caller:
            return None
        callers = [
            origin.caller for origin in ignored.handlers if origin and origin.caller
        ]
        if any(
            (frame.file, frame.line) == (yours.file, yours.line) for frame in callers
        ):
            return None  # the same line has run before, as in a module imported twice
        origins = list(ignored.handlers)
        if not user_frame(ignored.level, self._owners):
            origins.append(ignored.level)
        causes = list(filter(None, map(self.setter, origins)))
        return model.Incident(
            logger="root", text="", causes=causes, yours=line_of(yours)
        )

    def _is_override(self, override: Override) -> bool:
        """Return whether an override is a problem of its own, and of no other kind."""
        if "_handle_existing_loggers" in override.cause.origin.routines:
            return override.key != "disabled"
        return override.kind in (Kind.OVERWROTE, Kind.REMOVED, Kind.DISABLED)

    def _override(self, override: Override) -> model.Incident:
        cause = override.cause
        setter = self._new_setter(cause.origin)
        text = f"{library_name(cause.code)} {in_words(override)}"
        if cause.frames and not cause.origin.seen_by_hook:
            setter["lines"] = [line_of(cause.frames[0])]
            text += ", at some point before the line below was done"
        setter["remedy"] = self._remedy(cause, override.setting.library)
        is_on_logger = override.setting.holder == Holder.LOGGER
        return model.Incident(
            logger=override.target
            if is_on_logger
            else override.setting.library or "root",
            text=text,
            causes=[setter],
            yours=line_of(override.yours) if override.yours else None,
        )

    def _is_disabled_own(self, logger: logging.Logger) -> bool:
        origin = self._origins.find(logger, "disabled") if logger.disabled else None
        if not origin or "_handle_existing_loggers" not in origin.routines:
            return False
        return self._overrides.is_application_logger(logger)

    def _entries(
        self, loggers: list[logging.Logger], called: set[str]
    ) -> Iterator[tuple[str, str, bool]]:
        options = self._owners.options
        for name in options.allow:
            yield "allow", str(name), str(name) in self._matched
        for name in options.protect:
            yield (
                "protect",
                str(name),
                any(name.names(logger.name) for logger in loggers),
            )
        for call in options.calls:
            yield "calls", call.text, call.text in called


def _is_configured(logger: logging.Logger) -> bool:
    has_default_values = all(
        getattr(logger, key) == NEW_LOGGER[key] for key in NEW_LOGGER
    )
    if logger.filters or not has_default_values:
        return True
    return not all(map(is_null, logger.handlers))
