"""`logguard.doctor()`: the answer of `doctor` for this process, at this moment."""

from __future__ import annotations

import logging
import sys
from typing import Any

from .._base.frames import get_frame
from .._base.json_text import to_json
from .._base.words import listed
from .._config.options import Options
from .._features.mend_now import (
    IsForeign,
    changed_settings,
    is_root_ordinary,
    mending_line,
)
from .._guard.pipeline import Pipeline
from .._guard.process import GUARD
from .._guard.report.publish import tell
from .._guard.report.results import Note, ScopeResult
from .._guard.watch.handlers import may_mask
from . import exchange
from .answer.cut_off import to_your_handlers
from .answer.diagnosis import diagnose
from .answer.doctor_text import render
from .answer.process import Process
from .inside.capture import Capture
from .inside.inquiries import doctor_state
from .inside.setters import Setters, record_and_owners


def answer(options: Options) -> list[str]:
    """Return the lines. With no guard, the hooks are on only while it looks."""
    user = object()
    try:
        if not GUARD.hold(user) or not GUARD.pipeline:
            raise RuntimeError("this Python's logging cannot be watched")
        GUARD.pipeline.checkpoint(get_frame())
        return _answer(GUARD.pipeline, options)
    finally:
        GUARD.release(user)


def _answer(pipeline: Pipeline, options: Options) -> list[str]:
    process = Process("0", moment=0)
    process.raw_state = exchange.compress(to_json(doctor_state(options))).encode()
    diagnosis = diagnose([process])
    heading, *lines = render(diagnosis, with_calls=False, with_tree=True)
    is_foreign = _who_set(options)
    changed = changed_settings(pipeline.snapshot, is_foreign)
    if changed and not diagnosis.problems and hasattr(sys, "ps1"):
        heading = "logguard: logging has been changed"  # which is no all-clear
    if is_root_ordinary(is_foreign):
        lines += ["", "Root's set-up is taken as yours. If it is not, use force=True."]
    if GUARD.mode == "off":
        lines += ["", "To see which line set each, call logguard.install() first."]
    return [heading, *_on_changes(changed), *lines]


def say_too_late(loggers: list[logging.Logger], options: Options) -> None:
    """Say that `protect` has come after these loggers were set up, and what to do."""
    capture = Capture(Setters(None))
    code = to_your_handlers(capture.tree, list(map(capture.add, loggers)))
    is_safe = not any(may_mask(one) for logger in loggers for one in logger.handlers)
    details = ["restart, and call install() before the library's import"]
    if code and is_safe:
        details += ["or send its records to the handlers on root, with", f"    {code}"]
    names = listed([logger.name for logger in loggers])
    text = f"it is too late to protect {names}, which is set up already"
    note = Note(text, tuple(details))
    tell(ScopeResult(None, sys.stderr, options, [], [note]))


def _who_set(options: Options) -> IsForeign:
    setters = Setters(*record_and_owners(options))

    def is_foreign(subject: object, key: Any, member: object) -> bool | None:
        setter = setters.of(subject, key, member)
        return None if setter is None else setter["remedy"] is not None

    return is_foreign


def _on_changes(changed: list[str]) -> list[str]:
    if not changed:
        return []
    lines = ["", "Changed, and not seen to be by you", f"  {', '.join(changed)}"]
    code = mending_line(changed)
    if code:
        lines += ["  if that was not you, mend it now with", f"      {code}"]
    if "root.handlers" in changed:
        lines += ["  and give that basicConfig() your own level and format"]
    return lines
