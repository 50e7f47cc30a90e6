"""The `::error` lines that GitHub Actions reads."""

import os

import pytest
from harness import OFFENCE

GATE = "-m", "pytest", "--logguard=strict"
SAID = (
    "logguard: chatty 1.0 changed global logging on import: root.level, disable, "
    "in chatty at chatty/__init__.py:2"
)


@pytest.fixture(autouse=True)
def repository(project):
    project.variables["GITHUB_ACTIONS"] = "true"
    (project.app / ".git").mkdir()
    project.lib("chatty", f"{OFFENCE}\nlogging.disable(5)")
    project.lib("wrapper", "import chatty")
    project.write("shop/__init__.py", "from . import views")
    project.write("shop/views.py", "pass\nimport wrapper")
    project.write("test_it.py", "def test_it():\n    import shop")


def errors(result):
    assert "::error" not in result.out
    return [line for line in result.err.splitlines() if line.startswith("::")]


@pytest.mark.parametrize("workers", [[], ["-n2"]], ids=["alone", "xdist"])
def test_pytest_points_at_the_projects_innermost_import(project, workers):
    result = project.py(*GATE, *workers)
    assert errors(result) == [f"::error file=shop/views.py,line=3::{SAID}"]
    assert "so this run fails" in result.out.splitlines()[-1]


def test_run_does_so_even_if_the_error_ended_the_command(project):
    command = project.python, "-c", "import shop"
    result = project.cli("run", "--mode", "strict", "--", *command)
    assert errors(result) == [f"::error file=shop/views.py,line=3::{SAID}"]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_check_has_no_line_of_the_project_to_point_at(project, flags):
    assert errors(project.cli("check", "wrapper", *flags)) == [f"::error::{SAID}"]


def test_an_own_package_is_marked_at_its_offending_line(project):
    project.write("mine/__init__.py", "from .helper import go\ngo()\nimport chatty")
    project.write("mine/helper.py", "def go():\n    logging.captureWarnings(True)")
    places = [line.split("::")[1] for line in errors(project.cli("check", "mine"))]
    assert sorted(places) == [
        "error file=mine/__init__.py,line=3",
        "error file=mine/__init__.py,line=4",
    ]


def test_paths_start_at_the_repository_and_skip_an_environment_in_it(project):
    (project.app / ".git").rename(project.root / ".git")
    assert errors(project.py(*GATE)) == [
        f"::error file=app/shop/views.py,line=3::{SAID}"
    ]


def test_without_git_paths_start_at_the_workspace(project):
    (project.app / ".git").rmdir()
    (line,) = errors(project.py(*GATE, GITHUB_WORKSPACE=project.root))
    assert line.startswith("::error file=app/shop/views.py,line=3::")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
def test_others_text_stays_text(project):
    project.write("a,b::c%0A\n::warning::d/test_odd.py", "import odd")
    project.lib("odd", OFFENCE, distribution="odd%0A\x1b")
    (line,) = errors(project.py(*GATE, "--ignore=test_it.py"))
    assert line.startswith(
        r"::error file=a%2Cb%3A%3Ac%250A\n%3A%3Awarning%3A%3Ad/test_odd.py,line=2"
        r"::logguard: odd%250A\x1b 1.0 changed"
    )


def test_a_run_that_does_not_fail_for_findings_has_none(project):
    program = project.python, "-c", "import shop"
    project.write("baseline.json", project.cli("check", "chatty", "--json").raw_out)
    for result in (
        project.py("-m", "pytest", "--logguard=revert"),
        project.py(*GATE, LOGGUARD_KNOWN="chatty"),
        project.cli("run", "--", *program),
        project.cli("check", "chatty", "--baseline", "baseline.json"),
    ):
        assert (result.status, errors(result)) == (0, [])


def test_elsewhere_there_are_none(project):
    result = project.py(*GATE, GITHUB_ACTIONS="false")
    assert (result.status, errors(result)) == (1, [])


def test_a_strict_run_of_pytest_writes_each_once(project):
    result = project.cli(
        "run", "--mode", "strict", "--", project.python, "-m", "pytest"
    )
    assert len(errors(result)) == 1
