"""`logguard why` and logguard.why()."""

import re
from textwrap import dedent

import pytest


def why(project, code, logger="lib.part", level="INFO"):
    project.write("main.py", code)
    result = project.cli("why", logger, level, "--", project.python, "main.py")
    assert result.status == 0, result
    assert len(re.findall("SHOWN|HIDDEN", result.out)) == 1
    return result.out


def test_the_whole_answer(project):
    project.lib(
        "lib",
        """
        log = logging.getLogger("lib")
        log.setLevel(logging.WARNING)
        log.propagate = False
        handler = logging.StreamHandler()
        handler.setLevel(logging.ERROR)
        log.addHandler(handler)
        """,
    )
    assert why(
        project, "logging.basicConfig(level=20)\nimport lib", "lib", "info"
    ).splitlines() == [
        "HIDDEN: INFO records from logger lib",
        "  pass  logging.disable() is not in force",
        "  stop  the logger's level is WARNING, its own",
        "          set at lib/__init__.py:3",
        "  stop  handler StreamHandler(<stderr>) on lib has level ERROR",
        "          level set at lib/__init__.py:6",
        "          added at lib/__init__.py:7",
        "  stop  lib does not propagate, so the handlers above it get nothing",
        "          set at lib/__init__.py:4",
        "  to show it, write this after the import of lib",
        "    logging.getLogger('lib').setLevel(logging.INFO); "
        "logging.getLogger('lib').propagate = True",
        "  or have it undone, once `logguard diff` has shown what else that changes:",
        '    LOGGUARD=revert LOGGUARD_PROTECT="lib"',
    ]


@pytest.mark.parametrize(
    ("code", "level", "words"),
    [
        ("logging.basicConfig(level=20)", "20", ["SHOWN", "from root\n          set at main.py:2"]),
        ("logging.basicConfig(level=20)\nlogging.disable(20)", "INFO", ["HIDDEN", "INFO and below\n          set at main.py:3"]),
        ("logging.getLogger('lib.part').disabled = True", "ERROR", ["HIDDEN", "disabled\n          set at main.py:2"]),
        ("", "WARNING", ["SHOWN", "lastResort"]),
        ("logging.root.setLevel(10)", "INFO", ["HIDDEN", "lastResort"]),
        ("logging.getLogger('lib').addHandler(logging.NullHandler())", "ERROR", ["HIDDEN", "discards"]),
        ("logging.getLogger('lib.part').addFilter(sys.exit)", "ERROR", ["SHOWN", "assumed to pass", "main.py:2"]),
        ("logging.basicConfig(filename='a.log', filemode='w')", "ERROR", ["SHOWN", "a.log"]),
        ("logging.addLevelName(35, 'NOTICE')", "notice", ["SHOWN: NOTICE"]),
        ("logging.basicConfig(level=20)\nsys.exit(3)", "INFO", ["SHOWN"]),
        ("logging.basicConfig(level=20)\nos._exit(3)", "INFO", ["SHOWN"]),
        ("logging.basicConfig(level=20)\nos.kill(os.getpid(), 15)", "INFO", ["SHOWN"]),
        (
            """
            import logging.handlers
            logging.root.addHandler(logging.handlers.QueueHandler([]))
            """,
            "ERROR", ["SHOWN", "not followed"],
        ),
        ("logging.basicConfig(level=20)\n1 / 0", "INFO", ["SHOWN"]),
        (
            """
            import subprocess
            subprocess.run([sys.executable, "-c", ""])
            logging.basicConfig(level=20)
            """,
            "INFO", ["SHOWN"],
        ),
    ],
)  # fmt: skip
def test_steps(project, code, level, words):
    answer = why(project, code, level=level)
    assert all(word in answer for word in words), answer


def test_asking_changes_nothing_in_the_program(project):
    project.lib("lib", "logging.basicConfig(level=20)")
    project.write("main.py", "import lib\nlogging.info('hello')")
    result = project.cli("why", "root", "INFO", "--", project.python, "main.py")
    assert result.err == "INFO:root:hello\n"
    assert "set at lib/__init__.py:2" in result.out


@pytest.mark.parametrize(
    ("level", "command", "words"),
    [
        ("LOUD", ["-c", ""], "'LOUD' is not valid"),
        ("INFO", ["-S", "-c", ""], "no Python that logguard could reach"),
        ("INFO", ["-Ec", "import os\nos.kill(os.getpid(), 9)"], "killed"),
    ],
)
def test_no_answer(project, level, command, words):
    result = project.cli("why", "a", level, "--", project.python, *command)
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)
    assert words in result.err


def test_from_python_it_creates_no_logger_and_follows_a_revert(project):
    project.lib("lib", "logging.root.setLevel(40)")
    result = project.run(
        """
        import logguard
        logguard.install("revert")
        logging.basicConfig(level=20)
        import lib
        print(logguard.why("not.there", 20), logguard.why(logging.root, "DEBUG"), sep="\\n")
        assert not logging.root.manager.loggerDict
        """
    )
    assert re.findall("SHOWN|HIDDEN", result.out) == ["SHOWN", "HIDDEN"]
    assert set(re.findall(r" at (\S+)", result.out)) == {"main.py:4"}


QUEUE = """
import logging.handlers, queue
records, handler = queue.Queue(), logging.StreamHandler()
handler.setLevel(40)
listener = logging.handlers.QueueListener(records, handler, respect_handler_level={})
logging.basicConfig(level=20, handlers=[logging.handlers.QueueHandler(records)])
"""
TWO = """
logging.basicConfig(level=20)
h = logging.StreamHandler(sys.stdout)
logging.root.addHandler(h)
"""


@pytest.mark.parametrize(
    ("code", "word", "rest"),
    [
        (TWO, "SHOWN", ", twice in one place"),
        (TWO + "logging.getLogger('lib').addHandler(h)", "SHOWN", ", 3 times in one place"),
        (TWO + "h.addFilter(sys.exit)", "SHOWN", ", twice in one place, unless a filter drops them"),
        (TWO + "h.addFilter(logging.Filter('other'))", "SHOWN", ""),
        (TWO + "logging.getLogger('lib.part').addFilter(logging.Filter('lib.other'))", "HIDDEN", ""),
        (QUEUE.format(True), "HIDDEN", ""),
        (QUEUE.format(False), "SHOWN", ""),
        (QUEUE.format(False) + "logging.info('waits')", "SHOWN", ", unless code that is not followed drops them"),
        ("logging.getLogger('lib.part').isEnabledFor = bool", "HIDDEN", ", unless code that is not followed lets them through"),
    ],
)  # fmt: skip
def test_the_first_line(project, code, word, rest):
    first = why(project, code).splitlines()[0]
    assert first == f"{word}: INFO records from logger lib.part{rest}"


def test_a_misspelt_logger_gets_the_nearest_names(project):
    answer = why(
        project,
        """
        logging.getLogger("DeepSpeed")
        logging.getLogger("x")
        """,
        "deepsped",
    )
    assert "did you mean DeepSpeed?" in answer


def test_processes_with_the_same_answer_are_one_group(project):
    project.write(
        "rank.py", "logging.basicConfig(level=30 if os.environ['RANK'] == '1' else 20)"
    )
    launcher = """
        import subprocess
        for rank in "012":
            subprocess.run([sys.executable, "rank.py"], env={**os.environ, "RANK": rank})
        """
    result = project.cli(
        "why", "a", "INFO", "--", project.python, project.write("main.py", launcher)
    )
    assert [line for line in result.out.splitlines() if not line.startswith(" ")] == [
        "SHOWN: INFO records from logger a (ranks 0, 2)",
        "HIDDEN: INFO records from logger a (rank 1)",
    ]


def search(project, code, text):
    project.write("main.py", code)
    return project.cli("why", "--message", text, "--", project.python, "main.py")


def test_a_message_leads_to_its_line_and_the_answer_of_that_moment(project):
    project.lib(
        "lib",
        """
        def get(n):
            logging.getLogger("lib").info("request %s", n)
        """,
    )
    code = """
        import lib
        logging.basicConfig(level=20)
        lib.get(1)
        lib.get(2)
        logging.disable()
        """
    result = search(project, code, "request 1")
    assert (result.status, result.err) == (
        0,
        "INFO:lib:request 1\nINFO:lib:request 2\n",
    )
    assert result.out.splitlines() == [
        "SHOWN: INFO records from logger lib",
        "  logged at lib/__init__.py:3: request 1",
        "  pass  logging.disable() is not in force",
        "  pass  the logger's level is INFO, from root",
        "          set at main.py:3",
        "  pass  lib propagates to root",
        "  out   handler StreamHandler(<stderr>) on root takes every level",
        "          added at main.py:3",
        "  to silence it, write after your imports:",
        "    logging.getLogger('lib').setLevel(logging.WARNING)",
    ]


@pytest.mark.parametrize(
    "call",
    [
        "logging.error",
        "logging.getLogger('a\\'b').error",
        "logging.getLogger('a').critical",
    ],
)
def test_the_line_that_it_gives_silences_the_message(project, call):
    code = f"""
        {call}("noise")
        logging.getLogger("other").error("signal")
        """
    silencer = search(project, code, "noise").out.splitlines()[-1].strip()
    printed = project.run(silencer + dedent(code)).err
    assert ("noise" in printed, "signal" in printed) == (False, True)


@pytest.mark.parametrize("logger", ["logging", "logging.LoggerAdapter(logging.root)"])
def test_a_call_that_a_level_drops_is_found_by_its_unformatted_text(project, logger):
    code = f"{logger}.info('order %s', 7)"
    assert search(project, code, "order %s").out.splitlines()[:2] == [
        "HIDDEN: INFO records from logger root",
        "  logged at main.py:2: order %s",
    ]
    result = search(project, code, "order 7")
    assert (result.status, result.out) == (1, "")
    assert "leave out what its arguments fill in" in result.err


LOG = """
log = logging.getLogger("lib.part")
{}
pass  # the fix
log.error("%s", "nee" + "dle")
"""


@pytest.mark.parametrize(
    ("set_up", "words"),
    [
        ("logging.disable()", "logging.disable() drops"),
        ("log.disabled = True", "the logger is disabled"),
        ("logging.basicConfig(level=50)", "level is CRITICAL"),
        ("log.addFilter(lambda record: False)", "on the logger dropped it"),
        ("logging.basicConfig(filename=os.devnull)", "discards every record"),
        ("logging.basicConfig(format='%(user)s %(message)s')", "it failed: ValueError"),
        ("logging.basicConfig(stream=sys.stdin)", "it failed: UnsupportedOperation"),
        ("log.addHandler(logging.NullHandler())", "discards every record"),
        (
            "logging.basicConfig()\nlogging.root.handlers[0].addFilter(lambda _: False)",
            "on that handler dropped it",
        ),
        (
            "logging.basicConfig()\nlog.propagate = False\nlogging.lastResort = None",
            "does not propagate",
        ),
    ],
)
def test_it_says_what_happened_and_its_last_line_shows_the_record(
    project, set_up, words
):
    code = LOG.format(set_up)
    answer = why(project, code, level="ERROR")
    assert answer.startswith("HIDDEN: ERROR records from logger lib.part\n")
    assert words in answer
    assert "needle" not in project.py("main.py").err.replace("('needle',)", "")
    if any(text in set_up for text in ("devnull", "user", "stdin", "handlers[0]")):
        assert answer.splitlines()[-1].startswith(
            "  to show it, "
        )  # a handler, so in words
        return
    mended = code.replace("pass  # the fix", answer.splitlines()[-1].strip())
    first = why(project, mended, level="ERROR").splitlines()[0]
    assert project.py("main.py").err.count("needle\n") == 1
    assert first.startswith("SHOWN")


def test_the_last_call_decides_and_the_counts_follow(project):
    code = """
        logging.basicConfig(level=20)
        logging.root.handlers[0].addFilter(lambda record: record.msg == "kept")
        for text in "kept", "noise", "noise", "kept":
            logging.getLogger("lib.part").info(text)
        logging.disable()
        """
    assert why(project, code).splitlines()[:3] == [
        "SHOWN: INFO records from logger lib.part",
        "  logged at main.py:5",
        "  this is about the last call; in all, 2 written, 2 dropped",
    ]


@pytest.mark.parametrize(
    "arguments", [["a"], ["a", "INFO", "--message", "b"], ["--message", ""]]
)
def test_a_question_that_is_not_whole(project, arguments):
    result = project.cli("why", *arguments, "--", project.python, "-c", "print('ran')")
    assert (result.status, result.out) == (2, "")


def test_handlers_see_the_same_call_stack_during_a_search(project):
    code = """
        import traceback
        class Stack(logging.Handler):
            def emit(self, record):
                print([frame.name for frame in traceback.extract_stack()], file=sys.stderr)
        logging.root.addHandler(Stack())
        logging.error("noise")
        """
    assert search(project, code, "noise").err == project.py("main.py").err


BRIDGE = """
from loguru import logger
logger.remove()
logger.add(sys.stderr, level="ERROR")
class InterceptHandler(logging.Handler):
    def emit(self, record):
        logger.opt(depth=6).log(record.levelname, record.getMessage())
logging.basicConfig(handlers=[InterceptHandler(), *{}], level=0)
logging.getLogger("shop").info("order placed")
"""


@pytest.mark.parametrize(
    ("others", "level", "first"),
    [
        ("[]", "INFO", "HANDED ON: INFO records from logger shop go to loguru, which was not followed"),
        ("[]", "DEBUG", "HANDED ON: DEBUG records from logger shop go to loguru, which was not followed"),
        ("[logging.StreamHandler()]", "INFO", "SHOWN: INFO records from logger shop; they also go to loguru, which was not followed"),
    ],
)  # fmt: skip
def test_the_first_line_says_when_a_record_is_handed_to_loguru(
    project, others, level, first
):
    project.write("main.py", BRIDGE.format(others))
    answer = project.cli("why", "shop", level, "--", project.python, "main.py").out
    assert answer.splitlines()[0] == first
