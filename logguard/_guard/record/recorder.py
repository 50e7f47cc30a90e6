"""Keeps each change that may be a finding. Of the others it keeps only the origin."""

from __future__ import annotations

import logging
import sys

from ..._base.frames import get_frame, is_a, peek, top_level, within
from ..._base.internal import internal_work
from .. import events
from ..watch.logging_settings import (
    CLOSED,
    HELD_BY,
    LOGGER_HANDLERS,
    NEW_LOGGER,
    ROOT_HANDLERS,
)
from ..watch.scopes import Block, innermost, open_blocks
from ..watch.setting_types import Change, Holder, Items, handlers_of, holds, is_null
from .history import PendingChanges
from .origins import CREATED, CallStack, Origins, origin_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from ..process import Guard
    from ..watch.logging_hooks import LoggingHooks
    from ..watch.scopes import Scope
    from ..watch.setting_types import Reading, Setting
    from ..watch.snapshot import Snapshot
    from .history import Write
    from .origins import Origin


class Recorder:
    """Holds the changes that may yet be undone, and who set each value in effect.

    Most changes plainly cannot be findings, such as a module's set-up of its own
    logger. Only their origin is kept. Most programs have no other changes, and so never
    load the rules.
    """

    def __init__(self, hooks: LoggingHooks, snapshot: Snapshot, guard: Guard) -> None:
        self._hooks = hooks
        self._snapshot = snapshot
        self._guard = guard
        self.origins = Origins()
        self.pending = PendingChanges(self.origins)

    def hooked_write(
        self, subject: object, setting: Setting, frame: FrameType, removes: object
    ) -> HookedWrite:
        """Return the context for a hook's write. It may import, so it takes no lock."""
        is_on_logger = setting.holder == Holder.LOGGER and not open_blocks
        name = str(peek(subject, "name")) if is_on_logger else ""
        is_unclaimed = False
        if name and top_level(name) not in sys.modules and innermost(frame):
            from ..blame import logger_names

            options = self._guard.options()
            is_unclaimed = bool(options and logger_names.is_unclaimed(name, options))
        return HookedWrite(self, subject, setting, removes, is_unclaimed)

    # Recording. These run under logging's lock.

    def enter(
        self,
        changes: list[Change],
        frame: FrameType | None,
        seen_by_hook: bool,
        is_unclaimed: bool = False,
    ) -> list[Write]:
        """Record changes, and return the writes of those that may be findings.

        `is_unclaimed` says that they are to a logger which is named after nobody.
        """
        if not changes:
            return []
        events.changed.tell()
        scope = innermost(frame)
        shrinks = not self._guard.keeps_callers
        origin = None
        writes = []
        for change in changes:
            if scope and self._only_repeats(change):
                continue
            reason = self._reason_to_ignore(change, scope, is_unclaimed)
            if scope and not reason:
                stack = CallStack(scope, frame, change.subject, seen_by_hook)
                origin = origin or stack.origin(shrinks)
                writes.append(self.pending.add(change, origin, stack))
                continue
            if not origin:
                subject = change.subject
                origin = origin_at(scope, frame, subject, seen_by_hook, shrinks=shrinks)
            self.pending.add_kept(change, origin)
            options = self._guard.early_options(scope)
            if options and options.debug:
                from ..report.debug import say_change

                say_change(change, origin, f"not a finding: {reason}")
        return writes

    def sweep(self, frame: FrameType | None) -> None:
        """Record each change that no hook has seen, in the scope of a frame."""
        self.enter(self._snapshot.sweep(), frame, seen_by_hook=False)

    def before_write(
        self, subject: object, setting: Setting, frame: FrameType
    ) -> Reading:
        """Return the values of a setting that a hook is about to write."""
        before, unseen = self._snapshot.look(subject, setting)
        self.enter(unseen, frame, seen_by_hook=False)
        self._snapshot.being_written = id(subject), setting
        return before

    def after_write(
        self,
        subject: object,
        setting: Setting,
        before: Reading,
        frame: FrameType,
        is_unclaimed: bool,
    ) -> None:
        """Record what a hook's write has done to a setting."""
        changes = self._changes_since(before, subject, setting)
        self._snapshot.being_written = None
        if self._moves_drivers_handler(changes) and not innermost(frame):
            return  # as pytest does twelve times for each test
        events.written.tell(changes, frame)
        self.enter(changes, frame, seen_by_hook=True, is_unclaimed=is_unclaimed)
        if any(map(self._gives_a_handler_to_lose, changes)):
            unseen = self._snapshot.follow(subject)
            self.enter(unseen, frame, seen_by_hook=False)

    def record_removal(
        self, member: object, subject: object, frame: FrameType | None
    ) -> None:
        """Record an attempt to remove a member that is already off its list.

        Say that a library's import has taken the application's handler off root, and
        the application then calls removeHandler() for it. That changes nothing now, but
        the handler must stay off when the library's change is undone.

        With no subject, it is recorded for every list: the handler has been closed.
        """
        for history in list(self.pending.histories.values()):
            is_meant = subject is None or subject is history.subject
            if is_meant and history.has_lost(member):
                history.value = Items.of([*history.value, member], history.value.home)
                removal = history.change(history.value, history.read())
                self.enter([removal], frame, seen_by_hook=True)

    def note_creation(self, subject: object, frame: FrameType) -> None:
        """Remember where a handler or a logger was made."""
        scope = innermost(frame)
        if is_a(subject, "Logger"):  # there may be very many
            origin = origin_at(scope, frame, most_frames=1, shrinks=True)
        else:
            origin = origin_at(scope, frame, shrinks=not self._guard.keeps_callers)
        self.origins.of(subject)[CREATED] = origin

    def accept(self, subject: object, setting: Setting) -> None:
        """Take a value that logguard itself has written as no change."""
        self._snapshot.look(subject, setting)

    # What the rules, `why` and `doctor` ask.

    def origin_now(
        self, subject: object, key: str, member: object = None
    ) -> Origin | None:
        """Return who set a value or added a member, even if that is still pending."""
        for write in reversed(self.pending.writes()):
            change = write.change
            if change.subject is not subject or change.key != key:
                continue
            is_about_member = member is None or holds(change.added(), member)
            if write.is_in_effect and is_about_member:
                return write.origin
        return self.origins.find(subject, key, member)

    def who_added(self, holder: object, key: str, member: object) -> Origin | None:
        """Return who put a handler or a filter on a list."""
        added = self.origin_now(holder, key, member)
        if added and added.caller:
            return added
        # No hook sees `handlers.append()`, so the handler's maker is the best clue.
        return self.origins.find(member, CREATED) or added

    def origins_of(self, logger: object, key: str, value: Any) -> list[Origin | None]:
        """Return who set each part of a logger's value that a new logger lacks.

        None stands for a part that is older than the guard.
        """
        default = () if key == "handlers" else NEW_LOGGER.get(key, value)
        if value == default or self._guard.driver.has_set(logger, key):
            return []
        if key != "handlers":
            return [self.origins.find(logger, key)]
        return [
            self.who_added(logger, "handlers", handler)
            for handler in value
            if not is_null(handler)
        ]

    def earlier_set_up(self, change: Change) -> list[Origin | None]:
        """Return `origins_of()` all of a logger's values, before any pending change."""
        origins = []
        for setting in HELD_BY[Holder.LOGGER]:
            key = setting.attributes[0]
            history = self.pending.history(change.subject, setting, key)
            if history:
                value = history.base
            elif setting is change.setting:
                value = change.before
            else:
                value = setting.read(change.subject)[key]
            origins += self.origins_of(change.subject, key, value)
        return origins

    def is_older_than_guard(self, package: str) -> bool:
        """Return whether a package was imported before the hooks were on."""
        return package in self._hooks.preloaded

    def _changes_since(
        self, before: Reading, subject: object, setting: Setting
    ) -> list[Change]:
        now, _ = self._snapshot.look(subject, setting)
        changes = setting.diff(subject, before, now)
        if changes or not setting.replaces_whole or len(before) != 1:
            return changes
        # To set the value that a library has just set is to ask for it too.
        ((key, value),) = before.items()
        return [Change(setting, subject, key, value, value)]

    def _moves_drivers_handler(self, changes: list[Change]) -> bool:
        """Return whether a write only adds or removes a handler of the driver's."""
        if len(changes) != 1 or changes[0].key != "handlers":
            return False
        moved = changes[0].added() + changes[0].removed()
        return len(moved) == 1 and self._guard.driver.is_own(type(moved[0]).__module__)

    def _gives_a_handler_to_lose(self, change: Change) -> bool:
        if change.setting is not LOGGER_HANDLERS or not LOGGER_HANDLERS.counts(change):
            return False
        return self._hooks.is_named(change.subject)

    def _only_repeats(self, change: Change) -> bool:
        """Return whether a value is set again, and so keeps its first origin."""
        if change.before is not change.after:
            return False
        if self.pending.history(change.subject, change.setting, change.key):
            return False
        return self.origins.find(change.subject, change.key) is not None

    # The changes that plainly cannot be findings.

    def _reason_to_ignore(
        self, change: Change, scope: Scope | None, is_unclaimed: bool
    ) -> str:
        """Return why a change needs no judging, or "" if it does."""
        if not scope:
            return "no import or block is running"
        setting, subject = change.setting, change.subject
        is_on_logger = setting.holder == Holder.LOGGER
        if is_on_logger and not self._hooks.is_named(subject):
            return "the logger is private to its maker"
        if not setting.counts(change):
            return "a change of this kind is never a finding"
        if self.pending.history(subject, setting, change.key):
            return ""
        if change.before is change.after:
            return "the value is the same"
        if setting.holder == Holder.HANDLER and not self._is_watched_handler(change):
            return "the handler is not one of the root logger's"
        if is_on_logger and self.is_plainly_own_logger(change, scope, is_unclaimed):
            return "the module sets up its own logger"
        return ""

    def is_plainly_own_logger(
        self, change: Change, scope: Scope, is_unclaimed: bool
    ) -> bool:
        """Return whether a module sets up a logger that nobody else has a part in.

        The logger is named after the module or after nobody, and whatever was set on it
        before, that same module set. This is only a shortcut: the rules go by the same
        two facts, but loading them would slow down imports such as torch's.
        """
        name = str(change.subject.name)
        options = self._guard.early_options(scope)
        if isinstance(scope, Block) or (options and options.protects(name)):
            return False
        if change.key == "disabled":  # which may be disable_existing_loggers
            return within(name, scope.name) and change.before is False
        if not is_unclaimed and not within(name, scope.name):
            return False
        origins = self.earlier_set_up(change)
        if change.setting.replaces_whole:  # someone may have set the default on purpose
            origins += filter(None, [self.origins.find(change.subject, change.key)])
        return all(_is_from(origin, scope) for origin in origins)

    def _is_watched_handler(self, change: Change) -> bool:
        if change.setting is CLOSED or change.subject is logging.lastResort:
            return True
        root = self._hooks.root
        history = self.pending.history(root, ROOT_HANDLERS, "handlers")
        if history and holds(history.base, change.subject):
            return True
        return holds(handlers_of(root), change.subject)


class HookedWrite:
    """Reads one setting before and after a write, and records the difference.

    The hook enters it under logging's lock, so no other thread takes the write for one
    that no hook saw. Meanwhile the hooks are idle, so a function such as
    removeHandler(), which may also assign, is one write.
    """

    def __init__(
        self,
        recorder: Recorder,
        subject: object,
        setting: Setting,
        removes: object,
        is_unclaimed: bool,
    ) -> None:
        self._recorder = recorder
        self._subject = subject
        self._setting = setting
        self._removes = removes
        self._is_unclaimed = is_unclaimed  # see `Recorder.enter()`
        self._before: Reading | None = None

    def __enter__(self) -> None:
        frame = get_frame(1)  # the hook's: to hold on to it would make a cycle
        internal_work.begin(frame)
        with internal_work:
            self._before = self._recorder.before_write(
                self._subject, self._setting, frame
            )

    def __exit__(self, *error: object) -> None:
        frame = get_frame(1)
        with internal_work:
            if self._before is not None:
                self._recorder.after_write(
                    self._subject,
                    self._setting,
                    self._before,
                    frame,
                    self._is_unclaimed,
                )
            if self._removes is not None:
                self._recorder.record_removal(self._removes, self._subject, frame)
        internal_work.end(frame)


def _is_from(origin: Origin | None, scope: Scope) -> bool:
    """Return whether a module's own code set a value, during its own import."""
    if not origin or not origin.caller or not origin.importing:
        return False
    importing, _ = origin.importing
    return within(origin.caller.module, scope.name) and within(importing, scope.name)
