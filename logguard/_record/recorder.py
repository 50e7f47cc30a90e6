"""Keeps what happened to logging, and where. It blames nobody."""

from __future__ import annotations

import logging

from .._watch.logging_settings import CLOSED, LOGGER_HANDLERS
from .._watch.scopes import innermost
from .._watch.setting_types import Change, Items, holds
from .first_look import FirstLook
from .history import PendingChanges
from .origins import CREATED, IgnoredConfig, Origins
from .stacks import Origin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from .._runtime.installation import Installation
    from .._watch.logging_hooks import LoggingHooks
    from .._watch.setting_types import Reading, Setting
    from .._watch.snapshot import Snapshot
    from .history import Write


class Recorder:
    """Holds the changes that may yet be undone, and who set each value that stands.

    `on_ignored` hears of each change that needs no judging, with the reason.
    """

    def __init__(
        self,
        hooks: LoggingHooks,
        snapshot: Snapshot,
        installation: Installation,
        on_ignored: Callable[[Change, Origin, str], None],
    ) -> None:
        self._on_ignored = on_ignored
        self._installation = installation
        self.hooks = hooks
        self.snapshot = snapshot
        self.origins = Origins()
        self.pending = PendingChanges(self.origins)
        self.first_look = FirstLook(hooks, self.pending, installation)

    def enter(
        self, changes: list[Change], frame: FrameType | None, seen_by_hook: bool
    ) -> list[Write]:
        """Record changes, and return the writes of those that may be findings."""
        if not changes:
            return []
        scope = innermost(frame)
        is_closing = changes[0].setting is CLOSED  # doctor reads what came after it
        origin = Origin(scope, frame, changes[0].subject, seen_by_hook, is_closing)
        writes = []
        for change in changes:
            if scope and self._only_repeats(change):
                continue
            reason = self.first_look.reason_to_ignore(change, scope)
            if scope and not reason:
                writes.append(self.pending.add(change, origin, scope, frame))
            else:
                self.pending.add_kept(change, origin)
                self._on_ignored(change, origin, reason)
        return writes

    def record_removal(self, member: object, subject: object, frame: FrameType) -> None:
        """Record the removal of a member that a pending write has removed already.

        Undoing that write then leaves the member off. With no subject, it is so for
        every list: a handler that is closed for good must not come back anywhere.
        """
        for history in list(self.pending.histories.values()):
            is_meant = subject is None or subject is history.subject
            if is_meant and history.has_lost(member):
                history.value = Items.of([*history.value, member], history.value.home)
                now = history.setting.read(history.subject)[history.key]
                self.enter(
                    [history.change(history.value, now)], frame, seen_by_hook=True
                )

    def origin_now(
        self, subject: object, key: str, member: object = None
    ) -> Origin | None:
        """Return the origin of a value in force, even if its import has not ended."""
        for write in reversed(self.pending.writes()):
            change = write.change
            is_about = change.subject is subject and change.key == key
            if (
                is_about
                and write.is_in_effect
                and (member is None or holds(change.added(), member))
            ):
                return write.origin
        return self.origins.find(subject, key, member)

    def note_creation(self, subject: object, frame: FrameType) -> None:
        """Remember where an object was made."""
        scope = innermost(frame)
        if isinstance(subject, logging.Logger):  # there may be very many
            origin = Origin(scope, frame, most_frames=1)
        else:
            origin = Origin(scope, frame)
        self.origins.remember(subject, CREATED, origin)

    def note_fetch(self, logger: object, frame: FrameType) -> None:
        """Take a logger as made where it is first fetched, if the user may have."""
        scope = innermost(frame)
        is_installed = scope is not None and "-packages" in (scope.file or "")
        if not is_installed and not self.origins.find(logger, CREATED):
            self.note_creation(logger, frame)

    def note_ignored_config(self, frame: FrameType) -> IgnoredConfig | None:
        """Remember a basicConfig() that is about to do nothing, once for each line."""
        root = self.hooks.root
        handlers = [
            self.origins.find(root, "handlers", one) for one in root.handlers[:]
        ]
        level = self.origins.find(root, "level")
        ignored = IgnoredConfig(Origin(innermost(frame), frame), handlers, level)
        return ignored if self.origins.ignore_config(ignored) else None

    def before_write(
        self, subject: object, setting: Setting, frame: FrameType
    ) -> Reading:
        """Return the values of a setting that a hook is about to write."""
        before, unseen = self.snapshot.look(subject, setting)
        self.enter(unseen, frame, seen_by_hook=False)
        return before

    def after_write(
        self, subject: object, setting: Setting, before: Reading, frame: FrameType
    ) -> None:
        """Record what a hook's write has done to a setting."""
        changes = self._changes_since(before, subject, setting)
        self._installation.driver.written(changes, frame)
        self.enter(changes, frame, seen_by_hook=True)
        if any(map(self._gives_a_handler_to_lose, changes)):
            unseen = self.snapshot.follow(subject, for_good=True)
            self.enter(unseen, frame, seen_by_hook=False)

    def _changes_since(
        self, before: Reading, subject: object, setting: Setting
    ) -> list[Change]:
        now, _ = self.snapshot.look(subject, setting)
        changes = setting.diff(subject, before, now)
        if changes or not setting.replaces_whole or len(before) != 1:
            return changes
        # To set the value that a library has just set is to ask for it too.
        ((key, value),) = before.items()
        return [Change(setting, subject, key, value, value)]

    def _gives_a_handler_to_lose(self, change: Change) -> bool:
        if change.setting is not LOGGER_HANDLERS or not LOGGER_HANDLERS.counts(change):
            return False
        return self.hooks.is_named(change.subject)

    def _only_repeats(self, change: Change) -> bool:
        """Return whether it sets a value again, which leaves that with its origin."""
        if change.before is not change.after:
            return False
        if self.pending.history(change.subject, change.setting, change.key):
            return False
        return self.origins.find(change.subject, change.key) is not None
