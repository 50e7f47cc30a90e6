"""Whose code a module is. The first of `_RULES` that fits decides."""

from __future__ import annotations

import enum
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from ..._base.cached import cached_property
from ..._base.folders import in_site_packages, inside
from ..._base.frames import is_frozen, is_stdlib, top_level, within
from ..._base.paths import read_bytes, upward, working_directory
from ..._base.spelling import normal
from ..._base.unmocked import os
from ..._config.entries import Name
from . import distributions, project
from .application import Application, identify, package_around, starting_pytest
from .packages import Code, locate

if TYPE_CHECKING:
    from ..._config.options import Options
    from ..process import Driver

INSTRUMENTATION = {
    "ddtrace",
    "elasticapm",
    "instana",
    "newrelic",
    "opentelemetry",
    "sentry_sdk",
}
CUSTOMIZERS = {"sitecustomize", "usercustomize"}
_MOST_REMEMBERED = 512


class Role(enum.Enum):
    """Whose code a module is, which decides what becomes of its changes."""

    GUARDED = enum.auto()  # a library's: its changes are findings
    APPLICATION = enum.auto()  # the user wrote it
    ASSUMED = enum.auto()  # taken as the application's, with a note
    PROGRAM = enum.auto()  # installed, and the application only as it is being run
    LAUNCHER = enum.auto()  # as PROGRAM, but it runs the user's code, as gunicorn does
    DELIBERATE = enum.auto()  # instrumentation
    STDLIB = enum.auto()


class Ownership(NamedTuple):
    """A role, and the reason for it in words that follow the module's name."""

    role: Role
    reason: str


class Owners:
    """Says whose code each module is, under one set of options."""

    def __init__(self, options: Options, driver: Driver) -> None:
        self.options = options
        self.driver = driver
        self._application: Application | None = None
        self._facts: object = None  # what `_known` was decided on
        self._is_fixed = False
        self._known: dict[Code, Ownership] = {}

    def fixed(self) -> Owners:
        """Return a copy that identifies the program only once, and so is quicker."""
        copy = Owners(self.options, self.driver)
        copy._is_fixed = True
        return copy

    def of(self, code: Code) -> Ownership:
        """Return whose code a module is, and why."""
        if is_stdlib(*code):
            return Ownership(Role.STDLIB, "is in the standard library")
        if code.file and self.driver.is_application_file(code.file):
            return Ownership(Role.APPLICATION, "is one of the tests")
        application = self.application()
        if code not in self._known:
            self._known[code] = self._decide(code, application)
        return self._known[code]

    def role(self, code: Code) -> Role:
        """Return whose code a module is."""
        return self.of(code).role

    # Three questions, each of which says yes to more code than the one before.

    def is_written_by_you(self, code: Code) -> bool:
        """Return whether the user wrote a module."""
        return self.role(code) in (Role.APPLICATION, Role.ASSUMED)

    def is_yours(self, code: Code) -> bool:
        """Return whether a module's set-up is the one to protect.

        That includes an installed program that is being run.
        """
        return self.role(code) in (Role.APPLICATION, Role.ASSUMED, Role.PROGRAM)

    def is_yours_or_launchers(self, code: Code) -> bool:
        """Return whether a module is part of what is run, and so is not guarded."""
        return self.role(code) not in (Role.GUARDED, Role.DELIBERATE, Role.STDLIB)

    def is_own_package(self, code: Code) -> bool:
        """Return whether a module is the project's, though it may be guarded."""
        if is_frozen() or (code.file and self.driver.is_application_file(code.file)):
            return False
        options = self.options.replace(third_party=())
        return (
            _first_rule(_Facts(code, options, self.application())).role is Role.ASSUMED
        )

    def application(self) -> Application:
        """Return the running program. If that has changed, forget earlier answers."""
        if self._is_fixed and self._application:
            return self._application
        application = identify(self.options.cwd)
        if application.by_argument and not self._arguments_name_packages():
            application = application._replace(by_argument=frozenset())
        facts = application, application.has_launcher
        if facts != self._facts or len(self._known) > _MOST_REMEMBERED:
            self._application, self._facts = application, facts
            self._known = {}
        return application

    def named_modules(self) -> set[str]:
        """Return the modules that are known by name to be the application's."""
        return {*self.application().modules, *self.options.callers}

    def _decide(self, code: Code, application: Application) -> Ownership:
        role, reason = _first_rule(_Facts(code, self.options, application))
        if role is Role.ASSUMED and not self.driver.assumes_project_is_own:
            return Ownership(Role.GUARDED, "is being checked")
        if role is Role.APPLICATION and self._is_only_being_run(code, application):
            launches = application.has_launcher or self.driver.owns_guard
            role = Role.LAUNCHER if launches else Role.PROGRAM
        return Ownership(role, reason)

    def _is_only_being_run(self, code: Code, application: Application) -> bool:
        """Return whether a module would be guarded, were it not the main program's."""
        if not is_installed(code):
            return False
        if code.module == "__main__":
            package = package_around(code.file) if code.file else None
            if not package:
                return True
            code = Code(package, code.file)
        facts = _Facts(code, self.options, application.launched())
        return _first_rule(facts).role is Role.GUARDED

    def _arguments_name_packages(self) -> bool:
        return self.driver.arguments_name_packages and not starting_pytest()


def covering(code: Code, names: Iterable[Name]) -> list[Name]:
    """Return the entries that name a module, its distribution or its folder."""
    return [name for name in names if _covers(name, code)]


def covering_change(
    code: Code, entries: Iterable[Name], setting: str, target: str
) -> list[Name]:
    """Return the entries of `allow` or `known` that cover a module's change."""
    return [name for name in covering(code, entries) if name.fits(setting, target)]


def is_installed(code: Code) -> bool:
    """Return whether a package manager put a module, or a script, where it is."""
    if not code.file:
        return True
    if code.module == "__main__" and _is_in_scripts_folder(code.file):
        return True
    return in_site_packages(code.file) or distributions.installed(code) is not None


def _covers(name: Name, code: Code) -> bool:
    if name.names(code.module) or (code.file and name.holds(code.file)):
        return True
    distribution = distributions.find(code)
    return distribution is not None and name.names_distribution(distribution.name)


def _is_in_scripts_folder(file: str) -> bool:
    folder = os.path.dirname(file)
    if os.path.basename(folder) not in ("bin", "Scripts"):
        return False
    pythons = (os.path.join(folder, name) for name in ("python3", "python.exe"))
    return any(map(os.path.exists, pythons))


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

    @cached_property
    def starts(self) -> list[str]:
        """Return the folders from which the project is looked for."""
        folders = *self.application.folders, self.options.cwd, working_directory()
        return list(filter(None, folders))

    def code_named(self, name: str) -> Code:
        return self.application.code_named(name, project.folders(self.starts))


def _in_third_party(facts: _Facts) -> bool:
    return bool(covering(facts.code, facts.options.third_party))


def _is_main(facts: _Facts) -> bool:
    return facts.module in ("__main__", "__mp_main__")


def _in_first_party(facts: _Facts) -> bool:
    return bool(covering(facts.code, facts.options.first_party))


def _is_run(facts: _Facts) -> bool:
    names = [name for name in facts.named if within(name, facts.package)]
    return any(_is_same_package(facts, facts.code_named(name)) for name in names)


def _is_same_package(facts: _Facts, run: Code) -> bool:
    """Tell the package that is run from an installed one that only has its name."""
    distribution = distributions.installed(facts.code)
    if not distribution or is_installed(run):
        return True
    # A script may run from a checkout, and import an installed copy of its package.
    return distribution.is_named_after(run.module) or distribution.holds(run.module)


def _provides_the_command(facts: _Facts) -> bool:
    distribution = facts.distribution
    if not distribution:
        return False
    application = facts.application
    is_entry_point = application.command in distribution.commands
    if not is_entry_point and not any(
        map(distribution.has_script, application.scripts)
    ):
        return False
    if os.path.basename(application.main_file or "") != application.command:
        return True  # a zipapp, or a wrapper such as `poetry run`
    # A script of the user's may only have the same name as the command.
    return any(
        _is_installed_beside(script, facts.file) for script in application.scripts
    )


def _is_installed_beside(script: str, file: str | None) -> bool:
    """Return whether a script is, or is a copy of, the one installed with a file."""
    if _is_in_scripts_folder(script):
        return True
    # After `pip install --user`, `--prefix` or `--target`, no Python lies beside it.
    for prefix in upward(file):
        for folder in "bin", "sbin", "Scripts":
            installed = os.path.join(prefix, folder, os.path.basename(script))
            if os.path.isfile(installed):
                return os.path.isfile(script) and _is_copy(installed, script)
    return False


def _is_copy(first: str, second: str) -> bool:
    is_same_size = os.path.getsize(first) == os.path.getsize(second)
    return is_same_size and read_bytes(first) == read_bytes(second)


def _shares_a_distribution(facts: _Facts) -> bool:
    # `first_party = ["lib.sub"]` speaks of one module, and not of its package.
    listed = [name.text for name in facts.options.first_party if "." not in name.text]
    distribution = facts.distribution
    if not distribution:
        return False
    for name in filter(distribution.provides, [*facts.named, *listed]):
        # Many wheels ship a stray `tests` or `scripts` package, so the file decides.
        code = facts.code_named(name)
        owner = distributions.find(code) if code.file else distribution
        if owner and owner.name == distribution.name:
            return True
        if distribution.is_named_after(name):
            return True
    return False


def _is_instrumentation(facts: _Facts) -> bool:
    return top_level(facts.module) in INSTRUMENTATION | CUSTOMIZERS


def _is_the_named_project(facts: _Facts) -> bool:
    name = facts.distribution.name if facts.distribution else facts.package
    cwd = facts.options.cwd
    named = facts.options.project or (cwd and project.setuptools_name(cwd))
    return bool(named) and normal(name) == normal(named or "")


def _is_built_from_the_project(facts: _Facts) -> bool:
    source = facts.distribution.source if facts.distribution else None
    return source is not None and project.is_source(source, facts.package, facts.starts)


def _is_frozen_without_metadata(facts: _Facts) -> bool:
    return is_frozen() and not facts.distribution


def _is_installed(facts: _Facts) -> bool:
    return is_installed(facts.code)


def _is_in_the_project(facts: _Facts) -> bool:
    folders = project.folders(facts.starts)
    return any(inside(facts.file or "", folder) for folder in folders)


def _is_editable(facts: _Facts) -> bool:
    return distributions.editable(facts.file) is not None


_RULES = (
    (_in_third_party, Role.GUARDED, "is named in third_party"),
    (_is_main, Role.APPLICATION, "is the main program"),
    (_in_first_party, Role.APPLICATION, "is named in first_party"),
    (_is_run, Role.APPLICATION, "is in a package that is run or launched"),
    (_provides_the_command, Role.APPLICATION, "provides the command being run"),
    (_shares_a_distribution, Role.APPLICATION, "is in the application's distribution"),
    (_is_instrumentation, Role.DELIBERATE, "is instrumentation"),
    (_is_the_named_project, Role.ASSUMED, "has the project's name"),
    (_is_built_from_the_project, Role.ASSUMED, "was installed from the project"),
    (_is_frozen_without_metadata, Role.ASSUMED, "is frozen without any metadata"),
    (_is_installed, Role.GUARDED, "was installed by a package manager"),
    (_is_in_the_project, Role.ASSUMED, "lies in the project's folder"),
    (_is_editable, Role.ASSUMED, "is an editable install"),
)


def _first_rule(facts: _Facts) -> Ownership:
    for fits, role, reason in _RULES:
        if fits(facts):
            return Ownership(role, reason)
    return Ownership(Role.GUARDED, "lies outside the project")
