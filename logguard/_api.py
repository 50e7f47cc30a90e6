"""The public functions."""

from __future__ import annotations

import os
import sys

from ._base.frames import get_frame, module_of
from ._base.internal import internal_work
from ._base.paths import working_directory
from ._config.options import BLOCK, INSTALL
from ._features.guarded import Guarded
from ._guard.process import GUARD
from ._load_options import load

TYPE_CHECKING = False
if TYPE_CHECKING:
    import logging
    from collections.abc import Callable, Iterable

    from ._config.options import Options
    from ._findings import Finding

    Entries = str | Iterable[str]
    Names = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def install(
    mode: str | None = None,
    *,
    allow: Names = (),
    known: Names = (),
    first_party: Names = (),
    third_party: Names = (),
    protect: Entries = (),
    calls: Entries = (),
    watch: Entries = (),
    quiet: bool | None = None,
    on_finding: Callable[[Finding], object] | None = None,
) -> None:
    """Guard every import from now on.

    The mode is "warn" (the default), "defend", "revert", "strict" or "off". What is not
    given comes from the environment, and then from [tool.logguard] in pyproject.toml.
    Calling it again replaces the options. A bad option raises ValueError, and changes
    nothing.
    """
    arguments = _given(
        mode=mode,
        allow=allow,
        known=known,
        first_party=first_party,
        third_party=third_party,
        protect=protect,
        calls=calls,
        watch=watch,
        quiet=quiet,
        on_finding=on_finding,
    )
    options = load(INSTALL, arguments, os.environ, working_directory())
    earlier_callers = GUARD.early.callers if GUARD.early else ()
    callers = {*earlier_callers, module_of(get_frame(1))}
    options = options.replace(callers=tuple(callers))

    if GUARD.driver.owns_guard:
        GUARD.driver.extend(options)
    elif options.mode == "off":
        GUARD.uninstall()
    else:
        is_first = GUARD.mode == "off"
        earlier = GUARD.early
        GUARD.install(options)
        if options.protect and GUARD.pipeline and not options.quiet:
            _mention_late_protect(options, earlier)
        if is_first and hasattr(sys, "ps1") and not options.quiet:
            _mention_earlier_changes()


def uninstall() -> None:
    """Put back everything that install() replaced. The findings are kept."""
    if not GUARD.driver.owns_guard:
        GUARD.uninstall()


def findings() -> tuple[Finding, ...]:
    """Return every finding so far in this process, oldest first."""
    return tuple(GUARD.findings)


def guard(
    mode: str | None = None,
    *,
    allow: Names = (),
    known: Names = (),
    first_party: Names = (),
    third_party: Names = (),
    protect: Entries = (),
    watch: Entries = (),
    quiet: bool | None = None,
    on_finding: Callable[[Finding], object] | None = None,
) -> Guarded:
    """Guard all that this thread does in a `with` block, and act when that ends.

    The options are those of install(), but for `calls`, and add to an installed
    guard's. `as g` gives `g.findings`. As a decorator, it guards each call of a plain
    or `async` function.
    """
    arguments = _given(
        mode=mode,
        allow=allow,
        known=known,
        first_party=first_party,
        third_party=third_party,
        protect=protect,
        watch=watch,
        quiet=quiet,
        on_finding=on_finding,
    )
    return Guarded(load(BLOCK, arguments, os.environ, working_directory()))


def why(logger: str | logging.Logger, level: str | int) -> str:
    """Say whether such a record is SHOWN or HIDDEN, by what, and which line set that.

    It creates no logger, emits no record and runs no filter.
    """
    import logging  # noqa: F401 (while none of our modules is half loaded)

    from ._doctor.answer import why_text
    from ._doctor.inside.capture import Capture, ask
    from ._doctor.inside.setters import Setters

    recorder = GUARD.pipeline.recorder() if GUARD.pipeline else None
    question = ask(logger, level, Capture(Setters(recorder)))
    return _Answer("\n".join(why_text.answer(question)))


def doctor() -> str:
    """Say what is wrong with this process's logging, as it is set up just now.

    It follows no log calls, and gives lines only for what was set since install().
    """
    import logging  # noqa: F401 (while none of our modules is half loaded)

    from ._doctor import this_process

    options = load(INSTALL, {}, os.environ, working_directory())
    return _Answer("\n".join(this_process.answer(options)))


class _Answer(str):
    """A text that reads as it prints, also as the value of a notebook's cell."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str.__str__(self)


def _given(**arguments: object) -> dict[str, object]:
    return {name: value for name, value in arguments.items() if value != ()}


def _mention_late_protect(options: Options, earlier: Options | None) -> None:
    """Say so if `protect` names a logger that its library has already set up."""
    with internal_work:
        from ._guard.watch.handlers import loggers
        from ._guard.watch.setting_types import is_null

        late = [
            logger
            for logger in loggers()[1:]
            if options.protects(logger.name)
            and not (earlier and earlier.protects(logger.name))
            and not (logger.propagate and all(map(is_null, logger.handlers)))
        ]
        if late:
            from ._doctor.this_process import say_too_late

            say_too_late(late, options)


def _mention_earlier_changes() -> None:
    if not GUARD.pipeline:
        return
    from ._base.stderr import say_line
    from ._features.mend_now import changed_settings, mending_line

    changed = changed_settings(GUARD.pipeline.snapshot, lambda *value: None)
    if not changed:
        return
    text = (
        f"logging has already been changed ({', '.join(changed)}), "
        "and earlier imports cannot be traced: restart, and call install() first"
    )
    code = mending_line(changed)
    say_line(f"{text}. Or mend it now with: {code}" if code else text)
