"""Whose code a module is. The first of `_RULES` that fits decides."""

from __future__ import annotations

import enum
import functools
import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from .._config.names import Name, normal
from .._decisions import Code
from .._frames import is_stdlib, top_level, within
from .._paths import in_site_packages, inside, upward, working_directory
from . import distributions
from .application import Application, identify
from .packages import locate

if TYPE_CHECKING:
    from .._config.options import Options
    from .._host import Host

INSTRUMENTATION = {"ddtrace", "sentry_sdk", "opentelemetry", "newrelic", "elasticapm"}
CUSTOMIZERS = {"sitecustomize", "usercustomize"}
_MOST_REMEMBERED = 512


class Role(enum.Enum):
    """What a module is to the guard."""

    GUARDED = enum.auto()
    APPLICATION = enum.auto()
    PRESUMED = enum.auto()  # taken as the application's, with a note
    DELIBERATE = enum.auto()  # instrumentation
    STDLIB = enum.auto()


class Ownership(NamedTuple):
    """A role, and the reason for it in words that follow the module's name."""

    role: Role
    reason: str


class Owners:
    """Says whose code each module is, under one set of options."""

    def __init__(self, options: Options, host: Host) -> None:
        self.options = options
        self.host = host
        self._application: Application | None = None
        self._known: dict[Code, Ownership] = {}

    def of(self, code: Code) -> Ownership:
        """Return whose code a module is, and why."""
        if is_stdlib(*code):
            return Ownership(Role.STDLIB, "is in the standard library")
        if code.file and self.host.is_applications(code.file):
            return Ownership(Role.APPLICATION, "is one of the tests")
        application = self.application()
        if code not in self._known:
            ownership = _decide(_Facts(code, self.options, application))
            if ownership.role is Role.PRESUMED and not self.host.presumes:
                ownership = Ownership(Role.GUARDED, "is being checked")
            self._known[code] = ownership
        return self._known[code]

    def role(self, code: Code) -> Role:
        """Return whose code a module is."""
        return self.of(code).role

    def is_ours(self, code: Code) -> bool:
        """Return whether a module is the application's, or is taken to be."""
        return self.role(code) in (Role.APPLICATION, Role.PRESUMED)

    def application(self) -> Application:
        """Return what is known of the program now, and forget what that outdates."""
        application = identify(self.options.cwd)
        if application != self._application or len(self._known) > _MOST_REMEMBERED:
            self._application = application
            self._known = {}
        return application

    def named_modules(self) -> set[str]:
        """Return the modules that are known by name to be the application's."""
        return {*self.application().modules, *self.options.callers}


def covering(code: Code, names: Iterable[Name]) -> list[Name]:
    """Return the entries that name a module or its folder."""
    return [
        name
        for name in names
        if name.names(code.module) or (code.file and name.holds(code.file))
    ]


class _Facts:
    """What the rules may ask about one module."""

    def __init__(self, code: Code, options: Options, application: Application) -> None:
        self.module = code.module
        self.file = None
        if code.file and not code.file.startswith("<"):
            self.file = os.path.join(working_directory() or "", code.file)
        self.code = Code(self.module, self.file)
        self.package = locate(*self.code).package
        self.options = options
        self.application = application
        self.named = {*application.modules, *options.callers}

    @cached_property
    def distribution(self) -> distributions.Distribution | None:
        return distributions.find(self.code)


def _in_third_party(facts: _Facts) -> bool:
    return bool(covering(facts.code, facts.options.third_party))


def _is_main(facts: _Facts) -> bool:
    return facts.module in ("__main__", "__mp_main__")


def _in_first_party(facts: _Facts) -> bool:
    return bool(covering(facts.code, facts.options.first_party))


def _is_run(facts: _Facts) -> bool:
    return any(within(name, facts.package) for name in facts.named)


def _provides_the_command(facts: _Facts) -> bool:
    distribution = facts.distribution
    return (
        distribution is not None and facts.application.command in distribution.commands
    )


def _shares_a_distribution(facts: _Facts) -> bool:
    # `first_party = ["lib.sub"]` speaks of one module, and not of its package.
    listed = [name.text for name in facts.options.first_party if "." not in name.text]
    distribution = facts.distribution
    if not distribution:
        return False
    return any(map(distribution.provides, [*facts.named, *listed]))


def _is_instrumentation(facts: _Facts) -> bool:
    return top_level(facts.module) in INSTRUMENTATION | CUSTOMIZERS


def _is_the_named_project(facts: _Facts) -> bool:
    name = facts.distribution.name if facts.distribution else facts.package
    return normal(name) == normal(facts.options.project or "")


def _is_installed(facts: _Facts) -> bool:
    if not facts.file or in_site_packages(facts.file):
        return True
    return distributions.installed(facts.code) is not None


def _is_in_the_project(facts: _Facts) -> bool:
    starts = *facts.application.folders, facts.options.cwd, working_directory()
    folders = {_project_around(start) for start in starts if start}
    return any(inside(facts.file or "", folder) for folder in folders)


def _is_editable(facts: _Facts) -> bool:
    return distributions.editable(facts.file) is not None


_RULES = (
    (_in_third_party, Role.GUARDED, "is named in third_party"),
    (_is_main, Role.APPLICATION, "is the main program"),
    (_in_first_party, Role.APPLICATION, "is named in first_party"),
    (_is_run, Role.APPLICATION, "is in the package that is being run"),
    (_provides_the_command, Role.APPLICATION, "provides the command being run"),
    (_shares_a_distribution, Role.APPLICATION, "is in the application's distribution"),
    (_is_instrumentation, Role.DELIBERATE, "is instrumentation"),
    (_is_the_named_project, Role.PRESUMED, "is the project that pyproject.toml names"),
    (_is_installed, Role.GUARDED, "was installed by a package manager"),
    (_is_in_the_project, Role.PRESUMED, "lies in the project's folder"),
    (_is_editable, Role.PRESUMED, "is an editable install"),
)


def _decide(facts: _Facts) -> Ownership:
    for fits, role, reason in _RULES:
        if fits(facts):
            return Ownership(role, reason)
    return Ownership(Role.GUARDED, "lies outside the project")


@functools.lru_cache(maxsize=16)
def _project_around(start: str) -> str:
    """Return the nearest folder with pyproject.toml or .git, or else the start."""
    for folder in upward(start):
        marks = (os.path.join(folder, mark) for mark in ("pyproject.toml", ".git"))
        if any(map(os.path.exists, marks)):
            return folder
    return start
