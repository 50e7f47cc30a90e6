"""LOGGUARD_REPORT=-: the journal's lines on stderr, in place of text."""

import json

import pytest
from harness import OFFENCE


@pytest.fixture(autouse=True)
def chatty(project):
    project.lib("chatty", OFFENCE)
    project.variables["LOGGUARD_REPORT"] = "-"


def entries(result):
    return [json.loads(line) for line in result.raw_err.splitlines()]


@pytest.mark.parametrize("mode", ["warn", "revert", "defend", "strict"])
def test_the_lines_are_the_journals_but_for_the_opening_one(project, mode):
    project.write("conf.py", "logging.captureWarnings(True)")
    program = """
        logging.basicConfig(level=20)
        try:
            import chatty
        except RuntimeError:
            pass
        import conf
    """
    said = entries(project.run(program, mode))
    assert not (project.app / "-").exists()
    project.run(program, mode, LOGGUARD_REPORT="journal")
    (file,) = (project.app / "journal").iterdir()
    _, *stored = map(json.loads, file.read_text().splitlines())
    assert [one | {"pid": 0} for one in said] == [one | {"pid": 0} for one in stored]
    assert [one["finding"]["module"] for one in said if "finding" in one] == ["chatty"]


def test_a_program_with_nothing_to_tell_says_nothing(project):
    assert project.run("import json", "revert").err == ""
    assert project.run("import chatty", "revert", LOGGUARD_KNOWN="chatty").err == ""
    assert project.run("import chatty", "revert", LOGGUARD_QUIET="1").err == ""


@pytest.mark.parametrize(
    "program",
    [
        "import logguard; logguard.install('revert'); import chatty",
        "import logguard\nwith logguard.guard('revert'): import chatty",
    ],
)
def test_it_applies_without_the_variable_for_the_mode(project, program):
    (entry,) = entries(project.run(program))
    assert entry["finding"]["reverted"]


def test_every_rank_gives_the_whole_finding(project):
    (entry,) = entries(project.run("import chatty", "warn", RANK=3))
    assert (entry["rank"], entry["finding"]["after"]) == (3, "DEBUG")


def test_others_text_stays_in_its_line(project):
    project.lib("odd", r"logging.addLevelName(20, 'a\nb\x1b\u2028é')")
    result = project.run("import odd", "warn")
    assert result.raw_err.isascii()
    assert [one["finding"]["after"] for one in entries(result)] == ["a\nb\x1b\u2028é"]


@pytest.mark.parametrize(
    ("program", "variables", "text"),
    [
        ("", {"LOGGUARD": "loud"}, "'loud' is not valid"),
        ("import chatty", {"LOGGUARD": "warn", "LOGGUARD_CALLS": "chatty:gone"}, "chatty:gone"),
        ("import logguard; logguard.install(on_finding=int); import chatty", {}, "on_finding raised"),
    ],
)  # fmt: skip
def test_a_line_about_logguard_itself_is_a_note(project, program, variables, text):
    said = entries(project.py("-c", program, **variables))
    assert [text in one["note"] for one in said if "note" in one] == [True]


def test_run_gives_each_finding_once_with_the_processes_that_had_it(project):
    project.write("conf.py", "logging.captureWarnings(True)")
    project.write(
        "job.py",
        """
        import subprocess
        for rank in "01":
            command = sys.executable, "-c", "import chatty, conf"
            subprocess.run(command, env=os.environ | {"RANK": rank})
        """,
    )
    result = project.cli("run", "--", project.python, "job.py")
    finding, note = entries(result)
    assert (finding["format"], finding["finding"]["module"]) == (1, "chatty")
    assert (finding["ranks"], finding["processes"]) == ([0, 1], 2)
    assert note["note"].startswith("conf changed global logging")
    assert not (project.app / "-").exists()

    project.write("saved/stderr.jsonl", result.raw_err)
    assert project.cli("report", "saved").status == 1


def test_run_says_in_that_form_that_it_checked_nothing(project):
    result = project.cli("run", "--", project.python, "-S", "-c", "pass")
    (entry,) = entries(result)
    assert (result.status, entry["note"][:11]) == (2, "0 processes")


def test_pytest_and_check_answer_in_text(project):
    project.write("test_it.py", "def test_it():\n    import chatty")
    for command in ("pytest", "--logguard=strict"), ("logguard", "check", "chatty"):
        result = project.py("-m", *command)
        assert (result.status, result.err) == (1, "")
        assert "chatty 1.0 changed global logging" in result.out
