"""The project as users install it: in a new venv, outside the checkout."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path
from textwrap import dedent

import pytest
from harness import OFFENCE, Project

pytestmark = pytest.mark.packaging
ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("how", ["wheel", "git", "editable"])
def test_all_three_ways_in(tmp_path, how):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist")
    )
    if how == "wheel":  # by way of the sdist
        subprocess.run([sys.executable, "-m", "build", source], check=True)
        target = [*source.glob("dist/*.whl")]
    elif how == "git":
        for step in (
            "init",
            "add .",
            "-c user.name=test -c user.email=test@example.com commit -m test",
        ):
            subprocess.run(["git", *step.split()], cwd=source, check=True)
        target = [f"logging-guard @ git+{source.as_uri()}"]
    else:
        target = ["-e", source]
    venv.create(tmp_path / "venv", symlinks=True)
    project = Project(tmp_path, tmp_path / "venv" / "bin" / "python")
    pip = [sys.executable, "-m", "pip", "--python", project.python]
    subprocess.run([*pip, "install", *target, "pytest"], check=True)
    project.lib("noisy", OFFENCE)
    project.write(
        "test_it.py",
        """
        import noisy
        def test_one():
            pass
        """,
    )
    flags = ["-X", "dev", "-W", "error"]

    program = dedent(
        """
        import noisy
        print(logging.root.level)
        """
    )
    for start, mode in (
        ("import logguard\nlogguard.install('revert')", None),
        ("", "revert"),
    ):
        result = project.run(start + program, mode, flags=flags)
        assert (result.out, result.places) == ("30\n", [("noisy", "root.level", 2)])
        assert result.err.startswith("logguard: noisy 1.0")
        assert "Warning" not in result.err
    for mode in None, "strict":
        tested = project.py(*flags, "-m", "pytest", "--logguard=strict", LOGGUARD=mode)
        assert (tested.status, tested.err) == (1, "")
        assert "1 passed in" in tested.out
    assert (
        project.call(tmp_path / "venv" / "bin" / "logguard", "check", "noisy").status
        == 1
    )

    subprocess.run([*pip, "uninstall", "-y", "logging-guard"], check=True)
    assert project.py("-c", "import noisy", LOGGUARD="strict").err == ""


def test_a_pytest_that_is_too_old(tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    project = Project(tmp_path, tmp_path / "venv" / "bin" / "python")
    pip = [sys.executable, "-m", "pip", "--python", project.python]
    subprocess.run([*pip, "install", ROOT, "pytest==6.2.5"], check=True)
    project.write(
        "test_it.py",
        """
        def test_one():
            pass
        """,
    )
    pytest_6 = "-m", "pytest", "--assert=plain"
    assert project.py(*pytest_6).status == 0
    assert project.py(*pytest_6, "--logguard=off", LOGGUARD="warn").status == 0
    for flags, mode in (["--logguard=strict"], None), ([], "warn"):
        asked = project.py(*pytest_6, *flags, LOGGUARD=mode)
        assert (asked.status, "needs pytest 7 or later" in asked.err) == (4, True)
