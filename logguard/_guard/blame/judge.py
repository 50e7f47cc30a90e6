"""Takes each recorded write to the rules, and keeps what they decide."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from ..._base.internal import internal_work
from .. import events
from ..owners.ownership import Owners
from ..record.history import State
from ..record.origins import CallStack
from ..watch import scopes
from ..watch.lock import logging_lock
from . import rules, staying
from .case import Blame, Case, Decision

if TYPE_CHECKING:
    from types import FrameType

    from ..._config.options import Options
    from ..process import Guard
    from ..record.history import Write
    from ..record.recorder import Recorder
    from ..undo.undoer import LastingChange
    from ..watch.scopes import Scope
    from ..watch.setting_types import Change, Setting

_owners = functools.lru_cache(maxsize=8)(Owners)


class Judge:
    """Gives each write its `Blame`, or has it kept for good."""

    def __init__(self, recorder: Recorder, guard: Guard) -> None:
        self._recorder = recorder
        self._pending = recorder.pending
        self._guard = guard
        # By scope, and then once for each kind: the changes that stay with a note.
        self._noted: dict[Scope, dict[object, tuple[Blame, Change]]] = {}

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

    def _judge(self, write: Write) -> Blame | None:
        """Return the blame for a write. One that gets only a note goes to `_noted`."""
        case = self._case(write.stack, write.change) if write.stack else None
        if not case:
            return None
        decision = rules.judge(case, write)
        self._guard.matched.update(map(str, decision.allowed_by))
        if decision.blame:
            stays = staying.stays(write, decision.blame, case)
            blame = decision.blame._replace(stays=stays)
            overruled = events.judged.ask(write, blame, case)
            decision = overruled or Decision(decision.reason, blame)
        if case.options.debug:
            from ..report.debug import say_decision

            say_decision(write, decision)
        if not decision.blame:
            return None
        blame = decision.blame
        (blame.acts_at or case.scope).has_blame = True
        if blame.acts_at:
            return blame
        if write.change.before is not write.change.after:
            kind = blame.code.module, write.change.setting.name, blame.callback is None
            noted = self._noted.setdefault(case.scope, {})
            noted.setdefault(kind, (blame, write.change))
        return None

    def conclude(self, scope: Scope) -> dict[Write, Blame | None]:
        """As a scope ends, settle which of its writes stay.

        Return, for each write, the blame under an outer guard that will undo it.
        """
        with logging_lock():
            writes = self._pending.blamed_under(scope)
            staying.revise(writes)
        return {write: self._passed_on(write.blame, write.change) for write in writes}

    def is_known(self, lasting: LastingChange) -> bool:
        """Return whether `known` keeps a change from being a finding."""
        if lasting.blame.is_unwatched or self._guard.driver.undoes_allowed:
            return False
        entries = rules.known_by(lasting.blame, lasting.change)
        self._guard.matched.update(map(str, entries))
        return bool(entries)

    def take_noted(self, scope: Scope) -> list[tuple[Blame, Change]]:
        """Return a scope's changes that stay with a note, and forget them."""
        return list(self._noted.pop(scope, {}).values())

    # Questions that cannot wait for the end of a scope.

    def will_undo(self, write: Write) -> bool:
        """Return whether a write that has just been recorded is going to be undone."""
        self.review()
        if not write.blame:
            return False
        return write.blame.undoes or bool(self._passed_on(write.blame, write.change))

    def would_blame(self, setting: Setting, frame: FrameType) -> bool:
        """Return whether the running code would be blamed for changing a setting."""
        scope = scopes.innermost(frame)
        if not scope:
            return False
        case = self._case(CallStack(scope, frame, None, seen_by_hook=True), None)
        blame = rules.who_answers(case).blame if case else None
        if not blame or not blame.acts_at:
            return False
        return not rules.allowed_by(blame, setting, setting.target(None, None))

    def is_application_import(self, scope: Scope) -> bool:
        """Return whether a scope is a module of the application's."""
        owners = self.installed_owners()
        return owners is not None and rules.is_application_import(scope, owners)

    def owners(self, options: Options) -> Owners:
        """Return the `Owners`, which say whose code is whose under these options."""
        return _owners(options, self._guard.driver)

    def installed_owners(self) -> Owners | None:
        """Return the `Owners` of the installed guard, if a guard is installed."""
        options = self._guard.options()
        return self.owners(options) if options else None

    def _case(self, stack: CallStack, change: Change | None) -> Case | None:
        block = stack.chain[-1].block()
        installed = self._guard.options()
        options = block.options if block else installed
        if not options:
            return None
        return Case(stack, change, self.owners(options), self._recorder)

    def _passed_on(self, blame: Blame | None, change: Change) -> Blame | None:
        """Return the blame under the nearest outer guard that undoes a change.

        That is only looked for where the guard of `blame` itself just warns.
        """
        if not blame or blame.undoes:
            return None
        outer = rules.enclosing_blame(blame, self.installed_owners())
        if not outer or not outer.acts_at:
            return None
        if rules.allowed_by(outer, change.setting, change.target()):
            return None
        if not outer.undoes:
            return self._passed_on(outer, change)
        outer.acts_at.has_blame = True
        return outer
