"""loguru and structlog."""

import re

import pytest
from harness import nested

LOGURU = """
from loguru import logger
logger.add("app.log", format="{message} {extra}", mode="w", colorize=True)
logger.configure(extra={"a": 1}, patcher=lambda record: record["extra"].update(mine=1))
"""
STRUCTLOG = """
import structlog
structlog.configure(processors=[lambda _, __, event: "app " + event["event"]])
logger = structlog.get_logger()
"""
CASES = [
    ("loguru.sinks", "logger.remove()"),
    ("loguru.sinks", "logger.remove(1)"),
    ("loguru.sinks", "logger.add(sys.stdout, format='{message}')"),
    ("loguru.sinks", "logger.configure(handlers=[])"),
    ("loguru.config", "logger.configure(extra={})"),
    ("loguru.config", "logger.configure(extra={'a': 2})"),
    ("loguru.config", "logger.disable('__main__')"),
    ("loguru.config", "logger.disable('')"),
    (
        "structlog.config",
        "structlog.configure(processors=[structlog.processors.JSONRenderer()])",
    ),
    ("structlog.config", "structlog.reset_defaults()"),
]


def seen(project, result):
    file = project.app / "app.log"
    return re.sub(r"\d\d:\d\d:\d\d", "", result.out), file.exists() and file.read_text()


@pytest.mark.parametrize(("setting", "offence"), CASES)
def test_a_note_by_default_and_a_finding_under_watch(project, setting, offence):
    name = setting.partition(".")[0]
    start = "from loguru import logger" if name == "loguru" else "import structlog"
    project.lib("lib", f"{start}\n{offence}")
    set_up = LOGURU if name == "loguru" else STRUCTLOG
    program = f"""
        {nested(set_up)}
        import lib
        logger.info("hello")
        """
    untouched = seen(project, project.run(program.replace("import lib", "")))
    unguarded = seen(project, project.run(program))
    assert untouched != unguarded

    noted = project.run(program, "strict")
    assert (seen(project, noted), noted.findings) == (unguarded, [])
    assert noted.err.count("logguard:") == 1
    assert "lib/__init__.py:3" in noted.err
    assert f"LOGGUARD_WATCH={name}" in noted.err

    for mode, logs in ("warn", unguarded), ("revert", untouched):
        watched = project.run(program, mode, LOGGUARD_WATCH=name)
        assert seen(project, watched) == logs
        assert set(watched.places) == {("lib", setting, 3)}


@pytest.mark.parametrize(
    "code",
    [
        """
        from loguru import logger
        logger.disable("lib")
        logger.enable("lib.part")
        """,
        "from loguru import logger\nlogger.remove(logger.add('lib.log'))",
        """
        from loguru import logger
        logger.level("NOTICE", 25)
        logger.bind(a=1)
        """,
        "import copy, loguru\ncopy.copy(loguru.logger._core).handlers = {}",
        "import structlog\nstructlog.get_logger().bind()",
    ],
)
def test_never_a_finding(project, code):
    project.lib("lib", code)
    assert (
        project.run("import lib", "strict", LOGGUARD_WATCH="loguru, structlog").err
        == ""
    )


def test_set_up_by_the_application_is_silent(project):
    project.write("conf.py", "from loguru import logger\nlogger.remove()")
    assert project.run(f"{STRUCTLOG}import conf", "strict").err == ""


def test_sinks_can_be_removed_later_and_know_new_levels(project):
    project.lib(
        "lib",
        """
        from loguru import logger
        logger.remove()
        logger.level("NOTICE", 25, color="<red>")
        own = logger.add(sys.stdout)
        """,
    )
    result = project.run(
        f"""
        {nested(LOGURU)}
        import lib
        logger.remove(0)
        logger.remove(lib.own)
        logger.log("NOTICE", "on")
        """,
        "revert",
        LOGGUARD_WATCH="loguru",
        LOGGUARD_QUIET=1,
    )
    assert (seen(project, result), result.err) == (("", "on {'a': 1, 'mine': 1}\n"), "")


def test_what_it_adds_to_extra_and_its_patcher_stay_beside_those_of_the_application(
    project,
):
    patcher = "lambda record: record['extra'].update(mine=0, its=1)"
    project.lib(
        "lib",
        f"""
        import loguru
        loguru.logger.configure(extra={{"b": 2}}, patcher={patcher})
        """,
    )
    result = project.run(
        f"""
        {nested(LOGURU)}
        import lib
        logger.info("")
        """,
        "revert",
        LOGGUARD_WATCH="loguru",
    )
    extra = eval(seen(project, result)[1])
    assert extra == {"a": 1, "b": 2, "mine": 1, "its": 1}


def test_sinks_that_the_application_removes_meanwhile_stay_off(project):
    project.lib(
        "lib",
        """
        from __main__ import *
        logger.remove()
        set_up()
        """,
    )
    result = project.run(
        """
        from loguru import logger
        def set_up():
            logger.remove(0)
            logger.add(sys.stdout, format="{message}")
        import lib
        logger.info("once")
        """,
        "revert",
        LOGGUARD_WATCH="loguru",
        LOGGUARD_QUIET=1,
    )
    assert (result.out, result.err) == ("once\n", "")


def test_is_configured_is_restored(project):
    project.lib("lib", "import structlog\nstructlog.stdlib.recreate_defaults()")
    program = """
        import lib, structlog
        print(structlog.is_configured(), logging.root.handlers)
        """
    assert (
        project.run(program, "revert", LOGGUARD_WATCH="structlog").out == "False []\n"
    )


def test_a_report_does_not_say_undone_while_such_a_change_stands(project):
    project.lib("lib.part", "import structlog\nstructlog.configure(processors=[])")
    project.lib("lib", "from . import part\nlogging.basicConfig()")
    report = project.run("import lib", "revert").err
    assert "its change to structlog is still in effect" in report
    assert "undone" not in report
    assert "undone" not in project.run("import lib", "strict", status=1).err


def test_a_call_that_removes_the_sinks(project):
    project.lib(
        "lib",
        """
        import loguru
        def connect():
            loguru.logger.remove()
        """,
    )
    program = f"""
        {nested(LOGURU)}
        import lib
        lib.connect()
        logger.info("hello")
        """
    answer = project.cli(
        "doctor", "--", project.python, project.write("main.py", program)
    )
    assert 'LOGGUARD_CALLS="lib:connect" LOGGUARD_WATCH=loguru' in answer.out
    healed = project.run(
        program, "revert", LOGGUARD_CALLS="lib:connect", LOGGUARD_WATCH="loguru"
    )
    assert seen(project, healed)[1].startswith("hello")


def test_check_and_the_pytest_gate(project):
    project.lib("lib", "import loguru\nloguru.logger.remove()")
    project.write(
        "test_it.py",
        """
        import lib
        def test_it():
            pass
        """,
    )
    for command in (
        ("-m", "logguard", "check", "lib"),
        ("-m", "pytest", "--logguard=strict"),
    ):
        noted = project.py(*command)
        assert (noted.status, noted.out.count("LOGGUARD_WATCH=loguru")) == (0, 1)
        assert project.py(*command, LOGGUARD_WATCH="loguru").status == 1
        assert (
            "WATCH" not in project.py(*command, LOGGUARD_ALLOW="lib:loguru.sinks").out
        )


def test_logguard_never_imports_them(project):
    program = "print({'loguru', 'structlog'} & set(sys.modules))"
    assert (
        project.run(program, "revert", LOGGUARD_WATCH="loguru,structlog").out
        == "set()\n"
    )


@pytest.mark.parametrize("name", ["loguru", "structlog"])
def test_a_version_whose_insides_are_not_known_is_one_line(project, name):
    project.lib(name, "logger = object()")
    result = project.run(f"import {name}", "strict", LOGGUARD_WATCH=name)
    assert (
        result.err
        == f"logguard: this version of {name} is not known, so it is not watched\n"
    )


def test_loguru_may_be_what_first_imports_logging(project):
    project.lib("lib", "import loguru\nloguru.logger.remove()")
    report = project.py("-c", "import loguru, lib", LOGGUARD="warn").err
    assert report.startswith("logguard: lib 1.0 changed the set-up of loguru")


@pytest.mark.parametrize(
    ("code", "afterwards"),
    [
        ("logger.remove(logger.add('lib.log'))", ""),
        ("logger.remove()\nlogger.add('lib.log')", "logger.remove()\nlogger.add(sys.stdout)"),
        (
            """
            structlog.configure(context_class=set)
            structlog.configure(context_class=dict)
            """,
            "structlog.configure()",
        ),
    ],
)  # fmt: skip
def test_no_note_on_a_call_of_which_nothing_stands(project, code, afterwards):
    project.lib(
        "lib",
        f"""
        import structlog
        from loguru import logger
        def connect():
            {nested(code, 12)}
        """,
    )
    program = f"""
        import structlog
        from loguru import logger
        import lib
        lib.connect()
        {nested(afterwards)}
        """
    assert project.run(program, "warn").err == ""


@pytest.mark.parametrize("end", ["", "structlog.configure(processors=found)"])
def test_processors_that_are_edited_in_place(project, end):
    project.lib(
        "lib",
        f"""
        import structlog
        found = structlog.get_config()["processors"]
        found.append(lambda *_: "its")
        {end}
        """,
    )
    program = f"""
        {nested(STRUCTLOG)}
        import lib
        logger.info("hello")
        """
    result = project.run(program, "revert", LOGGUARD_WATCH="structlog")
    assert (result.out, result.places) == (
        "app hello\n",
        [("lib", "structlog.config", None)],
    )


def test_two_threads_can_each_remove_every_sink(project):
    result = project.run(
        """
        import threading
        from loguru import logger
        for _ in range(20):
            for _ in range(3):
                logger.add(os.devnull, enqueue=True)
            threads = [threading.Thread(target=logger.remove) for _ in range(2)]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        """,
        "warn",
    )
    assert result.err == ""


def test_a_spawned_worker_is_guarded_after_reinstall(project):
    project.lib("lib", "import loguru\nloguru.logger.remove()")
    project.run(
        """
        import multiprocessing
        from loguru import logger
        def work(parents):
            if hasattr(parents, "reinstall"):
                parents.reinstall()
            else:  # before 0.8
                logger._core = parents._core
            import lib
            logger.info("from the worker")
        if __name__ == "__main__":
            spawn = multiprocessing.get_context("spawn")
            logger.remove()
            logger.add("app.log", format="{message}", enqueue=True, context=spawn)
            worker = spawn.Process(target=work, args=[logger])
            worker.start()
            worker.join()
        """,
        "revert",
        LOGGUARD_WATCH="loguru",
    )
    assert (project.app / "app.log").read_text() == "from the worker\n"


@pytest.mark.parametrize("enqueue", [False, True])
def test_an_undone_sink_writes_what_it_was_given(project, enqueue):
    project.lib(
        "lib",
        f"""
        from loguru import logger
        logger.add("lib.log", format="{{message}}", buffering=9999, enqueue={enqueue})
        logger.info("during")
        """,
    )
    program = """
        import lib
        lib.logger.info("after")
        print(open("lib.log").read())
        """
    assert project.run(program, "revert", LOGGUARD_WATCH="loguru").out == "during\n\n"


def test_stopping_an_undone_sink_harms_nothing_that_others_use(project):
    project.lib(
        "lib",
        """
        from loguru import logger
        async def show(message):
            print(message.record["message"])
        logger.add(logging.root.handlers[0], level="ERROR")
        logger.add(show)
        logger.info("during")
        """,
    )
    result = project.run(
        """
        import asyncio
        logging.basicConfig(filename="app.log", filemode="w", format="%(message)s")
        async def main():
            import lib
            await asyncio.sleep(0)
        asyncio.run(main())
        logging.error("after")
        """,
        "revert",
        LOGGUARD_WATCH="loguru",
    )
    assert seen(project, result) == ("during\n", "after\n")


def test_undoing_the_sink_of_a_call_again_and_again_leaves_no_thread_or_file(project):
    project.lib(
        "lib",
        """
        from loguru import logger
        def connect():
            logger.remove()
            logger.add("lib.log", format="{message}", enqueue=True)
            logger.info("connected")
        """,
    )
    result = project.run(
        """
        import threading, lib
        def next_descriptor():
            with open(os.devnull) as file:
                return file.fileno()
        lib.connect()
        first = next_descriptor()
        for _ in range(49):
            lib.connect()
        print(threading.active_count(), next_descriptor() <= first)
        """,
        "revert",
        LOGGUARD_WATCH="loguru",
        LOGGUARD_CALLS="lib:connect",
    )
    assert result.out == "1 True\n"
    assert (project.app / "lib.log").read_text() == "connected\n" * 50
