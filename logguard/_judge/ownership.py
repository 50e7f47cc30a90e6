"""Whose code it is."""

from __future__ import annotations

import enum
import functools
import os
import weakref

from .._config import Options, working_directory
from .._names import covered, in_site_packages, inside, normal
from .._pyproject import upward
from .._stack import is_stdlib, within
from . import distributions
from .application import Application, identify
from .distributions import locate

_INSTRUMENTATION = {"ddtrace", "sentry_sdk", "opentelemetry", "newrelic", "elasticapm"}
CUSTOMIZERS = {"sitecustomize", "usercustomize"}


class Role(enum.Enum):
    GUARDED = enum.auto()
    APPLICATION = enum.auto()
    PRESUMED = enum.auto()  # taken as the application's, with a note
    DELIBERATE = enum.auto()
    STDLIB = enum.auto()


OURS = Role.APPLICATION, Role.PRESUMED
_cache: weakref.WeakKeyDictionary[Options, tuple[object, dict[tuple[str, str | None], Role]]]
_cache = weakref.WeakKeyDictionary()


def role_of(module: str, file: str | None, options: Options) -> Role:
    application = identify(options.cwd)
    basis = application, len(options.tests), options.first_party, options.third_party, options.callers
    known = _cache.get(options)
    if known is None or known[0] != basis or len(known[1]) > 512:
        known = _cache[options] = basis, {}
    if (module, file) not in known[1]:
        path = None if not file or file.startswith("<") else os.path.join(working_directory() or "", file)
        stdlib = bool(file and is_stdlib(file))
        role = Role.STDLIB if stdlib else _decide(module, path, options, application)
        known[1][module, file] = Role.GUARDED if role is Role.PRESUMED and not options.presumes else role
    return known[1][module, file]


def _decide(module: str, file: str | None, options: Options, application: Application) -> Role:
    """The first rule that fits decides."""
    if file and options.tests and not options.tests.isdisjoint([file, os.path.basename(file)]):
        return Role.APPLICATION
    if covered(module, file, options.third_party):
        return Role.GUARDED
    if module in ("__main__", "__mp_main__") or covered(module, file, options.first_party):
        return Role.APPLICATION
    package, distribution = locate(module, file)[0], distributions.find(module, file)
    named = packages(options, application)
    if any(within(name, package) for name in named):
        return Role.APPLICATION
    whole = [*named, *(name.text for name in options.first_party)]
    if distribution and (
        application.command in distribution.scripts or _holds_any(distribution, whole, named)
    ):
        return Role.APPLICATION
    if module.partition(".")[0] in _INSTRUMENTATION | CUSTOMIZERS:
        return Role.DELIBERATE
    if options.project and normal(options.project) == normal(distribution.name if distribution else package):
        return Role.PRESUMED
    if not file or in_site_packages(file) or distributions.installed(module, file):
        return Role.GUARDED
    folders = {_widen(f) for f in (*application.folders, options.cwd, working_directory()) if f}
    ours = any(inside(file, folder) for folder in folders) or distributions.editable(file)
    return Role.PRESUMED if ours else Role.GUARDED


def packages(options: Options, application: Application | None = None) -> set[str]:
    """The modules that are known by name to be the application's."""
    application = application or identify(options.cwd)
    return {*application.modules, *options.callers}


def _holds_any(distribution: distributions.Distribution, names: list[str], modules: set[str]) -> bool:
    # `first_party = ["lib.sub"]` speaks of one module, not of a package.
    return any(distribution.provides(name) for name in names if name in modules or "." not in name)


@functools.lru_cache(maxsize=16)
def _widen(folder: str) -> str:
    marks = "pyproject.toml", ".git"
    return next((f for f in upward(folder) if any(os.path.exists(os.path.join(f, m)) for m in marks)), folder)


def are_kin(a: tuple[str, str | None], b: tuple[str, str | None]) -> bool:
    """Whether two modules, each with its file, are of one package or one distribution."""
    if locate(*a)[0] == locate(*b)[0]:
        return True
    distribution = distributions.installed(*a)
    return distribution is not None and distribution is distributions.installed(*b)
