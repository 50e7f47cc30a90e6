"""`known`: a change that is undone as usual, and is no finding."""

import re
from textwrap import dedent

import pytest
from harness import OFFENCE

PROGRAM = "import chatty\nprint(logging.root.level)"
TEST = "def test_it():\n    import chatty"


@pytest.fixture(autouse=True)
def chatty(project):
    project.lib("chatty", OFFENCE)


def entries(text, option="KNOWN"):
    return re.findall(rf'LOGGUARD_{option}="(.*)"', text)


@pytest.mark.parametrize(
    ("mode", "level"), [("warn", 10), ("revert", 30), ("strict", 30)]
)
@pytest.mark.parametrize("entry", ["chatty", "chat*", "chatty:root.level:root"])
def test_it_is_undone_as_the_mode_says_and_nothing_is_said(project, mode, level, entry):
    journal = project.root / "journal"
    result = project.run(PROGRAM, mode, LOGGUARD_KNOWN=entry, LOGGUARD_REPORT=journal)
    assert (result.out, result.err, result.findings) == (f"{level}\n", "", [])
    assert project.cli("report", journal).status == 0


@pytest.mark.parametrize(
    "program",
    [
        "logguard.install('strict', known='chatty', on_finding=print)\nimport chatty",
        """
        with logguard.guard('strict', known=['chatty']) as block:
            import chatty
        assert not block.findings
        """,
    ],
    ids=["install", "guard"],
)
def test_as_an_argument(project, program):
    lines = "import logguard", dedent(program), "print(logging.root.level)"
    result = project.run("\n".join(lines))
    assert (result.out, result.err, result.findings) == ("30\n", "", [])


def test_what_is_new_is_still_a_finding(project):
    project.lib("chatty", f"{OFFENCE}\nlogging.disable(10)")
    result = project.run(PROGRAM, "revert", LOGGUARD_KNOWN="chatty:root.level")
    assert (result.out, result.places) == ("30\n", [("chatty", "disable", 3)])


def test_allow_wins(project):
    both = {"LOGGUARD_KNOWN": "chatty", "LOGGUARD_ALLOW": "chatty"}
    assert project.run(PROGRAM, "revert", **both).out == "10\n"


def test_a_bad_entry_names_its_source(project):
    result = project.run(PROGRAM, "revert", LOGGUARD_KNOWN="chatty:levle")
    assert "LOGGUARD_KNOWN: unknown setting 'levle'" in result.err


def test_doctor_names_one_that_is_in_force_and_one_that_matches_nothing(project):
    project.write(
        "main.py", "import chatty\nlogging.root.addHandler(logging.StreamHandler())"
    )
    doctor = "doctor", "--", project.python, "main.py"
    result = project.cli(*doctor, LOGGUARD_KNOWN="chatty,gone")
    assert "changed_on_import: chatty 1.0" in result.out
    assert re.findall(r'"(\w+)" in known', result.out) == ["gone"]
    assert project.cli(*doctor, LOGGUARD_KNOWN="chatty", LOGGUARD="revert").status == 0


def failing_runs(project, **variables):
    project.write("test_it.py", TEST)
    journal = project.root / f"journal{len(variables)}"
    program = project.python, "-c", "import chatty"
    project.call(*program, LOGGUARD="warn", LOGGUARD_REPORT=journal, **variables)
    return [
        project.call(*program, LOGGUARD="strict", **variables),
        project.py("-m", "pytest", "--logguard=strict", **variables),
        project.cli("check", "chatty", **variables),
        project.cli("run", "--mode", "strict", "--", *program, **variables),
        project.cli("report", journal, **variables),
    ]


def test_a_run_that_fails_gives_the_entry_once_and_that_lets_it_pass(project):
    for result in failing_runs(project):
        text = result.out + result.err
        assert (result.status, entries(text)) == (1, ["chatty:root.level"]), result
        assert text.count("chatty:root.level") == 1, result
        assert "`allow` would pass it too, but keeps the change in production" in text
    passing = failing_runs(project, LOGGUARD_KNOWN="chatty:root.level")
    assert [result.status for result in passing] == [0] * 5


def test_the_variable_to_paste_keeps_what_was_known(project):
    project.lib("noisy", "logging.disable(10)")
    program = "import chatty, noisy"
    failed = project.run(program, "strict", status=1, LOGGUARD_KNOWN="chatty")
    assert entries(failed.err) == ["chatty,noisy:disable"]


def test_so_does_the_line_that_replaces_a_lone_string(project):
    project.write("pyproject.toml", "[tool.logguard]\nknown = 'earlier'")
    failed = project.run(PROGRAM, "strict", status=1)
    assert '\n    known = ["earlier", "chatty:root.level"]\n' in failed.err


@pytest.mark.parametrize(
    "file",
    [
        "[project]\nname = 'shop'\n{}",
        "[tool.logguard]\n{}\nquiet = false",
        "[tool.logguard]\nknown = [{} 'earlier']",
    ],
)
def test_the_advice_of_the_gate_keeps_production_healed(project, file):
    project.lib("chatty", "logging.basicConfig(level=50)\nimport noisy")
    project.lib("noisy", "logging.disable(10)")
    project.write("test_it.py", TEST)
    project.write("pyproject.toml", file.format(""))
    gate = "-m", "pytest", "--logguard=strict"
    (pasted,) = re.findall(r"as known .*\n((?:    .*\n)+)", project.py(*gate).out)
    project.write("pyproject.toml", file.format(pasted))
    assert project.py(*gate).status == 0
    service = "import chatty\nlogging.basicConfig(level=20)\nlogging.info('up')"
    assert project.run(service, "revert").err == "INFO:root:up\n"


def test_check_says_that_it_has_left_a_known_change_out(project):
    result = project.cli("check", "chatty", LOGGUARD_KNOWN="chatty")
    assert result.out.endswith(
        "; `allow` or `known` hides what chatty changed\n"
        "logguard: 0 findings in 1 module checked\n"
    )


def test_a_known_offender_hides_no_other_from_check(project):
    project.lib("big", "from . import first, second")
    project.lib("big.first", "logging.basicConfig()")
    project.lib("big.second", "logging.basicConfig()")
    result = project.cli(
        "check", "big", "--submodules", "--json", LOGGUARD_KNOWN="big.first"
    )
    assert [finding["module"] for finding in result.json["findings"]] == ["big.second"]


@pytest.mark.parametrize(
    ("modules", "expected"),
    [
        ("abc", ["big.a:disable", "big.b:disable", "big.c:disable"]),
        ("abcd", ["big"]),
    ],
)
def test_with_more_than_three_entries_the_package_is_named(project, modules, expected):
    project.lib("big", f"import chatty\nfrom . import {', '.join(modules)}")
    for level, name in enumerate(modules, 1):
        project.lib(f"big.{name}", f"logging.disable({level})")
    result = project.run("import big", "strict", status=1)
    assert entries(result.err) == [",".join(["chatty:root.level", *expected])]


def test_the_variable_to_paste_has_each_entry_once(project):
    project.write(
        "main.py",
        """
        import logguard
        logguard.install("strict")
        with logguard.guard():
            import chatty
        """,
    )
    result = project.py("main.py", LOGGUARD_KNOWN="x")
    assert 'LOGGUARD_KNOWN="x,chatty:root.level"' in result.err


ELSEWHERE = """
import subprocess
sys.exit(subprocess.call([sys.executable, "-c", "import chatty"], cwd="../elsewhere"))
"""


@pytest.mark.parametrize(
    ("its_own", "status"),
    [(None, 0), ("[project]\nname = 'made'", 0), ("[tool.logguard]", 1)],
)
def test_a_child_with_no_settings_gets_those_of_the_command(project, its_own, status):
    project.write("pyproject.toml", "[tool.logguard]\nknown = ['chatty']")
    project.write("main.py", ELSEWHERE)
    project.write(
        "../elsewhere/" + ("pyproject.toml" if its_own else "x"), its_own or ""
    )
    result = project.cli("run", "--mode", "strict", "--", project.python, "main.py")
    assert result.status == status


def test_advice_in_such_a_child_names_the_commands_file(project):
    file = project.write("pyproject.toml", "[tool.logguard]\nknown = ['other']")
    project.write("main.py", ELSEWHERE)
    project.write("../elsewhere/x")
    command = "doctor", "--", project.python, "main.py"
    assert f"[tool.logguard] in {file}:" in project.cli(*command, LOGGUARD="warn").err
