"""The project as users install it: in a new venv, outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from harness import OFFENCE, Project, new_venv

pytestmark = pytest.mark.packaging
ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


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
    project = Project(tmp_path, new_venv(tmp_path / "venv"))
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
    project = Project(tmp_path, new_venv(tmp_path / "venv"))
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


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps"]
    subprocess.run([*pip, "-w", folder, ROOT], check=True)
    (built,) = folder.glob("*.whl")
    return built


@pytest.mark.parametrize("version", ["3.10", "3.15"])
@pytest.mark.parametrize("runner", ["uvx", "pipx"])
def test_a_first_try_on_a_python_that_lacks_it(tmp_path, wheel, runner, version):
    python = shutil.which(f"python{version}")
    if not python or subprocess.run([python, "-c", ""]).returncode:
        pytest.skip(f"needs Python {version}")
    subprocess.run(
        [python, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True
    )
    project = Project(tmp_path, tmp_path / "venv" / "bin" / "python")
    project.variables |= {
        "UV_CACHE_DIR": tmp_path / "uv",
        "PIPX_HOME": tmp_path / "pipx",
    }
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    project.lib("noisy", OFFENCE, site=site)
    project.lib("wanted", "logging.captureWarnings(True)", site=site)
    if version == "3.10":  # which cannot read the file without tomli
        project.variables["LOGGUARD_ALLOW"] = "wanted"
    else:
        project.write("pyproject.toml", "[tool.logguard]\nallow = ['wanted']")
    project.write("app.py", "logging.basicConfig(level=20)\nimport noisy, wanted")
    start = {
        "uvx": [BIN / "uvx", "-q", "--python", sys.executable, "--from"],
        "pipx": [BIN / "pipx", "run", "-q", "--spec"],
    }

    def logguard(*arguments):
        return project.call(*start[runner], wheel, "logguard", *arguments)

    command = "--", project.python, "app.py"
    doctor = logguard("doctor", *command)
    assert doctor.out.startswith("logguard: 1 problem found\n  reached app.py")
    assert "\n\noverridden: noisy 1.0" in doctor.out
    assert logguard("why", "root", "DEBUG", *command).out.startswith("SHOWN")
    assert "logguard: 1 finding; 1 process" in logguard("run", *command).err
    checked = logguard("check", "--installed", "--python", project.python)
    assert f"looked in {tmp_path / 'venv'} (Python {version}." in checked.out
    assert checked.out.endswith("1 finding in 2 modules checked\n")

    alone = logguard("check", "--installed")
    assert (alone.status, "holds only logguard itself" in alone.err) == (2, True)
    bare = logguard("doctor", "--", "python", "app.py")
    assert ("`python` is logguard's own" in bare.err) == (runner == "uvx")
