"""The user's own basicConfig(), written out again with force=True."""

from __future__ import annotations

import ast
import functools

from ..._base.frames import raise_if_programs
from ..._guard.record.origins import Frame
from ..._guard.report.places import source_lines


@functools.lru_cache(maxsize=64)  # as logging's state is read again after each change
def forced_call(frame: Frame, more: str = "", is_repeat: bool = False) -> str | None:
    """Return the call at a frame's line, on one line and with `more` arguments.

    A repeat is for another place in the program. So it must not need the variables of
    this one, or empty the file that the first call has written.
    """
    call = _call_at(frame)
    if not call:
        return None
    names = {node.id for node in ast.walk(call) if isinstance(node, ast.Name)}
    is_main = (frame.module, frame.function) == ("__main__", "<module>")
    if is_repeat and not is_main and not names <= {"logging", "sys"}:
        return None
    left_out = ("force", "filemode") if is_repeat else ("force",)
    given = [ast.unparse(one) for one in call.keywords if one.arg not in left_out]
    arguments = ", ".join(filter(None, [*given, "force=True", more]))
    return f"{ast.unparse(call.func)}({arguments})"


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
