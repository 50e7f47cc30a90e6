"""When to act: judges recorded changes, makes room for the application, turns offences into findings."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from .. import _stack
from .._observe import words
from .._observe.history import Site
from .._observe.recorder import Recorder, Turn
from .._observe.settings import ROOT_HANDLERS
from .._shield import Shield, get_ident
from . import distributions, policy
from .relevance import Case
from .undo import Offence, Undoer

if TYPE_CHECKING:
    from types import FrameType

    from .._config import Options
    from .._findings import Finding
    from .._observe.history import Write
    from .._observe.witness import Finish
    from .._stack import Scope
    from .policy import Charge


class Verdict(NamedTuple):
    scope: Scope
    options: Options
    findings: list[Finding]
    presumed: list[Charge]  # changes by code that is only taken as the application's


class Arbiter:
    def __init__(self, recorder: Recorder, installed: Callable[[], Options | None]) -> None:
        self.recorder, self._ledger, self._installed = recorder, recorder.ledger, installed
        self._presumed: dict[Scope, list[Charge]] = {}
        self._undoer = Undoer(recorder)

    def began(self, scope: Scope) -> None:
        self.review()
        self._make_room_for(scope)

    def ended(self, scope: Scope) -> Verdict | None:
        self.review()
        self._undoer.put_back(scope)
        offences = self._undoer.settle(scope, self._pass_outward) if scope.awaited else []
        self._make_room_for(scope.chain()[-2] if len(scope.chain()) > 1 else None)
        presumed = self._presumed.pop(scope, [])
        charges = [offence.charge for offence in offences] + presumed
        return Verdict(scope, charges[0].options, _describe(offences), presumed) if charges else None

    def review(self) -> None:
        """Judge this thread's writes. Each thread judges its own, so none settles with one still to come."""
        mine: list[Write] = []
        others: list[Write] = []
        with Turn():
            for write in self._ledger.unjudged:
                (mine if write.site and write.site.chain[-1].thread == get_ident() else others).append(write)
            self._ledger.unjudged = others
        for write in mine:
            charge = None
            with Shield():  # what cannot be judged stands
                charge = self._judge(write)
            with Turn():
                self._ledger.rule(write, charge)

    def will_undo(self, write: Write) -> bool:
        self.review()
        charge = write.charge
        return bool(
            charge and (charge.options.undoes or self._pass_outward(charge, write.change.setting.name))
        )

    def make_way(self, frame: FrameType | None) -> Finish:
        """A basicConfig() that is no offence must not be turned into a no-op by handlers about to go."""
        self.review()
        scope = _stack.innermost(frame)
        if scope and (options := policy.options_for(scope, self._installed())):
            charge = policy.blame(Site(scope, frame, None, witnessed=True), None, options)
            if charge and charge.root and not policy.is_allowed(charge, ROOT_HANDLERS.name):
                return None
        reason = object()
        self._undoer.set_aside(reason, lambda write: write.change.setting is ROOT_HANDLERS)
        return lambda: self._undoer.put_back(reason)

    def _judge(self, write: Write) -> Charge | None:
        assert write.site
        scope = write.site.chain[-1]
        options = policy.options_for(scope, self._installed())
        charge = options and policy.blame(write.site, write.change, options)
        if not charge or policy.is_allowed(charge, write.change.setting.name):
            return None
        if not Case(write, charge, self.recorder).is_foreign():
            return None
        (charge.root or scope).awaited = True
        if charge.root:
            return charge
        if write.change.before is not write.change.after:
            noted = self._presumed.setdefault(scope, [])
            noted += [charge] * all(other.module != charge.module for other in noted)
        return None

    def _pass_outward(self, charge: Charge, setting: str) -> Charge | None:
        """The charge of the nearest guard around a block that would undo what the block only reports."""
        heir = policy.heir(charge, self._installed())
        if not heir or not heir.root or policy.is_allowed(heir, setting):
            return None
        if not heir.options.undoes:
            return self._pass_outward(heir, setting)
        heir.root.awaited = True
        return heir

    def _make_room_for(self, scope: Scope | None) -> None:
        """A module of the application's runs as if no library had touched logging."""
        self.recorder.adjust_veil(scope)
        if not scope or not any(outer.awaited for outer in scope.chain()):
            return
        options = self._installed()
        if options and policy.is_ours(scope, options):
            self._undoer.set_aside(scope, lambda write: write.root in scope.chain())
        elif options and (others := options.sidelined - {scope.name}):
            self._undoer.set_aside(scope, lambda write: bool(write.charge and write.charge.module in others))


def _describe(offences: list[Offence]) -> list[Finding]:
    """One for each module and thing that it changed, however many writes that took."""
    if not offences:
        return []
    from .. import _findings

    groups: dict[object, list[Offence]] = {}
    for offence in offences:
        change = offence.change
        key = offence.charge.module, id(change.subject), change.setting, change.key, offence.reverted
        groups.setdefault(key, []).append(offence)
    findings = []
    for first, (change, charge, site, reverted) in ((group[0], group[-1]) for group in groups.values()):
        distribution = distributions.find(charge.module, charge.home)
        finding = _findings.Finding(
            module=charge.module,
            setting=change.setting.name,
            target=words.target(change),
            before=words.show(change.setting, first.change.before),
            after=words.show(change.setting, change.after),
            file=charge.file,
            line=charge.line,
            stack=policy.stack(site, charge),
            distribution=distribution.name if distribution else None,
            version=distribution.version if distribution else None,
            reverted=reverted,
        )
        findings.append(finding)
    return findings
