"""Launchers, wrappers and `diff`, on released packages."""

import os
import subprocess
import sys

import pytest
from harness import OFFENCE, new_venv
from test_defend import HEALTHY, LITELLM, SECRETS, prepare  # noqa: F401
from test_packages import own_venv

pytestmark = pytest.mark.realworld
BROKEN = "logging.basicConfig(level=30)\nimport chatty"
WELL = "logging.basicConfig(level=20)\nlogging.getLogger('shop').info('up')"


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    """The folder of commands in an environment that lacks logguard."""
    python = new_venv(tmp_path_factory.mktemp("tools") / "venv")
    wanted = "tox", "pex", "poetry", "opentelemetry-distro"
    pip = sys.executable, "-m", "pip", "--python", python, "install", "-q"
    subprocess.run([*pip, *wanted], check=True)
    return python.parent


@pytest.fixture
def app(project, tools):
    project.lib("chatty", OFFENCE)
    project.write("app.py", BROKEN)
    project.variables |= {"HOME": project.root, "PATH": f"{tools}:{os.environ['PATH']}"}


@pytest.mark.parametrize("words", [["doctor"], ["run", "--mode", "strict"]], ids=str)
@pytest.mark.parametrize("launcher", ["tox", "opentelemetry", "pex"])
def test_a_launcher_that_loses_logguard_gets_no_all_clear(
    project, app, launcher, words
):
    project.write("app.py", WELL)
    project.write("tox.ini", "[testenv]\nskip_install = true\ncommands = python app.py")
    command = {
        "tox": ["tox", "-e", "py"],
        "opentelemetry": ["opentelemetry-instrument", "python", "app.py"],
        "pex": ["python", "app.pex", "app.py"],
    }[launcher]
    if launcher == "pex":
        assert project.call("pex", "-o", "app.pex").status == 0
    exporters = {
        f"OTEL_{name}_EXPORTER": "none" for name in ("TRACES", "METRICS", "LOGS")
    }
    result = project.cli(*words, "--", *command, **exporters)
    assert (result.status, "did not reach" in result.err) == (2, True), result


def test_poetry_is_left_out_of_the_answer(project, app):
    project.write("pyproject.toml", "[tool.poetry]\npackage-mode = false")
    project.write("app.py", WELL)
    command = "--", "poetry", "run", "python", "app.py"
    verdict = project.cli("doctor", *command)
    reached = verdict.out.splitlines()[1]
    assert (verdict.status, "app.py" in reached, "poetry" in reached) == (
        0,
        True,
        False,
    )
    answer = project.cli("why", "shop", "INFO", *command)
    assert ("SHOWN" in answer.out, "HIDDEN" in answer.out) == (True, False)


@pytest.mark.parametrize(
    ("requirements", "program"),
    [
        (
            "sentry-sdk==2.78.0 urllib3==2.8.1 certifi==2026.10.19.post1",
            "import sentry_sdk; sentry_sdk.init(); logging.root.setLevel(20)\nlogging.getLogger('shop').info('lost')",
        ),
        ("absl-py==2.3.1", "from absl import logging\nlogging.info('lost')"),
    ],
    ids=["sentry", "absl"],
)
def test_a_call_that_only_seemed_to_be_written(project, install, requirements, program):
    install(requirements)
    project.write("app.py", program)
    found = project.cli("doctor", "--json", "--", project.python, "app.py").json
    places = [
        one["places"][0] for one in found["problems"] if one["kind"] == "not_set_up"
    ]
    assert places == [[str(project.app / "app.py"), 3]], found


def test_no_entry_is_suggested_for_the_context_manager_of_cmdstanpy(project, install):
    install(
        "cmdstanpy==1.2.2 stanio==0.5.1 pandas==2.3.3 python-dateutil==2.9.0.post0 six==1.17.0 pytz==2026.6"
    )
    code = """
        from cmdstanpy.utils.filesystem import temp_single_json
        logging.getLogger("cmdstanpy").setLevel(40)
        with temp_single_json({"n": 1}):
            pass
        """
    project.write("app.py", code)
    text = project.cli("doctor", "--", project.python, "app.py").out
    assert "overridden: cmdstanpy 1.2.2" in text
    assert ("fix: set it again" in text, "LOGGUARD_CALLS" in text) == (True, False)


def changes(project, mode):
    command = "diff", "--json", "--mode", mode, "--", project.python, "app.py"
    result = project.cli(*command, timeout=400)
    assert result.status == bool(result.json["changes"]), result
    return {(one["logger"], one["change"]) for one in result.json["changes"]}


def test_diff_shows_what_prefect_loses_under_revert_alone(project, prepare):  # noqa: F811
    prepare(HEALTHY["prefect"])
    project.write("app.py", HEALTHY["prefect"]["program"])
    assert ("prefect.flow_runs", "lost") in changes(project, "revert")
    assert changes(project, "defend") == set()


@pytest.mark.parametrize("name", ["prefect", "kedro"])
def test_doctor_finds_no_problem_in_their_only_set_up(project, prepare, name):  # noqa: F811
    prepare(HEALTHY[name])
    project.variables.pop("KEDRO_LOGGING_CONFIG", None)
    project.write("app.py", HEALTHY[name]["program"])
    result = project.cli("doctor", "--", project.python, "app.py", timeout=400)
    assert result.status == 0, result


def test_diff_shows_the_urls_that_protect_lets_out_beside_litellm(project, prepare):  # noqa: F811
    prepare(SECRETS["litellm"])
    project.write("app.py", LITELLM)
    assert changes(project, "revert") == set()
    project.variables["LOGGUARD_PROTECT"] = "httpx"
    assert ("httpx", "gained") in changes(project, "revert")


def test_diff_shows_the_message_that_penman_hid(project, install):
    own_venv(project)
    install("Penman==1.1.0")
    project.write("app.py", f"import penman\n{WELL}")
    assert changes(project, "revert") == {("shop", "gained")}
