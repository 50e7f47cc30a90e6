"""The note where a library's call has defeated the application's own set-up."""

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
    "logging.root.addHandler(logging.StreamHandler(sys.stdout))": "written twice",
    "logging.basicConfig(force=True, level=20)": "removed one of your root handlers",
    "logging.root.handlers.clear()\nlogging.basicConfig()": "removed one of your root",
    "logging.root.handlers[0].setFormatter(logging.Formatter())": "your formatter of",
    "logging.config.dictConfig({'version': 1, 'disable_existing_loggers': False})": "closed",
    "logging.config.dictConfig({'version': 1})": "disabled your logger myapp",
}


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
        "logguard: a call into sdk 1.0 has overridden your logging set-up",
        "  it put a handler on root, so your basicConfig() does nothing",
        "    its line  sdk/__init__.py:3",
        "                logging.basicConfig()",
        "    your line  main.py:4",
        "                 logging.basicConfig(level=20)",
        "  your call  main.py:3",
        "               sdk.Client()",
        "  undo it with LOGGUARD=revert, together with",
        '    LOGGUARD_CALLS="sdk:_set_up"',
    ]


@pytest.mark.parametrize("code", DEFEATS)
def test_each_defeat_is_noted_once_and_its_entry_heals_it(project, code):
    sdk(project, code)
    program = f"""
        {nested(SET_UP)}
        for _ in range(3):
            sdk.Client()
        log.info("hello")
        """
    unguarded, noted = project.run(program), project.run(program, "strict")
    assert (noted.findings, noted.out) == ([], unguarded.out)
    assert noted.err.startswith(unguarded.err + "logguard: a call into sdk 1.0")
    assert noted.err.count("logguard:") == 1
    assert DEFEATS[code] in noted.err
    assert "your call  main.py:7" in noted.err

    entry = re.search(r'LOGGUARD_CALLS="(.*)"', noted.err).group(1)
    healed = project.run(program, "revert", LOGGUARD_CALLS=entry, LOGGUARD_QUIET=1)
    assert (healed.out, healed.err) == ("", "app hello\n")
    assert (project.app / "app.log").read_text() == "app hello\n"


@pytest.mark.parametrize(
    ("call", "is_noted"),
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
def test_there_is_none_where_the_call_speaks_of_logging(project, call, is_noted):
    sdk(
        project,
        "logging.root.setLevel(getattr(sys, 'settings', 0) and sys.LOGGING or 50)",
    )
    assert ("logguard:" in project.run(SET_UP + dedent(call), "warn").err) == is_noted


@pytest.mark.parametrize(
    ("code", "afterwards"),
    [
        ("logging.root.setLevel(50)\nlogging.root.setLevel(20)", ""),
        ("logging.root.setLevel(50)", "logging.root.setLevel(10)"),
        ("logging.basicConfig(force=True)", "logging.basicConfig(force=True)"),
        ("logging.basicConfig(level=10)", "logging.basicConfig()"),
        ("logging.getLogger('sdk').addHandler(logging.StreamHandler())", ""),
        ("logging.root.addHandler(logging.FileHandler('sdk.log'))", ""),
        ("logging.root.handlers[0].close()", ""),
        ("logging.disable(5)", ""),
    ],
)
def test_there_is_none_where_the_application_loses_nothing(project, code, afterwards):
    sdk(project, code)
    program = f"""
        {nested(SET_UP)}
        sdk.Client()
        {afterwards}
        """
    assert project.run(program, "warn").err == ""


def test_clearing_by_the_application_is_not_blamed_on_the_next_call(project):
    sdk(project, "logging.root.addHandler(logging.StreamHandler())")
    program = f"""
        {nested(SET_UP)}
        logging.root.handlers.clear()
        sdk.Client()
        """
    assert project.run(program, "warn").err == ""


def test_there_is_none_where_only_a_launcher_made_the_call(project):
    sdk(project, "logging.root.setLevel(50)")
    project.lib("server")
    serve = """
        import sdk
        __import__(sys.argv[1])
        sdk.Client()
        logging.root.handlers = []
        """
    project.write(project.site / "server" / "__main__.py", serve)
    project.write("shop.py", "logging.basicConfig(level=20)")
    assert project.py("-m", "server", "shop", LOGGUARD="warn").err == ""


@pytest.mark.parametrize(
    "variables", [{"LOGGUARD_QUIET": 1}, {"LOGGUARD_ALLOW": "sdk:root.level"}]
)
def test_it_obeys_allow_and_quiet(project, variables):
    sdk(project, "logging.root.setLevel(50)")
    assert project.run(f"{SET_UP}sdk.Client()", "warn", **variables).err == ""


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
    assert '"sdk:Client.connect"' in project.run(f"{SET_UP}sdk.Client()", "warn").err


def test_a_note_reaches_run_report_and_pytest_once(project):
    sdk(project, "logging.root.setLevel(50)")
    project.write("main.py", f"{SET_UP}sdk.Client()")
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
            logging.root.setLevel(20)
            sdk.Client()
        """,
    )
    tested = project.py("-m", "pytest", "--logguard=strict", "-n2")
    for result, text in (ran, ran.err), (reported, reported.out), (tested, tested.out):
        assert (result.status, text.count('LOGGUARD_CALLS="sdk:_set_up"')) == (0, 1), (
            result
        )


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
    assert '"sdk:reset"' in project.run(f"{SET_UP}sdk.start()", "warn").err


def test_a_library_whose_own_basic_config_does_nothing_is_still_suggested(project):
    sdk(
        project,
        "logging.basicConfig()\nlogging.root.addHandler(logging.StreamHandler())",
    )
    result = project.run(SET_UP + "sdk.Client()", "revert")
    assert 'LOGGUARD_CALLS="sdk:_set_up"' in result.err
