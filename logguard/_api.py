"""The public functions."""

from __future__ import annotations

import os
import sys

from . import _config, _shield
from ._config import working_directory
from ._guard import GUARD
from ._stack import Block, module_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    import logging
    from collections.abc import Callable, Iterable

    from typing_extensions import Self

    from ._config import Options
    from ._findings import Finding

    Names = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# After about a thousand rounds of patching, CPython 3.13+ stops optimising logging's classes for good.
_rounds = iter(range(20))


def install(
    mode: str | None = None,
    *,
    allow: Names = (),
    first_party: Names = (),
    third_party: Names = (),
    quiet: bool | None = None,
    on_finding: Callable[[Finding], object] | None = None,
) -> None:
    """Guard every import from now on: "warn" (the default), "revert", "strict" or "off".

    What is not given comes from the environment, and then from [tool.logguard] in pyproject.toml.
    Calling it again replaces the options. A bad option raises ValueError, and changes nothing.
    """
    options = _load("install", mode, allow, first_party, third_party, quiet, on_finding)
    earlier = GUARD.options().callers if GUARD.options and GUARD.way == "install" else ()
    options.callers = tuple({*earlier, module_of(sys._getframe(1))})
    if GUARD.gate:
        GUARD.gate.extend(options)
    elif options.mode == "off":
        GUARD.uninstall()
    else:
        late = not GUARD.options and not options.quiet and hasattr(sys, "ps1")
        GUARD.install("install", lambda: options, options.journal, options.quiet)
        if late:
            _mention_earlier_changes()


def uninstall() -> None:
    """Put back everything that install() replaced. The findings are kept."""
    if not GUARD.gate:
        GUARD.uninstall()
        GUARD.release("blocks")


def findings() -> tuple[Finding, ...]:
    """Every finding so far in this process, oldest first."""
    return tuple(GUARD.found)


def guard(
    mode: str | None = None,
    *,
    allow: Names = (),
    first_party: Names = (),
    third_party: Names = (),
    quiet: bool | None = None,
    on_finding: Callable[[Finding], object] | None = None,
) -> _Guarded:
    """Guard all that this thread does in a `with` block, whoever's code it is, and act when it ends.

    The options are those of install(), and add to an installed guard's. `as g` gives `g.findings`.
    """
    options = _load("guard", mode, allow, first_party, third_party, quiet, on_finding)
    options.exempt = _config.load(
        "guard", {"first_party": first_party}, {}, options.cwd, with_file=False
    ).first_party
    if GUARD.options and GUARD.way != "environment":
        options.add_lists(installed := GUARD.options())
        if installed.way == "install":
            options.mode = installed.mode if mode is None else options.mode
            options.quiet = installed.quiet if quiet is None else options.quiet
            options.on_finding = on_finding or installed.on_finding
    return _Guarded(options)


def why(logger: str | logging.Logger, level: str | int) -> str:
    """Say whether such a record is SHOWN or HIDDEN, by what, and which line set that since install().

    It creates no logger, emits no record and runs no filter.
    """
    from ._why import explain

    return explain(logger, level)


class _Guarded:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._open: list[Block] = []
        self._found: list[Finding] = []

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What the block changed. It is filled when the block ends."""
        return tuple(self._found)

    def __enter__(self) -> Self:
        if self._options.mode != "off":
            frame = sys._getframe(1)
            block = Block(module_of(frame), frame.f_code.co_filename, frame, self._options)
            self._open.append(block)
            for outer in block.chain()[:-1]:
                if isinstance(outer, Block):
                    self._options.add_lists(outer.options)
            if not GUARD.options:
                _shield.quiet = self._options.quiet
            if not GUARD.recorder and next(_rounds, None) is None:
                GUARD.hold("blocks")
            if GUARD.hold(block) and self._options.journal:
                GUARD.open_journal(self._options.journal)
            GUARD.begin(block)
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if not self._open:
            return
        frame = sys._getframe(1)  # one guard may be open in several threads
        block = next((block for block in reversed(self._open) if block.frame is frame), self._open[-1])
        self._open.remove(block)
        try:
            verdict = GUARD.end(block, failed=error is not None)
        finally:
            GUARD.release(block)
            self._found = block.findings
        if verdict:
            raise verdict


def _load(way: str, *values: object) -> Options:
    names = "mode", "allow", "first_party", "third_party", "quiet", "on_finding"
    arguments = {name: value for name, value in zip(names, values, strict=True) if value != ()}
    return _config.load(way, arguments, os.environ, working_directory())


def _mention_earlier_changes() -> None:
    from ._observe.words import show
    from ._stderr import note

    values = GUARD.recorder.watch.values() if GUARD.recorder else []
    if changed := dict.fromkeys(s.name for s, value in values if s.default and show(s, value) != s.default):
        note(
            f"logging has already been changed ({', '.join(changed)}), and earlier imports cannot be traced: "
            "restart, and call install() first"
        )
