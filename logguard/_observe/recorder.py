"""Turns what the hooks see into entries of the ledger. It blames nobody."""

from __future__ import annotations

import logging
import sys
from _thread import RLock

from .. import _stack
from .._shield import Shield, busy, get_ident
from .._stack import within
from . import history
from .history import Ledger, Origin, Site
from .settings import (
    CLOSED,
    HANDLERS,
    LOGGER_HANDLERS,
    LOGGERS,
    NEW_LOGGER,
    ROOT_HANDLERS,
    Change,
    Setting,
    is_null,
    own_classes,
    peek,
)
from .watch import Watch, diff
from .witness import Witness

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .._judge.arbiter import Arbiter
    from .._plugin.veil import Veil
    from .._stack import Scope
    from .history import Write
    from .witness import Finish

# These take logging's lock, so it is taken for them before ours. Nothing else waits for it:
# dictConfig() holds it while it imports, and a checkpoint runs under an import's lock.
_LOCKING = ("addHandler", "removeHandler", "addLevelName")
_lock = RLock()  # a global, where eventlet finds it to make it green
_BATCH = 256  # a block or an import may run for ever, so judging cannot always wait for its end


class Turn:
    """One thread's turn at the watch and the ledger. Nothing is imported during one."""

    def __init__(self, first: Any = None) -> None:
        self._first = first
        self._held: list[Any] = []

    def __enter__(self) -> None:
        if self._first and self._first.acquire() is not False:
            self._held.append(self._first)
        # Finalizers and others' wrappers run during a turn. If one blocks, a race is better than a hang.
        if (lock := _lock).acquire(True, 2):
            self._held.append(lock)

    def __exit__(self, *error: object) -> None:
        while self._held:
            self._held.pop().release()


class Recorder:
    def __init__(self, arbiter: Callable[[], Arbiter]) -> None:
        self._arbiter = arbiter
        self.veil: Veil | None = None
        self.ledger = Ledger()
        classes = own_classes()
        self.witness = Witness(self, classes)
        self.watch = Watch(classes, self.witness.tripwire)
        # Nothing is known of what these did to logging before now.
        self.preloaded = set(sys.modules) if self.watch.manager.loggerDict else set()
        for logger in self.watch.manager.loggerDict.copy().values():
            if not all(map(is_null, getattr(logger, "handlers", ()))):
                self.watch.follow(logger, for_good=True)

    def remove(self) -> None:
        self.witness.remove()
        history.clear()

    def use(self, veil: Veil | None) -> None:
        with Shield(), Turn():
            self.veil, Setting.scaffolding = veil, veil.is_scaffolding if veil else None
            self.watch.sweep()

    def adjust_veil(self, scope: Scope | None) -> None:
        if self.veil:
            guarded = self.veil.guarded(scope)
            with Turn():
                if self.veil.adjust(guarded):
                    self.watch.sweep()

    def forked(self) -> None:
        global _lock
        _lock = RLock()

    def left(self, scope: Scope) -> None:
        """Stop following the loggers that a scope fetched."""
        idle = not (_stack.modules or _stack.blocks)
        if self.watch.followed:
            with Turn():
                self.watch.unfollow(-1 if idle else scope.started)
        if idle:
            self.witness.unfollow()

    def checkpoint(self, frame: FrameType | None) -> None:
        """Record what no hook saw, for whatever `frame` runs in."""
        with Shield(), Turn():
            self._record(self.watch.sweep(), frame, witnessed=False)

    def writing(self, subject: object, name: str, value: object, frame: FrameType | None) -> Finish:
        if get_ident() in busy:
            return None
        finish = None
        with Shield():
            setting = self.watch.setting_for(subject, name)
            if not setting or self._let_through(subject, setting, name, value, frame):
                return None
            turn = Turn(getattr(logging, "_lock", None) if name in _LOCKING else None)
            try:
                turn.__enter__()
                finish = self._begin(subject, setting, frame, turn)
            finally:
                if not finish:
                    turn.__exit__()
        if finish:
            busy.add(get_ident())  # a mutator that assigns as well is one write
        return finish

    def _let_through(
        self, subject: object, setting: Setting, name: str, value: object, frame: FrameType | None
    ) -> bool:
        """Of a module's own business, only the line is kept."""
        adding = name == "addHandler" and value is not None and id(subject) not in self.watch.followed
        if self.veil or not (setting.scalar or adding) or not (scope := _stack.innermost(frame)):
            return False
        key, overwritten = ("handlers", ()) if adding else (name, peek(subject, name))
        if not self._is_own(subject, setting, key, overwritten, scope):
            return False
        history.remember(subject, (key, id(value)) if adding else key, Origin(scope, frame))
        return True

    def _begin(self, subject: object, setting: Setting, frame: FrameType | None, turn: Turn) -> Finish:
        before, unseen = self.watch.look(subject, setting)
        self._record(unseen, frame, witnessed=False)

        def finish() -> None:
            try:
                with Shield():
                    self._record(self._written(subject, setting, before, frame), frame, witnessed=True)
            finally:
                busy.discard(get_ident())
                turn.__exit__()
            if len(self.ledger.unjudged) > _BATCH:
                with Shield():
                    self._arbiter().review()

        return finish

    def _written(
        self, subject: object, setting: Setting, before: Any, frame: FrameType | None
    ) -> list[Change]:
        changes = diff(subject, setting, before, self.watch.look(subject, setting)[0])
        if not changes and setting.scalar and len(before) == 1:
            # To set a value that a library has just set is to ask for it too.
            changes = [Change(setting, subject, key, value, value) for key, value in before.items()]
        if self.veil:
            self.veil.written(changes, frame)
        if changes and setting is LOGGER_HANDLERS and self._is_named(subject) and setting.counts(changes[0]):
            changes += self.watch.follow(subject, for_good=True)  # now it has something to lose
        return changes

    def configuring(self, force: bool, frame: FrameType | None) -> Finish:
        if get_ident() in busy or not (self.ledger.cells or self.veil):
            return None
        steps: list[Finish] = []
        with Shield():
            steps.append(self._arbiter().make_way(frame) if self.ledger.cells else None)
            steps.append(self.veil.configuring(force) if self.veil else None)

        def finish() -> None:
            for step in filter(None, reversed(steps)):
                with Shield():
                    step()

        return finish

    def created(self, handler: logging.Handler, frame: FrameType | None) -> None:
        if type(handler) is logging.NullHandler:
            return
        with Shield():
            history.remember(handler, history.CREATED, Origin(_stack.innermost(frame), frame))

    def holds_close(self, handler: logging.Handler, frame: FrameType | None) -> bool:
        if get_ident() in busy or is_null(handler):
            return False
        with Shield():
            if not (_stack.modules or _stack.blocks):
                history.remember(handler, "closed", Origin(None, frame))
                return False
            if self.veil and self.veil.hides(handler):
                return True
            with Turn():
                writes = self._record([CLOSED.closing(handler)], frame, witnessed=True)
            return bool(writes) and self._arbiter().will_undo(writes[0])
        return False

    def fetched(self, logger: logging.Logger, frame: FrameType | None) -> None:
        if get_ident() not in busy and id(logger) not in self.watch.followed:
            with Shield(), Turn():
                self._record(self.watch.follow(logger), frame, witnessed=False)

    def _record(self, changes: list[Change], frame: FrameType | None, witnessed: bool) -> list[Write]:
        if not changes:
            return []
        scope, writes = _stack.innermost(frame), []
        origin = Origin(scope, frame if witnessed else None)
        for change in changes:
            pending = self.ledger.cell(change.subject, change.setting, change.key)
            idle = not pending and change.before is change.after
            if scope and idle and history.find(change.subject, change.key):
                continue
            suspect = scope and not idle and self._counts(change, scope)
            site = Site(scope, frame, change.subject, witnessed) if scope and suspect else None
            if write := self.ledger.record(change, origin, site):
                writes.append(write)
        return writes

    def _counts(self, change: Change, scope: Scope) -> bool:
        setting, subject = change.setting, change.subject
        if setting.holder == LOGGERS and not self._is_named(subject):
            return False
        before = change.before if setting.scalar else change.removed()
        return setting.counts(change) and not self._is_own(subject, setting, change.key, before, scope)

    def _is_named(self, logger: object) -> bool:
        """A logger that the manager does not know is private to its maker, or is still being built."""
        return self.watch.manager.loggerDict.get(peek(logger, "name")) is logger

    def _is_own(self, subject: Any, setting: Setting, key: str, overwritten: Any, scope: Scope) -> bool:
        """Whether it is plainly the running module's own business, so that most programs need no judge."""
        if self.ledger.cell(subject, setting, key):
            return False
        if setting.holder == HANDLERS and setting is not CLOSED:
            earlier = self.ledger.standing(root := self.watch.root, ROOT_HANDLERS, "handlers")
            return id(subject) not in map(id, (*root.handlers, *earlier, logging.lastResort))
        if setting.holder != LOGGERS or isinstance(scope, _stack.Block):
            return False
        if not within(str(peek(subject, "name")), scope.name):
            return False
        if not setting.scalar:
            return not overwritten
        if not (origin := history.find(subject, key)):
            return overwritten is NEW_LOGGER.get(key)
        hands = origin.caller, origin.importing
        return key != "disabled" and all(hand and within(hand[0], scope.name) for hand in hands)
