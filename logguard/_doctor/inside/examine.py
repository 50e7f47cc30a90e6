"""Reads the state of a process for `doctor`: its loggers, and what was done to them."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from typing import Any

from ..._base.frames import MISSING
from ..._base.words import describe
from ..._features import calls, for_doctor
from ..._features.asked_call import user_frame
from ..._features.for_doctor import IgnoredConfig, StayingChange
from ..._guard.blame.logger_names import namesake
from ..._guard.blame.yours import is_your_logger
from ..._guard.owners.distributions import library_name
from ..._guard.owners.ownership import Owners
from ..._guard.process import GUARD
from ..._guard.record.origins import Origin
from ..._guard.record.recorder import Recorder
from ..._guard.report.entries import name_for
from ..._guard.watch import handlers
from ..._guard.watch.handlers import Attached
from ..._guard.watch.logging_settings import CLOSED, NEW_LOGGER, ROOT_HANDLERS
from ..._guard.watch.setting_types import Holder, Setting, handlers_of, holds, is_null
from .. import incident, model
from ..incident import Incident
from ..overrides import checks
from ..overrides.overrides import Override, Overrides
from .capture import Capture
from .duplicates import beside_logurus_default, duplicate
from .forced_call import forced_call, repeated_call
from .set_up import is_set_up
from .setters import Setters, line_at, line_of


def closed_handler(
    attached: Attached, handler: logging.Handler, setters: Setters
) -> Incident:
    """Return the incident of a closed handler, which `attached` is or feeds."""
    return incident.ClosedHandler(
        logger=str(attached.logger.name),
        handler=describe(handler),
        closed=setters.of(handler, "closed"),
        added=setters.who_added(attached),
        is_by_owner=setters.was_closed_by_owner(handler),
    )


class Examiner:
    """One look at the whole process."""

    def __init__(self, recorder: Recorder, owners: Owners) -> None:
        self._recorder = recorder
        self._owners = owners
        self._setters = Setters(recorder, owners)
        self._overrides = Overrides(recorder, owners, GUARD.matched)

    def examine(self) -> model.Examination:
        """Return the examination."""
        has_set_up = is_set_up(self._recorder, self._owners)
        loggers = handlers.loggers()
        configured = list(filter(_is_configured, loggers))
        capture = Capture(self._setters, at_exit=True)
        for logger in configured:
            capture.add(logger)
        for read in capture.tree["loggers"]:
            read["cached"] = []  # only `why` needs it, and any log call may change it
        ignored = map(self._ignored_config, [*for_doctor.ignored_configs.values()])
        incidents = [
            *filter(None, ignored),
            *self._overridden(),
            *self._closed(),
            *self._disabled(),
            *self._doubled(configured),
            *beside_logurus_default(self._setters),
            *self._changed_on_import(has_set_up),
        ]
        entries = list(self._entries(loggers))
        return model.Examination(
            tree=capture.tree,
            incidents=list(map(incident.pack, incidents)),
            entries=entries,
        )

    def _ignored_config(self, ignored: IgnoredConfig) -> Incident | None:
        yours = user_frame(ignored.origin, self._owners)
        if not yours or yours is not ignored.origin.caller:
            return None
        for origin in filter(None, ignored.handlers):
            if origin.lines()[:1] == ((yours.file, yours.line),):
                return None  # the same line has run before, as in a module run twice
        if self._is_replaced_since(ignored):
            return None
        origins = list(ignored.handlers)
        if not user_frame(ignored.level, self._owners):
            origins.append(ignored.level)
        set_up_by = list(map(self._setters.at, origins))
        lacks_level = (
            bool(ignored.level and ignored.level in origins) and not ignored.has_level
        )
        return incident.IgnoredBasicConfig(
            yours=line_of(yours),
            set_up_by=set_up_by,
            lacks_level=lacks_level,
            may_force=not any(map(self._is_wanted, ignored.handlers)),
            forced=forced_call(yours, "level=logging.WARNING" if lacks_level else ""),
        )

    def _is_wanted(self, added: Origin | None) -> bool:
        """Return whether the user added a handler, and force=True must not take it."""
        setter = self._setters.at(added)
        if not added or not setter or not setter["by_user"] or added.is_implied:
            return False
        # In a notebook, a cell that runs basicConfig() again means to replace the last.
        return not (hasattr(sys, "ps1") and "basicConfig" in added.routines)

    def _is_replaced_since(self, ignored: IgnoredConfig) -> bool:
        """Return whether a later basicConfig() of the user's has set root up anew."""
        root = logging.root
        added = [
            self._setters.origin(root, "handlers", handler) for handler in root.handlers
        ]
        return any(
            origin.time > ignored.origin.time
            and "basicConfig" in origin.routines
            and user_frame(origin, self._owners)
            for origin in filter(None, added)
        )

    def _overridden(self) -> Iterator[Incident]:
        overrides = self._overrides.in_effect()
        # A forced basicConfig() mends both a lost handler and a level, so it is first.
        overrides.sort(key=lambda override: override.setting is not ROOT_HANDLERS)
        repeats = {_line_in(one): _repeat_for(one) for one in reversed(overrides)}
        for override in overrides:
            origin = override.cause.origin
            # The other case is a disabled_logger.
            if override.key != "disabled" or not origin.disables_existing_loggers:
                yield self._override(override, repeats[_line_in(override)])

    def _override(self, override: Override, repeat: str | None) -> Incident:
        cause, setting = override.cause, override.setting
        setter = self._setters.at(cause.origin)
        assert setter
        setter = setter.copy()
        setter["remedy"] = self._setters.remedy(cause, setting.library)
        text = f"{library_name(cause.code)} {override.in_words()}"
        if cause.frames and not cause.origin.seen_by_hook:
            setter["lines"] = list(
                map(line_of, filter(None, [cause.frames[0], cause.caller]))
            )
            text += ", at some point before the line below was done"
        elif not cause.caller and not cause.origin.importing:
            setter["lines"] = setter["lines"][:1]  # a launcher acts for nobody
        logger = setting.library or "root"
        if setting.holder == Holder.LOGGER:
            logger = override.target
        yours = line_of(override.yours) if override.yours else None
        restore = repeat or _restoring(setting, override.subject, override.before)
        return incident.Overridden(logger, text, setter, yours, restore, bool(repeat))

    def _closed(self) -> Iterator[Incident]:
        """One that its owner has closed is a problem only once it drops a record."""
        for attached, handler in checks.closed():
            if not self._setters.was_closed_by_owner(handler):
                yield closed_handler(attached, handler, self._setters)

    def _disabled(self) -> Iterator[Incident]:
        for logger, origin in checks.disabled(self._recorder, self._owners):
            if origin.disables_existing_loggers:
                yield incident.DisabledLogger(
                    str(logger.name), self._setters.at(origin)
                )

    def _doubled(self, loggers: list[logging.Logger]) -> Iterator[Incident]:
        """Yield what would be written twice, where no custom code has a say in that."""
        queues = handlers.Queues()
        for logger in loggers:
            if not logger.handlers or logger.manager.disable >= logging.CRITICAL:
                continue
            by_place = {
                place: [one for one in group if _is_plain(queues.behind(one.handler))]
                for place, group in checks.writers(logger, queues).items()
            }
            own = {
                place: group
                for place, group in by_place.items()
                if group and group[0].logger is logger
            }
            found = duplicate(own, self._setters)
            if found:
                yield found._replace(is_yours=self._is_yours(logger))

    def _is_yours(self, logger: logging.Logger) -> bool:
        """Return whether a logger is root or yours, or you asked for its handler."""
        recorder = self._recorder
        if not logger.parent or is_your_logger(logger, recorder.origins, self._owners):
            return True
        added = [recorder.who_added(logger, "handlers", one) for one in logger.handlers]
        if not any(added):  # they are older than the guard, so only the name can tell
            return not namesake(logger.name)
        return any(map(self._setters.is_asked_for, added))

    def _changed_on_import(self, has_set_up: bool) -> Iterator[Incident]:
        """Yield the libraries' changes that nobody has undone or replaced since."""
        found = [
            (subject, staying)
            for subject, table in for_doctor.staying.items()
            for staying in table.values()
            if self._is_in_effect(subject, staying)
        ]
        for subject, staying in sorted(found, key=lambda pair: pair[1].origin.time):
            setting, blame, code = staying.setting, staying.blame, staying.blame.code
            logger, label = "root", setting.name
            if setting.holder == Holder.LOGGER:
                logger = setting.target(subject, staying.key)
                label = f"{label} of {logger}"
            yield incident.ChangedOnImport(
                logger=logger,
                library=library_name(code),
                key=str(staying.key),
                setting=setting.name,
                before=staying.plain_before,
                restore=_restoring(setting, subject, staying.plain_before),
                change=f"{label}: {staying.before} -> {staying.after}",
                line=line_at(code.module, blame.file or "", blame.line),
                changed=self._setters.at(staying.origin),
                allow=f"{name_for(code, blame.options)}:{setting.name}",
                is_never_undone=blame.stays,
                is_beside_set_up=has_set_up,
            )

    def _is_in_effect(self, subject: Any, staying: StayingChange) -> bool:
        setting, key = staying.setting, staying.key
        if setting is CLOSED:
            return holds(handlers.in_use(), subject) and handlers.drops_records(subject)
        now = setting.read(subject).get(key, MISSING)
        for member in setting.members(now):
            if self._recorder.origin_now(subject, key, member) is staying.origin:
                return True
        is_last_change = self._recorder.origin_now(subject, key) is staying.origin
        return is_last_change and setting.show(now) == staying.after

    def _entries(
        self, loggers: list[logging.Logger]
    ) -> Iterator[tuple[str, str, bool]]:
        options, matched = self._owners.options, GUARD.matched
        for name in options.allow:
            yield "allow", str(name), str(name) in matched
        for name in options.known:
            yield "known", str(name), str(name) in matched
        for name in options.protect:
            is_matched = any(name.names(logger.name) for logger in loggers)
            yield "protect", str(name), is_matched
        for call in options.calls:
            yield "calls", call.text, call.text in calls.entries_called


def _line_in(override: Override) -> object:
    return override.yours and (override.yours.file, override.yours.line)


def _repeat_for(override: Override) -> str | None:
    """Return the user's basicConfig() to run again, if a library took its handler."""
    caller = override.cause.caller
    has_place = caller or override.cause.origin.importing
    if override.setting is not ROOT_HANDLERS or not override.yours or not has_place:
        return None
    return repeated_call(override.yours, not caller or caller.module == "__main__")


def _restoring(setting: Setting, subject: Any, value: object) -> str | None:
    """Return the line that gives a level or a switch a value. Others have none."""
    if setting.name != "handler.level" or not isinstance(value, int):
        return model.setting_code(setting.name, getattr(subject, "name", ""), value)
    for logger in handlers.loggers():
        for index, handler in enumerate(handlers_of(logger)):
            if handler is subject:
                place = f"{model.logger_code(logger.name)}.handlers[{index}]"
                return f"{place}.setLevel({model.level_code(value)})"
    return None


def _is_plain(chain: list[logging.Handler]) -> bool:
    if any(map(handlers.may_choose, chain)):
        return False
    return not any(map(handlers.has_own_way_in, chain))


def _is_configured(logger: logging.Logger) -> bool:
    has_default_values = all(
        getattr(logger, key) == NEW_LOGGER[key] for key in NEW_LOGGER
    )
    if logger.filters or not has_default_values:
        return True
    return not all(map(is_null, logger.handlers))
