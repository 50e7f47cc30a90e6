"""The project's tasks. `python noxfile.py -l` lists them. It needs only pip."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parent.absolute()


def run_own_nox():
    """Install nox under .nox, without ensurepip or the right to change this Python."""
    home = ROOT / ".nox" / f"runner-{sys.implementation.cache_tag}"
    python = home / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (home / "ready").exists():
        venv.create(home, clear=True, symlinks=os.name != "nt")
        where = [python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
        site = subprocess.check_output(where, text=True).strip()
        pip = [
            sys.executable,
            "-m",
            "pip",
            "install",
            "-q",
            "--no-user",
            "--no-warn-conflicts",
        ]
        environ = os.environ | {
            "PIP_REQUIRE_VIRTUALENV": "false",
            "PIP_ROOT_USER_ACTION": "ignore",
        }
        if subprocess.call([*pip, "--target", site, "nox>=2025.2.9"], env=environ):
            sys.exit(f"could not install nox into {home}")
        (home / "ready").touch()
    return subprocess.call([python, "-m", "nox", "-f", __file__, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(run_own_nox())

import nox  # noqa: E402

PROJECT = nox.project.load_toml(ROOT / "pyproject.toml")
PYTHONS = [*nox.project.python_versions(PROJECT), "3.14t"]
TORCH = "torch==2.13.0"
WINE_HOME = ROOT / ".nox" / "wine"
WINE_PYTHON = "3.11"  # 3.12 crashes Wine 8
QUICK = (
    "test_blame_rules.py",
    "test_owners_rules.py",
    "test_record_history.py",
    "test_undo_undoer.py",
    "test_design.py",
    "test_api.py::test_modes",  # LOGGUARD and install()
    "test_features_blocks.py::test_blocks_nest",
    "test_features_defend.py::test_the_whole_report",
    "test_pytest.py::test_modes",
    "test_cli_check.py::test_both_start_states_are_merged",
    "test_doctor_problems.py::test_the_whole_output",
)
nox.options.sessions = ["lint", "types", "tests", "wheel"]


def group(name):
    return nox.project.dependency_groups(PROJECT, name)


def pytest(session, *arguments):
    session.run("pytest", "-q", "-n", "auto", *arguments, *session.posargs)


@nox.session
def demo(session):
    """Trace and undo what a released package, Penman 1.1.0, does to logging."""
    session.install(".", "Penman==1.1.0")
    example = (
        (ROOT / "README.md").read_text().split("```python\n")[1].partition("```")[0]
    )
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        Path("app.py").write_text(example)
        for mode, outcome in (
            ("off", "unguarded, the message is lost"),
            ("revert", "with LOGGUARD=revert"),
        ):
            session.log(f"app.py imports penman, sets up logging and logs; {outcome}:")
            session.run("python", "app.py", env={"LOGGUARD": mode})
        session.log("and what doctor says of it:")
        session.run("logguard", "doctor", "--", "python", "app.py", success_codes=[1])


@nox.session
def test(session):
    """Run the tests on this Python."""
    session.install(".", *group("tests"))
    pytest(session)


@nox.session(reuse_venv=True)
def quick(session):
    """Run the tables, and a few tests of each way in."""
    session.install(".", *group("tests"))
    pytest(session, *(f"tests/{test}" for test in QUICK))


@nox.session(python=PYTHONS)
def tests(session):
    """Run the tests on each Python that is present."""
    test(session)


@nox.session
def oldest(session):
    """Test with the oldest pytest, loguru and structlog that are supported."""
    pins = "pytest==7.4.0", "loguru==0.7.2", "structlog==22.3.0"
    session.install(".", *group("tests"), *pins)
    names = "pytest", "config", "watch_libraries"
    pytest(session, *(f"tests/test_{name}.py" for name in names))


@nox.session(python="3.14t")
def threads(session):
    """Run the tests of threads and signals without the GIL."""
    session.install(".", *group("tests"))
    names = "pipeline_lock", "pipeline_threads", "pipeline_timeouts", "undo_properties"
    pytest(session, *(f"tests/test_{name}.py" for name in names))


@nox.session
def windows(session):
    """Run the tests on a Windows Python. On Linux, it needs Wine and micromamba."""
    if os.name == "nt":
        test(session)
        return
    for program in "wine", "micromamba":
        if not shutil.which(program):
            session.error(f"{program} is not installed, and a Windows Python needs it")
    python = windows_python(session)
    wheels = windows_wheels(session)
    scripts = WINE_HOME / "venv" / "Scripts"
    session.env["WINEPATH"] = str(scripts)  # which Wine adds to PATH
    with wine_server(session):
        if not (scripts / "pip.exe").exists():
            wine(session, python, "-m", "venv", scripts.parent)
        install = scripts / "pip.exe", "install", "-q"
        offline = "--isolated", "--no-index", "--find-links", wheels
        wine(session, *install, *offline, *group("tests"))
        wine(session, *install, *offline, "--force-reinstall", "logging-guard")
        wine(session, scripts / "pytest.exe", "-q", "-n", "auto", *session.posargs)


def windows_python(session):
    """Return conda-forge's Python for Windows."""
    home = WINE_HOME / "python"
    if not (home / "python.exe").exists():
        create = "micromamba", "create", "-q", "-y", "-p", home, "-c", "conda-forge"
        wanted = "--platform", "win-64", f"python={WINE_PYTHON}"
        session.run(*create, *wanted, external=True)
        # micromamba puts pip in a folder that Wine could take for Python's own Lib.
        shutil.rmtree(home / "lib", ignore_errors=True)
    return home / "python.exe"


def windows_wheels(session):
    """Fill a folder with this project's wheel, and those that its tests need."""
    wheels = WINE_HOME / "wheels"
    for old in wheels.glob("logging_guard-*"):
        old.unlink()
    session.run("pip", "wheel", "-q", "--no-deps", "-w", wheels, ".")
    download = "pip", "download", "-q", "-d", wheels, "--only-binary", ":all:"
    target = "--platform", "win_amd64", "--python-version", WINE_PYTHON
    needed = *PROJECT["project"]["dependencies"], *group("tests")
    # pip reads markers for this machine, so it leaves these out.
    windows_only = "colorama", "win32-setctime"
    session.run(*download, *target, *needed, *windows_only)
    return wheels


@contextmanager
def wine_server(session):
    """Keep one server for all processes, which then start much sooner."""
    prefix = WINE_HOME / "prefix"
    prefix.mkdir(exist_ok=True)
    session.env.update(WINEPREFIX=str(prefix), WINEDEBUG="-all")
    # Each stat() would ask this driver, which nearly doubles the time of an import.
    session.env["WINEDLLOVERRIDES"] = "mountmgr.sys=d"
    session.run("wineserver", "-p", external=True)
    try:
        session.run("wineboot", "-i", external=True)
        session.run("winecfg", "-v", "win10", external=True)
        yield
    finally:
        session.run("wineserver", "-k", external=True)


def wine(session, *command):
    # Under Wine, Python needs pipes for its streams.
    piped = 'set -o pipefail; wine "$@" </dev/null 2>&1 | cat'
    # With random addresses, Debian's Wine fails to start one process in a few thousand.
    fixed_addresses = "setarch", "--addr-no-randomize"
    session.run(*fixed_addresses, "bash", "-c", piped, "bash", *command, external=True)


@nox.session
def lint(session):
    """Run ruff on all code."""
    session.install(*group("lint"))
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")


@nox.session
def types(session):
    """Run mypy, in strict mode, on the package."""
    session.install(*PROJECT["project"]["dependencies"], *group("types"))
    session.run("mypy")
    session.run("mypy", "--platform", "win32")


@nox.session
def wheel(session):
    """Install from a wheel, a git URL and editable, and run it with uvx and pipx."""
    session.install(*group("tests"), "build", "uv", "pipx")
    pytest(session, "-m", "packaging", "tests/test_packaging.py")


@nox.session(python="3.11")
def realworld(session):
    """Run the tests on released packages. It downloads about 1 GB."""
    session.install(".", TORCH, *group("tests"), *group("realworld"))
    pytest(session, "-m", "realworld")


@nox.session(python="3.11")
def bench(session):
    """Measure what the guard costs."""
    libraries = "numpy", "boto3", "flask", "loguru", "structlog", "pytest"
    session.install(".", TORCH, *libraries)
    session.run("python", "benchmarks/cost.py", *session.posargs)
