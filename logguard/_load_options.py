"""Reads options from arguments, then the environment, then pyproject.toml."""

from __future__ import annotations

import os

from ._base.paths import INHERITED_FILE
from ._config.options import LISTS, Options, invalid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import Any

    from ._config.options import EntryPoint

_MODES = {
    "warn": "warn",
    "defend": "defend",
    "revert": "revert",
    "strict": "strict",
    "raise": "strict",
    "off": "off",
    "1": "warn",
    "true": "warn",
    "on": "warn",
    "0": "off",
    "false": "off",
}
_YES = ("1", "true", "on", "yes")
_NO = ("0", "false", "off", "no")
_FILE_KEYS = ("mode", *LISTS, "quiet")


class _Given:
    """One value for one option. `base` is the folder that its paths start from."""

    def __init__(self, key: str, value: object, source: str, base: str | None) -> None:
        self.key = key
        self.value = value
        self.source = source
        self.base = base

    def word(self) -> str:
        return self.value.strip().lower() if isinstance(self.value, str) else ""


def load(
    entry_point: EntryPoint,
    arguments: Mapping[str, object],
    environ: Mapping[str, str],
    cwd: str | None,
    *,
    with_file: bool = True,
    complain: Callable[[str], None] | None = None,
) -> Options:
    """Return the options. An argument of None counts as not given.

    A bad option raises ValueError. With `complain`, that is told of it instead,
    and the option or the entry is skipped.
    """
    arguments = {key: value for key, value in arguments.items() if value is not None}
    values: dict[str, Any] = {
        "entry_point": entry_point,
        "cwd": cwd,
        "arguments": frozenset(arguments),
    }
    errors: list[ValueError] = []
    given: list[_Given] = []  # the weakest source comes first
    if with_file:
        try:
            given += _from_file(cwd, environ.get(INHERITED_FILE), values)
        except ValueError as error:
            errors.append(error)
    given += _from_environment(environ, arguments, cwd)
    for key, value in arguments.items():
        given.append(_Given(key, value, entry_point.argument.format(key), cwd))

    for item in given:
        try:
            _take(item, values, errors)
        except ValueError as error:
            errors.append(error)
    if errors and values.get("mode") == "revert":
        values["mode"] = "defend"  # what was skipped may have kept a needed change
    options = Options(**values)
    for mistake in errors:
        if not complain:
            raise mistake
        complain(f"{mistake}; skipped, and the mode is {options.mode}")
    return options


def _from_file(
    cwd: str | None, inherited: str | None, values: dict[str, Any]
) -> Iterator[_Given]:
    from ._config import pyproject

    found = pyproject.find(cwd, inherited)
    if not found:
        return
    values["pyproject"] = found.path
    values["project"] = found.project
    for spelling, value in (found.table or {}).items():
        key = spelling.replace("-", "_")
        source = f"{spelling} under {found.heading} in {found.path}"
        known = key if key in _FILE_KEYS else ""
        yield _Given(known, value, source, found.folder)


def _from_environment(
    environ: Mapping[str, str], arguments: Mapping[str, object], cwd: str | None
) -> Iterator[_Given]:
    variables = {key: f"LOGGUARD_{key.upper()}" for key in (*_FILE_KEYS, "debug")}
    variables |= {"mode": "LOGGUARD", "journal": "LOGGUARD_REPORT"}
    for key, variable in variables.items():
        is_overruled = key not in LISTS and key in arguments
        if environ.get(variable, "").strip() and not is_overruled:
            yield _Given(key, environ[variable], variable, cwd)


def _take(given: _Given, values: dict[str, Any], errors: list[ValueError]) -> None:
    """Check one value, and put it among the others. A list's bad entries are errors."""
    key = given.key
    if key in LISTS:
        from ._parse_entries import parse

        entries = parse(key, given.value, given.source, given.base, errors)
        values[key] = values.get(key, ()) + entries
        if key == "first_party" and key in values["arguments"]:
            values["exempt"] = entries  # an argument is the last to be taken
    elif key == "mode":
        values["mode"] = _MODES.get(given.word(), "warn")
        values["mode_given"] = True
        if given.word() not in _MODES:
            raise invalid(
                given.value,
                given.source,
                "warn, revert, strict (or raise), defend or off",
            )
    elif key in ("quiet", "debug"):
        values[key] = _switch(given)
    elif key == "journal" and given.word() == "-":
        values["as_json"] = True
    elif key == "journal":
        folder = os.path.expanduser(str(given.value).strip())
        values[key] = os.path.join(given.base or "", folder)
    elif key == "on_finding":
        if not callable(given.value):
            raise invalid(given.value, given.source, "a function that takes a Finding")
        values[key] = given.value
    else:
        choices = ", ".join(_FILE_KEYS).replace("_", "-")
        raise ValueError(f"{given.source}: unknown key; use {choices}")


def _switch(given: _Given) -> bool:
    if isinstance(given.value, bool):
        return given.value
    if given.word() not in _YES + _NO:
        raise invalid(given.value, given.source, "true or false")
    return given.word() in _YES
