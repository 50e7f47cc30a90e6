"""The one-line command that shows a package's change without logguard."""

from __future__ import annotations

import keyword
import re

from ..._base.frames import top_level
from ..._findings import Finding
from ..._guard.owners.packages import locate

# What `check` does to make logging configured.
_SET_UP = "logging.basicConfig(level=logging.INFO)"
_MOST_VALUES = 3

# The expression that shows each setting, where its name does not give one.
_EXPRESSIONS = {
    "disable": "logging.root.manager.disable",
    "handler.closed": "handler._closed",
    "handler.formatter": "handler.formatter, getattr(handler.formatter, '_fmt', None)",
    "level_names": "logging.getLevelName(logging.{0}), logging.getLevelName('{0}')",
    "capture_warnings": "__import__('warnings').showwarning",
    "options": "logging.{0}",
    "logger_class": "logging.getLoggerClass(), logging.root.manager.loggerClass",
    "record_factory": "logging.getLogRecordFactory()",
    "loguru.sinks": "__import__('loguru').logger",
    "loguru.config": (
        "(core := __import__('loguru').logger._core).extra, "
        "core.patcher, core.activation_list"
    ),
    "structlog.config": "__import__('structlog').get_config()",
}


def command(imported: str, findings: list[Finding], configured: bool) -> str:
    """Return a command that prints what one module changes, before and after.

    `imported` is the module whose import led to the findings.
    It is the same for a POSIX shell and for PowerShell. It is "" if there is none.
    """
    expressions = list(dict.fromkeys(filter(None, map(_expression, findings))))
    if not expressions:
        return ""
    shown = expressions[:_MOST_VALUES]
    needs_handler = any(expression.startswith("handler") for expression in shown)
    statements = ["import logging"]
    if configured or needs_handler:
        statements.append(_SET_UP)
    if needs_handler:
        statements.append("handler = logging.root.handlers[0]")
    show = f"print({', '.join(shown)})"
    statements += [show, _import(_start(imported, findings[0])), show]
    return f'python -c "{"; ".join(statements)}"'


def _expression(finding: Finding) -> str | None:
    holder, _, attribute = finding.setting.partition(".")
    target = _spelt_out(finding.target)
    if finding.setting == "root.handlers" and finding.before == finding.after:
        return "handler in logging.root.handlers"  # its replacement looks the same
    if finding.setting in _EXPRESSIONS:
        return _EXPRESSIONS[finding.setting].format(target)
    if finding.setting == "patched":
        owner = "logging.root." if target.startswith("manager.") else "logging."
        return owner + target.removeprefix("logging.")
    subjects = {
        "root": "logging.root",
        "handler": "handler",
        "logger": f"logging.getLogger('{target}')",
    }
    return f"{subjects[holder]}.{attribute}" if holder in subjects else None


def _start(imported: str, finding: Finding) -> str:
    """Return what to import. A dependency's authors may lack the checked package."""
    if top_level(finding.module) == top_level(imported):
        return imported
    is_importable = locate(finding.module, finding.file).base is not None
    return finding.module if is_importable else imported


def _import(module: str) -> str:
    if all(map(_is_plain_name, module.split("."))):
        return f"import {module}"
    return f"__import__('{_spelt_out(module)}')"


def _is_plain_name(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name)


def _spelt_out(text: str) -> str:
    """Return a text as it can stand in a Python string that a shell has in quotes."""
    return re.sub(r"[^\w .-]", _code_point, text, flags=re.ASCII)


def _code_point(match: re.Match[str]) -> str:
    number = ord(match.group())
    return f"\\x{number:02x}" if number < 0x100 else f"\\U{number:08x}"
