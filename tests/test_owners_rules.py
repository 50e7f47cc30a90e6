"""The rules on whose code a module is, and their order, as a table."""

import json
import sys
from pathlib import Path

import pytest

from logguard._config.entries import Name
from logguard._config.options import Options
from logguard._guard.owners import ownership
from logguard._guard.owners.application import Application
from logguard._guard.owners.ownership import Owners, Role
from logguard._guard.owners.packages import Code
from logguard._guard.process import Driver

THIRD_PARTY = Role.GUARDED, "is named in third_party"
MAIN = Role.APPLICATION, "is the main program"
FIRST_PARTY = Role.APPLICATION, "is named in first_party"
RUN = Role.APPLICATION, "is in a package that is run or launched"
INSTALLED_AND_RUN = Role.PROGRAM, RUN[1]
COMMAND = Role.PROGRAM, "provides the command being run"
SHARED = Role.APPLICATION, "is in the application's distribution"
SHARED_AND_RUN = Role.PROGRAM, SHARED[1]
INSTRUMENTATION = Role.DELIBERATE, "is instrumentation"
NAMED = Role.ASSUMED, "has the project's name"
BUILT = Role.ASSUMED, "was installed from the project"
FROZEN = Role.ASSUMED, "is frozen without any metadata"
INSTALLED = Role.GUARDED, "was installed by a package manager"
IN_PROJECT = Role.ASSUMED, "lies in the project's folder"
EDITABLE = Role.ASSUMED, "is an editable install"
OUTSIDE = Role.GUARDED, "lies outside the project"

LIB = "site-packages/lib"

# The situation, the module's folder, other facts, the role, the reason.
# fmt: off
TABLE = [
    ("third_party", "app/vendored", {"third_party": "vendored"}, *THIRD_PARTY),
    ("third_party by folder", "app/vendor/six", {"third_party": "vendor"}, *THIRD_PARTY),
    ("third_party names another", "app/vendored", {"third_party": "vendor"}, *IN_PROJECT),
    ("the main program", "away/__main__", {}, *MAIN),
    ("a worker's main program", "away/__mp_main__", {}, *MAIN),
    ("first_party", LIB, {"first_party": "lib"}, *FIRST_PARTY),
    ("first_party by distribution", LIB, {"first_party": "Lib_Kit"}, *FIRST_PARTY),
    ("first_party names a submodule", LIB, {"first_party": "lib.sub"}, *INSTALLED),
    ("a module of it is run", LIB, {"run": "lib.cli"}, *INSTALLED_AND_RUN),
    ("one that is not installed", "away/shop", {"run": "shop.cli"}, *RUN),
    ("it called install()", LIB, {"callers": ("lib.cli",)}, *RUN),
    ("a longer name is run", LIB, {"run": "library"}, *INSTALLED),
    ("a server is run", "site-packages/gunicorn", {"run": "gunicorn"}, Role.LAUNCHER, RUN[1]),
    ("its command", LIB, {"command": "kit"}, *COMMAND),
    ("another's command", "site-packages/ddtrace", {"command": "kit"}, *INSTRUMENTATION),
    ("its sister is run", LIB, {"run": "sister.cli"}, *SHARED_AND_RUN),
    ("its sister is first_party", LIB, {"first_party": "sister"}, *SHARED),
    ("instrumentation", "site-packages/ddtrace", {}, *INSTRUMENTATION),
    ("sitecustomize", "away/sitecustomize", {}, *INSTRUMENTATION),
    ("the project's distribution", LIB, {"project": "lib.kit"}, *NAMED),
    ("the project's package", "away/plugin", {"project": "plugin"}, *NAMED),
    ("only the package has that name", LIB, {"project": "lib"}, *INSTALLED),
    ("built from the project", "site-packages/built", {}, *BUILT),
    ("built from another folder", "site-packages/fetched", {}, *INSTALLED),
    ("frozen", "away/plugin", {"frozen": True}, *FROZEN),
    ("frozen with metadata", LIB, {"frozen": True}, *INSTALLED),
    ("installed", LIB, {}, *INSTALLED),
    ("in the project's environment", "app/.venv/site-packages/bare", {}, *INSTALLED),
    ("in the project", "app/helpers", {}, *IN_PROJECT),
    ("editable", "checkout/tool", {}, *EDITABLE),
    ("anywhere else", "away/plugin", {}, *OUTSIDE),

    # Two neighbouring rules fit, and the earlier decides.
    ("third_party before main", "app/__main__", {"third_party": "__main__"}, *THIRD_PARTY),
    ("main before first_party", "app/__main__", {"first_party": "__main__"}, *MAIN),
    ("first_party before run", LIB, {"first_party": "lib", "run": "lib"}, *FIRST_PARTY),
    ("run before command", LIB, {"run": "lib", "command": "kit"}, *INSTALLED_AND_RUN),
    ("command before distribution", LIB, {"command": "kit", "run": "sister"}, *COMMAND),
    ("distribution before instrumentation", "site-packages/ddtrace", {"run": "agent"}, *SHARED),
    ("instrumentation before name", "site-packages/ddtrace", {"project": "ddtrace"}, *INSTRUMENTATION),
    ("name before built", "site-packages/built", {"project": "built"}, *NAMED),
    ("name before frozen", "away/plugin", {"project": "plugin", "frozen": True}, *NAMED),
    ("frozen before installed", "site-packages/bare", {"frozen": True}, *FROZEN),
    ("installed before project", "app/target/copied", {}, *INSTALLED),
    ("project before editable", "app/packages/member", {}, *IN_PROJECT),
]
# fmt: on


def install_from(project, name, source, editable=False):
    url = {"url": source.as_uri(), "dir_info": {"editable": editable}}
    info = project.site / f"{name}-1.0.dist-info"
    project.write(info / "direct_url.json", json.dumps(url))


@pytest.fixture
def ask(project, monkeypatch):
    project.write("pyproject.toml")
    project.lib("lib", distribution="lib-kit", entry_points="[console_scripts]\nkit=x")
    project.lib("sister", distribution="lib-kit")
    project.lib("ddtrace")
    project.lib("agent", distribution="ddtrace")
    project.lib("built")
    project.lib("fetched")
    project.lib("copied", site=project.app / "target")
    install_from(project, "built", project.app)
    install_from(project, "fetched", project.root / "downloads")
    install_from(project, "tool", project.root / "checkout", editable=True)
    install_from(project, "member", project.app / "packages", editable=True)
    monkeypatch.syspath_prepend(project.site)
    monkeypatch.chdir(project.app)

    def ask(folder, run=None, command="", frozen=False, driver=Driver, **options):
        for key in {"first_party", "third_party"} & set(options):
            options[key] = (Name(options[key], str(project.app)),)
        modules = frozenset([run] if run else [])
        program = Application(modules, frozenset(), frozenset(), command, ())
        path = project.root / folder
        code = Code(path.name, str(path / "__init__.py"))
        owners = Owners(Options(cwd=str(project.app), **options), driver())
        with monkeypatch.context() as patch:
            patch.setattr(ownership, "identify", lambda cwd: program)
            patch.setattr(sys, "frozen", frozen, raising=False)
            return owners.of(code)

    return ask


@pytest.mark.parametrize("row", TABLE, ids=[row[0] for row in TABLE])
def test_whose_code(ask, row):
    _, folder, facts, role, reason = row
    assert ask(folder, **facts) == (role, reason)


@pytest.mark.parametrize("rule", ownership._RULES, ids=lambda rule: rule[0].__name__)
def test_some_row_has_another_role_without_the_rule(ask, rule, monkeypatch):
    def roles():
        return [ask(folder, **facts).role for _, folder, facts, *_ in TABLE]

    before = roles()
    others = [other for other in ownership._RULES if other is not rule]
    monkeypatch.setattr(ownership, "_RULES", others)
    assert roles() != before


class Checker(Driver):
    assumes_project_is_own = False

    def is_application_file(self, file):
        return Path(file).parent.name == "test_shop"


def test_a_driver_may_guard_what_is_only_assumed(ask):
    assert ask("app/helpers", driver=Checker) == (Role.GUARDED, "is being checked")
    assert ask("app/helpers", driver=Checker, run="helpers") == RUN


def test_a_drivers_tests_come_before_every_rule(ask):
    found = ask("app/test_shop", driver=Checker, third_party="test_shop")
    assert found == (Role.APPLICATION, "is one of the tests")


def test_the_standard_library_goes_by_file_as_well_as_name(ask):
    owners = Owners(Options(), Driver())
    assert owners.role(Code("json", json.__file__)) is Role.STDLIB
    assert ask("app/json") == IN_PROJECT
