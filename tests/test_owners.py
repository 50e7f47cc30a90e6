"""Whose code it is, in each ordinary layout. In all of them the application sets INFO, and `noisy` DEBUG."""

import json
import multiprocessing
import sysconfig
from pathlib import Path

import pytest
from harness import OFFENCE, nested, new_venv

import logguard

SET_UP = "logging.root.setLevel(20)"
END = "import noisy\nprint(logging.root.level)"


@pytest.fixture(autouse=True)
def noisy(project):
    project.lib("noisy", OFFENCE)


def assert_ours(result, notes=0):
    assert (result.status, result.out) == (0, "20\n"), result
    assert result.err.count("logguard:") == 1 + notes, result
    assert result.err.count("it looks like your own code") == notes, result
    assert "logguard: noisy 1.0" in result.err


def test_script(project):
    assert_ours(project.run(f"{SET_UP}\n{END}", "revert"))


@pytest.mark.parametrize("path", ["conf.py", "conf/__init__.py"])
def test_a_sibling_module_is_left_alone_with_a_note(project, path):
    project.write(path, SET_UP)
    result = project.run(f"import conf\n{END}", "revert")
    assert_ours(result, notes=1)
    assert f"conf changed global logging at {path}:2" in result.err
    assert 'Add "conf" to `first_party`' in result.err
    assert [finding.module for finding in result.findings] == ["noisy"]


@pytest.mark.parametrize("mark", ["pyproject.toml", ".git/HEAD"])
def test_src_layout_started_from_a_subfolder(project, mark):
    project.write(mark)
    project.write("src/shop/__init__.py", SET_UP)
    script = project.write(
        "scripts/go.py",
        f"""
        sys.path.append({str(project.app / "src")!r})
        import shop
        {nested(END)}
        """,
    )
    assert_ours(project.py(script, cwd=script.parent, LOGGUARD="revert"), notes=1)


@pytest.mark.parametrize("folder", [".venv/lib/site-packages", "vendor", "."])
def test_what_is_installed_inside_the_project_is_guarded(project, folder):
    project.lib("lib", OFFENCE, site=project.app / folder)
    result = project.run("import lib", "revert", PYTHONPATH=project.app / folder)
    assert result.places == [("lib", "root.level", 2)]


def test_a_folder_outside_the_project_is_guarded(project):
    project.write("../elsewhere/lib.py", OFFENCE)
    result = project.run("import lib", "revert", PYTHONPATH=project.root / "elsewhere")
    assert [(f.module, f.distribution) for f in result.findings] == [("lib", None)]


@pytest.fixture
def shop(project):
    """An application installed as a wheel, with two packages, and a server that loads what it is told to."""
    project.lib("shop_logs", SET_UP, distribution="shop")
    project.lib(
        "shop",
        "import shop_logs",
        entry_points="[console_scripts]\nsell = shop.web:main",
    )
    project.lib("shop.web", END)
    project.write(project.site / "shop" / "__main__.py", "import shop.web")
    project.lib("server")
    project.write(project.site / "server" / "__main__.py", "__import__('shop.web')")
    project.write("../bin/sell", "import shop.web")


@pytest.mark.usefixtures("shop")
@pytest.mark.parametrize(
    ("arguments", "variables"),
    [
        ("-m shop", {}),
        ("-Bm shop.web", {}),
        ("-m cProfile -o profile -m shop", {}),
        ("../bin/sell", {}),
        ("../site-packages/shop/__main__.py", {}),
        ("-m server shop.web:app", {}),
        ("-m server shop.web:make()", {}),
        ("-m server -A shop worker", {}),
        ("-m server --app=shop.web run", {}),
        ("-m server", {"DJANGO_SETTINGS_MODULE": "shop.settings"}),
        ("-m server", {"CELERY_APP": "shop"}),
        ("-m server", {"FLASK_APP": "shop.web:app"}),
        ("-m server", {"LOGGUARD_FIRST_PARTY": "shop"}),
    ],
)
def test_an_installed_application(project, arguments, variables):
    if arguments == "-Bm shop.web":
        project.write(project.site / "shop" / "web" / "__main__.py")
    assert_ours(project.py(*arguments.split(), LOGGUARD="revert", **variables))


@pytest.mark.usefixtures("shop")
def test_the_same_package_is_guarded_when_nothing_names_it(project):
    assert project.py("-m", "server", LOGGUARD="revert").err.startswith(
        "logguard: shop 1.0"
    )


@pytest.mark.usefixtures("shop")
def test_the_project_that_pyproject_names(project):
    project.write("pyproject.toml", "[project]\nname = 'Shop'")
    assert_ours(project.py("-m", "server", LOGGUARD="revert"), notes=1)


def test_the_package_that_called_install(project):
    project.lib("shop.logs", SET_UP)
    project.lib(
        "shop",
        """
        import logguard
        logguard.install("revert")
        import shop.logs
        """,
    )
    assert_ours(project.run(f"import shop\n{END}"))


def test_an_editable_install(project):
    source = project.write("../checkout/tool/__init__.py", SET_UP).parent.parent
    project.lib("placeholder", distribution="tool")
    record = {"url": source.as_uri(), "dir_info": {"editable": True}}
    project.write(
        project.site / "tool-1.0.dist-info" / "direct_url.json", json.dumps(record)
    )
    program = f"""
        sys.path.append({str(source)!r})
        import tool
        {nested(END)}
        """
    assert_ours(project.run(program, "revert"), notes=1)


def test_a_library_that_calls_back_into_the_application(project):
    project.lib("framework", "import __main__\n__main__.set_up()")
    program = f"""
        def set_up():
            {SET_UP}
        import framework
        {nested(END)}
        """
    assert_ours(project.run(program, "revert"))


def test_a_helper_acts_for_whoever_calls_it(project):
    project.lib(
        "colours",
        """
        def install(level):
            logging.root.setLevel(level)
        """,
    )
    project.lib("noisy", "import colours\ncolours.install(10)")
    result = project.run(
        f"""
        import colours
        colours.install(20)
        {nested(END)}
        """,
        "revert",
    )
    assert_ours(result)
    assert result.places == [("noisy", "root.level", 3)]


@pytest.mark.parametrize(
    "name", ["custom_nodes", "./custom_nodes/", "custom_nodes\\node", "no*"]
)
def test_a_plug_in_folder_named_in_third_party(project, name):
    project.write("custom_nodes/node/__init__.py", OFFENCE)
    load = """
        import importlib.util as u
        spec = u.spec_from_file_location("node", os.path.abspath("custom_nodes/node/__init__.py"))
        spec.loader.exec_module(u.module_from_spec(spec))
        """
    assert project.run(load, "revert", LOGGUARD_THIRD_PARTY=name).places == [
        ("node", "root.level", 2)
    ]


def test_third_party_beats_first_party(project):
    project.lib("shop.vendored", OFFENCE)
    result = project.run(
        "import shop.vendored",
        "revert",
        LOGGUARD_FIRST_PARTY="shop",
        LOGGUARD_THIRD_PARTY="shop.vendored",
    )
    assert result.places == [("shop.vendored", "root.level", 2)]


@pytest.mark.parametrize("method", ["spawn", "forkserver", "fork"])
def test_workers_keep_what_the_application_set_up(project, method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip("needs fork")
    project.lib("shop", SET_UP)
    project.lib(
        "shop.work",
        """
        import noisy
        def level():
            return logging.root.level
        """,
    )
    project.write(
        project.site / "shop" / "__main__.py",
        f"""
        import multiprocessing, shop.work
        if __name__ == "__main__":
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                print(pool.apply(shop.work.level))
        """,
    )
    assert_ours(project.py("-m", "shop", LOGGUARD="revert"))


def test_what_sitecustomize_imports_is_deliberate(project):
    project.lib("agent", SET_UP)
    project.write(project.site / "sitecustomize.py", "import agent")
    assert_ours(project.run(END, "revert"))


@pytest.mark.parametrize(
    "package",
    ["ddtrace", "sentry_sdk", "opentelemetry", "newrelic", "elasticapm", "instana"],
)
def test_instrumentation_is_deliberate_whoever_starts_it(project, package):
    patch = "logging.Logger.callHandlers = lambda *_: print('instrumented')"
    project.lib(
        package,
        f"""
        def init():
            {SET_UP}
            {patch}
        """,
    )
    project.lib("lib", f"import {package}\n{package}.init()")
    result = project.run("import lib\nlogging.root.info('')", "strict")
    assert (result.out, result.err) == ("instrumented\n", "")


def test_namespace_packages_of_two_distributions_are_told_apart(project):
    for name, code in ("mine", SET_UP), ("theirs", "logging.disable(10)"):
        project.lib(f"corp.{name}", code, distribution=f"corp-{name}")
        (project.site / "corp" / "__init__.py").unlink()
    result = project.run(
        f"""
        __import__("corp.mine")
        import corp.theirs
        {nested(END)}
        """,
        "revert",
        arguments=["corp.mine:app"],
    )
    assert result.out == "20\n"
    assert [finding.distribution for finding in result.findings] == [
        "corp-theirs",
        "noisy",
    ]


@pytest.mark.parametrize("other", ["tool-adapters", "tool"])
def test_a_file_belongs_to_the_distribution_that_lists_it(project, other):
    command = "[console_scripts]\ntool = tool.tracking:main"
    project.lib("tool.adapters", "logging.disable(10)", distribution=other)
    project.lib("tool.tracking", SET_UP, distribution="tool-core", entry_points=command)
    with open(project.site / "tool_core-1.0.dist-info" / "RECORD", "a") as record:
        record.write("tool/__init__.py,,\n")
    imported = project.run("import tool.tracking, tool.adapters", "warn")
    assert [finding.distribution for finding in imported.findings] == [
        "tool-core",
        other,
    ]
    script = project.write("../bin/tool", f"import logging, tool.tracking\n{END}")
    assert_ours(project.py(script, LOGGUARD="revert"))


def test_a_real_venv_inside_the_project(project):
    project.write("pyproject.toml", "[project]\nname = 'shop'")
    project.python = new_venv(home := project.app / ".venv")
    paths = sysconfig.get_paths(
        "venv" if "venv" in sysconfig.get_scheme_names() else "posix_prefix",
        {"base": home},
    )
    project.lib("lib", OFFENCE, site=Path(paths["purelib"]))
    ours = [str(Path(logguard.__file__).parent.parent), sysconfig.get_path("purelib")]
    result = project.run(
        f"""
        sys.path += {ours}
        import logguard
        logguard.install()
        import lib
        """
    )
    assert result.places == [("lib", "root.level", 2)]


def test_the_application_stays_known_after_it_clears_argv_or_installs_again(project):
    project.lib("shop", "import logguard\nlogguard.install('revert')")
    project.lib("shop.logs", SET_UP)
    project.lib("web", SET_UP)
    program = f"""
        import shop, logguard
        logguard.install("revert")
        del sys.argv[1:]
        import shop.logs
        __import__("web")
        {nested(END)}
        """
    assert_ours(project.run(program, arguments=["web:app"]))


def test_an_m_option_of_a_script_names_nothing(project):
    assert_ours(project.run(f"{SET_UP}\n{END}", "revert", arguments=["-m", "noisy"]))


@pytest.mark.parametrize(
    ("arguments", "variables"),
    [
        ("-m scripts.train", {}),
        ("scripts/train.py", {}),
        ("main.py", {"DJANGO_SETTINGS_MODULE": "scripts.settings"}),
        ("main.py", {"LOGGUARD_FIRST_PARTY": "scripts"}),
        ("-c __import__('scripts.install')", {}),
    ],
)
def test_a_library_is_not_yours_for_shipping_a_package_named_like_yours(
    project, arguments, variables
):
    project.lib("scripts", distribution="noisy")
    project.write("scripts/__init__.py")
    project.write("scripts/train.py", f"{SET_UP}\n{END}")
    project.write("main.py", f"{SET_UP}\n{END}")
    install = "import logguard\nlogguard.install('revert')"
    project.write("scripts/install.py", f"{install}\n{SET_UP}\n{END}")
    assert_ours(project.py(*arguments.split(), LOGGUARD="revert", **variables))


def test_nor_when_both_are_installed_into_one_folder(project):
    project.lib("scripts.stray", distribution="noisy")
    project.lib("scripts.train", distribution="shop")
    project.write(project.site / "scripts/train/__init__.py", f"{SET_UP}\n{END}")
    project.write(project.site / "scripts/train/__main__.py")
    assert_ours(project.py("-m", "scripts.train", LOGGUARD="revert"))


def test_the_stray_package_itself_is_not_yours(project):
    project.lib("scripts", OFFENCE, distribution="noisy")
    project.write("scripts/__init__.py")
    project.write("scripts/train.py", "import scripts")
    assert project.py("scripts/train.py", LOGGUARD="strict").status == 1


def test_a_script_in_a_checkout_may_import_the_installed_copy_of_its_package(project):
    project.lib("shop", SET_UP)
    project.write("shop/__init__.py")
    project.write("shop/train.py", f"import shop\n{END}")
    assert_ours(project.py("shop/train.py", LOGGUARD="revert"))


@pytest.mark.parametrize("script", ["serve", "bin/serve", "bin/plain.py"])
def test_a_library_is_not_yours_for_a_command_named_like_your_script(project, script):
    project.lib("noisy", OFFENCE, entry_points="[console_scripts]\nserve = noisy:main")
    with open(project.site / "noisy-1.0.dist-info" / "RECORD", "a") as record:
        record.write("../bin/plain.py,,\n")
    for name in "serve", "plain.py":
        project.write(f"../bin/{name}", "import noisy")
        assert project.py(f"../bin/{name}", LOGGUARD="strict").status == 0
    project.write(script, f"import logging\n{SET_UP}\n{END}")
    assert_ours(project.py(script, LOGGUARD="revert"))
