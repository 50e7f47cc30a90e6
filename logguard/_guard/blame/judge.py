"""Has each pending write judged, and has the blamed ones undone at the right time."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..._base.internal import internal_work
from ..._features import kept_filters as redaction
from ..._features.for_doctor import LeftInPlace
from ..owners.ownership import Owners
from ..record.history import State
from ..record.origins import CallStack
from ..report.results import ScopeResult
from ..undo.undoer import LastingChange, Suspension, Undoer
from ..watch import scopes
from ..watch.lock import if_lock_is_free, is_being_configured, logging_lock
from ..watch.setting_types import holds
from . import rules, staying
from .case import Blame, Case, code_of

if TYPE_CHECKING:
    from types import FrameType

    from ..._config.options import Options
    from ..._features.defend.defender import Defender
    from ..installation import Installation
    from ..record.history import Write
    from ..record.origins import IgnoredConfig
    from ..record.recorder import Recorder
    from ..watch.hooks import Library
    from ..watch.scopes import Scope
    from ..watch.setting_types import Change, Setting


class Enforcer:
    """Takes pending writes to the rules, and blamed ones to the undoer."""

    def __init__(
        self,
        recorder: Recorder,
        installation: Installation,
        detached: dict[object, Any],
        hooks: Library,
        tell: Callable[[ScopeResult], object],
    ) -> None:
        self._hooks = hooks
        self._tell = tell
        self._recorder = recorder
        self._pending = recorder.pending
        self._installation = installation
        self._undoer = Undoer(recorder.pending, recorder.accept, detached)
        self.defender: Defender | None = None  # from its first need
        self.left = LeftInPlace(recorder)
        self._suspensions: dict[Scope | None, list[Suspension]] = {}
        # By scope, and then once for each kind: the changes that stay with a note.
        self._noted: dict[Scope, dict[object, tuple[Blame, Change]]] = {}
        # By package: the libraries outside `watch` whose set-up it has changed.
        self._unwatched: dict[str, set[str]] = {}

    def began(self, scope: Scope) -> None:
        """Prepare for a scope that has just been opened."""
        self.review()
        self._prepare_to_run(scope)

    def ended(self, scope: Scope) -> ScopeResult | None:
        """Undo what is blamed under a scope, and return what there is to tell."""
        self.review()
        for suspension in self._suspensions.pop(scope, ()):
            self._undoer.resume(suspension)
        if scope.has_blame:
            with logging_lock():
                staying.revise(self._undoer.blamed_under(scope))
                if self.defender:
                    self.defender.ending(self._undoer.blamed_under(scope))
        lasting = self._settle(scope) if scope.has_blame else []
        self._prepare_to_run(scope.parent())
        for change in lasting:
            self.left.add(change)
        if lasting and self._installation.observer:
            self._installation.observer.changed()  # no hook tells of an undo
        if lasting and self.defender:
            lasting = self.defender.settled(scope, lasting)
        return self._describe(scope, lasting)

    def defending(self) -> Defender | None:
        """Return what applies the rules of `defend`, if that is the mode."""
        if not self._defended_owners():
            return None
        if not self.defender:
            from ..._features.defend.defender import Defender

            defender = Defender(
                self._recorder, self._hooks, self._defended_owners, self._tell_late
            )
            defender.on_skip = self._skipped
            self.defender = self.defender or defender
        return self.defender

    def _defended_owners(self) -> Owners | None:
        owners = self._installed_owners()
        return owners if owners and owners.options.mode == "defend" else None

    def _skipped(self, handler: object, record: object) -> None:
        if self._installation.observer:
            self._installation.observer.skipped(handler, record)

    def _tell_late(self, scope: Scope, lasting: list[LastingChange]) -> None:
        result = None
        with internal_work:
            result = self._describe(scope, lasting)
        if result:
            self._tell(result._replace(stderr=self._installation.late_stderr()))

    def review(self, of_all_threads: bool = False) -> None:
        """Judge this thread's writes, so that none is left when its import ends."""
        writes = self._pending.unjudged_here()
        if of_all_threads:
            with logging_lock():
                writes = self._pending.unjudged[:]
        for write in writes:
            blame = None
            with internal_work:  # what cannot be judged is kept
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
        """Take a library's changes to a list out while the application's call runs.

        basicConfig() does nothing if root has a handler. If the application calls it
        from inside a library's import, it must not see that library's handler, which is
        going to be undone. Returns the function that puts the changes back.
        """
        self.review(of_all_threads=True)
        if self._would_blame(setting, frame):
            return None
        suspension = self._undoer.suspend(lambda write: write.change.setting is setting)
        return functools.partial(self._undoer.resume, suspension)

    def note_on(self, ignored: IgnoredConfig) -> ScopeResult | None:
        """Return the note on a basicConfig() that did nothing, if it gets one."""
        from ..._features.ignored_config import note_on

        owners = self._installed_owners()
        if not owners:
            return None
        caller = ignored.origin.caller
        if caller and owners.is_yours(code_of(caller)):
            self._recorder.origins.note_running(sys._getframe())
        note = note_on(ignored, owners)
        stderr = self._installation.late_stderr()
        return ScopeResult(None, stderr, owners.options, [], [note]) if note else None

    def expect_filter(self, handler: object) -> None:
        """Hear that a handler, which may have been taken off, is getting filters."""
        redaction.expect_filter(handler)

    def owners(self, options: Options) -> Owners:
        """Return what says whose code is whose under these options."""
        return _owners(options, self._installation.driver)

    def _installed_owners(self) -> Owners | None:
        options = self._installation.options()
        return self.owners(options) if options else None

    def _case(self, stack: CallStack, change: Change | None) -> Case | None:
        options = self._installation.options_in(stack.chain[-1])
        if not options:
            return None
        return Case(stack, change, self.owners(options), self._recorder)

    def _judge(self, write: Write) -> Blame | None:
        """Return the blame for a write. One that gets only a note goes to `_noted`."""
        case = self._case(write.stack, write.change) if write.stack else None
        if not case:
            return None
        decision = rules.judge(case, write)
        self._installation.matched.update(map(str, decision.allowed_by))
        blame = decision.blame
        if blame and staying.stays(write, blame, case):
            blame = blame._replace(stays=True)
        defender = self.defending() if blame else None
        if blame and defender:
            blame = defender.judged(write, blame, case)
        if case.options.debug:
            _explain(write, blame, decision.reason)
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
        """Return whether the running code would be blamed for changing a setting."""
        scope = scopes.innermost(frame)
        if not scope:
            return False
        case = self._case(CallStack(scope, frame, None, seen_by_hook=True), None)
        blame = rules.who_answers(case).blame if case else None
        if not blame or not blame.acts_at:
            return False
        return not rules.allowed_by(blame, setting, setting.target(None, None))

    def _settle(self, scope: Scope) -> list[LastingChange]:
        writes = self._undoer.blamed_under(scope)
        passed_on = {one: self._passed_on(one.blame, one.change) for one in writes}
        return self._undoer.settle(scope, passed_on)

    def _is_known(self, lasting: LastingChange) -> bool:
        """Return whether `known` keeps a change from being a finding."""
        if lasting.blame.is_unwatched or self._installation.driver.undoes_allowed:
            return False
        entries = rules.known_by(lasting.blame, lasting.change)
        self._installation.matched.update(map(str, entries))
        return bool(entries)

    def _describe(
        self, scope: Scope, lasting: list[LastingChange]
    ) -> ScopeResult | None:
        findings = [one for one in lasting if not self._is_known(one)]
        noted = list(self._noted.pop(scope, {}).values())
        blames = [one.blame for one in findings] + [blame for blame, _ in noted]
        if not blames:
            return None
        from ..report.describe import describe

        owners = self.owners(blames[0].options)
        return describe(scope, findings, noted, owners, self._unwatched)

    def _passed_on(self, blame: Blame | None, change: Change) -> Blame | None:
        """Return the blame under the nearest outer guard that undoes a change.

        That is only looked for where the guard of `blame` itself just warns.
        """
        if not blame or blame.undoes:
            return None
        outer = rules.enclosing_blame(blame, self._installed_owners())
        if not outer or not outer.acts_at:
            return None
        if rules.allowed_by(outer, change.setting, change.target()):
            return None
        if not outer.undoes:
            return self._passed_on(outer, change)
        outer.acts_at.has_blame = True
        return outer

    def _prepare_to_run(self, scope: Scope | None) -> None:
        """Before a scope starts or goes on, set logging as its code should see it."""
        chain = scope.chain() if scope else ()
        has_blame = any(outer.has_blame for outer in chain)
        follows_scopes = self._installation.driver.follows_scopes
        if not has_blame and not follows_scopes:
            return
        owners = self._installed_owners()
        if owners and follows_scopes:
            self._have_driver_show([rules.is_third_party(one, owners) for one in chain])
        if owners and scope and has_blame:
            self._suspend_for_import(scope, owners)

    def _suspend_for_import(self, scope: Scope, owners: Owners) -> None:
        """Take libraries' changes out while a module of the application's runs.

        Say that a library calls basicConfig(), and then imports the user's settings.py.
        That module's own basicConfig() must work as if the library had done nothing.
        """
        driver = self._installation.driver
        is_application = rules.is_application_import(scope, owners)
        if not is_application and not driver.may_suspend:
            return

        def is_in_the_way(write: Write) -> bool:
            if is_application:
                return write.acts_at in scope.chain()
            if not write.blame:
                return False
            return driver.suspends(write.blame.code.module, scope)

        suspension = self._undoer.suspend(is_in_the_way)
        if suspension.writes:
            self._suspensions.setdefault(scope, []).append(suspension)

    def _have_driver_show(self, guarded: list[bool]) -> None:
        driver = self._installation.driver
        update_view = self._recorder.update_view
        has_to_take_back = driver.follow(guarded)
        if not driver.is_view_due() or if_lock_is_free(update_view):
            return
        # A dictConfig() may be waiting for this import. The next write catches up then.
        if has_to_take_back or not is_being_configured():
            with logging_lock():
                update_view()


_owners = functools.lru_cache(maxsize=8)(Owners)


def _explain(write: Write, blame: Blame | None, reason: str) -> None:
    from ..report.text import say_debug_line

    if not blame:
        outcome = "not a finding"
    elif blame.is_tolerated:
        outcome = "not a finding, since defend lets it stay"
    elif blame.is_unwatched or not blame.acts_at:
        outcome = "not a finding, but a note"
    elif rules.known_by(blame, write.change):
        outcome = "not a finding, since it is known"
    else:
        outcome = "a finding, if it lasts"
    say_debug_line(write.change, write.origin, f"{outcome}: {reason}")
