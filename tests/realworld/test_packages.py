"""Twenty packages that were reported for changing logging, and ten that must be found clean."""

import re
import sys
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest
from harness import new_venv
from test_docs import ROOT, follow

import logguard

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

pytestmark = pytest.mark.realworld
PACKAGES = tomllib.loads(Path(__file__).with_name("packages.toml").read_text())
STATES = {
    "fresh": "",
    "configured": """
        logging.basicConfig(level=logging.WARNING)
        logging.getLogger("myapp")
        """,
}

# What each package must still be able to do once its change is undone.
USES = {
    "penman": "assert penman.decode('(a / alpha)').top == 'a'",
    "dynaconf": "assert dynaconf.settings.get('NOTHING', 1) == 1",
    "zipunicode": "zip_unicode.main.logger.debug('hello')",
    "pyroute2": "assert pyroute2.netlink.nlmsg()['header'] is not None",
    "pynsim": "assert pynsim.Network('net').name == 'net'",
    "metapub": """
        import metapub.text_mining as m
        assert m.find_doi_in_string("a 10.1000/x b") == "10.1000/x"
        """,
    "kedro": """
        import kedro.pipeline as p, kedro.io as io
        kedro.runner.SequentialRunner().run(p.pipeline([]), io.DataCatalog())
        """,
    "hta": "hta.configs.config.logger.debug('hello')",
    "pymilvus": "assert pymilvus.FieldSchema('id', pymilvus.DataType.INT64).name == 'id'",
    "logprise": "logprise.logger.debug('hello')",
    "kivy": """
        kivy.logger.Logger.info("Test: hello")
        print("hello", file=sys.stderr)
        """,
    "salt": """
        import salt.utils.files as f, salt.template as t
        f.log.trace("hello")
        t.log.trace("hello")
        """,
    "pip-internal": """
        import pip._internal.operations.prepare as p
        p.logger.verbose("hello")
        """,
    "pelican": """
        import pelican.settings as s
        assert s.read_settings()["THEME"]
        """,
    "pygqlc": "assert pygqlc.GraphQLClient().environments == {}",
    "notebooklm": "assert logging.getLogger('httpx').filters and logging.getLogger('urllib3').filters",
}
CONFIGURE = """
import io
stream = io.StringIO()
handlers = [logging.StreamHandler(stream), logging.FileHandler("app.log", "w")]
logging.basicConfig(level=logging.INFO, format="%(levelname)s %(name)s %(message)s", handlers=handlers)
logging.getLogger("myapp").info("configured")
"""
LOG = """
import warnings
for name in "myapp", "myapp.new", "httpx", "root":
    for level in 10, 20, 30, 40, 50:
        logging.getLogger(name).log(level, "from the application")
warnings.warn("from the application")
with open("stream.log", "w") as file:
    file.write(stream.getvalue())
"""


def own_venv(project):
    """Give the project a venv that holds nothing but logguard."""
    project.python = new_venv(home := project.root / "venv")
    site = Path(sysconfig.get_path("purelib", vars={"base": home}))
    (site / "logguard").symlink_to(Path(logguard.__file__).parent)
    (site / "logguard.pth").symlink_to(
        Path(sysconfig.get_path("purelib"), "logguard.pth")
    )


@pytest.fixture(params=PACKAGES)
def case(request, project, install):
    own_venv(project)
    install(PACKAGES[request.param]["requirements"])
    return {"id": request.param, **PACKAGES[request.param]}


@pytest.mark.parametrize("state", STATES)
def test_the_right_line_is_blamed_and_the_package_still_works(project, case, state):
    expected = case.get(state, {})
    steps = STATES[state], f"import {case['import']}", USES.get(case["id"], "")
    result = project.run("\n".join(map(dedent, steps)), "revert")
    for setting, places in expected.items():
        modules = {place.partition(":")[0] for place in places}
        found = [
            f for f in result.findings if f.setting == setting and f.module in modules
        ]
        assert any(
            f"{f.module}:{f.line}" in places or (setting, f.line) == ("patched", None)
            for f in found
        )
    offenders = {
        place.partition(":")[0] for places in expected.values() for place in places
    }
    assert {f.module for f in result.findings} <= offenders


@pytest.mark.parametrize("order", ["configured before", "configured after"])
def test_the_logs_of_the_application_are_as_without_the_import(project, case, order):
    def logs(statement):
        steps = [CONFIGURE, statement][:: 1 if order == "configured before" else -1]
        project.run("\n".join([*steps, LOG]), "revert", LOGGUARD_PROTECT="httpx")
        lines = [
            (project.app / name).read_text().splitlines()
            for name in ("stream.log", "app.log")
        ]
        own = rf"\w+ {case['import'].partition('.')[0]}[. ]"  # what the package logs as it is imported
        return [[line for line in log if not re.match(own, line)] for log in lines]

    assert logs(f"import {case['import']}") == logs("") != [[], []]


@pytest.mark.parametrize("name", ["dynaconf", "metapub"])
def test_a_stray_package_in_its_wheel_does_not_make_it_yours(project, install, name):
    own_venv(project)
    install(PACKAGES[name]["requirements"])
    assert project.py("-c", "import tests").status == 0
    project.write("tests/__init__.py")
    project.write("tests/job.py", f"import {PACKAGES[name]['import']}")
    result = project.py("-m", "tests.job", LOGGUARD="strict")
    assert (result.status, "LoggingMutationError" in result.err) == (1, True), result


def test_the_readme(project, install):
    install(PACKAGES["penman"]["requirements"])
    assert follow(project, ROOT / "README.md") == 3


def test_checks_command_shows_the_change_without_logguard(project, case):
    result = project.cli("check", case["import"])
    commands = re.findall(r"without logguard, run\n +(.*)", result.out)
    assert len(commands) == result.out.count("changed global logging on import")
    assert bool(commands) == any(state in case for state in STATES)
    for command in commands:
        shown = project.shell(command)
        # A package may print between the two, or send stdout to its logs.
        before, *later = (shown.out + shown.err).splitlines()
        assert later, shown
        assert before not in later, shown
