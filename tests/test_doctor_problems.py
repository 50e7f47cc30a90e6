"""`logguard doctor`."""

import multiprocessing
import os
import subprocess

import pytest
from harness import WINDOWS

SET_UP = "logging.basicConfig(level=20)"
DICT_CONFIG = "logging.config.dictConfig({'version': 1})"
FILE = "logging.basicConfig(filename='app.log', filemode='w')"
QUEUE = """
import logging.handlers, queue
records = queue.Queue()
listener = logging.handlers.QueueListener(records, logging.StreamHandler())
listener.start()
logging.basicConfig(level=20, handlers=[logging.handlers.QueueHandler(records)])
"""


def doctor(project, code, *options, **variables):
    project.write("main.py", code)
    result = project.cli(
        "doctor", *options, "--", project.python, "main.py", **variables
    )
    assert "internal error" not in result.err, result
    return result


def problems(project, code, **variables):
    result = doctor(project, code, "--json", **variables)
    found = [
        (
            problem["kind"],
            problem["logger"],
            [f"{os.path.basename(file)}:{line}" for file, line in problem["places"]],
        )
        for problem in result.json["problems"]
    ]
    assert result.status == bool(found)
    return found


def test_the_whole_output(project):
    project.lib(
        "fast",
        "log = logging.getLogger('fast')\nlog.addHandler(logging.StreamHandler())",
    )
    project.lib("apart", "logging.getLogger('apart').propagate = False")
    code = f"""
        {SET_UP}
        import fast, apart
        logging.getLogger("unset")
        print("ran")
        fast.log.info("twice")
        logging.getLogger("apart").error("once")
        """
    result = doctor(project, code, "--tree", LOGGUARD_ALLOW="gone")
    assert (result.status, result.err) == (1, "twice\nINFO:fast:twice\nonce\n")
    assert result.out.splitlines() == [
        "ran",
        "logguard: 1 problem found",
        "  reached main.py, and saw 2 log calls",
        "  1 library keeps its records from your handlers; apart logged in this run",
        "",
        "duplicate: records from logger fast are written twice to the console, since they go on to logger root",
        "  handler added by fast/__init__.py:3",
        "      log.addHandler(logging.StreamHandler())",
        "  handler added by main.py:2",
        "      logging.basicConfig(level=20)",
        "  fix: its own handlers are enough, so stop them there, after your imports, with",
        "      logging.getLogger('fast').propagate = False",
        "  or have it undone, once `logguard diff` has shown what else that changes:",
        '      LOGGUARD=revert LOGGUARD_PROTECT="fast"',
        "",
        "Never reach your handlers",
        "  apart, 1 record, cut off at apart/__init__.py:2",
        "  fix: send them to your handlers, at the library's level, after the import of apart, with",
        "      logging.getLogger('apart').propagate = True",
        "",
        "Log calls",
        "  2 written, 0 dropped, 0 failed",
        "  1 written by logger fast",
        "  1 written by logger apart",
        "",
        "Entries that matched nothing",
        '  "gone" in allow',
        "",
        "Loggers",
        "  root",
        "    level INFO, set at main.py:2",
        "    handler StreamHandler(<stderr>), added at main.py:2",
        "  apart",
        "    does not propagate, set at apart/__init__.py:2",
        "  fast",
        "    handler StreamHandler(<stderr>), added at fast/__init__.py:3",
    ]


@pytest.mark.parametrize(
    ("code", "kind", "logger", "lines"),
    [
        (
            f"""
            {SET_UP}
            logging.root.addHandler(logging.StreamHandler(sys.stdout))
            """,
            "duplicate", "root", [2, 3],
        ),
        (
            f"""
            {FILE}
            logging.getLogger("a").addHandler(logging.FileHandler("./app.log"))
            """,
            "duplicate", "a", [3, 2],
        ),
        (
            QUEUE + "logging.getLogger('a').addHandler(logging.StreamHandler())",
            "duplicate", "a", [7, 6],
        ),
        (
            f"""
            logging.warning("early")
            {SET_UP}
            """,
            "ignored_basic_config", "root", [3, 2],
        ),
        (
            f"""
            {FILE}
            import logging.config
            {DICT_CONFIG}
            """,
            "closed_handler", "root", [4, 2],
        ),
        (
            f"""
            {FILE}
            logging.root.handlers[0].close()
            logging.error("lost")
            """,
            "closed_handler", "root", [3, 2],
        ),
        (
            f"""
            logging.getLogger("mine")
            import logging.config
            {DICT_CONFIG}
            """,
            "disabled_logger", "mine", [4],
        ),
        ("logging.getLogger('mine').setLevel(20)", "no_handler", "mine", [2]),
        (
            f"""
            {SET_UP}
            a = logging.getLogger("a")
            a.setLevel(10)
            a.propagate = False
            """,
            "no_handler", "a", [4, 5],
        ),
    ],
)  # fmt: skip
def test_mistakes_in_the_application_itself(project, code, kind, logger, lines):
    assert problems(project, code) == [
        (kind, logger, [f"main.py:{line}" for line in lines])
    ]


@pytest.mark.parametrize(
    ("code", "places"),
    [
        ("import loud", ["__init__.py:2", "main.py:2"]),
        ("import sdk\nsdk.connect()", ["__init__.py:3", "main.py:4", "main.py:2"]),
    ],
)
def test_a_library_overrides_the_application_and_the_advice_heals_it(
    project, code, places
):
    project.lib("loud", "logging.root.setLevel(10)")
    project.lib(
        "sdk",
        """
        def connect():
            logging.root.setLevel(10)
        """,
    )
    assert problems(project, f"{SET_UP}\n{code}") == [("overridden", "root", places)]
    advice = (
        doctor(project, f"{SET_UP}\n{code}")
        .out.partition("that changes:\n")[2]
        .splitlines()[0]
    )
    variables = dict(pair.replace('"', "").split("=") for pair in advice.split())
    assert problems(project, f"{SET_UP}\n{code}", **variables) == []


@pytest.mark.parametrize(
    "code",
    [
        "",
        QUEUE + "logging.info('hello')\nlistener.stop()",
        f"{FILE}\nlogging.shutdown()",
        f"""
        {FILE}
        logging.error("last")
        for h in logging.root.handlers:
            h.close()
        print()
        """,
        f"""
        {SET_UP}
        sys.stdout = open("out.txt", "w")
        logging.root.addHandler(logging.StreamHandler(sys.stdout))
        """,
        """
        class Low(logging.StreamHandler):
            def emit(self, record):
                record.levelno < 30 and super().emit(record)
        logging.basicConfig(level=20, handlers=[Low(sys.stdout), logging.lastResort])
        """,
        f"""
        for _ in 1, 2:
            {SET_UP}
        """,
        f"""
        {SET_UP}
        import sdk
        sdk.connect(log_level=10)
        """,
        f"""
        import sdk
        import logging.config
        {DICT_CONFIG}
        """,
        """
        logging.root.setLevel(20)
        logging.getLogger("a").addHandler(logging.StreamHandler())
        """,
        f"""
        {SET_UP}
        logging.root.removeHandler(logging.root.handlers[0])
        """,
        """
        out, err = logging.StreamHandler(sys.stdout), logging.StreamHandler()
        out.addFilter(lambda record: record.levelno < 30)
        err.setLevel(30)
        logging.basicConfig(level=20, handlers=[out, err, logging.FileHandler("app.log")])
        """,
    ],
)
def test_a_program_that_is_set_up_well(project, code):
    project.lib(
        "sdk",
        """
        logging.getLogger("sdk").setLevel(10)
        def connect(log_level):
            logging.root.setLevel(log_level)
        """,
    )
    assert problems(project, code) == []


def test_the_loss_of_a_null_handler_is_no_problem(project):
    project.lib(
        "sdk",
        """
        def connect():
            logging.root.removeHandler(logging.root.handlers[0])
        """,
    )
    code = """
        import sdk
        logging.root.addHandler(logging.NullHandler())
        sdk.connect()
        """
    assert problems(project, code) == []


def test_it_changes_nothing_and_json_has_stdout_to_itself(project):
    project.lib("loud", "logging.basicConfig(level=10, stream=sys.stdout)")
    project.write("pyproject.toml", "[tool.logguard]\nmode = 'strict'")
    result = doctor(project, "import loud\nlogging.debug('hello')", "--json")
    assert result.err.partition("logguard: pyproject.toml")[0] == "DEBUG:root:hello\n"
    ((root,),) = [tree["loggers"] for tree in result.json["trees"]]
    assert (root["level"], root["level_at"][0][1]) == (10, 2)


def test_entries_that_matched_are_not_listed(project):
    project.lib(
        "sdk",
        """
        logging.disable(5)
        logging.getLogger("sdk")
        def connect():
            pass
        """,
    )
    result = doctor(
        project,
        "import sdk\nsdk.connect()",
        LOGGUARD_ALLOW="sdk:disable,sdk:root.level",
        LOGGUARD_PROTECT="sdk,Sdk",
        LOGGUARD_CALLS="sdk:connect,gone:connect",
    )
    assert result.status == 0
    assert [line.strip() for line in result.out.splitlines() if '" in ' in line] == [
        '"sdk:root.level" in allow',
        '"Sdk" in protect',
        '"gone:connect" in calls',
    ]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_many_loggers_in_many_processes_fit_two_screens(project):
    result = doctor(
        project,
        """
        import logging.config
        for n in range(10_000):
            logging.getLogger(f"app.part{n}").setLevel(n + 100)
        logging.config.dictConfig({"version": 1})
        for rank in range(16):
            if not os.fork():
                os.environ["RANK"] = str(rank)
                logging.basicConfig(level=rank + 1)
                os._exit(0)
            os.wait()
        """,
        "--tree",
        timeout=600,
    )
    assert result.out.startswith("logguard: 1 problem found")
    assert "and 9996 more" in result.out
    assert len(result.out.splitlines()) < 80


def test_others_text_stays_text(project):
    printed = doctor(
        project, "logging.getLogger('\\x1b[2Ja\\nb').setLevel(10)  # \x07"
    ).out
    assert "\\x1b[2Ja\\nb" in printed
    assert printed.replace("\n", "").isprintable()


@pytest.mark.skipif(os.name == "nt", reason="uses POSIX terminals")
@pytest.mark.parametrize("no_color", [None, "1"])
def test_colour_on_a_terminal_only(project, no_color):
    screen, terminal = os.openpty()
    command = [
        project.python,
        "-m",
        "logguard",
        "doctor",
        "--",
        project.python,
        "-c",
        "",
    ]
    environ = project.environ(NO_COLOR=no_color, TERM="xterm")
    subprocess.run(command, cwd=project.app, env=environ, stdout=terminal, check=True)
    assert (b"\x1b[" in os.read(screen, 1000)) == (not no_color)
    os.close(screen)
    os.close(terminal)


NOT_PYTHON = ["cmd", "/c", "exit"] if WINDOWS else ["sh", "-c", "true"]


@pytest.mark.parametrize("command", [["./missing"], NOT_PYTHON])
def test_it_could_not(project, command):
    result = project.cli("doctor", "--", *command)
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)


@pytest.mark.parametrize(
    ("end", "status"),
    [
        ("sys.exit(3)", 2),
        ("1 / 0", 2),
        ("logging.root.addHandler(logging.StreamHandler())\n1 / 0", 1),
        ("raise KeyboardInterrupt", 0),
        pytest.param(
            "os.kill(os.getpid(), 1)",
            0,
            marks=pytest.mark.skipif(WINDOWS, reason="no SIGHUP"),
        ),
    ],
)
def test_a_command_that_fails_gets_no_all_clear(project, end, status):
    result = doctor(project, f"{SET_UP}\n{end}")
    assert (result.status, "exited with status" in result.err) == (status, status > 0)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_terminated_worker_dies_at_once_and_has_still_answered(project, method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip("needs fork")
    code = f"""
        import itertools, multiprocessing, signal
        def work(ready):
            logging.basicConfig(level=20, handlers=[logging.StreamHandler(), logging.StreamHandler()])
            ready.send(1)
            sum(itertools.count())
        if __name__ == "__main__":
            assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
            context = multiprocessing.get_context({method!r})
            ours, theirs = context.Pipe()
            worker = context.Process(target=work, args=[theirs])
            worker.start()
            ours.recv()
            worker.terminate()
            worker.join()
        """
    assert problems(project, code) == [("duplicate", "root", ["main.py:4"])]
