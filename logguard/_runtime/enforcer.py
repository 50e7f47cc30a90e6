"""When to act: it has writes judged, makes room for the application, and settles."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._base.internal import internal_work
from .._blame import rules
from .._blame.case import Blame, Case, Decision
from .._owners.ownership import Owners
from .._record.history import State
from .._record.stacks import CallStack
from .._report.results import ScopeResult
from .._undo.undoer import Suspension, Undoer
from .._watch import scopes
from .._watch.hooks import logging_lock
from .._watch.setting_types import holds

if TYPE_CHECKING:
    from types import FrameType

    from .._config.options import Options
    from .._record.history import Write
    from .._record.origins import IgnoredConfig
    from .._record.recorder import Recorder
    from .._watch.scopes import Scope
    from .._watch.setting_types import Change, Setting
    from .installation import Driver, Installation


class Enforcer:
    """Takes pending writes to the rules, and blamed ones to the undoer."""

    def __init__(
        self,
        recorder: Recorder,
        installation: Installation,
        detached: dict[object, Any],
    ) -> None:
        self._recorder = recorder
        self._pending = recorder.pending
        self._installation = installation
        self._undoer = Undoer(recorder, detached)
        self._left: dict[str, set[str]] = {}  # as describe() keeps it
        self._suspensions: dict[Scope, list[Suspension]] = {}
        # By scope, and then once for each kind: the changes that stay with a note.
        self._noted: dict[Scope, dict[object, tuple[Blame, Change]]] = {}

    def began(self, scope: Scope) -> None:
        """Prepare for a scope that has just been opened."""
        self.review()
        self._suspend_for_import(scope)

    def ended(self, scope: Scope) -> ScopeResult | None:
        """Settle what is blamed under a scope, and return what there is to tell."""
        self.review()
        for suspension in self._suspensions.pop(scope, ()):
            self._undoer.resume(suspension)
        lasting_changes = []
        if scope.has_blame:
            writes = self._undoer.blamed_under(scope)
            passed_on = {
                write: self._passed_on(write.blame, write.change) for write in writes
            }
            lasting_changes = self._undoer.settle(scope, passed_on)
        self._suspend_for_import(scope.parent())

        noted = list(self._noted.pop(scope, {}).values())
        if not lasting_changes and not noted:
            return None
        from .._report.describe import describe

        options = (
            lasting_changes[0].blame.options if lasting_changes else noted[0][0].options
        )
        return describe(scope, lasting_changes, noted, self.owners(options), self._left)

    def review(self, of_all_threads: bool = False) -> None:
        """Judge this thread's writes, so that none is left when its import ends."""
        with logging_lock():
            writes = [
                write
                for write in self._pending.unjudged
                if of_all_threads or write.is_from_this_thread()
            ]
        for write in writes:
            blame = None
            with internal_work:  # what cannot be judged stands
                blame = self._judge(write)
            with logging_lock():
                if write.state is State.UNJUDGED:  # or another thread was first
                    self._pending.decide(write, blame)

    def will_undo(self, write: Write) -> bool:
        """Return whether a write that has just been recorded is going to be undone."""
        self.review()
        if not write.blame:
            return False
        return write.blame.undoes or bool(self._passed_on(write.blame, write.change))

    def will_put_back(self, member: object) -> bool:
        """Return whether a member's removal from its list is going to be undone."""
        self.review()
        with logging_lock():
            removals = [
                write
                for write in self._pending.writes()
                if holds(write.change.removed(), member)
                and write.history.has_lost(member)
            ]
        return bool(removals) and all(map(self.will_undo, removals))

    def suspend_for_call(
        self, setting: Setting, frame: FrameType
    ) -> Callable[[], None] | None:
        """Suspend what is to be undone in a list, if the running code is innocent.

        So a handler that is about to go does not stop the application's basicConfig().
        Returns the function that ends the suspension.
        """
        self.review(of_all_threads=True)
        if self._would_blame(setting, frame):
            return None
        suspension = self._undoer.suspend(lambda write: write.change.setting is setting)
        return functools.partial(self._undoer.resume, suspension)

    def notes_on_calls(self, ignored: IgnoredConfig | None) -> ScopeResult | None:
        """Return the note on one basicConfig() or, with none, on all that stands."""
        from .._call_notes.notes import call_notes
        from .._call_notes.overrides import Overrides

        owners = self._installed_owners()
        if not owners:
            return None
        origins = self._recorder.origins
        overrides = Overrides(origins, owners.fixed())
        found = overrides.blocking(ignored) if ignored else overrides.standing()
        notes = call_notes(found, origins, owners.options)
        # A notebook's stderr is set up after LOGGUARD has started the guard.
        stderr = sys.stderr if hasattr(sys, "ps1") else self._installation.stderr
        return ScopeResult(None, stderr, owners.options, [], notes) if notes else None

    def owners(self, options: Options) -> Owners:
        """Return what says whose code is whose under these options."""
        return _owners(options, self._installation.driver, self._installation)

    def _installed_owners(self) -> Owners | None:
        options = self._installation.options()
        return self.owners(options) if options else None

    def _case(self, stack: CallStack, change: Change | None) -> Case | None:
        options = self._installation.options_in(stack.chain[-1])
        if not options:
            return None
        return Case(stack, change, self.owners(options), self._recorder)

    def _judge(self, write: Write) -> Blame | None:
        """Return the blame for a write, and note what is only taken as innocent."""
        case = self._case(write.stack, write.change) if write.stack else None
        if not case:
            return None
        decision = rules.judge(case, write)
        if case.options.debug:
            _explain(write, decision)
        blame = decision.blame
        if not blame:
            return None
        (blame.acts_at or case.scope).has_blame = True
        if blame.acts_at:
            return blame
        if write.change.before is not write.change.after:
            kind = blame.code.module, write.change.setting.name, blame.callback is None
            noted = self._noted.setdefault(case.scope, {})
            noted.setdefault(kind, (blame, write.change))
        return None

    def _would_blame(self, setting: Setting, frame: FrameType) -> bool:
        scope = scopes.innermost(frame)
        if not scope:
            return False
        case = self._case(CallStack(scope, frame, None, seen_by_hook=True), None)
        blame = rules.who_answers(case).blame if case else None
        if not blame or not blame.acts_at:
            return False
        return not rules.allowing(blame, setting, setting.target(None, None))

    def _passed_on(self, blame: Blame | None, change: Change) -> Blame | None:
        """Return the blame under the nearest guard that undoes what a block reports."""
        if not blame or blame.undoes:
            return None
        outer = rules.enclosing_blame(blame, self._installed_owners())
        if not outer or not outer.acts_at:
            return None
        if rules.allowing(outer, change.setting, change.target()):
            return None
        if not outer.undoes:
            return self._passed_on(outer, change)
        outer.acts_at.has_blame = True
        return outer

    def _suspend_for_import(self, scope: Scope | None) -> None:
        """Let an application's module run as if no library had touched logging."""
        driver = self._installation.driver
        chain = scope.chain() if scope else ()
        has_blame = any(outer.has_blame for outer in chain)
        owners = (
            self._installed_owners() if has_blame or driver.follows_scopes else None
        )
        if not owners:
            return
        if driver.follows_scopes:
            guarded = [rules.is_third_party(outer, owners) for outer in chain]
            self._have_driver_show(guarded)
        if not scope or not has_blame:
            return
        is_application_file = rules.is_application_import(scope, owners)

        def is_in_the_way(write: Write) -> bool:
            if is_application_file:
                return write.acts_at in chain
            return write.blame is not None and driver.suspends(
                write.blame.code.module, scope
            )

        if is_application_file or driver.may_suspend:
            suspension = self._undoer.suspend(is_in_the_way)
            if suspension.writes:
                self._suspensions.setdefault(scope, []).append(suspension)

    def _have_driver_show(self, guarded: list[bool]) -> None:
        with logging_lock():
            if self._installation.driver.show(guarded):
                self._recorder.snapshot.sweep()  # what the driver did is no change


@functools.lru_cache(maxsize=8)
def _owners(options: Options, driver: Driver, installation: Installation) -> Owners:
    return Owners(options, driver, installation.matched)


def _explain(write: Write, decision: Decision) -> None:
    from .._report.text import say_debug_line

    blame = decision.blame
    if not blame:
        outcome = "not a finding"
    elif blame.is_unwatched or not blame.acts_at:
        outcome = "not a finding, but a note"
    else:
        outcome = "a finding, if it lasts"
    say_debug_line(write.change, write.origin, f"{outcome}: {decision.reason}")
