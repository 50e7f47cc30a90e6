"""Which packages a server or a runner has launched.

A package is launched if it was imported by a name worked out at run time, and either
an argument names it or a server's application loader imported it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from .._base.bytecode import up_to
from .._base.frames import top_level, within
from .._watch.imports import Importer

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
    "streamlit",
    "torch",
    "torchrun",
}

# pkg, pkg.mod, pkg.mod:attr or pkg:make(), perhaps after `name=` or a short option.
_TARGET = re.compile(r"(?:[\w-]+=|-\w)?([\w.]+)(?::[^\W\d][\w.]*(?:\(.*\))?)?")


def is_launcher(name: str) -> bool:
    """Return whether a module or a command is that of a known server or runner."""
    return top_level(name) in _LOADERS or top_level(name) in _RUNNERS


def by_loader(importers: dict[str, Importer]) -> set[str]:
    """Return the modules that a server's application loader has imported."""
    return {
        module
        for module, importer in importers.items()
        if _has_loader(importer) and _may_be_launched(module, importer)
    }


def by_argument(importers: dict[str, Importer], arguments: Iterable[str]) -> set[str]:
    """Return the modules that were imported by a name which an argument gives."""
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
    match = _TARGET.fullmatch(argument)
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
    if top_level(module) in _LOADERS:  # as in `gunicorn -k uvicorn.workers.Worker`
        return False
    return up_to(importer.code, importer.offset)[-1].is_call
