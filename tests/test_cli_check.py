"""`logguard check`, and the command line as a whole."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from harness import OFFENCE, new_venv

import logguard


def found(result):
    return [
        (finding["module"], finding["setting"]) for finding in result.json["findings"]
    ]


def test_version(project):
    assert project.cli("--version").out == f"logguard {logguard.__version__}\n"


@pytest.mark.parametrize(
    "command", [[], ["check"], ["doctor"], ["why"], ["run"], ["report"]]
)
def test_help_has_examples_and_a_mistake_has_no_traceback(project, command):
    assert (
        f"examples:\n  {'logguard' if command != ['report'] else 'LOGGUARD'}"
        in project.cli(*command, "-h").out
    )
    result = project.cli(*command)
    assert result.status == 2
    assert result.err.startswith("usage:")


def test_clean(project):
    project.lib(
        "lib",
        """
        print("hello")
        os.system("echo hello")
        logging.getLogger("lib").setLevel(10)
        """,
    )
    result = project.cli("check", "lib", "--json")
    assert (result.status, result.json) == (
        0,
        {"format": 1, "findings": [], "unchecked": []},
    )


def test_both_start_states_are_merged(project):
    project.lib(
        "lib",
        """
        logging.disable(5)
        for h in logging.root.handlers:
            h.setLevel(40)
        logging.basicConfig()
        """,
    )
    result = project.cli("check", "lib", "--json")
    assert result.status == 1
    assert sorted(found(result)) == [
        ("lib", "disable"),
        ("lib", "handler.level"),
        ("lib", "root.handlers"),
    ]
    assert list(result.json["findings"][0]) == list(logguard.Finding.__annotations__)


def test_the_report_goes_to_stdout(project):
    project.lib("lib", OFFENCE)
    result = project.cli("check", "lib", LOGGUARD="strict")
    assert (result.status, result.err) == (1, "")
    assert OFFENCE in result.out


def test_the_name_of_a_distribution(project):
    project.lib("yaml2", OFFENCE, distribution="Py-YAML2")
    assert found(project.cli("check", "py-yaml2", "--json")) == [
        ("yaml2", "root.level")
    ]


def test_the_package_of_the_project_itself(project):
    project.write(
        "pyproject.toml",
        "[project]\nname = 'mylib'\n[tool.logguard]\nfirst-party = ['mylib']",
    )
    project.write("mylib/__init__.py", OFFENCE)
    assert found(project.cli("check", "mylib", "--json")) == [("mylib", "root.level")]


@pytest.mark.parametrize("name", ["missing", "lib.missing", "not a name", "", "."])
def test_what_cannot_be_found_is_not_clean(project, name):
    project.lib("lib")
    result = project.cli("check", name, "--json")
    assert result.status == 2
    (said,) = result.err.splitlines()
    assert said.startswith("logguard: looked in ")
    assert [entry["module"] for entry in result.json["unchecked"]] == [name]


def test_a_sweep_outlives_whatever_a_module_does(project):
    modules = {
        "a_aborts": """
            if os.name != "nt":
                import resource
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.abort()
            """,
        "b_offends": "logging.basicConfig()",
        "c_exits": "sys.exit(0)",
        "d_fails": "1 / 0",
        "e_hangs": "import time\ntime.sleep(600)",
        "f_leaves": "os._exit(0)",
        "g.deep": "logging.basicConfig()",
    }
    for name, code in modules.items():
        project.lib(f"big.{name}", code)
    project.write(project.site / "big" / "g" / "__main__.py", "open('ran', 'w')")
    result = project.cli("check", "big", "--submodules", "--timeout", "3", "--json")
    assert result.status == 1
    assert found(result) == [
        ("big.b_offends", "root.handlers"),
        ("big.g.deep", "root.handlers"),
    ]
    assert [entry["module"][4] for entry in result.json["unchecked"]] == list("acdef")
    assert not (project.app / "ran").exists()


def test_a_package_that_puts_a_proxy_in_its_place(project):
    project.lib("big.part", OFFENCE)
    project.lib(
        "big",
        """
        real = sys.modules["big"]
        class Proxy(type(sys)):
            def __getattr__(self, name):
                return getattr(real, name)
        sys.modules["big"] = Proxy("big")
        """,
    )
    assert found(project.cli("check", "big", "--submodules", "--json")) == [
        ("big.part", "root.level")
    ]


def test_one_offender_does_not_mask_the_next_in_the_same_import(project):
    for name in "abc":
        project.lib(f"big.{name}", "logging.basicConfig()")
    project.lib("big", "from . import a, b, c")
    result = project.cli("check", "big", "--submodules", "--json")
    assert found(result) == [(f"big.{name}", "root.handlers") for name in "abc"]


def test_a_package_is_imported_once_for_each_start_state(project):
    for name in "abcdef":
        project.lib(f"big.{name}", "logging.basicConfig()" * (name == "c"))
    project.lib("big", "print('.', end='', file=open('imports', 'a'), flush=True)")
    assert project.cli("check", "big", "--submodules").status == 1
    assert (project.app / "imports").read_text() == ".."


@pytest.mark.parametrize("value", ["0", "-1", "nan", "soon"])
def test_a_bad_timeout(project, value):
    result = project.cli("check", "json", f"--timeout={value}")
    assert result.status == 2
    assert "use a number of seconds" in result.err


@pytest.mark.skipif(os.name == "nt", reason="uses POSIX terminals")
def test_progress_on_a_terminal_and_ctrl_c_leaves_no_process(project):
    os.mkfifo(fifo := project.app / "alive")
    project.lib(
        "lib",
        """
        pipe = open("alive", "w")
        os.fork()
        import time
        time.sleep(600)
        """,
    )
    screen, terminal = os.openpty()
    command = [project.python, "-m", "logguard", "check", "lib"]

    def interruptible():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with (
        subprocess.Popen(
            command,
            cwd=project.app,
            env=project.environ(),
            stderr=terminal,
            preexec_fn=interruptible,
        ) as process,
        open(fifo) as alive,
    ):
        assert b"checking lib" in os.read(screen, 1000)
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert (
            alive.read() == ""
        )  # which ends only once every process that holds the pipe has gone
    os.close(screen)
    os.close(terminal)


def test_a_process_that_a_package_starts_ends_with_the_check(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        project.write(
            "daemon.py",
            f"""
            import socket
            line = socket.create_connection({server.getsockname()})
            print(flush=True)
            line.recv(1)
            """,
        )
        project.lib(
            "lib",
            """
            import subprocess
            subprocess.Popen([sys.executable, "daemon.py"], stdout=-1).stdout.readline()
            """,
        )
        assert project.cli("check", "lib").status == 0
        line, _ = server.accept()
        line.settimeout(30)
        with line, contextlib.suppress(ConnectionResetError):
            assert line.recv(1) == b""


@pytest.mark.parametrize("imports", ["", "from . import a, b"])
def test_an_allowed_offender_does_not_mask_the_next(project, imports):
    for name in "ab":
        project.lib(f"big.{name}", "logging.basicConfig()")
    project.lib("big", imports)
    result = project.cli(
        "check", "big", "--submodules", "--json", LOGGUARD_ALLOW="big.a"
    )
    assert found(result) == [("big.b", "root.handlers")]


def test_a_submodule_that_is_an_alias_of_its_package(project):
    project.lib("big.legacy", "sys.modules[__name__] = sys.modules['big']")
    result = project.cli("check", "big", "--submodules")
    assert result.out.endswith("\nlogguard: 0 findings in 2 modules checked\n")


def test_a_plug_in_whose_name_is_no_identifier_is_not_passed_over(project):
    project.write("nodes/Bad-Node/__init__.py", OFFENCE)
    project.write("nodes/Node-1.0/__init__.py")
    result = project.cli("check", "--submodules", "nodes", "--json")
    assert found(result) == [("nodes.Bad-Node", "root.level")]
    assert [entry["module"] for entry in result.json["unchecked"]] == ["nodes.Node-1.0"]


def test_every_installed_distribution_but_the_installers(project):
    project.copy_in("logguard", "typing_extensions")
    if sys.version_info < (3, 11):
        project.copy_in("tomli")
    project.lib("pip", OFFENCE)
    project.lib("clean")
    project.lib("yaml2", OFFENCE, distribution="Py-YAML2")
    project.write("yaml2.py", "sys.exit()")  # only a namesake
    project.python = new_venv(project.root / "venv")
    result = project.cli("check", "--installed")
    assert (result.status, result.err) == (1, "")
    assert result.out.startswith("logguard: Py-YAML2 1.0 changed")
    assert result.out.endswith("logguard: 1 finding in 2 modules checked\n")


def cores():
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count()


@pytest.mark.skipif(cores() < 2, reason="needs two cores")
def test_packages_are_checked_side_by_side(project):
    for name, other in ("ab", "ba"):
        project.lib(
            f"lib_{name}",
            f"""
            open({name!r}, "w").close()
            while not os.path.exists({other!r}):
                pass
            """,
        )
    assert project.cli("check", "lib_a", "lib_b", "--timeout=30").status == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_against_a_baseline_only_what_is_new_counts(project, encoding):
    project.lib("lib", OFFENCE)
    project.lib("broken", "1 / 0")
    command = "check", "lib", "broken", "--json"
    (project.app / "known.json").write_text(project.cli(*command).out, encoding)
    project.lib("lib", f"moved = True\n{OFFENCE}")
    same = project.cli(*command, "--baseline", "known.json")
    assert (same.status, found(same)) == (0, [])
    project.lib("lib", f"logging.disable(5)\n{OFFENCE}")
    upgraded = project.cli(*command, "--baseline", "known.json")
    assert (upgraded.status, found(upgraded)) == (1, [("lib", "disable")])


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "[]",
        '{"format": 1, "problems": []}',
        '{"format": 1, "findings": [{"a": 1}]}',
    ],
)
def test_a_baseline_that_is_missing_or_is_not_one(project, text):
    project.lib("lib", "open('ran', 'w')")
    if text is not None:
        project.write("known.json", text)
    result = project.cli("check", "lib", "--baseline", "known.json")
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith("logguard: known.json: ")
    assert not (project.app / "ran").exists()


def test_a_distribution_of_one_file_and_one_that_is_damaged(project):
    project.write(project.site / "solo.py")
    for name, record in (
        ("one", "solo.py,,\n__pycache__/solo.pyc,,"),
        ("two", "gone.pth,,"),
    ):
        project.lib(f"{name}_unused", distribution=f"dist-{name}")
        project.write(project.site / f"dist_{name}-1.0.dist-info" / "RECORD", record)
    result = project.cli("check", "dist-one", "dist-two", "--json")
    assert [entry["module"] for entry in result.json["unchecked"]] == ["dist_two"]


@pytest.mark.skipif(sys.version_info < (3, 15), reason="needs lazy imports")
@pytest.mark.parametrize(
    ("code", "variable"),
    [
        ("lazy import between.part", None),
        ("lazy import missing\nlazy from between.part import sys", None),
        ("import between.part", "all"),
    ],
)
def test_a_lazy_import_is_run(project, code, variable):
    project.lib("chatty", "logging.disable(10)")
    project.lib("between.part", code.replace("between.part", "chatty"))
    project.lib("lib", code)
    result = project.cli("check", "lib", "--json", PYTHON_LAZY_IMPORTS=variable)
    assert [finding["module"] for finding in result.json["findings"]] == ["chatty"]
    assert (result.status, result.json["unchecked"]) == (1, [])


@pytest.mark.skipif(os.name == "nt", reason="it needs a POSIX shell")
def test_a_baseline_may_come_through_a_pipe_in_parts(project):
    project.lib("lib", OFFENCE)
    project.write("known.json", project.cli("check", "lib", "--json").out)
    in_parts = "(head -c 20 known.json; sleep 2; tail -c +21 known.json)"
    check = "python -m logguard check lib --baseline /dev/stdin"
    assert project.shell(f"{in_parts} | {check}").status == 0


def test_a_module_is_unchecked_after_an_internal_error(project):
    project.lib(
        "lib", f"import logguard._guard.blame.rules as r\nr.judge = 0\n{OFFENCE}"
    )
    result = project.cli("check", "lib")
    assert result.status == 2
    assert "lib is unchecked: internal error" in result.out


def add_metadata(project, name, **files):
    info = project.site / f"{name}-1.0.dist-info"
    info.mkdir()
    for file, text in files.items():
        (info / file.replace("_txt", ".txt")).write_text(text)


def check_installed(project, *flags):
    python = new_venv(project.root / "venv")
    result = project.cli("check", "--installed", "--json", "--python", python, *flags)
    found = sorted(finding["module"] for finding in result.json["findings"])
    return found, [entry["module"] for entry in result.json["unchecked"]]


def test_installed_lists_each_distribution_whose_modules_it_cannot_tell(project):
    project.lib("lib", OFFENCE)
    add_metadata(project, "empty")
    add_metadata(project, "no_list", METADATA="Name: no-list")
    add_metadata(project, "left_out", METADATA="Name: left-out")
    add_metadata(project, "damaged", RECORD="a,b,c,d,e")
    add_metadata(project, "hooked", RECORD="hooked.pth,,")
    project.write(project.site / "hooked.pth", "import os")
    add_metadata(project, "only_needs", RECORD="only_needs-1.0.dist-info/RECORD,,")
    add_metadata(project, "declares_none", top_level_txt="\n")
    assert check_installed(project, "--exclude", "left_out") == (
        ["lib"],
        ["damaged", "empty", "hooked", "no-list"],
    )


@pytest.mark.parametrize(
    ("folder", "file", "module"),
    [
        (".", "solo.py", "solo"),
        ("src", "other.py", "other"),
        ("src", "space/part/__init__.py", "space.part"),
    ],
)
def test_installed_checks_an_editable_install(project, folder, file, module):
    source = project.root / "source"
    project.write(source / "pyproject.toml")
    project.write(source / "deploy.py", OFFENCE)
    project.write(source / folder / file, OFFENCE)
    add_metadata(project, "solo", METADATA="Name: solo", RECORD="solo.pth,,")
    project.write(project.site / "solo.pth", str(source / folder))
    project.variables["PYTHONPATH"] = f"{project.site}{os.pathsep}{source / folder}"
    assert check_installed(project) == ([module], [])
