"""The pytest gate, in real pytest runs."""

import os
import py_compile
import re
from textwrap import dedent, indent
from xml.etree import ElementTree

import pytest
from harness import OFFENCE, Project, as_on_posix

OFFENCES = {
    "basicConfig": "logging.basicConfig()",
    "implied": "logging.warning('hello')",
    "if not handlers": "if not logging.root.handlers: logging.root.addHandler(logging.StreamHandler())",
    "hasHandlers": "logging.root.hasHandlers() or logging.root.addHandler(logging.StreamHandler())",
    "level": "logging.root.setLevel(logging.INFO)",
}
PASSING = """
def test_one():
    pass
"""
IMPORTS_NOISY = """
import noisy
def test_one():
    pass
"""


@pytest.fixture
def project(pytester, monkeypatch):
    project = Project(pytester.path)
    foreign = "GITHUB_ACTIONS", "PYTEST_XDIST_WORKER", "PYTHONDONTWRITEBYTECODE"
    for name in "LOGGUARD", *foreign:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTHONPATH", str(project.site))
    monkeypatch.chdir(project.app)
    project.pytest = lambda *arguments: pytester.runpytest_subprocess(
        *arguments, timeout=120
    )
    project.lib("noisy", OFFENCE)
    return project


def section(result):
    match = re.search(
        r"^=+ logguard =+\n(.*?)^=", str(result.stdout), re.DOTALL | re.MULTILINE
    )
    assert "internal error" not in f"{result.stdout}{result.stderr}"
    return match.group(1) if match else ""


@pytest.mark.parametrize(
    "live", [[], ["--log-cli-level=INFO"]], ids=["plain", "live logs"]
)
@pytest.mark.parametrize("offence", OFFENCES)
def test_every_offence_is_found_in_every_phase(project, offence, live):
    for phase in "conftest", "collection", "fixture", "test":
        project.lib(f"in_{phase}", OFFENCES[offence])
    project.write("conftest.py", "import in_conftest")
    project.write(
        "test_it.py",
        """
        import pytest, in_collection
        @pytest.fixture
        def prepared():
            import in_fixture
        def test_one(prepared):
            pass
        def test_two():
            import in_test
        """,
    )
    result = project.pytest("--logguard=strict", *live)
    result.assert_outcomes(passed=2)
    assert result.ret == 1
    assert re.findall(
        r"logguard: (\w+) 1.0.*?\n  from (\S+)", section(result), re.DOTALL
    ) == [
        ("in_conftest", "conftest.py"),
        ("in_collection", "test_it.py"),
        ("in_fixture", "test_it.py::test_one"),
        ("in_test", "test_it.py::test_two"),
    ]
    assert f"{result.stdout}{result.stderr}".count("changed global logging") == 4


@pytest.mark.parametrize(
    ("mode", "status", "level"), [("warn", 0, 10), ("revert", 0, 30), ("STRICT", 1, 30)]
)
def test_modes(project, mode, status, level):
    project.write(
        "test_it.py",
        f"""
        import noisy
        def test_one():
            assert logging.root.level == {level}
        """,
    )
    result = project.pytest("--logguard", mode, "test_it.py")
    result.assert_outcomes(passed=1)
    assert result.ret == status
    assert f"logguard: {mode.lower()}" in result.outlines
    assert "noisy 1.0" in section(result)


@pytest.mark.parametrize("arguments", [[], ["--logguard=off"]])
def test_without_a_mode_it_does_nothing(project, arguments):
    project.write(
        "test_it.py",
        """
        import noisy
        def test_one():
            assert logging.root.level == 10
        """,
    )
    result = project.pytest(*arguments)
    assert result.ret == 0
    assert "logguard:" not in f"{result.stdout}{result.stderr}"


def test_the_mode_comes_from_the_flag_then_the_variable_then_the_file(
    project, monkeypatch
):
    project.write("pyproject.toml", "[tool.logguard]\nmode = 'strict'")
    project.write("test_it.py", IMPORTS_NOISY)
    assert project.pytest().ret == 1
    monkeypatch.setenv("LOGGUARD", "revert")
    assert "logguard: revert" in project.pytest().outlines
    assert "logguard: warn" in project.pytest("--logguard=warn").outlines


def test_a_bad_flag(project):
    result = project.pytest("--logguard=loud")
    assert result.ret == 4
    assert "--logguard: 'loud' is not valid; use warn, revert, strict" in str(
        result.stderr
    )


@pytest.mark.parametrize("workers", [[], ["-n2"]], ids=["alone", "xdist"])
def test_nothing_swallows_a_finding(project, workers):
    for name in "abcd":
        project.lib(name, OFFENCE)
    project.write(
        "test_it.py",
        """
        import pytest, d
        @pytest.mark.xfail
        def test_a():
            import a
            1 / 0
        def test_b():
            pytest.importorskip("b")
        def test_c():
            try:
                import c
            except Exception:
                pass
        """,
    )
    result = project.pytest("--logguard=strict", *workers)
    result.assert_outcomes(passed=2, xfailed=1)
    assert result.ret == 1
    assert sorted(re.findall(r"logguard: (\w+) 1.0", section(result))) == list("abcd")


def test_a_worker_that_crashes_later(project):
    project.write(
        "test_it.py",
        """
        def test_one():
            import noisy
        def test_two():
            os._exit(1)
        """,
    )
    assert "from test_it.py::test_one" in section(
        project.pytest("--logguard=warn", "-n1")
    )


def test_strict_keeps_a_worse_exit_status(project):
    project.write("test_it.py", "import noisy, missing")
    result = project.pytest("--logguard=strict")
    assert result.ret == 2
    assert "noisy 1.0" in section(result)


def test_a_finding_is_told_even_if_conftest_fails(project):
    project.write("conftest.py", "import noisy, missing")
    assert "logguard: noisy 1.0" in str(project.pytest("--logguard=strict").stderr)


@pytest.mark.parametrize("mode", ["warn", "revert"])
def test_caplog_and_the_log_file_keep_working(project, mode):
    project.lib(
        "lib",
        "logging.getLogger('lib').error('during')\nlogging.basicConfig(force=True)",
    )
    project.write(
        "test_it.py",
        """
        def test_one(caplog):
            import lib
            logging.getLogger("app").error("after")
            assert caplog.messages == ["during", "after"]
        def test_two():
            logging.getLogger("app").error("later")
        """,
    )
    project.pytest(f"--logguard={mode}", "--log-file=run.log").assert_outcomes(passed=2)
    assert [
        line.split()[-1] for line in (project.app / "run.log").read_text().splitlines()
    ] == [
        "during",
        "after",
        "later",
    ]


@pytest.mark.parametrize(("mode", "allow"), [("warn", ""), ("strict", "lib")])
def test_a_basic_config_that_pytest_would_have_prevented_is_taken_back(
    project, monkeypatch, mode, allow
):
    monkeypatch.setenv("LOGGUARD_ALLOW", allow)
    project.lib("lib", "logging.basicConfig(level=10)")
    project.write(
        "test_it.py",
        """
        def test_one():
            before = logging.root.handlers[:], logging.root.level
            import lib
            assert (logging.root.handlers, logging.root.level) == before
        """,
    )
    result = project.pytest(f"--logguard={mode}")
    assert (result.ret, bool(section(result))) == (0, not allow)


def test_pytest_and_the_tests_are_never_findings(project):
    project.lib("clean", "logging.getLogger(__name__).setLevel(20)")
    project.write("conftest.py", "logging.basicConfig(level=40)")
    project.write(
        "tests/test_it.py",
        """
        logging.disable(5)
        def test_one(caplog):
            caplog.set_level(10)
            caplog.set_level(10, logger="clean")
            import clean
            with caplog.at_level(50):
                import json.tool
            logging.root.info("seen")
            assert caplog.messages == ["seen"]
        """,
    )
    result = project.pytest(
        "--logguard=strict",
        "--log-level=INFO",
        "--log-cli-level=DEBUG",
        "--log-file=run.log",
    )
    assert (result.ret, section(result)) == (0, "")


@pytest.mark.parametrize(
    "call", ["install('warn', allow='fine')", "uninstall()", "install('off')"]
)
def test_the_application_cannot_stop_it(project, call):
    project.lib("fine", "logging.disable(5)")
    project.write("conftest.py", f"import logguard\nlogguard.{call}")
    project.write(
        "test_it.py",
        """
        import noisy, fine
        def test_one():
            assert logging.root.level == 30
        """,
    )
    result = project.pytest("--logguard=strict")
    result.assert_outcomes(passed=1)
    assert result.ret == 1
    assert ("fine 1.0" in section(result)) == ("allow" not in call)


@pytest.mark.parametrize(
    ("table", "status", "words"),
    [("third-party = 'mylib'", 1, "root level"), ("", 0, "your own")],
)
def test_a_library_that_tests_itself(project, table, status, words):
    project.write(
        "pyproject.toml", f"[project]\nname = 'mylib'\n[tool.logguard]\n{table}"
    )
    project.write("mylib/__init__.py", OFFENCE)
    project.write("test_it.py", f"import mylib\n{PASSING}")
    result = project.pytest("--logguard=strict")
    assert result.ret == status
    assert words in section(result)


@pytest.mark.parametrize("workers", [[], ["-n2"]], ids=["alone", "xdist"])
def test_what_plugins_imported_first(project, monkeypatch, workers):
    project.lib("plug", "import noisy", entry_points="[pytest11]\nplug = plug")
    project.write("test_it.py", IMPORTS_NOISY)
    unseen = project.pytest("--logguard=strict", *workers)
    (line,) = [line for line in unseen.outlines if "not checked" in line]
    assert unseen.ret == 0
    assert re.search(r"noisy, .*plug\b.*LOGGUARD=strict", as_on_posix(line))
    monkeypatch.setenv("LOGGUARD", "strict")
    seen = project.pytest(*workers)
    seen.assert_outcomes(passed=1)
    assert seen.ret == 1
    assert "not checked" not in str(seen.stdout)
    assert (
        f"{seen.stdout}{seen.stderr}".count("noisy 1.0")
        == section(seen).count("noisy 1.0")
        == 1
    )


def test_pytest_main_leaves_no_guard_behind(project):
    project.write("test_it.py", PASSING)
    result = project.run(
        """
        import pytest
        pytest.main(["--logguard=strict"])
        import noisy
        print(logging.root)
        """,
    )
    assert (result.out.splitlines()[-1], result.findings) == (
        "<RootLogger root (DEBUG)>",
        [],
    )


@pytest.mark.parametrize("mode", ["warn", "revert"])
@pytest.mark.parametrize(
    "code",
    [
        """
        if not logging.root.hasHandlers():
            log.addHandler(logging.StreamHandler())
            log.propagate = False
        """,
        """
        known = log.hasHandlers()
        if not known:
            log.propagate = False
        """,
        """
        def known():
            return logging.root.handlers != []
        if not known():
            log.propagate = False
        """,
        "if not any(isinstance(h, logging.StreamHandler) for h in log.root.handlers): log.propagate = False",
        """
        def set_up():
            if log.hasHandlers():
                return
            log.propagate = False
        set_up()
        """,
        """
        if not logging.root.handlers:
            logging.root.addHandler(logging.StreamHandler())
            logging.disable()
            log.propagate = False
        """,
        """
        if not log.hasHandlers():
            try:
                import colorful_logs
            except ImportError:
                log.addHandler(logging.StreamHandler())
                log.propagate = False
        """,
    ],
)
def test_what_only_the_hidden_handlers_provoked_is_taken_back(project, mode, code):
    steps = "log = logging.getLogger('lib')", dedent(code), "log.setLevel(20)"
    project.lib("lib", "\n".join(steps))
    project.write(
        "test_it.py",
        """
        import lib
        def test_one(caplog, capfd):
            lib.log.info("seen")
            assert (caplog.messages, capfd.readouterr().err) == (["seen"], "")
            # From 9.2, caplog also hears from a logger that does not propagate.
            assert (lib.log.propagate, lib.log.handlers) == (True, [])
        """,
    )
    project.pytest(f"--logguard={mode}").assert_outcomes(passed=1)


@pytest.mark.parametrize("flags", [[], ["--logguard=warn"]], ids=["plain", "warn"])
def test_a_level_that_is_copied_from_root_is_that_of_a_plain_run(project, flags):
    project.lib(
        "lib",
        """
        log, level = logging.getLogger("lib"), logging.root.level
        log.setLevel(logging.root.level)
        log.addHandler(logging.NullHandler(log.root.getEffectiveLevel()))
        """,
    )
    project.write(
        "test_it.py",
        """
        def test_one():
            import lib
            later = logging.getLogger("later")
            later.setLevel(lib.level)
            levels = [one.level for one in (lib.log, *lib.log.handlers, later)]
            assert [(type(level), level) for level in levels] == [(int, 10)] * 3
        """,
    )
    project.pytest("--log-level=DEBUG", *flags).assert_outcomes(passed=1)


IS_STREAM = "isinstance(h, logging.StreamHandler) for h in root.handlers"
ONLY_IF_EMPTY = [
    "if not (count := len(root.handlers)): ADD",
    """
    count = len(root.handlers)
    is_empty = count == 0
    if is_empty:
        ADD
    """,
    """
    if (
        len(root.handlers)
        == 0
    ):
        ADD
    """,
    "root.handlers or ADD",
    f"if not any([{IS_STREAM}]): ADD",
    f"""
    if not any(
        [
            {IS_STREAM}
        ]
    ):
        ADD
    """,
    f"""
    has = any({IS_STREAM})
    if not has:
        ADD
    """,
    f"if not (has := any({IS_STREAM})): ADD",
    "if not [h for h in root.handlers if isinstance(h, logging.StreamHandler)]: ADD",
]
EITHER_WAY = [
    """
    if root.hasHandlers():
        print()
    ADD
    """,
    """
    count = len(root.handlers)
    if sys.argv:
        ADD
    """,
    """
    for _ in range(len(root.handlers)):
        pass
    if sys.argv:
        ADD
    """,
    f"""
    has = any([{IS_STREAM}])
    for h in "a":
        if h:
            ADD
    """,
]


@pytest.mark.parametrize("place", ["top level", "function"])
def test_each_spelling_leaves_the_handlers_of_a_plain_run(project, place):
    for number, code in enumerate(ONLY_IF_EMPTY + EITHER_WAY):
        code = dedent(code).replace("ADD", "root.addHandler(logging.NullHandler())")
        if place == "function":
            code = f"def set_up():\n{indent(code, '    ')}\nset_up()"
        project.lib(f"lib{number}", f"root = logging.root\n{code}")
    project.write(
        "test_it.py",
        f"""
        import pytest
        @pytest.mark.parametrize("number", range({len(ONLY_IF_EMPTY + EITHER_WAY)}))
        def test_one(number):
            before = logging.root.handlers[:]
            __import__(f"lib{{number}}")
            added = [one for one in logging.root.handlers if one not in before]
            for handler in added:
                logging.root.removeHandler(handler)
            assert len(added) == (number >= {len(ONLY_IF_EMPTY)})
        """,
    )
    assert project.pytest().ret == 0
    assert project.pytest("--logguard=warn").ret == 0


@pytest.mark.parametrize(
    "offence",
    [
        "logging.root.setLevel(10)",
        "if logging.root.getEffectiveLevel() > 20: logging.root.setLevel(20)",
    ],
)
def test_imports_see_the_level_of_production_and_tests_that_of_pytest(project, offence):
    project.lib("lib", f"logging.getLogger('lib').debug('during')\n{offence}")
    project.write(
        "test_it.py",
        """
        def test_one(caplog):
            import lib
            assert caplog.messages == ["during"]
            assert (type(logging.root.level), logging.root.level) == (int, 10)
        """,
    )
    result = project.pytest("--logguard=strict", "--log-level=DEBUG")
    result.assert_outcomes(passed=1)
    assert "root level: WARNING -> " in section(result)


def test_what_test_tools_set_on_the_logger_of_a_library_is_no_finding(project):
    project.lib("one", "logging.getLogger('Fancy Name').setLevel(20)")
    project.lib(
        "two",
        """
        log = logging.getLogger("two")
        log.setLevel(10)
        log.info("hello")
        """,
    )
    project.write(
        "test_it.py",
        """
        import one, unittest
        class Test(unittest.TestCase):
            def test_one(self):
                with self.assertLogs("two"):
                    import two
        """,
    )
    assert project.pytest("--logguard=strict", "--log-disable=Fancy Name").ret == 0


@pytest.mark.parametrize(("mode", "status"), [("revert", 0), ("warn", 1)])
def test_a_block_fails_the_run_only_if_it_leaves_the_change(project, mode, status):
    project.write(
        "test_it.py",
        f"""
        import logguard
        def test_one():
            with logguard.guard({mode!r}) as g:
                import noisy
            assert [finding.reverted for finding in g.findings] == [{mode == "revert"}]
        """,
    )
    result = project.pytest("--logguard=strict")
    result.assert_outcomes(passed=1)
    assert (result.ret, "noisy 1.0" in section(result)) == (status, bool(status))


def test_off_gets_past_a_bad_file(project):
    project.write("pyproject.toml", "[tool.logguard]\nalow = 'x'")
    project.write("test_it.py", PASSING)
    assert project.pytest("--logguard=off").ret == 0


@pytest.mark.parametrize(
    "code",
    [
        """
        if logging.root.handlers:
            logging.root.setLevel(20)
        else:
            logging.basicConfig(level=20)
        """,
        "logging.basicConfig(level=20)\nlogging.root.setLevel(20)",
        """
        if not logging.root.handlers or True:
            logging.getLogger("lib").setLevel(20)
        """,
    ],
)
def test_a_level_that_would_have_been_set_either_way_stays(project, code):
    project.lib("lib", code)
    project.write(
        "test_it.py",
        """
        import lib
        def test_one():
            assert logging.getLogger("lib").isEnabledFor(20)
        """,
    )
    project.pytest("--logguard=warn").assert_outcomes(passed=1)


@pytest.mark.parametrize("mode", ["warn", "strict"])
def test_a_provoked_level_does_not_change_what_caplog_sees(project, mode):
    project.lib(
        "lib", "logging.basicConfig(level=40)\nlogging.getLogger('lib').info('during')"
    )
    project.write(
        "test_it.py",
        """
        def test_one(caplog):
            caplog.set_level(20)
            import lib
            assert (caplog.messages, type(logging.root.level), logging.root.level) == (["during"], int, 20)
        """,
    )
    project.pytest(f"--logguard={mode}").assert_outcomes(passed=1)


@pytest.mark.parametrize(("mode", "allow"), [("warn", ""), ("strict", "lib")])
@pytest.mark.parametrize(
    "condition",
    [
        "not any(isinstance(h, Audit) for h in logging.root.handlers)",
        "not any(isinstance(h, Audit) for h in list(logging.root.handlers))",
        "not [h for h in logging.root.handlers if h.name == 'audit']",
        "not logging.root.handlers or Audit not in map(type, logging.root.handlers)",
        "not any(isinstance(h, logging.Handler) and h.name for h in logging.root.handlers)",
        "logging.root.hasHandlers() and print() or True",
    ],
)
def test_what_it_would_have_done_anyway_stays(
    project, monkeypatch, condition, mode, allow
):
    monkeypatch.setenv("LOGGUARD_ALLOW", allow)
    project.lib(
        "lib",
        f"""
        class Audit(logging.Handler):
            seen = []
            def emit(self, record):
                self.seen.append(record.msg)
        if {condition}:
            logging.root.addHandler(Audit())
        """,
    )
    project.write(
        "test_it.py",
        """
        import lib
        def test_one():
            logging.error("paid")
            assert lib.Audit.seen == ["paid"]
        """,
    )
    assert project.pytest(f"--logguard={mode}").ret == 0


def test_a_library_without_its_source_is_taken_back_too(project):
    source = project.lib(
        "lib",
        """
        if not logging.root.hasHandlers():
            logging.disable()
        """,
    )
    py_compile.compile(source, source.with_suffix(".pyc"))
    source.unlink()
    project.write(
        "test_it.py",
        """
        import lib
        def test_one():
            assert not logging.root.manager.disable
        """,
    )
    result = project.pytest("--logguard=warn")
    assert (result.ret, "lib 1.0" in section(result)) == (0, True)


@pytest.mark.parametrize("mode", ["warn", "revert"])
def test_a_logger_that_does_not_propagate_is_seen_as_in_production(project, mode):
    project.lib(
        "lib",
        """
        log = logging.getLogger("myapp")
        if not log.handlers:
            log.addHandler(logging.FileHandler("lib.log"))
        """,
    )
    project.write("conftest.py", "logging.getLogger('myapp').propagate = False")
    project.write(
        "test_it.py",
        """
        def test_one():
            before = logging.getLogger("myapp").handlers[:]
            import lib
            assert lib.log.handlers == before or not before
        """,
    )
    result = project.pytest(f"--logguard={mode}")
    result.assert_outcomes(passed=1)
    assert "logger myapp handlers: [] -> [FileHandler(" in section(result)


@pytest.mark.parametrize("workers", [[], ["-n2"]], ids=["alone", "xdist"])
@pytest.mark.parametrize(("mode", "failures"), [("strict", 1), ("revert", 0)])
def test_a_failed_gate_shows_in_the_last_line_and_in_junit(
    project, workers, mode, failures
):
    project.write("test_it.py", IMPORTS_NOISY)
    result = project.pytest(f"--logguard={mode}", "--junitxml=out/junit.xml", *workers)
    result.assert_outcomes(passed=1)
    assert ("so this run fails" in result.outlines[-1]) == bool(failures)
    (suite,) = ElementTree.parse(project.app / "out" / "junit.xml").getroot()
    assert (suite.get("failures"), suite.get("tests")) == (
        f"{failures}",
        f"{1 + failures}",
    )
    assert sum("noisy 1.0" in node.text for node in suite.iter("failure")) == failures


@pytest.mark.parametrize("mode", ["warn", "strict"])
def test_the_summary_counts_packages_first(project, mode):
    project.lib("big", "logging.disable(10)\nfrom . import part")
    project.lib("big.part", "logging.captureWarnings(True)\nlogging.logThreads = False")
    project.write("test_it.py", f"import big\n{IMPORTS_NOISY}")
    lines = project.pytest(f"--logguard={mode}").outlines
    count = "2 packages changed logging (4 findings)"
    assert sum(line.endswith(count) for line in lines) == 1


@pytest.mark.skipif(os.name == "nt", reason="needs /dev/stdout")
def test_junit_can_go_to_a_pipe(project):
    project.write("test_it.py", IMPORTS_NOISY)
    flags = "--logguard=strict", "--junitxml=/dev/stdout"
    result = project.py("-m", "pytest", *flags, timeout=60)
    (document,) = re.findall(r"<testsuites.*?</testsuites>", result.out, re.DOTALL)
    _, gate = ElementTree.fromstring(document).iter("testcase")
    assert (gate.get("classname"), gate.get("name")) == ("logguard", "strict")
    assert gate.find("failure").get("message").endswith("changed logging (1 finding)")
    assert result.status == 1


def test_junit_has_a_finding_from_the_end_of_the_session(project):
    project.write(
        "conftest.py",
        """
        def pytest_sessionfinish():
            import noisy
        """,
    )
    project.write("test_it.py", PASSING)
    assert project.pytest("--logguard=strict", "--junitxml=junit.xml").ret == 1
    (suite,) = ElementTree.parse(project.app / "junit.xml").getroot()
    assert (suite.get("failures"), suite.get("tests")) == ("1", "2")


def test_a_block_sees_what_it_would_without_the_plugin(project):
    project.write(
        "test_it.py",
        """
        import logguard
        @logguard.guard("strict")
        def test_one(caplog):
            caplog.set_level(10)
            logging.warning("implies no basicConfig() here")
        """,
    )
    assert project.pytest("--logguard=strict").ret == 0


def test_a_copy_of_the_handlers_is_a_plain_list(project):
    project.lib("lib", "import copy\nsaved = copy.deepcopy(logging.root.handlers)")
    project.write(
        "test_it.py",
        "import lib\ndef test_it():\n    assert (type(lib.saved), lib.saved) == (list, [])",
    )
    assert project.py("-m", "pytest", "--logguard=strict").status == 0


UNPLUGGED = {
    "no autoload": ([], {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}),
    "blocked": (["-p", "no:logguard"], {}),
}


@pytest.mark.parametrize("way", UNPLUGGED)
@pytest.mark.parametrize("where", ["conftest", "plugin", "module", "test"])
@pytest.mark.parametrize("offence", ["basicConfig", "if not handlers"])
def test_strict_fails_without_the_plugin(project, offence, where, way):
    flags, variables = UNPLUGGED[way]
    project.lib("lib", OFFENCES[offence])
    project.write("conftest.py", "import lib" * (where == "conftest"))
    body = "import lib" if where == "test" else "pass"
    top = "import lib" * (where == "module")
    project.write("test_it.py", f"{top}\ndef test_one(): {body}")
    flags = [*flags, *["-p", "lib"] * (where == "plugin")]
    result = project.py("-m", "pytest", *flags, LOGGUARD="strict", **variables)
    assert result.status == (2 if where == "module" else 1), result
    assert "lib 1.0 changed global logging" in result.out + result.err
    assert "internal error" not in result.out + result.err


def test_without_the_plugin_a_clean_import_passes_and_caplog_works(project):
    project.lib("clean", "logging.getLogger('clean').warning('loaded')")
    project.write(
        "test_it.py",
        """
        def test_one(caplog):
            import clean
            assert caplog.messages == ["loaded"]
        """,
    )
    result = project.py("-m", "pytest", "-p", "no:logguard", LOGGUARD="strict")
    assert (result.status, result.err) == (0, ""), result


MOCKED = [
    "builtins.open", "copy.deepcopy", "io.open", "json.dumps", "json.loads", "linecache.getline",
    "logging.FileHandler", "logging.Formatter", "logging.Handler", "logging.getLogger",
    "os.environ", "os.environ.get", "os.getcwd", "os.getenv", "os.getpid", "os.listdir", "os.lstat", "os.name",
    "os.path", "os.path.abspath", "os.path.basename", "os.path.dirname", "os.path.exists", "os.path.isdir",
    "os.path.isfile", "os.path.join", "os.path.realpath", "os.scandir", "os.stat",
    "pathlib.Path.open", "pathlib.Path.read_bytes", "pathlib.Path.read_text",
    "re.compile", "re.fullmatch", "re.match", "re.sub", "time.monotonic",
]  # fmt: skip


def test_a_mock_in_place_of_roots_handlers_is_no_fault(project):
    project.lib("clean")
    project.write(
        "test_it.py",
        """
        from unittest import mock
        def test_one():
            with mock.patch("logging.root.handlers", mock.Mock()) as handlers:
                import clean
                assert logging.root.handlers is handlers
        """,
    )
    assert project.pytest("--logguard=strict").ret == 0


@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_mock_around_an_import_hides_nothing_and_counts_nothing(project, workers):
    for number in range(len(MOCKED)):
        project.lib(f"lib{number}", OFFENCE, distribution=f"dist{number}")
    project.write("pyproject.toml", "[tool.logguard]\nallow = ['vendor/*']")
    project.write(
        "test_it.py",
        f"""
        import pytest
        from unittest import mock
        @pytest.mark.parametrize(("number", "target"), list(enumerate({MOCKED})))
        def test_one(number, target):
            with mock.patch(target) as mocked:
                __import__(f"lib{{number}}")
            assert mocked.mock_calls == []
        """,
    )
    # pytest's own finder reads the file system, unless it need not rewrite asserts.
    result = project.pytest("--logguard=strict", "--assert=plain", "-n", workers)
    result.assert_outcomes(passed=len(MOCKED))
    assert result.ret == 1
    named = re.findall(r"logguard: dist(\d+) 1.0 changed", section(result))
    assert named == list(map(str, range(len(MOCKED))))
    assert section(result).count(OFFENCE) == len(MOCKED)


# Nothing that a test may do is known to cause a fault, so this one breaks logguard.
FAULT = """
def test_one():
    from logguard._guard.blame import rules
    rules.judge = None
    {}
"""


@pytest.mark.parametrize(("mode", "status"), [("strict", 1), ("revert", 0)])
@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ([], "import noisy"),
        (["-n1"], "import noisy"),
        pytest.param(
            [],
            "os.wait() if os.fork() else (__import__('noisy'), os._exit(0))",
            marks=pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
        ),
    ],
    ids=["main process", "worker", "forked child"],
)
def test_an_internal_error_is_shown_and_fails_strict(
    project, mode, status, flags, code
):
    project.write("test_it.py", FAULT.format(code))
    result = project.pytest(f"--logguard={mode}", "--junitxml=out.xml", *flags)
    result.assert_outcomes(passed=1)
    assert result.ret == status
    result.stdout.fnmatch_lines(["*= logguard =*", "logguard: internal error*"])
    assert result.outlines[-1].endswith("not all of it was guarded") == bool(status)
    failures = ElementTree.parse(project.app / "out.xml").findall(".//failure")
    assert len(failures) == status


def test_an_internal_error_before_the_plugin_fails_strict_too(project, monkeypatch):
    project.lib("plug", FAULT.format("import noisy") + "test_one()")
    project.write("test_it.py", PASSING)
    monkeypatch.setenv("LOGGUARD", "strict")
    result = project.pytest("-p", "plug")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*= logguard =*", "logguard: internal error*"])


def test_the_header_lists_no_module_of_the_standard_library(project):
    project.lib("plug", "import sysconfig\nsysconfig.get_config_vars()")
    project.write("test_it.py", PASSING)
    header = str(project.pytest("-p", "plug", "--logguard=warn").stdout)
    assert re.search(r"imported them first: .*\bplug\b", header)
    assert "_sysconfigdata" not in header
