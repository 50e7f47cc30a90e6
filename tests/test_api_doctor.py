"""`logguard.doctor()`, the line that mends a notebook, and a mode that starts nothing."""

import re
from textwrap import dedent

import pytest
from harness import OFFENCE

NOTEBOOK = "sys.ps1 = '>>> '\nimport logguard\nlog = logging.getLogger('mine')"
DISABLE_EXISTING = "import logging.config\nlogging.config.dictConfig({'version': 1})"


def run(project, *steps):
    return project.run("\n".join(dedent(step).strip("\n") for step in steps))


def test_with_a_guard_it_is_the_text_of_the_command_without_the_records(project):
    project.lib("chatty", f"{OFFENCE}\nlogging.getLogger('asyncio').setLevel(10)")
    start = "import logguard\nlogguard.install(quiet=True)"
    steps = start, "logging.basicConfig(level=30)\nimport chatty"
    text = run(project, *steps, "print(logguard.doctor())").out
    run(project, *steps)
    command = project.cli(
        "doctor", "--tree", "--", project.python, project.app / "main.py"
    ).out
    assert "overridden" in text
    assert "changed_on_import" in text
    left_out = [line for line in command.splitlines() if line not in text.splitlines()]
    assert left_out == ["  reached main.py, and saw no log call"]


def test_it_needs_no_guard_and_leaves_none(project):
    result = run(
        project,
        """
        import logguard
        for _ in "ab":
            logging.root.addHandler(logging.StreamHandler())
        before = logging.basicConfig, dict(vars(logging.Filterer)), logging.root.handlers[:]
        text = logguard.doctor()
        assert before == (logging.basicConfig, dict(vars(logging.Filterer)), logging.root.handlers)
        assert repr(text) == text
        print(text)
        """,
    )
    assert result.out.startswith("logguard: 1 problem found")
    assert "duplicate: " in result.out
    assert "main.py" not in result.out


@pytest.mark.parametrize(
    "steps", ["", "logguard.install()\nlogging.basicConfig(level=20)"]
)
def test_a_healthy_notebook(project, steps):
    result = run(project, NOTEBOOK, steps, "print(logguard.doctor())")
    assert result.out.startswith("logguard: no problem found")
    assert "mend" not in result.out + result.err


@pytest.mark.parametrize(
    "offence",
    [
        "logging.basicConfig(level=10, format='lib %(message)s')",
        "logging.basicConfig(level=50, filename='lib.log')",
        "logging.root.setLevel(50)",
        "logging.disable(50)",
        DISABLE_EXISTING,
    ],
)
@pytest.mark.parametrize(
    "steps",
    [
        "import lib\nprint(logguard.doctor())",
        "import lib\nlogguard.install()",
        "logguard.install(quiet=True)\nimport lib\nprint(logguard.doctor())",
    ],
    ids=["doctor", "install", "both"],
)
def test_the_line_mends_a_notebook(project, offence, steps):
    project.lib("lib", offence)
    told = run(project, NOTEBOOK, steps)
    assert "no problem" not in told.out
    (line,) = re.findall(r"import logging; .*", told.out + told.err)
    use = "logging.basicConfig()\nlog.debug('low')\nlog.warning('high')"
    mended = run(project, NOTEBOOK, "import lib", line, use)
    assert mended.err == "WARNING:mine:high\n"


@pytest.mark.parametrize(
    ("mode", "start", "variable", "is_told"),
    [
        ("mode = 'revert'", "", None, True),
        ("mode = 'revert'", "import logguard\nlogguard.install()", None, False),
        (
            "mode = 'revert'",
            "import logguard\nwith logguard.guard():\n    pass",
            None,
            False,
        ),
        ("mode = 'revert'", "", "warn", False),
        ("mode = 'revert'", "", "off", False),
        ("mode = 'off'", "", None, False),
        ("", "", None, False),
    ],
)
def test_a_mode_in_the_file_that_started_nothing(
    project, mode, start, variable, is_told
):
    project.write("pyproject.toml", f"[tool.logguard]\n{mode}")
    project.write("main.py", start)
    words = 'mode = "revert", but that starts nothing'
    command = "--", project.python, "main.py"
    text = project.cli("doctor", *command, LOGGUARD=variable)
    as_json = project.cli("doctor", "--json", *command, LOGGUARD=variable)
    assert (text.status, words in text.out, words in as_json.err) == (
        0,
        is_told,
        is_told,
    )
