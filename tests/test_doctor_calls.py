"""A library's call defeats the application's set-up: `doctor`, and the one note."""

import re
from textwrap import dedent

import pytest
from harness import nested

SET_UP = """
import logging.config, sdk
log = logging.getLogger("myapp")
handlers = [logging.StreamHandler(), logging.FileHandler("app.log", "w")]
logging.basicConfig(level=20, format="app %(message)s", handlers=handlers)
"""
DEFEATS = {
    "logging.root.setLevel(50)": "overwrote your root level: INFO -> CRITICAL",
    "logging.root.addHandler(logging.StreamHandler(sys.stdout))": "duplicate: ",
    "logging.basicConfig(force=True, level=20)": "removed one of your root handlers",
    "logging.root.handlers.clear()\nlogging.basicConfig()": "removed one of your root",
    "logging.root.handlers[0].setFormatter(logging.Formatter())": "your formatter of",
    "logging.config.dictConfig({'version': 1, 'disable_existing_loggers': False})": "closed",
    "logging.config.dictConfig({'version': 1})": "switched off your logger myapp",
}


def doctor(project, program, **variables):
    project.write("main.py", program)
    return project.cli("doctor", "--", project.python, "main.py", **variables).out


def sdk(project, code):
    project.lib(
        "sdk",
        f"""
        def _set_up():
            {nested(code, 12)}
        class Client:
            def __init__(self, *args, **kwargs):
                _set_up()
        """,
    )


def test_the_whole_note_comes_at_once(project):
    sdk(project, "logging.basicConfig()")
    program = """
        import sdk
        sdk.Client()
        logging.basicConfig(level=20)
        os._exit(3)
        """
    assert project.run(program, "warn", status=3).err.splitlines() == [
        "logguard: your basicConfig() did nothing, as a call into sdk 1.0 had put a handler on root",
        "  your line  main.py:4",
        "               logging.basicConfig(level=20)",
        "  its line  sdk/__init__.py:3",
        "              logging.basicConfig()",
        "  your call  main.py:3",
        "               sdk.Client()",
        "  for the way to mend that, run the program under `logguard doctor`",
    ]


@pytest.mark.parametrize("code", DEFEATS)
def test_doctor_alone_names_each_defeat_and_its_entry_heals_it(project, code):
    sdk(project, code)
    program = f"""
        {nested(SET_UP)}
        for _ in range(3):
            sdk.Client()
        log.info("hello")
        """
    assert project.run(program, "strict").err == project.run(program).err
    answer = doctor(project, program)
    assert DEFEATS[code] in answer
    assert "main.py:7" in answer

    entry = re.search(r'LOGGUARD_CALLS="(.*?)"', answer).group(1)
    healed = project.run(program, "revert", LOGGUARD_CALLS=entry, LOGGUARD_QUIET=1)
    assert (healed.out, healed.err) == ("", "app hello\n")
    assert (project.app / "app.log").read_text() == "app hello\n"


@pytest.mark.parametrize(
    ("call", "is_named"),
    [
        ("sdk.Client(log_level=50)", False),
        (
            """
            sdk.Client(
                "a",
                verbose=False,
            )
            """,
            False,
        ),
        ("sdk.Client(['--loglevel=ERROR'])", False),
        ("setupLogging = sdk.Client\nsetupLogging()", False),
        ("LOGGING = {}\nsdk.Client()", False),
        ("sdk.Client(login='me', catalog='dialog')  # no logging here", True),
        ("sdk.Client('my-logs-bucket', '/var/log/x.csv', 'how to debug')", True),
        ("logger = sdk.Client()", True),
        ("log.info(sdk.Client())", True),
    ],
)
def test_no_call_is_named_where_the_call_speaks_of_logging(project, call, is_named):
    sdk(
        project,
        "logging.root.setLevel(getattr(sys, 'settings', 0) and sys.LOGGING or 50)",
    )
    assert ("overridden:" in doctor(project, SET_UP + dedent(call))) == is_named


@pytest.mark.parametrize(
    ("code", "afterwards"),
    [
        ("logging.root.setLevel(50)\nlogging.root.setLevel(20)", ""),
        ("logging.root.setLevel(50)", "logging.root.setLevel(10)"),
        ("logging.basicConfig(force=True)", "logging.basicConfig(force=True)"),
        ("logging.basicConfig(level=10)", "logging.basicConfig()"),
        ("logging.root.addHandler(logging.FileHandler('sdk.log'))", ""),
        ("logging.root.handlers[0].close()", ""),
        ("logging.disable(5)", ""),
    ],
)
def test_no_call_is_named_where_the_application_loses_nothing(
    project, code, afterwards
):
    sdk(project, code)
    program = f"""
        {nested(SET_UP)}
        sdk.Client()
        {afterwards}
        """
    assert "LOGGUARD_CALLS" not in doctor(project, program)


def test_clearing_by_the_application_is_not_blamed_on_the_next_call(project):
    sdk(project, "logging.root.addHandler(logging.StreamHandler())")
    program = f"""
        {nested(SET_UP)}
        logging.root.handlers.clear()
        sdk.Client()
        """
    assert "LOGGUARD_CALLS" not in doctor(project, program)


IGNORED = "import sdk\nsdk.Client()\nlogging.basicConfig(level=20)"


@pytest.mark.parametrize(
    ("program", "variables"),
    [
        (IGNORED, {"LOGGUARD_QUIET": 1}),
        (IGNORED, {"LOGGUARD_ALLOW": "sdk:root.handlers"}),
        (IGNORED.replace("Client()", "Client(verbose=True)"), {}),
        (f"logging.basicConfig()\n{IGNORED}", {}),
    ],
)
def test_where_there_is_no_note(project, program, variables):
    sdk(project, "logging.root.addHandler(logging.StreamHandler())")
    assert project.run(program, "warn", **variables).err == ""


@pytest.mark.parametrize(
    ("uses", "status"),
    [("from loguru import logger", 1), ("import loguru", 1), ("", 0)],
)
def test_a_call_that_changes_loguru_matters_if_you_use_that(project, uses, status):
    sdk(project, "import loguru\nloguru.logger.remove()")
    project.write("main.py", f"import sdk\n{uses}\nsdk.Client()")
    result = project.cli("doctor", "--", project.python, "main.py")
    assert (result.status, "LOGGUARD_WATCH=loguru" in result.out) == (status, status)


def test_the_entry_holds_every_change_of_a_call_and_has_a_name(project):
    project.lib(
        "sdk",
        """
        class Client:
            def __init__(self):
                self.connect()
            def connect(self):
                def nested():
                    level()
                    logging.disable(5)
                nested()
        def level():
            logging.root.setLevel(50)
        """,
    )
    assert '"sdk:Client.connect"' in doctor(project, f"{SET_UP}sdk.Client()")


def test_a_note_reaches_run_report_and_pytest_once(project):
    sdk(project, "logging.basicConfig()")
    project.write("main.py", IGNORED)
    twice = project.write(
        "twice.py",
        """
        import subprocess
        for _ in range(2):
            subprocess.run([sys.executable, "main.py"], check=True)
        """,
    )
    ran = project.cli("run", "--", project.python, twice, LOGGUARD_REPORT="journal")
    reported = project.cli("report", "journal")
    project.write(
        "test_it.py",
        """
        import sdk
        def test_it():
            logging.root.handlers.clear()
            sdk.Client()
            logging.basicConfig()
        """,
    )
    tested = project.py("-m", "pytest", "--logguard=strict", "-n2")
    for result, text in (ran, ran.err), (reported, reported.out), (tested, tested.out):
        assert (result.status, text.count("did nothing")) == (0, 1), result


def test_the_entry_also_holds_a_change_that_no_hook_saw(project):
    project.lib(
        "sdk",
        """
        def start():
            reset()
        def reset():
            logging.root.handlers.clear()
            configure()
        def configure():
            logging.basicConfig()
        """,
    )
    assert '"sdk:reset"' in doctor(project, f"{SET_UP}sdk.start()")


def test_a_library_whose_own_basic_config_does_nothing_is_still_suggested(project):
    sdk(
        project,
        "logging.basicConfig()\nlogging.root.addHandler(logging.StreamHandler())",
    )
    assert 'LOGGUARD_CALLS="sdk:_set_up"' in doctor(project, SET_UP + "sdk.Client()")
