"""install(), LOGGUARD, the modes, and the public names."""

from textwrap import dedent

import pytest
from harness import OFFENCE

LEVEL = "print(logging.getLevelName(logging.root.level))"
STRICT_PYTHON = ["-X", "dev", "-W", "error"]


@pytest.fixture(autouse=True)
def noisy(project):
    project.lib("noisy", OFFENCE)


@pytest.mark.parametrize(
    ("mode", "level"),
    [("warn", "DEBUG"), ("revert", "WARNING"), (" Revert ", "WARNING"), ("1", "DEBUG")],
)
@pytest.mark.parametrize("way", ["install", "environment"])
def test_modes(project, way, mode, level):
    install = f"import logguard\nlogguard.install({mode!r})"
    start = install if way == "install" else ""
    variable = mode if way == "environment" else None
    program = f"""
        import noisy
        {LEVEL}
        """
    result = project.run(start + dedent(program), variable, flags=STRICT_PYTHON)
    assert result.out == f"{level}\n"
    assert result.places == [("noisy", "root.level", 2)]
    assert result.findings[0].reverted == (level == "WARNING")
    assert result.err.count("logguard:") == 1


@pytest.mark.parametrize("value", [None, "", "0", "off", " False "])
def test_nothing_is_imported_while_the_variable_is_off(project, value):
    result = project.py(
        "-c",
        "import sys\nprint({'logguard', 'logging'} & set(sys.modules))",
        LOGGUARD=value,
    )
    assert (result.out, result.err) == ("set()\n", "")


def test_a_clean_program_loads_nothing_heavy(project):
    project.lib(
        "clean",
        """
        log = logging.getLogger(__name__)
        log.addHandler(logging.StreamHandler())
        log.level = 9
        """,
    )

    def loaded(package, mode):
        code = f"import logging, {package}, sys\nprint(*sys.modules)"
        return set(project.py("-c", code, LOGGUARD=mode).out.split())

    clean = loaded("clean", "revert")
    only_for_findings = {
        "logguard._guard.owners",
        "logguard._guard.blame",
        "logguard._guard.undo",
        "logguard._guard.report",
    }
    assert "logguard" in clean
    assert only_for_findings <= loaded("noisy", "revert") - clean
    extra = {name for name in clean - loaded("clean", None) if "logguard" not in name}
    assert extra <= {"__future__", "gc"}


def test_typing_extensions_stays_out_of_guarded_programs(project):
    program = """
        import noisy, logguard
        logguard.why("a", 10)
        print(*sys.modules)
        """
    assert "typing_extensions" not in project.run(program, "revert").out.split()


def test_importing_logguard_changes_nothing(project):
    result = project.run(f"import logguard, noisy\n{LEVEL}")
    assert (result.out, result.err, result.findings) == ("DEBUG\n", "", [])


def test_only_the_documented_names_are_public(project):
    result = project.run(
        """
        from logguard import *
        import logguard
        print(*dir(logguard))
        """,
    )
    classes = ["Finding", "LoggingMutationError"]
    functions = ["doctor", "findings", "guard", "install", "uninstall", "why"]
    assert result.out.split() == [*classes, "__version__", *functions]


def test_a_finding_holds_the_whole_route(project):
    outer = project.lib("outer", "import noisy", distribution="Outer-Kit")
    helper = project.write("helper.py", "x = 1\nimport outer")
    (finding,) = project.run("import helper", "revert").findings
    file = str(project.site / "noisy" / "__init__.py")
    assert vars(finding) == {
        "module": "noisy",
        "setting": "root.level",
        "target": "root",
        "before": "WARNING",
        "after": "DEBUG",
        "file": file,
        "line": 2,
        "stack": [
            [str(project.app / "main.py"), 2],
            [str(helper), 3],
            [str(outer), 2],
            [file, 2],
        ],
        "distribution": "noisy",
        "version": "1.0",
        "reverted": True,
    }


@pytest.mark.parametrize("mode", ["strict", "raise"])
def test_strict_undoes_says_one_line_and_raises(project, mode):
    project.lib("big.part", OFFENCE)
    project.lib("big", "from . import part\nREADY = True")
    result = project.run(
        """
        import logguard, pickle
        try:
            import big
        except ImportError:
            sys.exit("it must not look like a missing package")
        except RuntimeError as error:
            copy = pickle.loads(pickle.dumps(error))
        assert type(copy) is logguard.LoggingMutationError and copy.findings == logguard.findings()
        assert "big" in sys.modules and logging.root.level == logging.WARNING
        import big
        assert big.READY and big.part
        print(copy)
        """,
        mode,
    )
    assert "root level: WARNING -> DEBUG" in result.out
    assert len(result.err.splitlines()) == 1
    assert "big/part/__init__.py:2" in result.err


def test_the_traceback_of_strict_ends_at_the_import_in_the_program(project):
    result = project.run("import noisy", "strict", status=1)
    assert [line for line in result.err.splitlines() if line.startswith("  File")] == [
        f'  File "{project.app / "main.py"}", line 2, in <module>'
    ]
    assert "\nlogguard.LoggingMutationError: " in result.err


def test_a_second_install_replaces_the_options(project):
    project.lib("second", OFFENCE)
    result = project.run(
        f"""
        import logguard
        logguard.install("strict", allow="noisy")
        logguard.install("revert")
        import noisy
        logguard.uninstall()
        {LEVEL}
        import second
        {LEVEL}
        """
    )
    assert (result.out, result.places) == (
        "WARNING\nDEBUG\n",
        [("noisy", "root.level", 2)],
    )


def test_install_off_stops_a_guard(project):
    program = """
        import logguard
        logguard.install("off")
        import noisy
        """
    assert project.run(program, "strict").err == ""


def test_on_finding_is_called_once_and_may_fail(project):
    result = project.run(
        """
        import logguard
        logguard.install("revert", on_finding=lambda finding: print(finding.module) or 1 / 0)
        import noisy
        print("imported")
        """
    )
    assert result.out == "noisy\nimported\n"
    assert "on_finding raised ZeroDivisionError" in result.err


@pytest.mark.parametrize("callback", ["function", "Holder().method"])
def test_on_finding_may_delete_its_argument_and_then_fail(project, callback):
    result = project.run(
        f"""
        import logguard
        def function(finding):
            del finding
            raise ValueError
        class Holder:
            def method(self, finding):
                del finding
                raise ValueError
        logguard.install("revert", on_finding={callback})
        import noisy
        """
    )
    assert "on_finding raised ValueError" in result.err


def test_findings_are_immutable(project):
    result = project.run(
        "import logguard, noisy\nlogguard.findings()[0].line = 1", "warn", status=1
    )
    assert "FrozenInstanceError" in result.err


def test_quiet(project):
    result = project.run("import noisy", "revert", LOGGUARD_QUIET="1")
    assert (result.err, len(result.findings)) == ("", 1)


def test_the_environment_is_never_written(project):
    code = """
        before = dict(os.environ)
        import logguard
        logguard.install("revert")
        import noisy
        print(before == os.environ)
        """
    assert project.run(code, LOGGUARD_REPORT="journal").out == "True\n"


@pytest.mark.parametrize(
    ("first", "notes"), [("import noisy", 1), ("import logging", 0)]
)
def test_at_the_prompt_install_says_when_it_is_too_late(project, first, notes):
    typed = f"""\
        {first}
        import logguard
        logguard.install()
        """
    result = project.py("-i", "-q", stdin=dedent(typed))
    assert result.err.count("logging has already been changed (root.level)") == notes


def test_on_finding_may_be_a_mock_that_raises_an_error_of_yours(project):
    project.lib("mute", "logging.disable()")
    result = project.run(
        """
        import logguard
        from unittest.mock import Mock
        class MyError(Exception): pass
        logguard.install("revert", on_finding=Mock(side_effect=MyError))
        import mute
        """
    )
    assert "on_finding raised MyError() for mute; going on" in result.err
