"""The user's own basicConfig(), written out again with force=True."""

from __future__ import annotations

import ast
import functools
import sys

from ..._base.frames import is_a, raise_if_programs
from ..._guard.record.origins import Frame
from ..._guard.report.places import source_lines
from ..._guard.watch.handlers import drops_records


def forced_call(frame: Frame, more: str = "") -> str | None:
    """Return the call at a frame's line, on one line and with `more` arguments."""
    call = _call_at(frame)
    if not call or any(keyword.arg is None for keyword in call.keywords):
        return None  # `**options` may have a force of its own
    given = [ast.unparse(one) for one in call.keywords if one.arg != "force"]
    arguments = ", ".join(filter(None, [*given, "force=True", more]))
    return f"{ast.unparse(call.func)}({arguments})"


def repeated_call(frame: Frame, is_for_main: bool) -> str | None:
    """Return the same for a later place in the program, if it is safe there.

    It must not need a variable that is out of reach, bring back a handler that is
    closed for good, or empty the file that the first call has written.
    """
    call, code = _call_at(frame), forced_call(frame)
    if not call or not code:
        return None
    names = {node.id for node in ast.walk(call) if isinstance(node, ast.Name)}
    is_in_main = (frame.module, frame.function) == ("__main__", "<module>")
    if not names <= {"logging", "sys"} and not (is_in_main and is_for_main):
        return None
    if any(map(_has_dead_handler, map(vars(sys.modules["__main__"]).get, names))):
        return None
    return code.replace("'w'", "'a'").replace("'w+'", "'a'")


def _has_dead_handler(value: object) -> bool:
    members = value if isinstance(value, (list, tuple)) else [value]
    return any(is_a(one, "Handler") and drops_records(one) for one in members)


@functools.lru_cache(maxsize=64)  # as logging's state is read again after each change
def _call_at(frame: Frame) -> ast.Call | None:
    try:
        module = ast.parse("\n".join(source_lines(frame.module, frame.file)))
    except Exception as error:  # the source is gone, or has changed
        raise_if_programs(error)
        return None
    for node in ast.walk(module):
        if not isinstance(node, ast.Call):
            continue
        is_at_line = node.lineno <= (frame.line or 0) <= (node.end_lineno or 0)
        if is_at_line and ast.unparse(node.func).rpartition(".")[2] == "basicConfig":
            return node
    return None
