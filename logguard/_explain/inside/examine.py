"""Reads the state of a process for `doctor`: its loggers, and what was done to them."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ..._base.words import describe
from ..._overrides import checks
from ..._overrides.causes import user_frame
from ..._overrides.notes import in_words
from ..._overrides.overrides import Kind, Override, Overrides
from ..._owners.distributions import library_name
from ..._record.origins import CONFIGURE
from ..._report.advice import name_for
from ..._watch import handlers
from ..._watch.handlers import Attached
from ..._watch.logging_settings import NEW_LOGGER
from ..._watch.setting_types import Holder, is_null
from .. import model
from .capture import Capture
from .setters import Setters, line_at, line_of

if TYPE_CHECKING:
    from ..._owners.ownership import Owners
    from ..._record.origins import IgnoredConfig
    from ..._record.recorder import Recorder
    from ..._undo.left import Left


def incident(
    kind: str,
    logger: str,
    text: str = "",
    line: model.Line | None = None,
    setters: Iterable[model.Setter | None] = (),
    **facts: Any,
) -> model.Incident:
    """Return an incident."""
    return model.Incident(
        kind=kind, logger=logger, text=text, line=line, setters=[*setters], facts=facts
    )


def duplicate(
    place: object, first: Attached, second: Attached, setters: Setters
) -> model.Incident:
    """Return the incident of two handlers that write the same records to one place."""
    return incident(
        "duplicate",
        str(first.logger.name),
        place if isinstance(place, str) else "one handler",
        setters=map(setters.who_added, (first, second)),
        is_one_line_twice=_is_one_line_twice(first, second, setters),
        is_on_one_logger=first.logger is second.logger,
        index=list(map(id, first.logger.handlers)).index(id(first.handler)),
    )


def _is_one_line_twice(first: Attached, second: Attached, setters: Setters) -> bool:
    """One basicConfig() or dictConfig() can add both handlers in a single run."""
    one = setters.origin(first.logger, "handlers", first.handler)
    other = setters.origin(second.logger, "handlers", second.handler)
    if not one or not other or not one.caller or first.logger is not second.logger:
        return False
    is_same_line = one.lines()[:1] == other.lines()[:1]
    return is_same_line and CONFIGURE.isdisjoint(other.routines)


def closed_handler(
    attached: Attached, handler: logging.Handler, setters: Setters
) -> model.Incident:
    """Return the incident of a closed handler, which `attached` is or feeds."""
    added = setters.who_added(attached)
    return incident(
        "closed_handler",
        str(attached.logger.name),
        describe(handler),
        setters=[setters.of(handler, "closed"), added],
        is_by_owner=setters.was_closed_by_owner(handler),
    )


class Examiner:
    """One look at the whole process. `matched` are the entries that are in use."""

    def __init__(self, recorder: Recorder, owners: Owners, matched: set[str]) -> None:
        self._recorder = recorder
        self._origins = recorder.origins
        self._owners = owners
        self._matched = matched
        self._setters = Setters(recorder, owners)
        self._overrides = Overrides(recorder, owners, matched)

    def examine(self, called: set[str], left: list[Left]) -> model.Examination:
        """Return the examination.

        `called` are the entries of `calls` that have run, and `left` the findings that
        are in effect beside the application's own set-up.
        """
        loggers = handlers.loggers()
        configured = list(filter(_is_configured, loggers))
        capture = Capture(self._setters, at_exit=True)
        for logger in configured:
            capture.add(logger)
        ignored = map(self._ignored_config, [*self._origins.ignored_configs.values()])
        incidents = [
            *filter(None, ignored),
            *self._overridden(),
            *self._closed(),
            *self._disabled(),
            *self._doubled(configured),
            *map(self._changed_on_import, left),
        ]
        entries = list(self._entries(loggers, called))
        return model.Examination(
            tree=capture.tree, incidents=incidents, entries=entries
        )

    def _ignored_config(self, ignored: IgnoredConfig) -> model.Incident | None:
        yours = user_frame(ignored.origin, self._owners)
        if not yours or yours is not ignored.origin.caller:
            return None
        for origin in filter(None, ignored.handlers):
            if origin.lines()[:1] == ((yours.file, yours.line),):
                return None  # the same line has run before, as in a module run twice
        origins = list(ignored.handlers)
        if not user_frame(ignored.level, self._owners):
            origins.append(ignored.level)
        setters = map(self._setters.at, origins)
        return incident("ignored_basic_config", "root", "", line_of(yours), setters)

    def _overridden(self) -> Iterator[model.Incident]:
        for override in self._overrides.overwritten() + self._overrides.disabled():
            origin = override.cause.origin
            if override.key == "disabled" and origin.disables_existing_loggers:
                continue  # that is a disabled_logger
            if override.kind is not Kind.CHANGED:
                yield self._override(override)

    def _override(self, override: Override) -> model.Incident:
        cause, setting = override.cause, override.setting
        setter = self._setters.at(cause.origin)
        assert setter
        setter = setter.copy()
        setter["remedy"] = self._setters.remedy(cause, setting.library)
        text = f"{library_name(cause.code)} {in_words(override)}"
        if cause.frames and not cause.origin.seen_by_hook:
            setter["lines"] = [line_of(cause.frames[0])]
            text += ", at some point before the line below was done"
        elif not cause.caller and not cause.origin.importing:
            setter["lines"] = setter["lines"][:1]  # a launcher acts for nobody
        logger = setting.library or "root"
        if setting.holder == Holder.LOGGER:
            logger = override.target
        yours = line_of(override.yours) if override.yours else None
        return incident("overridden", logger, text, yours, [setter])

    def _closed(self) -> Iterator[model.Incident]:
        """One that its owner has closed is a problem only once it drops a record."""
        for attached, handler in checks.closed():
            if not self._setters.was_closed_by_owner(handler):
                yield closed_handler(attached, handler, self._setters)

    def _disabled(self) -> Iterator[model.Incident]:
        for logger, origin in checks.disabled(self._recorder, self._owners):
            if origin.disables_existing_loggers:
                setter = self._setters.at(origin)
                yield incident("disabled_logger", str(logger.name), setters=[setter])

    def _doubled(self, loggers: list[logging.Logger]) -> Iterator[model.Incident]:
        """Yield what would be written twice, where no custom code has a say in that."""
        queues = handlers.Queues()
        for logger in loggers:
            if not logger.handlers or logger.manager.disable >= logging.CRITICAL:
                continue
            for place, group in checks.doubled(logger, queues).items():
                sure = [one for one in group if _is_plain(queues.behind(one.handler))]
                if len(sure) > 1 and sure[0].logger is logger:
                    yield duplicate(place, sure[0], sure[1], self._setters)
                    break

    def _changed_on_import(self, left: Left) -> model.Incident:
        setting, blame, code = left.setting, left.blame, left.blame.code
        logger, label = "root", setting.name
        if setting.holder == Holder.LOGGER:
            logger = setting.target(left.subject(), left.key)
            label = f"{label} of {logger}"
        return incident(
            "changed_on_import",
            logger,
            f"{label}: {left.before} -> {left.after}",
            line_at(code.module, blame.file or "", blame.line),
            [self._setters.at(left.origin)],
            library=library_name(code),
            allow=f"{name_for(code, blame.options)}:{setting.name}",
            is_never_undone=left.is_never_undone,
        )

    def _entries(
        self, loggers: list[logging.Logger], called: set[str]
    ) -> Iterator[tuple[str, str, bool]]:
        options = self._owners.options
        for name in options.allow:
            yield "allow", str(name), str(name) in self._matched
        for name in options.known:
            yield "known", str(name), str(name) in self._matched
        for name in options.protect:
            yield "protect", str(name), any(name.names(one.name) for one in loggers)
        for call in options.calls:
            yield "calls", call.text, call.text in called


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
