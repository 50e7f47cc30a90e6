"""Options: arguments, then the environment, then pyproject.toml. Every way in reads them here."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import Any

    from ._findings import Finding
    from ._names import Name

    Entry = tuple[str, object, str, str | None]  # an option, its value, its source, and what paths start from

MODES = {
    **{mode: mode for mode in ("warn", "revert", "strict", "off")},
    "raise": "strict",
    "1": "warn",
    "true": "warn",
    "on": "warn",
    "0": "off",
    "false": "off",
}
_SWITCH = dict.fromkeys(("1", "true", "on", "yes"), True) | dict.fromkeys(("0", "false", "off", "no"), False)
_LISTS = ("allow", "first_party", "third_party")
_VARIABLES = {"mode": "LOGGUARD", **{key: f"LOGGUARD_{key.upper()}" for key in (*_LISTS, "quiet")}}


class Options:
    """`way` is how the guard was started, and `cwd` the working directory at that time."""

    mode = "warn"
    mode_given = False
    allow: tuple[Name, ...] = ()
    first_party: tuple[Name, ...] = ()
    third_party: tuple[Name, ...] = ()
    quiet = False
    on_finding: Callable[[Finding], object] | None = None
    journal: str | None = None
    pyproject: str | None = None
    project: str | None = None  # the name that pyproject.toml gives it
    callers: tuple[str, ...] = ()  # the module that called install()
    exempt: tuple[Name, ...] = ()  # a block's own `first_party`, which alone is silent inside it
    presumes = True  # whether the project's files are taken as the application's
    sidelined: frozenset[str] = frozenset()  # known offenders, kept from masking other modules

    def __init__(self, way: str, cwd: str | None) -> None:
        self.way, self.cwd = way, cwd
        self.tests: set[str] = set()  # paths and file names

    @property
    def undoes(self) -> bool:
        return self.mode in ("revert", "strict")

    def add_lists(self, other: Options) -> None:
        for key in *_LISTS, "callers":
            setattr(self, key, tuple(dict.fromkeys(getattr(self, key) + getattr(other, key))))


def load(
    way: str,
    arguments: Mapping[str, object],
    environ: Mapping[str, str],
    cwd: str | None,
    *,
    with_file: bool = True,
    complain: Callable[[ValueError], None] | None = None,
) -> Options:
    """Raises ValueError for a bad option. With `complain`, calls that, skips the option and only warns."""
    options, broken = Options(way, cwd), False
    entries: list[Entry] = []

    def attempt(step: Callable[..., object], *args: Any) -> None:
        nonlocal broken
        try:
            step(*args)
        except ValueError as error:
            if not complain:
                raise
            complain(error)
            broken = True

    if with_file:
        attempt(entries.extend, _from_file(options))
    for key, variable in _VARIABLES.items():
        overruled = key not in _LISTS and arguments.get(key) is not None
        if environ.get(variable, "").strip() and not overruled:
            entries.append((key, environ[variable], variable, cwd))
    label = {"pytest": "--logguard", "run": "--mode"}.get(way)
    entries += [(k, v, label or f"{way}({k}=...)", cwd) for k, v in arguments.items() if v is not None]
    for entry in entries:
        attempt(_set, options, *entry)
    if folder := environ.get("LOGGUARD_REPORT", "").strip():
        options.journal = os.path.join(cwd or "", os.path.expanduser(folder))
    if broken:
        options.mode = "warn"
    return options


def working_directory() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None


def _from_file(options: Options) -> Iterator[Entry]:
    from ._pyproject import nearest, read

    if path := nearest(options.cwd):
        options.pyproject = path
        options.project, table = read(path)
        for key, value in table.items():
            yield (
                key.replace("-", "_"),
                value,
                f"{key} under [tool.logguard] in {path}",
                os.path.dirname(path),
            )


def _set(options: Options, key: str, value: object, source: str, base: str | None) -> None:
    if key == "mode":
        choices = "warn, revert, strict (or raise) or off"
        options.mode, options.mode_given = _choose(MODES, value, source, choices), True
    elif key == "quiet":
        options.quiet = value if isinstance(value, bool) else _choose(_SWITCH, value, source, "true or false")
    elif key in _LISTS:
        from ._names import parse

        setattr(options, key, getattr(options, key) + parse(value, source, base, settings=key == "allow"))
    elif key == "on_finding" and "[tool.logguard]" not in source:
        if not callable(value):
            raise ValueError(f"{source}: {value!r} is not valid; use a function that takes a Finding")
        options.on_finding = value
    else:
        raise ValueError(f"{source}: unknown key; use {', '.join(_VARIABLES).replace('_', '-')}")


def _choose(table: Mapping[str, Any], value: object, source: str, choices: str) -> Any:
    word = value.strip().lower() if isinstance(value, str) else ""
    if word not in table:
        raise ValueError(f"{source}: {value!r} is not valid; use {choices}")
    return table[word]
