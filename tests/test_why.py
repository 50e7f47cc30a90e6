"""`logguard why` and logguard.why()."""

# ruff: noqa: E501 (the tables have one case a line)

import re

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
        ("logging.basicConfig(level=20); sys.exit(3)", "INFO", ["SHOWN"]),
        ("logging.basicConfig(level=20); os._exit(3)", "INFO", ["SHOWN"]),
        ("logging.basicConfig(level=20); os.kill(os.getpid(), 15)", "INFO", ["SHOWN"]),
        ("import logging.handlers as h; logging.root.addHandler(h.QueueHandler([]))", "ERROR", ["SHOWN", "not followed"]),
        ("logging.basicConfig(level=20); 1 / 0", "INFO", ["SHOWN"]),
        ("import subprocess; subprocess.run([sys.executable, '-c', '']); logging.basicConfig(level=20)", "INFO", ["SHOWN"]),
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
        ("INFO", ["-S", "-c", ""], "no Python that has logging-guard"),
        ("INFO", ["-c", "import os; os.kill(os.getpid(), 9)"], "killed"),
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
        import logguard; logguard.install("revert")
        logging.basicConfig(level=20)
        import lib
        print(logguard.why("not.there", 20), logguard.why(logging.root, "DEBUG"), sep="\\n")
        assert not logging.root.manager.loggerDict
        """
    )
    assert re.findall("SHOWN|HIDDEN", result.out) == ["SHOWN", "HIDDEN"]
    assert set(re.findall(r" at (\S+)", result.out)) == {"main.py:3"}
