"""Released packages that change logging in a call, in loguru or structlog, or twice over."""

import re
import shlex
from pathlib import Path

import pytest
from test_packages import own_venv, tomllib

pytestmark = pytest.mark.realworld
CASES = tomllib.loads(Path(__file__).with_name("calls.toml").read_text())

START = """
log = logging.getLogger("myapp")
CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"file": {"class": "logging.FileHandler", "filename": "asked.log"}},
    "root": {"handlers": ["file"], "level": 10},
}
"""
SET_UP = {
    "logging": """
handlers = [logging.StreamHandler(), logging.FileHandler("app.log", "w")]
logging.basicConfig(level=20, format="app %(name)s %(message)s", handlers=handlers)
""",
    "loguru": """
from loguru import logger as log
log.add("app.log", format="app {message}", mode="w", level="INFO")
""",
    "structlog": """
import structlog
if not structlog.is_configured():
    structlog.configure(
        processors=[lambda _, level, event: f"app {level} {event['event']}"],
        logger_factory=structlog.WriteLoggerFactory(open("app.log", "w")),
    )
log = structlog.get_logger()
""",
}
LOG = """
log.debug("mine 1")
log.info("mine 2")
log.error("mine 3")
"""


def cases(*kinds):
    return [
        pytest.param(case, state, id=f"{name}-{state}")
        for name, case in CASES.items()
        for state in case["states"]
        if case["kind"] in kinds
    ]


@pytest.fixture
def program(project, install, case, state):
    """Returns the program, with or without the package's part."""
    own_venv(project)
    install(case["requirements"])

    def program(code=case["code"]):
        steps = [SET_UP.get(case["kind"], SET_UP["logging"]), code]
        return "\n".join(
            [START, *(steps if state == "configured" else steps[::-1]), LOG]
        )

    return program


def logs(project, result, word="mine"):
    """The lines with a word, on the console and in the files, without times and places."""
    texts = [result.out + result.err]
    for file in project.app / "app.log", project.app / "asked.log":
        texts.append(file.read_text() if file.exists() else "")
        file.unlink(missing_ok=True)
    return [
        [re.sub(r"\d[\d:,.]+", "", line) for line in text.splitlines() if word in line]
        for text in texts
    ]


def variables_in(text):
    pairs = re.findall(
        r'(LOGGUARD_(?:CALLS|WATCH|THIRD_PARTY|PROTECT))=("[^"]*"|\w+)', text
    )
    return {name: shlex.split(value)[0] for name, value in pairs}


@pytest.mark.parametrize(("case", "state"), cases("call", "loguru", "structlog"))
def test_the_entry_that_is_given_heals_the_logs_of_the_application(
    project, program, case
):
    alone = logs(project, project.run(program("")))
    noted = project.run(program(), "revert")
    assert logs(project, noted) != alone
    # The guard has a note on an import, and doctor names a call.
    told = project.cli("doctor", "--", project.python, "main.py").out
    logs(project, noted)  # which removes that run's files
    if case["code"].splitlines()[-1].startswith("import"):
        told = noted.err
    variables = variables_in(told)
    if case["kind"] != "structlog":  # whose note has the line of the package's __init__
        assert case["at"] in told
    assert logs(project, project.run(program(), "revert", **variables)) == alone


@pytest.mark.parametrize(("case", "state"), cases("call", "duplicate"))
def test_doctor_names_the_cause(project, program, case):
    main = project.write("main.py", program())
    if case["kind"] == "duplicate":  # the library logs once logging is set up
        project.write("main.py", program() + "\n" + case["code"])
    result = project.cli("doctor", "--json", "--", project.python, main)
    places = [
        place for problem in result.json["problems"] for place in problem["places"]
    ]
    assert result.status == 1
    assert any(f"{file}:{line}".endswith(case["at"]) for file, line in places)


@pytest.mark.parametrize(("case", "state"), cases("duplicate"))
def test_a_protected_library_logs_once(project, program, case):
    code = program() + "\nprint('-', file=sys.stderr)\n" + case["code"]

    def counts(**variables):
        result = project.run(code, "revert", LOGGUARD_QUIET=1, **variables)
        result.err = result.err.rpartition("-\n")[2]
        return len(logs(project, result, case["message"])[0])

    assert (counts(), counts(LOGGUARD_PROTECT=case["logger"])) == (2, 1)


@pytest.mark.parametrize(("case", "state"), cases("asked"))
def test_what_is_asked_for_is_left_alone(project, program, case):
    unguarded = logs(project, project.run(program()))
    for mode in "warn", "revert", "strict":
        result = project.run(program(), mode)
        assert (logs(project, result), result.findings) == (unguarded, [])
        assert "logguard:" not in result.err or "absl.app" in case["code"]
