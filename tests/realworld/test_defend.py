"""The two promises of `defend`, on released packages."""

import re
from pathlib import Path

import pytest
from test_packages import CONFIGURE, LOG, PACKAGES, own_venv, tomllib

pytestmark = pytest.mark.realworld
HEALTHY = tomllib.loads(Path(__file__).with_name("no_set_up.toml").read_text())
OFFENDERS = [
    name for name, case in PACKAGES.items() if {"fresh", "configured"} & case.keys()
]
BY_CHANCE = re.compile(r"`.*`|\d\d+([-:._]\d+)*")  # pypath puts its ids in backticks
LOG_WITHOUT_SET_UP = """
import warnings
for name in "myapp", "httpx", "root":
    for level in 10, 20, 30, 40, 50:
        logging.getLogger(name).log(level, "from the application")
warnings.warn("from the application")
"""


@pytest.fixture(params=OFFENDERS)
def statement(request, project, install):
    """The import of an offender. It has run once, since some say more the first time."""
    own_venv(project)
    install(PACKAGES[request.param]["requirements"])
    statement = f"import {PACKAGES[request.param]['import']}"
    project.run(statement)
    return statement


def output(project, code, mode, **variables):
    """All that a run writes, without times, ports and ids."""
    for log in project.app.glob("*.log"):
        log.unlink()
    result = project.run(code, mode, **variables)
    logs = [log.read_text() for log in sorted(project.app.glob("*.log"))]
    texts = [result.out, result.err, *logs]
    return result, [BY_CHANCE.sub("0", text) for text in texts]


def test_a_program_that_sets_nothing_logs_as_it_does_unguarded(project, statement):
    code = statement + LOG_WITHOUT_SET_UP
    result, defended = output(project, code, "defend")
    assert defended == output(project, code, None)[1]
    assert result.findings == []


@pytest.mark.parametrize("order", ["configured before", "configured after"])
def test_a_program_that_sets_up_logs_as_under_revert(project, statement, order):
    steps = [CONFIGURE, statement][:: 1 if order == "configured before" else -1]
    code = "\n".join([*steps, LOG])

    def logs(mode):
        result, (_, _, *files) = output(project, code, mode)
        return sorted(result.places, key=str), files

    places, files = logs("defend")
    assert (places, files) == logs("revert")
    assert "INFO myapp from the application" in "".join(files)


@pytest.mark.parametrize("case", HEALTHY.values(), ids=HEALTHY)
def test_a_library_that_is_the_only_set_up_is_left_alone(project, install, case):
    own_venv(project)
    install(case["requirements"])
    project.variables |= case["variables"]
    for name, text in case.get("files", {}).items():
        (project.app / name).write_text(text)
    plain, defended, reverted = (
        output(project, case["program"], mode)[1] for mode in (None, "defend", "revert")
    )
    assert defended == plain
    assert case["shows"] in "".join(defended)
    assert case["shows"] not in "".join(reverted)
