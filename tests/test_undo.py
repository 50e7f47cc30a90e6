"""Undoing loses no record, and leaves everyone else's changes."""

import os

import pytest
from harness import OFFENCE, nested

WRECKERS = {
    "force": "logging.basicConfig(force=True)",
    "dictConfig": """
        import logging.config
        logging.config.dictConfig({"version": 1, "root": {"level": 50}})
        """,
    "fileConfig": "import logging.config\nlogging.config.fileConfig('lib.ini')",
    "shutdown": "logging.shutdown()",
    "close": """
        for handler in logging.root.handlers:
            handler.close()
        """,
}
INI = """
[loggers]
keys=root
[handlers]
keys=
[formatters]
keys=
[logger_root]
handlers=
"""
PROGRAM = """
import logging.handlers
class Final(logging.Handler):
    def __init__(self):
        super().__init__()
        self.lines, self.file = [], open("final.log", "w")
    def emit(self, record):
        self.lines.append(record.getMessage())
    def close(self):
        if not self.file.closed:
            print(*self.lines, sep="\\n", file=self.file)
            self.file.close()
        super().close()
handlers = {
    "w": logging.FileHandler("w.log", "w"),
    "w+": logging.FileHandler("w+.log", "w+"),
    "memory": logging.handlers.MemoryHandler(100, target=logging.FileHandler("memory.log", "w")),
    "final": Final(),
}
for name, handler in handlers.items():
    handler.name = name
    logging.root.addHandler(handler)
log = logging.getLogger("myapp")
log.warning("before")
import lib
log.warning("after")
print([name for name, handler in handlers.items() if logging._handlers.get(name) is handler])
"""


@pytest.fixture(params=WRECKERS)
def wrecker(request, project):
    project.write("lib.ini", INI)
    project.lib("lib", WRECKERS[request.param])


@pytest.mark.usefixtures("wrecker")
@pytest.mark.parametrize("late", [False, True], ids=["guard first", "handlers first"])
def test_revert_loses_no_record(project, late):
    install = "import logguard\nlogguard.install('revert')"
    program = PROGRAM.replace("import lib", f"{install}\nimport lib")
    result = project.run(program) if late else project.run(PROGRAM, "revert")
    assert project.logs() == {
        name: ["before", "after"] for name in ("w", "w+", "memory", "final")
    }
    assert result.out == "['w', 'w+', 'memory', 'final']\n"
    assert "handler.closed" in {finding.setting for finding in result.findings}


@pytest.mark.usefixtures("wrecker")
@pytest.mark.parametrize(("mode", "allow"), [("warn", ""), ("revert", "lib")])
def test_warn_and_allow_leave_the_damage(project, mode, allow):
    unguarded = project.run(PROGRAM), project.logs()
    guarded = (
        project.run(PROGRAM, mode, LOGGUARD_QUIET=1, LOGGUARD_ALLOW=allow),
        project.logs(),
    )
    assert guarded[1] == unguarded[1]
    assert (guarded[0].out, guarded[0].err) == (unguarded[0].out, unguarded[0].err)
    assert guarded[1]["w"] == ["before"]


def test_an_undone_handler_still_serves_the_logger_of_the_offender(project):
    project.lib(
        "lib",
        """
        handler = logging.FileHandler("lib.log", "w")
        logging.root.addHandler(handler)
        logging.getLogger("lib").addHandler(handler)
        """,
    )
    project.run(
        """
        import lib
        logging.getLogger("lib").error("own")
        logging.root.error("no")
        """,
        "revert",
    )
    assert project.logs() == {"lib": ["own"]}


def test_nothing_is_undone_until_the_outermost_import_ends(project):
    project.lib("lib.setup", "logging.basicConfig()")
    project.lib("lib", "from . import setup\nprint(logging.root.handlers[0].level)")
    result = project.run("import lib\nprint(logging.root.handlers)", "revert")
    assert (result.out, result.places) == (
        "0\n[]\n",
        [("lib.setup", "root.handlers", 2)],
    )


def test_an_allowed_change_stays_beside_an_undone_one(project):
    project.lib(
        "good",
        """
        logging.root.addHandler(logging.NullHandler())
        logging.root.setLevel(40)
        """,
    )
    project.lib("bad", "logging.root.addHandler(logging.StreamHandler())\nimport good")
    program = "import bad\nprint(logging.root.handlers, logging.root.level)"
    result = project.run(program, "revert", LOGGUARD_ALLOW="good:root.handlers")
    assert result.out == "[<NullHandler (NOTSET)>] 30\n"
    assert result.places == [("bad", "root.handlers", 2), ("good", "root.level", 3)]


def test_a_failed_import_is_cleaned_up_and_keeps_its_own_error(project):
    project.lib("lib", f"{OFFENCE}\nraise KeyError('mine')")
    program = """
        try:
            import lib
        except KeyError as error:
            print(error, error.__context__, logging.root.level)
        """
    result = project.run(program, "strict")
    assert (result.out, result.places) == (
        "'mine' None 30\n",
        [("lib", "root.level", 2)],
    )


def test_what_another_thread_configures_meanwhile_stays(project):
    project.lib(
        "lib",
        """
        import __main__
        logging.basicConfig(level=10)
        __main__.meanwhile()
        """,
    )
    result = project.run(
        """
        import threading
        def configure():
            logging.root.addHandler(logging.NullHandler())
            logging.root.setLevel(40)
        def meanwhile():
            thread = threading.Thread(target=configure)
            thread.start()
            thread.join()
        import lib
        print(logging.root.handlers, logging.root.level)
        """,
        "revert",
    )
    assert result.out == "[<NullHandler (NOTSET)>] 40\n"
    assert {finding.module for finding in result.findings} == {"lib"}


def test_an_application_module_runs_with_library_changes_aside(project):
    project.write("settings.py", "logging.basicConfig(format='app: %(message)s')")
    project.lib(
        "lib",
        """
        logging.basicConfig(level=10)
        import settings
        print(logging.root.level)
        """,
    )
    program = """
        import lib
        print(logging.root.level)
        logging.error("once")
        """
    result = project.run(
        program, "revert", LOGGUARD_FIRST_PARTY="settings", LOGGUARD_QUIET=1
    )
    assert (result.out, result.err) == ("10\n30\n", "app: once\n")


def test_an_application_callback_can_use_basic_config(project):
    project.lib(
        "lib",
        """
        import __main__
        logging.basicConfig()
        __main__.set_up()
        """,
    )
    program = """
        def set_up():
            logging.basicConfig(format="app: %(message)s")
        import lib
        logging.error("once")
        """
    assert project.run(program, "revert", LOGGUARD_QUIET=1).err == "app: once\n"


def test_a_cached_level_is_dropped(project):
    project.lib(
        "lib",
        f"""
        {OFFENCE}
        logging.getLogger("myapp").debug("caches the answer")
        """,
    )
    assert (
        project.run(
            "import lib\nprint(logging.getLogger('myapp').isEnabledFor(10))", "revert"
        ).out
        == "False\n"
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("start", ["with logguard.guard('revert'): go()", "import lib"])
def test_a_worker_forked_in_a_block_or_an_import_can_close_a_handler(project, start):
    project.lib(
        "lib",
        """
        import __main__
        worker = __main__.make(__main__.handler.close)
        worker.start()
        worker.join()
        """,
    )
    project.run(
        f"""
        import logguard, logging.handlers, multiprocessing
        handler = logging.handlers.MemoryHandler(9, target=logging.FileHandler("memory.log"))
        handler.buffer.append(logging.makeLogRecord({{"msg": "kept"}}))
        def make(target):
            return multiprocessing.get_context("fork").Process(target=target)
        def go():
            worker = make(handler.close)
            worker.start()
            worker.join()
        {start}
        handler.buffer.clear()
        """,
        "revert",
    )
    assert project.logs() == {"memory": ["kept"]}


@pytest.mark.parametrize(
    "drop",
    [
        "logging.root.removeHandler(old)\nold.close()",
        "logging.root.removeHandler(hdlr=old)",
        "logging.config.dictConfig({'version': 1, 'root': {}})",
    ],
)
@pytest.mark.parametrize("call", ["drop()", "in_thread(drop)"])
def test_a_handler_that_the_application_drops_meanwhile_stays_off(project, drop, call):
    project.lib(
        "lib",
        f"""
        from __main__ import *
        logging.basicConfig(force=True)
        {call}
        """,
    )
    result = project.run(
        f"""
        import logging.config, threading
        logging.root.addHandler(old := logging.FileHandler("old.log", "w"))
        def drop():
            {nested(drop, 12)}
        def in_thread(f):
            thread = threading.Thread(target=f)
            thread.start()
            thread.join()
        import lib
        print(logging.root.handlers)
        logging.getLogger("new").error("not lost")
        """,
        "revert",
        LOGGUARD_QUIET=1,
    )
    assert (result.out, result.err) == ("[]\n", "not lost\n")


def test_basic_config_works_while_another_thread_imports_an_offender(project):
    project.lib(
        "lib",
        """
        from __main__ import *
        logging.basicConfig()
        inside.set()
        done.wait()
        """,
    )
    result = project.run(
        """
        import threading
        inside, done = threading.Event(), threading.Event()
        thread = threading.Thread(target=__import__, args=["lib"])
        thread.start()
        inside.wait()
        logging.basicConfig(level=20, format="app %(message)s")
        done.set()
        thread.join()
        logging.info("once")
        """,
        "revert",
        LOGGUARD_QUIET=1,
    )
    assert result.err == "app once\n"


@pytest.mark.parametrize(
    "handler", ["MemoryHandler(9, target=logging.StreamHandler(sys.stdout))", "Final()"]
)
def test_each_handler_that_a_repeated_call_adds_writes_what_it_was_given(
    project, handler
):
    project.lib(
        "lib",
        f"""
        from logging.handlers import MemoryHandler
        class Final(logging.Handler):
            def emit(self, record):
                self.line = record.msg
            def close(self):
                print(self.line)
        def connect(name):
            logging.root.addHandler({handler})
            logging.warning(name)
        """,
    )
    program = """
        import lib
        for name in "abc":
            lib.connect(name)
        """
    result = project.run(program, "revert", LOGGUARD_CALLS="lib:connect")
    assert result.out == "a\nb\nc\n"


@pytest.mark.parametrize("mode", ["revert", "defend"])
@pytest.mark.parametrize("filemode", "aw")
def test_a_handler_that_comes_back_writes_over_nobodys_lines(project, mode, filemode):
    set_up = "logging.basicConfig(filename='app.log', filemode={!r}, format='%(message)s', force=True)"
    project.lib("lib", f"{set_up.format(filemode)}\nlogging.error('from-the-library')")
    code = (
        f"{set_up.format('w')}\nlogging.error('one')\nimport lib\nlogging.error('two')"
    )
    project.run(code)
    unguarded = project.logs()
    project.run(code, mode)
    assert project.logs() == unguarded


@pytest.mark.parametrize("mode", ["revert", "defend"])
def test_it_follows_a_stream_that_the_library_has_wrapped_anew(project, mode):
    rewrap = "import io\nsys.stderr = io.TextIOWrapper(sys.stderr.detach(), line_buffering=True)"
    project.lib("lib", f"{rewrap}\nlogging.basicConfig(force=True)")
    code = (
        "logging.basicConfig(format='app %(message)s')\nimport lib\nlogging.error('on')"
    )
    lines = project.run(code, mode).err.splitlines()
    assert (lines[0][:17], lines[-1]) == ("logguard: lib 1.0", "app on")
