"""gevent and eventlet, where each greenlet counts as a thread."""

from textwrap import dedent

import pytest
from harness import OFFENCE

pytestmark = pytest.mark.realworld

PATCHES = {
    "gevent": "import gevent.monkey, gevent as green\ngevent.monkey.patch_all()",
    "eventlet": "import eventlet as green\ngreen.monkey_patch()",
}


@pytest.fixture(params=PATCHES)
def run(request, project):
    def run(code, mode="revert", **variables):
        program = f"{PATCHES[request.param]}\n{dedent(code)}"
        return project.run(
            program, mode, flags=["-Wignore"], LOGGUARD_QUIET=1, **variables
        )

    return run


def test_an_import_is_guarded(project, run):
    project.lib("noisy", OFFENCE)
    result = run("import noisy")
    assert (result.places, result.err) == ([("noisy", "root.level", 2)], "")


@pytest.mark.parametrize("sleeper", ["the first greenlet", "a spawned one"])
@pytest.mark.parametrize("call", ["sdk.named()", "in_a_block()"])
def test_a_call_covers_only_its_own_greenlet(project, run, call, sleeper):
    project.lib(
        "sdk",
        f"""
        import time
        def connect():
            time.sleep(0.1)
            {OFFENCE}
        def named():
            connect()
        def add_handler():
            logging.root.addHandler(logging.NullHandler())
        """,
    )
    start = "sleep()" if sleeper == "the first greenlet" else "green.spawn(sleep)"
    result = run(
        f"""
        import logguard, sdk
        def in_a_block():
            with logguard.guard("revert"):
                sdk.connect()
        def sleep():
            {call}
        def configure():
            green.sleep(0.05)
            sdk.add_handler()
        green.spawn(configure)
        {start}
        green.sleep(0.5)
        print(logging.root.level, logging.root.handlers)
        """,
        LOGGUARD_CALLS="sdk:named",
    )
    assert result.out == "30 [<NullHandler (NOTSET)>]\n"
    assert result.places == [("sdk", "root.level", 5)]


def test_greenlets_that_import_beside_a_slow_dict_config(project, run):
    for number in range(40):
        project.lib(
            f"lib{number}",
            f"""
            import time
            {OFFENCE}
            time.sleep(0.001)
            """,
        )
    result = run(
        """
        import logging.config
        class Slow(logging.Handler):
            def flush(self):
                green.sleep(0.002)
        root = {"level": "ERROR", "handlers": ["slow"]}
        config = {"version": 1, "handlers": {"slow": {"()": Slow}}, "root": root}
        done = []
        def load(number):
            green.sleep(number / 1000)
            done.append(__import__(f"lib{number}"))
        for number in range(40):
            green.spawn(load, number)
        while len(done) < 40:
            logging.config.dictConfig(config)
            green.sleep(0.001)
        print(logging.root.level, len(logging.root.handlers))
        """
    )
    assert result.out == "40 1\n"
