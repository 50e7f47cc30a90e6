"""What the command line and the environment say about which program this is."""

from __future__ import annotations

import functools
import itertools
import os
import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from .._libraries.catalog import BY_NAME
from .._paths import upward
from .packages import locate

_VARIABLES = ("DJANGO_SETTINGS_MODULE", "CELERY_APP", "FLASK_APP")
_TARGET = re.compile(r"(?:--?[\w-]+=)?([\w.]+):([^\W\d][\w.]*)(\(.*\))?")


class Application(NamedTuple):
    modules: frozenset[str]  # each makes its package the application's
    command: str  # which may be a console script
    folders: tuple[str, ...]  # where its script is


def identify(cwd: str | None) -> Application:
    """Asked anew each time: runpy, multiprocessing and manage.py all change the answer as they run."""
    main = getattr(sys.modules.get("__main__"), "__dict__", {})
    return _from(
        tuple(map(str, getattr(sys, "argv", None) or [""])),
        tuple(os.environ.get(name, "") for name in _VARIABLES),
        getattr(main.get("__spec__"), "name", None),
        main.get("__file__"),
        cwd,
    )


@functools.lru_cache(maxsize=1)
def _from(
    argv: tuple[str, ...],
    variables: tuple[str, ...],
    name: str | None,
    file: str | None,
    cwd: str | None,
) -> Application:
    paths = [
        os.path.normpath(os.path.join(cwd or "", path))
        for path in (argv[0], file)
        if path
    ]
    scripts = [
        path
        for script in paths
        if os.path.exists(script)
        for path in (script, os.path.realpath(script))
    ]
    modules = [
        name,
        *_run_with_m(),
        *map(_package_around, scripts),
        *map(_module, [*variables, *_named(argv), *_named(sys.orig_argv)]),
    ]
    command = re.sub(r"(-script\.pyw?|\.exe)$", "", os.path.basename(argv[0]))
    folders = [
        script if os.path.isdir(script) else os.path.dirname(script)
        for script in scripts
    ]
    return Application(
        frozenset(filter(None, modules)), command, tuple(dict.fromkeys(folders))
    )


def _run_with_m() -> list[str]:
    """While `-m pkg.mod` imports `pkg`, only the interpreter's own arguments name it."""
    arguments, program, modules = iter(sys.orig_argv[1:]), "", []
    for argument in arguments:
        if argument == "--check-hash-based-pycs":
            next(arguments, None)
        elif option := re.fullmatch(r"-[a-zA-Z]*?([cmWX])(.*)", argument, re.DOTALL):
            value = option.group(2) or next(arguments, "")
            if option.group(1) in "cm":
                modules = [program := value] if option.group(1) == "m" else []
                break
        elif not argument.startswith("-") or argument in ("-", "--"):
            program = argument
            break
    # A runner, as in `coverage run -m pkg`, has a -m of its own. To pytest it means markers.
    rest = list(arguments)
    if (
        program
        and not program.endswith((".py", "pytest", "py.test"))
        and "-m" in rest[:-1]
    ):
        modules.append(rest[rest.index("-m") + 1])
    return modules


def _package_around(script: str) -> str | None:
    names = [os.path.splitext(os.path.basename(script))[0]]
    for folder in upward(os.path.dirname(script)):
        if not os.path.isfile(os.path.join(folder, "__init__.py")):
            break
        names.insert(0, os.path.basename(folder))
    # A folder between it and its sys.path entry is a namespace package, or has no __init__.py of its own.
    for entry in sys.path[1:]:
        if (
            isinstance(entry, str)
            and entry.endswith("-packages")
            and script.startswith(entry + os.sep)
        ):
            names = os.path.splitext(script[len(entry) + 1 :])[0].split(os.sep)
    return locate(".".join(names), script)[0] if len(names) > 1 else None


def _named(argv: Sequence[str]) -> list[str]:
    found = []
    for previous, argument in itertools.pairwise(argv):
        if previous in ("-A", "--app"):
            found.append(argument)
        elif option := re.fullmatch(r"(?:-A|--app=)(.+)", argument):
            found.append(option.group(1))
        elif (target := _TARGET.fullmatch(argument)) and target.group(2) not in BY_NAME:
            found.append(target.group(1))
    return found


def _module(target: str) -> str:
    """Flask also takes a path."""
    path = re.sub(r":[^/\\]*$", "", target.strip()).removesuffix(".py")
    return (
        _package_around(os.path.abspath(path + ".py")) or os.path.basename(path)
        if os.sep in path
        else path
    )
