"""The one guard of a process: when its hooks are on, and what happens as a module starts and ends."""

from __future__ import annotations

import os
import sys

from . import _imports, _shield, _stack
from ._shield import Shield, busy, get_ident
from ._stack import Scope, blocks, is_stdlib, modules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec

    from ._config import Options
    from ._findings import Finding
    from ._judge.arbiter import Arbiter
    from ._observe.recorder import Recorder
    from ._output.journal import Journal
    from ._output.publish import Gate, Publisher

_LOGGING = Scope("logging", None, None)


class Guard:
    """Everything past the import hook is loaded when first needed: most programs never need it."""

    def __init__(self) -> None:
        self.options: Callable[[], Options] | None = None  # None while only blocks are guarded
        self.way = ""  # how it was started
        self.gate: Gate | None = None
        self.recorder: Recorder | None = None
        self.found: list[Finding] = []
        self.journals: dict[str, Journal] = {}
        self._users: set[object] = set()
        self._unhook: Callable[[], None] | None = None
        self._arbiter: Arbiter | None = None
        self._publisher: Publisher | None = None
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forked)

    def install(self, way: str, options: Callable[[], Options], journal: str | None, quiet: bool) -> None:
        _shield.quiet = quiet
        self.way, self.options = way, options
        if self.hold("installed") and journal:
            self.open_journal(journal)

    def uninstall(self) -> None:
        self.way, self.options = "", None
        self.release("installed")

    def hold(self, user: object) -> bool:
        """Keep the hooks on until `user` releases them. Returns whether this Python can be guarded."""
        self._users.add(user)
        if not self._unhook:
            self._unhook = _imports.hook(self._enter, self.end)
        if not self._unhook:
            _shield.say_once("this Python's import system is not one that is known: running unguarded")
        elif not self.recorder and "logging" in sys.modules:
            self._attach()
        return bool(self._unhook)

    def release(self, user: object) -> None:
        self._users.discard(user)
        if not self._users and self._unhook:
            self._unhook()
            self._unhook = None
            self._detach()

    def open_journal(self, folder: str) -> None:
        if folder not in self.journals:
            with Shield():
                from ._output.journal import Journal

                self.journals[folder] = Journal(folder)

    def arbiter(self) -> Arbiter:
        from ._judge.arbiter import Arbiter

        assert self.recorder
        if not self._arbiter or self._arbiter.recorder is not self.recorder:
            self._arbiter = Arbiter(self.recorder, lambda: self.options() if self.options else None)
        return self._arbiter

    def publisher(self) -> Publisher:
        from ._output.publish import Publisher

        self._publisher = self._publisher or Publisher(self.found, self.journals)
        return self._publisher

    def begin(self, scope: Scope) -> None:
        recorder, first = self.recorder, not (modules or blocks)
        if recorder and not recorder.watch.unchanged(first or "." not in scope.name):
            recorder.checkpoint(scope.frame)
        scope.open()
        if recorder:
            if first:
                recorder.witness.follow(recorder.watch.manager)
            if recorder.ledger.cells or recorder.veil:
                with Shield():
                    if self._needs_judge(recorder):
                        self.arbiter().began(scope)

    def end(self, scope: Scope, failed: bool) -> BaseException | None:
        """Returns the error that strict mode has for whoever began the scope."""
        recorder, verdict = self.recorder, None
        try:
            if scope is _LOGGING:  # logging has just been imported, or reloaded
                if self._users and not failed:
                    self._attach()
            elif recorder:
                if not recorder.watch.unchanged("." not in scope.name or len(modules) < 2):
                    recorder.checkpoint(scope.frame)
                if recorder.ledger.cells or recorder.ledger.unjudged or scope.awaited or recorder.veil:
                    with Shield():
                        verdict = self.arbiter().ended(scope) if self._needs_judge(recorder) else None
        except Exception as error:
            _shield.fault(error)
        finally:
            scope.close()
        if recorder and (recorder.watch.last_followed > scope.started or not modules):
            with Shield():
                recorder.left(scope)
        if verdict:
            with Shield():
                self.publisher()
        return self._publisher.publish(verdict, failed, self.gate) if verdict and self._publisher else None

    def _needs_judge(self, recorder: Recorder) -> bool:
        if self._arbiter or blocks or recorder.veil or not self.options:
            return True
        from ._judge.triage import dismiss

        dismiss(recorder, self.options())
        return bool(recorder.ledger.cells)

    def _enter(self, spec: ModuleSpec) -> Scope | None:
        try:
            if type(origin := spec.origin) is not str:
                origin = None
            elif is_stdlib(origin):
                return _LOGGING if spec.name == "logging" else None
            if busy and get_ident() in busy:
                _shield.unshadow(spec)
                return None
            if not self._users:
                return None
            self.begin(scope := Scope(f"{spec.name}", origin, sys._getframe(1)))
            return scope
        except Exception as error:
            _shield.fault(error)
            modules.pop(sys._getframe(1), None)
            return None

    def _attach(self) -> None:
        with Shield():
            from ._observe.recorder import Recorder

            veil = self.recorder and self.recorder.veil
            self._detach()
            self.recorder = recorder = Recorder(self.arbiter)
            if veil:
                recorder.use(veil)
            if modules or blocks:
                recorder.witness.follow(recorder.watch.manager)

    def _detach(self) -> None:
        recorder, self.recorder, self._arbiter = self.recorder, None, None
        if recorder:
            recorder.remove()

    def _forked(self) -> None:
        busy.intersection_update({get_ident()})
        _stack.forget_in_child()
        if self.recorder:
            self.recorder.forked()
        execs = any(_stack.module_of(frame) == "subprocess" for frame in _stack.outward(sys._getframe()))
        for journal in self.journals.values() if self._users and not execs else ():
            journal.start()


GUARD = Guard()
