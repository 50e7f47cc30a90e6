"""Imports in one thread, while another holds logging's lock or forks."""

import os

import pytest
from harness import OFFENCE, nested

MODES = ["warn", "revert", "defend"]
# Inside `with lock_held():` another thread is in dictConfig(), building a handler.
LOCK_HELD = """
import contextlib, faulthandler, logging.config, threading
faulthandler.dump_traceback_later(60, exit=True)
def hold():
    held, done = threading.Event(), threading.Event()
    def build():
        logging.root.addHandler(logging.NullHandler())  # so that the snapshot differs
        held.set()
        done.wait()
        return logging.NullHandler()
    config = {"version": 1, "disable_existing_loggers": False, "handlers": {"h": {"()": build}}}
    thread = threading.Thread(target=logging.config.dictConfig, args=[config], daemon=True)
    thread.start()
    held.wait()
    return lambda: (done.set(), thread.join())
@contextlib.contextmanager
def lock_held():
    release = hold()
    yield
    release()
"""
# It prints each attempt of the main thread's to get the lock that could have waited.
SPY = """
import threading
class Spy:
    real, is_on = logging._lock, False
    def __getattr__(self, name):
        return getattr(self.real, name)
    def acquire(self, blocking=True, timeout=-1):
        is_main = threading.current_thread() is threading.main_thread()
        if self.is_on and is_main and blocking and timeout:
            print("waits")
        return self.real.acquire(blocking, timeout)
    __enter__ = acquire
    def __exit__(self, *error):
        self.real.release()
spy = logging._lock = Spy()
"""


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("beside", ["nothing", "an offender's unfinished import"])
def test_an_import_that_changes_nothing_never_waits(project, mode, beside):
    project.lib("clean", "import clean.part")
    project.lib("clean.part")
    project.lib("slow", f"{OFFENCE}\nimport __main__\n__main__.pause()")
    result = project.run(
        f"""
        {nested(SPY)}
        {nested(LOCK_HELD)}
        paused = threading.Event()
        def pause():
            paused.set()
            threading.Event().wait()
        if {beside != "nothing"}:
            threading.Thread(target=__import__, args=["slow"], daemon=True).start()
            paused.wait()
        with lock_held():
            spy.is_on = True
            import clean
            spy.is_on = False
        print("imported")
        """,
        mode,
    )
    assert (result.out, result.err) == ("imported\n", "")


@pytest.mark.parametrize("mode", MODES)
def test_a_handler_that_imports_as_it_emits(project, mode):
    project.lib("clean")
    result = project.run(
        """
        import logging.config, threading
        emitting, flushing = threading.Event(), threading.Event()
        class Importing(logging.Handler):
            def emit(self, record):
                emitting.set()
                flushing.wait()
                import clean
                print(record.msg)
        class Newer(logging.Handler):
            def flush(self):  # dictConfig() goes on to wait for the other's lock
                logging.root.addHandler(logging.NullHandler())
                flushing.set()
        logging.root.addHandler(Importing())
        newer = Newer()
        threading.Thread(target=logging.error, args=["written"]).start()
        emitting.wait()
        logging.config.dictConfig({"version": 1})
        """,
        mode,
        timeout=60,
    )
    assert result.out == "written\n"


@pytest.mark.parametrize(("mode", "level"), [("warn", 10), ("revert", 30)])
@pytest.mark.parametrize(
    "code",
    [
        f"{OFFENCE}\nrelease = hold()",
        "release = hold()\nfor _ in range(200): logging.root.level = 10",
    ],
    ids=["before the lock is taken", "by assignment"],
)
def test_an_offender_is_dealt_with_though_the_lock_never_comes(
    project, mode, level, code
):
    project.lib("lib", f"from __main__ import hold\n{code}")
    result = project.run(
        f"""
        {nested(LOCK_HELD)}
        import lib
        print(logging.root.level)
        lib.release()
        """,
        mode,
    )
    assert (result.out, result.places[0][:2]) == (f"{level}\n", ("lib", "root.level"))


def test_a_slow_dict_config_is_not_put_down_to_an_add_handler_that_waits(project):
    project.lib("lib", "import __main__\nlogging.root.addHandler(__main__.handler)")
    result = project.run(
        """
        import logging.config, threading, time
        thread = threading.Thread(target=__import__, args=["lib"])
        handler = logging.NullHandler()
        def build():
            thread.start()
            time.sleep(2.5)  # longer than logguard waits for the lock
            return logging.StreamHandler(sys.stdout)
        logging.config.dictConfig({"version": 1, "handlers": {"h": {"()": build}}, "root": {"handlers": ["h"]}})
        thread.join()
        logging.error("written")
        """,
        "revert",
    )
    assert result.out == "written\n"


@pytest.mark.parametrize(
    ("program", "blamed"),
    [
        ("with lock_held(): import editor\nimport innocent", ["editor"]),
        ("release = hold()\nimport editor, releaser", ["editor"]),
        ("import outer", ["editor"]),
        ("release = hold()\nlogging.raiseExceptions = False\nimport releaser", []),
        ("with lock_held(): import edits_then_imports", ["edits_then_imports"]),
    ],
)
def test_a_direct_edit_is_blamed_on_its_maker_though_the_lock_is_taken(
    project, program, blamed
):
    project.lib("editor", "logging.raiseExceptions = False")
    project.lib(
        "edits_then_imports", "logging.raiseExceptions = False\nimport innocent"
    )
    project.lib("innocent")
    project.lib("releaser", "import __main__\n__main__.release()")
    project.lib("outer", "import __main__\nwith __main__.lock_held(): import editor")
    project.lib("later", "logging.logThreads = False")
    result = project.run(
        f"""
        {nested(LOCK_HELD)}
        {nested(program)}
        import later
        """,
        "revert",
    )
    assert [finding.module for finding in result.findings] == [*blamed, "later"]


def test_your_own_direct_edit_makes_no_import_wait_and_hides_no_later_one(project):
    project.lib("clean")
    project.lib("lib", "logging.root.handlers.clear()")
    result = project.run(
        f"""
        {nested(SPY)}
        {nested(LOCK_HELD)}
        mine = logging.StreamHandler()
        with lock_held():
            logging.root.handlers.append(mine)
            spy.is_on = True
            import clean
            spy.is_on = False
            import lib
        print(mine in logging.root.handlers)
        """,
        "revert",
    )
    assert (result.out, result.places) == ("True\n", [("lib", "root.handlers", None)])


# Another thread has the lock for most of the time, but never for long.
BUSY = """
import threading
sys.setswitchinterval(1e-5)
def fetch():
    while True:
        logging.getLogger("busy")
threading.Thread(target=fetch, daemon=True).start()
"""
OFFENDERS = [f"lib{number}" for number in range(60)]


def test_no_direct_edit_is_missed_beside_a_thread_that_fetches_loggers(project):
    for name in OFFENDERS:
        project.lib(name, "logging.root.handlers.clear()")
    program = f"logging.basicConfig()\n{BUSY}\nimport {', '.join(OFFENDERS)}"
    result = project.run(program, "revert")
    assert [finding.module for finding in result.findings] == OFFENDERS


def test_nor_is_an_offender_that_asks_for_pytests_handlers(project):
    for name in OFFENDERS:
        project.lib(name, "logging.root.handlers or logging.basicConfig()")
    project.write(
        "test_it.py", f"{BUSY}\ndef test_it():\n    import {', '.join(OFFENDERS)}"
    )
    result = project.py("-m", "pytest", "--logguard=strict")
    assert "60 packages changed logging" in result.out


def test_an_edit_after_a_skipped_comparison_is_still_found(project):
    project.lib(
        "lib", "import __main__\n__main__.release()\nlogging.logThreads = False"
    )
    result = project.run(f"{LOCK_HELD}\nrelease = hold()\nimport lib", "revert")
    assert result.places == [("lib", "options", None)]


def test_under_pytest_too(project):
    project.lib("clean")
    project.lib("taker", "import test_it\ntest_it.release = test_it.hold()")
    project.lib("lib", "import test_it\ntest_it.release()\nlogging.basicConfig()")
    project.write(
        "test_it.py",
        f"""
        {nested(LOCK_HELD)}
        def test_an_import_does_not_wait():
            with lock_held():
                import clean
        def test_an_import_ends_while_the_lock_is_taken():
            import taker
            release()
        def test_the_handlers_are_back_in_view(caplog):
            assert caplog.handler in logging.root.handlers[:]
        def test_an_offender_starts_while_the_lock_is_taken():
            global release
            release = hold()
            logging.root.handlers[:] = [h for h in logging.root.handlers if type(h) is not logging.NullHandler]
            import lib
        """,
    )
    result = project.py("-m", "pytest", "--logguard=warn")
    assert ("4 passed" in result.out, "logguard: lib 1.0" in result.out) == (True, True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "part", ["_record.origins", "_config.options", "_owners.ownership", "_report.text"]
)
def test_a_fork_while_another_thread_loads_a_part_of_logguard(project, mode, part):
    project.lib("lib", OFFENCE)
    project.lib("other", "logging.disable(5)")
    result = project.run(
        f"""
        import multiprocessing, threading
        loading, forked = threading.Event(), threading.Event()
        def audit(event, arguments):
            if event == "import" and arguments[0] == "logguard.{part}":
                loading.set()
                forked.wait(0.5)  # unless the fork waits for this import
        def offend():
            import lib
            logging.basicConfig()
            loading.set()
        def work():
            logging.basicConfig()
            import other
            return "done"
        sys.addaudithook(audit)
        threading.Thread(target=offend).start()
        loading.wait()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            forked.set()
            print(pool.apply_async(work).get(30))
        """,
        mode,
    )
    assert result.out == "done\n"
