"""Which program is running, by the command, the environment and the imports.

In `gunicorn shop.wsgi`, gunicorn is the launcher and shop is launched. A package is
launched if it was imported by a name worked out at run time, and either an argument
names it or a known server's loader imported it.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterable
from types import FrameType
from typing import NamedTuple

from ..._base.frames import get_frame, module_of, outward, peek, top_level, within
from ..._base.paths import upward
from ..._base.unmocked import os, re, variable
from ..watch.imports import Importer, importers
from .packages import Code, is_package, locate

_VARIABLES = (
    "DJANGO_SETTINGS_MODULE",
    "CELERY_APP",
    "CELERY_CONFIG_MODULE",
    "FLASK_APP",
)

# The end of the __main__.py that `zipapp --main` writes.
_ZIPAPP_MAIN = r"(?m)^import ([\w.]+)\n\1\.[\w.]+\(\)\n?\Z"

# By package, the functions through which a server imports the application or its
# configuration.
_LOADERS = {
    "awslambdaric": {"_get_handler"},
    "celery": {
        "_import_config_module",
        "config_from_object",
        "find_app",
        "find_related_module",
        "import_task_module",
    },
    "daphne": {"import_by_path"},
    "flask": {"locate_app"},
    "granian": {"load_module"},
    "gunicorn": {"get_config_from_module_name", "import_app"},
    "hypercorn": {"from_object", "load_application"},
    "uvicorn": {"import_from_string"},
    "waitress": {"resolve", "resolve_wsgi_app", "run"},  # 3.0.2 has only the last
}

# Other programs that run the user's code, by package or command.
_RUNNERS = {
    "accelerate",
    "coverage",
    "deepspeed",
    "django",
    "django-admin",
    "fastapi",
    "ipykernel_launcher",
    "ipython",
    "py",  # the command py.test
    "pytest",
    "streamlit",
    "torch",
    "torchrun",
}

_PYTEST_START = "_pytest.config", "_prepareconfig"

# pkg, pkg.mod, pkg.mod:attr or pkg:make(), perhaps after `name=` or a short option.
_TARGET = r"(?:[\w-]+=|-\w)?([\w.]+)(?::[^\W\d][\w.]*(?:\(.*\))?)?"


class Application(NamedTuple):
    """The running program. The package of each module here is the application's."""

    run: frozenset[str]  # the modules that were started as the program
    configured: frozenset[str]  # those that a variable names, or a server has loaded
    by_argument: frozenset[str]  # those that were launched by an argument's name
    command: str  # which may be a console script
    scripts: tuple[str, ...]  # the paths of the main program
    main_file: str | None = None  # the file that runs as __main__

    @property
    def modules(self) -> frozenset[str]:
        """Return all the modules that are known to be the application's."""
        return self.run | self.configured | self.by_argument

    @property
    def has_launcher(self) -> bool:
        """Return whether the main program only runs the user's, as a server does."""
        # A variable may be set for a whole image, and mean nothing to this program.
        if self.by_argument or any(name in sys.modules for name in self.configured):
            return True
        return any(map(is_launcher, [self.command, *self.run]))

    def launched(self) -> Application:
        """Return only what the main program runs. A launcher may run a launcher."""
        modules = frozenset(name for name in self.by_argument if not is_launcher(name))
        return Application(frozenset(), self.configured, modules, "", ())

    @property
    def folders(self) -> list[str]:
        """Return where the main program lies."""
        return [
            path if os.path.isdir(path) else os.path.dirname(path)
            for path in self.scripts
        ]

    def code_named(self, name: str, folders: Iterable[str]) -> Code:
        """Return the code that a name, such as `tests.settings`, stands for here.

        A library may have installed a package of the same name. What is not imported
        yet is looked for in the folders. If it is not there either, it has no file.
        """
        for script in self.scripts:
            module = _module_at(script)
            if "." in module and within(module, name):
                return Code(module, script)
        module = name
        while module:
            file = peek(sys.modules.get(module), "__file__")
            if isinstance(file, str):
                return Code(module, file)
            module = module.rpartition(".")[0]
        package = top_level(name)
        for folder in folders:
            if is_package(os.path.join(folder, package)):
                return Code(package, os.path.join(folder, package, "__init__.py"))
        return Code(name, None)


class _Clues(NamedTuple):
    argv: tuple[str, ...]
    variables: tuple[str, ...]
    main_name: str | None
    main_file: str | None
    cwd: str | None
    importer_count: int  # only to outdate the cache


def identify(cwd: str | None) -> Application:
    """Return the program. runpy, multiprocessing and servers change it as they run."""
    main = getattr(sys.modules.get("__main__"), "__dict__", {})
    arguments = getattr(sys, "argv", [])
    is_usable = isinstance(arguments, (list, tuple)) and arguments
    clues = _Clues(
        argv=tuple(map(str, arguments)) if is_usable else ("",),
        variables=tuple(map(variable, _VARIABLES)),
        main_name=getattr(main.get("__spec__"), "name", None),
        main_file=main.get("__file__"),
        cwd=cwd,
        importer_count=len(importers),
    )
    return _identify(clues)


@functools.lru_cache(maxsize=1)
def _identify(clues: _Clues) -> Application:
    scripts = _scripts(clues)
    with_m = _run_with_m(clues.argv)
    run = [clues.main_name, with_m, _zipapp_entry()]
    run += map(package_around, scripts)
    configured = {_module_in(value) for value in clues.variables if value.strip()}
    known_importers = importers.copy()
    # A program may have edited sys.argv, and a worker has its parent's only there.
    arguments = [*clues.argv[1:], *sys.orig_argv[1:]]
    # In `python -m shop`, an argument names shop, but that is the main program itself.
    named = by_argument(known_importers, arguments)
    launched = [module for module in named if not within(with_m or "", module)]
    return Application(
        run=frozenset(filter(None, run)),
        configured=frozenset(configured | by_loader(known_importers)),
        by_argument=frozenset(launched),
        command=_command(clues.argv[0]),
        scripts=scripts,
        main_file=clues.main_file,
    )


def _scripts(clues: _Clues) -> tuple[str, ...]:
    scripts = []
    for name in filter(None, [clues.argv[0], clues.main_file]):
        path = os.path.normpath(os.path.join(clues.cwd or "", name))
        if os.path.exists(path):
            scripts += [path, os.path.realpath(path)]
    return tuple(dict.fromkeys(scripts))


def _command(path: str) -> str:
    """Return a command's name, without what Windows adds to a console script's."""
    name = os.path.basename(path).removesuffix(".exe")
    return name.removesuffix("-script.py").removesuffix("-script.pyw")


def _run_with_m(argv: tuple[str, ...]) -> str | None:
    """Return the module after the interpreter's own `-m`.

    While `-m pkg.mod` imports `pkg`, nothing else names it.
    """
    # A Windows console script is first in both lists, so any -m is the script's.
    if not sys.orig_argv or _command(sys.orig_argv[0]) == _command(argv[0]):
        return None
    arguments = iter(sys.orig_argv[1:])
    for argument in arguments:
        if argument == "--check-hash-based-pycs":
            next(arguments, None)
            continue
        if not argument.startswith("-") or argument in ("-", "--"):
            return None
        with_value = re.fullmatch(r"-[a-zA-Z]*?([cmWX])(.*)", argument, re.DOTALL)
        if not with_value:
            continue
        letter, value = with_value.group(1), with_value.group(2) or next(arguments, "")
        if letter in "cm":
            return value if letter == "m" else None
    return None


def _zipapp_entry() -> str | None:
    """Return the module whose function a zipapp runs."""
    loader = getattr(sys.modules.get("__main__"), "__loader__", None)
    if not loader or type(loader).__name__ != "zipimporter":
        return None
    match = re.search(_ZIPAPP_MAIN, loader.get_source("__main__") or "")
    return match.group(1) if match else None


def package_around(script: str) -> str | None:
    """Return the package that a script lies in."""
    module = _module_at(script)
    return locate(module, script).package if "." in module else None


def _module_at(script: str) -> str:
    """Return the name under which a script could be imported."""
    names = [os.path.splitext(os.path.basename(script))[0]]
    for folder in upward(os.path.dirname(script)):
        if not is_package(folder):
            break
        names.insert(0, os.path.basename(folder))
    # Below site-packages, a folder without __init__.py is a namespace package.
    for entry in map(str, sys.path[1:]):
        if entry.endswith("-packages") and script.startswith(entry + os.sep):
            relative = os.path.relpath(script, entry)
            names = os.path.splitext(relative)[0].split(os.sep)
    return ".".join(names)


def _module_in(value: str) -> str:
    """Return the module that a variable names. Flask also takes a path."""
    name = re.sub(r":[^/\\]*$", "", value.strip()).removesuffix(".py")
    if os.sep not in name:
        return name
    return package_around(os.path.abspath(f"{name}.py")) or os.path.basename(name)


def is_launcher(name: str) -> bool:
    """Return whether a module or a command is that of a known server or runner."""
    return top_level(name) in _LOADERS or top_level(name) in _RUNNERS


def starting_pytest() -> FrameType | None:
    """Return the frame in which pytest is loading its plugins, if it is."""
    for frame in outward(get_frame()):
        if (module_of(frame), frame.f_code.co_name) == _PYTEST_START:
            return frame
    return None


def by_loader(importers: dict[str, Importer]) -> set[str]:
    """Return the modules that a server's application loader has imported."""
    return {
        module
        for module, importer in importers.items()
        if _has_loader(importer) and _may_be_launched(module, importer)
    }


def by_argument(importers: dict[str, Importer], arguments: Iterable[str]) -> set[str]:
    """Return the modules that were imported by a name which an argument gives."""
    if not importers:
        return set()
    parts = [
        part for argument in arguments for part in {argument, *argument.split(",")}
    ]
    names = list(filter(None, map(_name_in, parts)))
    return {
        module
        for module, importer in importers.items()
        if any(within(name, module) for name in names)
        and _may_be_launched(module, importer)
    }


def _name_in(argument: str) -> str | None:
    match = re.fullmatch(_TARGET, argument)
    if not match:
        return None
    name = match.group(1)
    is_file = "." in name and os.path.isfile(name)  # such as chatty.yaml
    return None if is_file else name


def _has_loader(importer: Importer) -> bool:
    return any(
        function in _LOADERS.get(top_level(module), ())
        for module, function in importer.callers
    )


def _may_be_launched(module: str, importer: Importer) -> bool:
    """Return whether a call imported a module, and not an `import` statement."""
    if top_level(module) in _LOADERS:  # as in `gunicorn -k uvicorn.workers.Worker`
        return False
    from ..._base.bytecode import up_to

    return up_to(importer.code, importer.offset)[-1].is_call
