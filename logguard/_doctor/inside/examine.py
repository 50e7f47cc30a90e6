"""Reads the state of a process for `doctor`: its loggers, and what was done to them."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from typing import Any

from ..._base.frames import MISSING
from ..._base.words import describe
from ..._features import calls, for_doctor
from ..._features.asked_call import user_frame
from ..._features.for_doctor import IgnoredConfig, StayingChange
from ..._guard.owners.distributions import library_name
from ..._guard.owners.ownership import Owners
from ..._guard.process import GUARD
from ..._guard.record.origins import CONFIGURE
from ..._guard.record.recorder import Recorder
from ..._guard.report.entries import name_for
from ..._guard.watch import handlers
from ..._guard.watch.handlers import Attached
from ..._guard.watch.logging_settings import CLOSED, NEW_LOGGER
from ..._guard.watch.setting_types import Holder, holds, is_null
from .. import incident, model
from ..incident import Incident
from ..overrides import checks
from ..overrides.overrides import Override, Overrides
from .capture import Capture
from .set_up import is_set_up
from .setters import Setters, line_at, line_of


def duplicate(
    place: object, first: Attached, second: Attached, setters: Setters, was_seen: bool
) -> incident.Duplicate:
    """Return the incident of two handlers that write the same records to one place."""
    return incident.Duplicate(
        logger=str(first.logger.name),
        place=place if isinstance(place, str) else "one handler",
        first=setters.who_added(first),
        second=setters.who_added(second),
        holder=str(second.logger.name),
        is_one_line_twice=_is_one_line_twice(first, second, setters),
        was_seen=was_seen,
    )


def _is_one_line_twice(first: Attached, second: Attached, setters: Setters) -> bool:
    """One assignment or basicConfig() can add both handlers in a single run."""
    one = setters.origin(first.logger, "handlers", first.handler)
    other = setters.origin(second.logger, "handlers", second.handler)
    if not one or not other or not one.caller or first.logger is not second.logger:
        return False
    is_same_line = one is not other and one.lines()[:1] == other.lines()[:1]
    return is_same_line and CONFIGURE.isdisjoint(other.routines)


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
        return incident.IgnoredBasicConfig(line_of(yours), set_up_by, lacks_level)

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
        for override in self._overrides.in_effect():
            origin = override.cause.origin
            # The other case is a disabled_logger.
            if override.key != "disabled" or not origin.disables_existing_loggers:
                yield self._override(override)

    def _override(self, override: Override) -> Incident:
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
        restore = model.setting_code(setting.name, logger, override.before)
        return incident.Overridden(logger, text, setter, yours, restore)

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
            for place, group in checks.doubled(logger, queues).items():
                sure = [
                    attached
                    for attached in group
                    if _is_plain(queues.behind(attached.handler))
                ]
                if len(sure) > 1 and sure[0].logger is logger:
                    yield duplicate(
                        place, sure[0], sure[1], self._setters, was_seen=False
                    )
                    break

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
