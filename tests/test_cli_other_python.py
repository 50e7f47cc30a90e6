"""The command line on a Python that lacks logguard. test_packaging.py has uvx and pipx."""

import sys
from importlib.util import find_spec

import pytest
from harness import OFFENCE, new_venv

SET_UP = "logging.basicConfig(level=30)\nimport chatty"


@pytest.fixture
def python(project):
    """The Python of an empty environment."""
    project.lib("chatty", OFFENCE)
    return new_venv(project.root / "venv")


def test_doctor_why_and_run_reach_it_and_its_children(project, python):
    project.write("child.py", SET_UP)
    project.write(
        "app.py", "import subprocess\nsubprocess.run([sys.executable, 'child.py'])"
    )
    command = "--", python, "app.py"
    assert "overridden: chatty 1.0" in project.cli("doctor", *command).out
    assert project.cli("why", "root", "DEBUG", *command).out.startswith("SHOWN")
    job = project.cli("run", "--mode", "warn", *command)
    assert "logguard: 1 finding; 2 processes" in job.err


@pytest.mark.parametrize("has_own", [False, True], ids=["none", "its own"])
@pytest.mark.parametrize("is_installed", [False, True], ids=["lacks it", "has it"])
def test_the_program_sees_only_logguard(project, python, has_own, is_installed):
    if has_own:
        project.write(project.site / "sitecustomize.py", "logging.disable(5)")
    project.write(
        "app.py",
        """
        import importlib.util
        print(sys.path, importlib.util.find_spec("typing_extensions") is None)
        print(getattr(sys.modules.get("sitecustomize"), "__file__", None))
        print(logging.root.manager.disable)
        """,
    )
    command = project.python if is_installed else python, "app.py"
    plain, guarded = (
        project.call(*command),
        project.cli("run", "--mode", "revert", "--", *command),
    )
    assert (guarded.status, guarded.out) == (0, plain.out)
    assert plain.out.endswith("5\n" if has_own else "0\n")
    assert guarded.err.startswith("logguard: 0 findings; 1 process")


def give_toml_reader(project):
    if sys.version_info < (3, 11):
        project.copy_in("tomli")


@pytest.mark.skipif(sys.version_info >= (3, 11), reason="it has tomllib")
def test_a_python_that_cannot_read_the_settings_says_so(project, python):
    project.write("pyproject.toml", "[tool.logguard]\nallow = ['chatty']")
    result = project.cli("run", "--", python, "-c", "import chatty")
    assert result.err.count("Python 3.10 needs tomli") == 1


def test_the_settings_apply_wherever_the_program_starts(project, python):
    give_toml_reader(project)
    project.write(
        "sub/pyproject.toml",
        "[tool.logguard]\nallow = ['chatty']\n[x]\nat = 2026-01-01",
    )
    start = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import chatty'], cwd='sub')"
    assert project.cli("run", "--", python, "-c", start).err.startswith(
        "logguard: 0 findings"
    )
    project.write("sub/pyproject.toml", "[tool.logguard")
    assert (
        "pyproject.toml: not valid TOML"
        in project.cli("run", "--", python, "-c", start).err
    )


@pytest.mark.parametrize("flag", ["-I", "-E", "-S"])
@pytest.mark.parametrize("subcommand", ["doctor", "run"])
def test_where_it_cannot_be_reached_it_says_what_to_install(
    project, python, subcommand, flag
):
    result = project.cli(subcommand, "--", python, flag, "-c", "import logging")
    assert (result.status, "install logging-guard into that Python" in result.err) == (
        2,
        True,
    )


def test_check_in_another_python(project, python):
    result = project.cli("check", "--installed", "--python", python)
    assert (result.status, result.out.count("changed global logging")) == (1, 1)
    assert f"looked in {python.parent.parent} " in result.out
    assert "only top-level modules were imported" in result.out
    assert result.out.endswith("1 finding in 1 module checked\n")
    assert "top-level" not in project.cli("check", "chatty", "--submodules").out
    missing = project.cli("check", "pytest", "--python", python, "--json")
    assert [one["module"] for one in missing.json["unchecked"]] == ["pytest"]
    assert f"looked in {python.parent.parent} " in missing.err


def test_check_reads_the_settings_there(project, python):
    give_toml_reader(project)
    project.write("pyproject.toml", "[tool.logguard]\nknown = ['chatty']")
    assert project.cli("check", "chatty", "--python", python).status == 0


@pytest.mark.parametrize("path", ["gone", "app.py", "."])
def test_check_names_a_python_that_is_none(project, path):
    project.write("app.py")
    result = project.cli("check", "json", "--python", path)
    assert (result.status, result.err.startswith(f"logguard: --python: {path}")) == (
        2,
        True,
    ), result


@pytest.mark.parametrize(("module", "status"), [("configures", 1), ("json", 0)])
def test_strict_run_sees_past_the_handlers_of_its_pytest(
    project, python, module, status
):
    project.copy_in("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments")
    project.copy_in("py", *filter(find_spec, ["exceptiongroup", "tomli", "colorama"]))
    if sys.version_info < (3, 11):  # for exceptiongroup
        project.copy_in("typing_extensions")
    project.lib("configures", "logging.basicConfig()")
    project.write("test_it.py", f"def test_one(): import {module}")
    result = project.cli("run", "--mode", "strict", "--", python, "-m", "pytest", "-q")
    assert result.status == status, result
    assert ("configures 1.0 changed" in result.err) == bool(status)
