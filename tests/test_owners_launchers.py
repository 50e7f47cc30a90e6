"""An installed application that something else starts, and libraries that arguments name."""

import json
import shutil
import sys
import zipapp
import zipfile
from pathlib import Path

import pytest
from harness import OFFENCE, WINDOWS
from test_owners import END, SET_UP, assert_ours, nested


@pytest.fixture(autouse=True)
def shop(project):
    project.lib("noisy", OFFENCE)
    project.lib("shop.log", SET_UP)
    project.lib("shop.web", f"import shop.log\n{END}")


@pytest.mark.parametrize(
    "argument",
    [
        "shop",
        "shop.web",
        "shop.web:app",
        "shop.web:make('a')",
        "shop.web.main",
        "--app=shop",
        "--include=other,shop.web",
    ],
)
def test_an_argument_launches_what_is_imported_by_name(project, argument):
    project.lib("runtime")
    load = "import importlib\nimportlib.import_module('shop.web')"
    project.write(project.site / "runtime" / "__main__.py", load)
    assert_ours(project.py("-m", "runtime", argument, LOGGUARD="revert"))


def test_a_launched_package_stays_known_for_its_later_imports(project):
    program = f"""
        __import__("shop")
        import shop.log
        {nested(END)}
        """
    assert_ours(project.run(program, "revert", arguments=["shop"]))


@pytest.mark.parametrize(
    "arguments",
    ["--model noisy:llama3.1", "-A noisy", "--app=noisy", "-m noisy", "noisy"],
)
@pytest.mark.parametrize("start", ["app.py", "-m app"])
def test_an_argument_alone_exempts_nothing(project, start, arguments):
    project.write("app.py", f"{SET_UP}\n{END}")
    assert_ours(project.py(*start.split(), *arguments.split(), LOGGUARD="revert"))


def test_nor_does_a_name_worked_out_at_run_time_alone(project):
    project.write("noisy.yaml")
    result = project.run("__import__('noisy')", "revert", arguments=["noisy.yaml"])
    assert result.places == [("noisy", "root.level", 2)]


def test_a_wrapper_around_import_does_not_make_a_statement_a_launch(project):
    program = """
        import builtins
        builtins.__import__ = lambda *args, real=__import__, **more: real(*args, **more)
        import noisy
        """
    assert project.run(program, "revert", arguments=["noisy"]).places


def test_under_pytest_arguments_name_nothing(project):
    project.write(
        "test_it.py",
        """
        def test_noisy():
            __import__("noisy")
        """,
    )
    assert project.py("-m", "pytest", "--logguard=strict", "-k", "noisy").status == 1
    assert project.py("-m", "pytest", "-p", "noisy", LOGGUARD="strict").status == 1


def test_the_loader_of_a_server_needs_no_argument(project):
    project.lib(
        "uvicorn",
        """
        def import_from_string(name):
            __import__(name)
        """,
    )
    assert_ours(
        project.run("import uvicorn\nuvicorn.import_from_string('shop.web')", "revert")
    )


def test_a_gui_script(project):
    project.lib("shop", entry_points="[gui_scripts]\nsell = shop.web:main")
    assert_ours(
        project.py(project.write("../bin/sell", "import shop.web"), LOGGUARD="revert")
    )


def test_a_plain_script_in_the_record(project):
    with open(project.site / "shop-1.0.dist-info" / "RECORD", "a") as record:
        record.write("../bin/sell.py,,\n")
    assert_ours(
        project.py(
            project.write("../bin/sell.py", "import shop.web"), LOGGUARD="revert"
        )
    )
    namesake = project.py(
        project.write("sell.py", "import shop.web"), LOGGUARD="revert"
    )
    assert "logguard: shop 1.0" in namesake.err


def test_an_m_option_of_a_console_script_on_windows(project):
    program = f"""
        sys.orig_argv[:] = ["main.py.exe", "-m", "noisy"]
        {SET_UP}
        {nested(END)}
        """
    assert_ours(project.run(program, "revert"))


@pytest.mark.parametrize(
    ("file", "text", "source"),
    [
        ("setup.py", "", "."),
        ("setup.py", "", "dist/shop-1.0-py3-none-any.whl"),
        ("setup.py", "setup(packages=find(), name='Shop')", None),
        (
            "setup.cfg",
            """
            [metadata]
            version = 1
            name = shop
            """,
            None,
        ),
    ],
)
def test_a_project_without_pyproject(project, file, text, source):
    project.write(file, text)
    for name, path in ("shop", source), ("noisy", "vendor/noisy"):
        if path:
            record = json.dumps({"url": (project.app / path).as_uri(), "dir_info": {}})
            project.write(
                project.site / f"{name}-1.0.dist-info/direct_url.json", record
            )
    assert_ours(project.run("import shop.web", "revert"), notes=1)


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "[project]\nname = 'shop'"},
        {"pyproject.toml": "[project]\nname = 'workspace'", "src/shop/log.py": ""},
        {"setup.py": "setup(name='shop')"},
        {"setup.py": "setup(name=NAME)", "src/shop/__init__.py": ""},
    ],
)
def test_a_library_wheel_in_dist_is_not_part_of_the_project(project, files):
    for file, text in files.items():
        project.write(file, text)
    for name in "shop", "noisy":
        wheel = project.app / "dist" / f"{name}-1.0-py3-none-any.whl"
        record = json.dumps({"url": wheel.as_uri(), "archive_info": {}})
        project.write(project.site / f"{name}-1.0.dist-info/direct_url.json", record)
    assert_ours(project.run("import shop.web", "revert"), notes=1)


def test_where_only_installed_code_led_there_the_report_has_an_entry_to_paste(project):
    project.lib("runtime")
    project.write(project.site / "runtime" / "__main__.py", "import shop.log")
    assert (
        'LOGGUARD_FIRST_PARTY="shop"'
        in project.py("-m", "runtime", LOGGUARD="warn").err
    )
    assert "FIRST_PARTY" not in project.run("import shop.log", "warn").err


@pytest.mark.parametrize("own", ["plain files", "installed"])
@pytest.mark.parametrize("relative", [True, False])
def test_a_zipapp(project, own, relative):
    project.lib(
        "shop.cli",
        """
        def main():
            import shop.web
        """,
    )
    if own == "plain files":
        shutil.rmtree(project.site / "shop-1.0.dist-info")
    zipapp.create_archive(project.site, project.app / "app.pyz", main="shop.cli:main")
    archive = "app.pyz" if relative else project.app / "app.pyz"
    assert_ours(project.py(archive, LOGGUARD="revert", PYTHONPATH=None))


STDLIB = Path(json.__file__).parent.parent


def posix_home(home):
    """Lay out all but the standard library. Return the Python, and its zip's path."""
    folder = home / "lib" / STDLIB.name
    folder.mkdir(parents=True)
    (folder / "lib-dynload").symlink_to(STDLIB / "lib-dynload")
    return sys._base_executable, folder.with_name(f"{STDLIB.name.replace('.', '')}.zip")


def windows_home(home):
    """The same for Windows, which looks for the zip beside Python's own DLL."""
    shutil.copytree(STDLIB.parent / "DLLs", home / "DLLs")
    for library in STDLIB.parent.glob("*.dll"):
        shutil.copy(library, home)
    python = shutil.copy(sys._base_executable, home)
    return python, home / f"python3{sys.version_info.minor}.zip"


def test_a_standard_library_in_a_zip(project):
    home = project.root / "home"
    project.python, zipped = windows_home(home) if WINDOWS else posix_home(home)
    with zipfile.ZipFile(zipped, "w") as archive:
        for file in STDLIB.rglob("*.py"):
            path = file.relative_to(STDLIB)
            if path.parts[0] not in ("site-packages", "test", "idlelib", "lib2to3"):
                archive.write(file, path)
    project.copy_in("logguard")
    project.lib("lib", "import unittest.mock\nlogging.basicConfig()")
    program = """
        import logguard
        logguard.install("revert")
        import lib
        print(logging.__file__)
        """
    result = project.run(program, PYTHONHOME=home)
    assert ".zip" in result.out
    assert result.places == [("lib", "root.handlers", 3)]
