"""Threads, finalizers, Ctrl-C and the recursion limit."""

import os

import pytest
from harness import OFFENCE

posix = pytest.mark.skipif(os.name == "nt", reason="uses POSIX timers")

# Each has others' code, `wait()`, run in the middle of a write.
IN_THE_MIDDLE = {
    "a handler's finalizer": """
        class Slow(logging.Handler):
            def __del__(self): wait()
        logging.root.addHandler(Slow()); logging.root.handlers = []
        """,
    "a formatter's finalizer": """
        class Slow(logging.Formatter):
            def __del__(self): wait()
        handler = logging.Handler(); handler.formatter = Slow(); handler.formatter = None
        """,
    "a property": """
        class Slow(logging.Handler):
            level = property(lambda self: 0, lambda self, level: level and wait())
        Slow().setLevel(10)
        """,
}


@pytest.mark.parametrize("code", IN_THE_MIDDLE)
def test_no_thread_waits_for_others_code(project, code):
    project.lib(
        "slow", IN_THE_MIDDLE[code].replace("wait()", "__import__('__main__').wait()")
    )
    result = project.run(
        """
        import threading, logguard._lock
        logguard._lock._GIVE_UP_SECONDS = 600  # so that a wait shows as a hang
        inside, done = threading.Event(), threading.Event()
        def wait(): inside.set(); print(done.wait(20))
        thread = threading.Thread(target=__import__, args=["slow"]); thread.start()
        inside.wait(20)
        logging.getLogger("myapp").propagate = False
        done.set(); thread.join()
        """,
        "warn",
    )
    assert result.out == "True\n"


@pytest.mark.parametrize("mode", ["warn", "revert"])
def test_dict_config_does_not_wait_for_an_import_that_drops_a_handler(project, mode):
    project.lib(
        "lib",
        """
        import __main__
        logging.root.setLevel(10)
        __main__.importing.set(); __main__.flushing.wait(20)
        import other
        """,
    )
    project.lib("other")
    project.run(
        """
        import logging.config, threading, time, logguard._lock
        logguard._lock._GIVE_UP_SECONDS = 600  # so that a deadlock shows as a hang
        importing, flushing = threading.Event(), threading.Event()
        class Slow(logging.Handler):
            def flush(self): flushing.set(); time.sleep(0.3)
        logging.root.addHandler(logging.StreamHandler()); logging.root.addHandler(Slow())
        thread = threading.Thread(target=__import__, args=["lib"]); thread.start()
        importing.wait(20)
        logging.root.handlers.pop(0)
        logging.config.dictConfig({"version": 1, "root": {"level": "ERROR"}})
        thread.join()
        assert logging.root.level == 40
        """,
        mode,
        timeout=60,
    )


@posix
@pytest.mark.parametrize(
    "work",
    [
        "importlib.reload(lib)",
        "logging.getLogger('a').setLevel(10); logging.root.addHandler(logging.NullHandler())",
        "with logguard.guard('revert'): logging.root.setLevel(10)",
        "with reused: pass",
    ],
)
def test_after_ctrl_c_at_any_moment_the_next_offender_is_seen(project, work):
    project.lib("lib", f"{OFFENCE}\nlogging.root.addHandler(logging.StreamHandler())")
    project.lib("later", "logging.disable(40)")
    result = project.run(
        f"""
        import gc, importlib, random, signal, threading, logguard, logguard._lock, lib, later
        logguard._lock._GIVE_UP_SECONDS = 600  # so that a leaked lock shows as a hang
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        sys.unraisablehook = id
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        random.seed(1); reused = logguard.guard("revert")
        def interrupted():
            signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 2e-3))
            for _ in range(200):
                {work}
            signal.setitimer(signal.ITIMER_REAL, 0)
        for _ in range(300):
            try: interrupted()
            except KeyboardInterrupt: pass
            # Ctrl-C can leak logging's own lock, and importlib's state of a reload.
            while logging._lock._is_owned(): logging._lock.release()
            importlib._RELOADING.clear(); sys.modules["lib"] = lib
            thread = threading.Thread(target=logging.root.setLevel, args=[30])
            thread.start(); thread.join()
            logging.root.handlers = []
            importlib.reload(later)
            assert logging.root.manager.disable == 0 and gc.isenabled()
        """,
        "revert",
        LOGGUARD_QUIET=1,
    )
    assert [finding.module for finding in result.findings].count("later") == 301


@posix
def test_a_signal_handlers_own_error_is_not_swallowed(project):
    result = project.run(
        """
        import signal
        def expire(number, frame): raise TimeoutError
        signal.signal(signal.SIGALRM, expire)
        class Mine(logging.Handler):
            def read(self): return 0
            level = property(read, lambda self, level: None)
        handler = Mine()
        def trace(frame, event, argument):
            if frame.f_code.co_name == "changes_since": signal.raise_signal(signal.SIGALRM)
        sys.settrace(trace)
        try: handler.setLevel(10)
        except TimeoutError: print("timed out")
        """,
        "warn",
    )
    assert result.out == "timed out\n"


@pytest.mark.parametrize("room", range(12, 40, 4))
def test_near_the_recursion_limit_a_change_does_not_stay_in_silence(project, room):
    project.lib("lib", OFFENCE)
    result = project.run(
        f"""
        def dive(depth):
            if depth: return dive(depth - 1)
            try: import lib
            except RecursionError: pass
        dive(sys.getrecursionlimit() - {room})
        print(logging.root.level)
        """,
        "revert",
    )
    if result.out == "10\n":
        assert result.err.count("near its recursion limit") == 1
    else:
        assert result.out == "30\n"


def test_threads_that_import_while_dict_config_runs_and_handlers_are_collected(project):
    for number in range(120):
        project.lib(
            f"lib{number}",
            """
            from __main__ import spare
            logging.basicConfig(force=True, level=10, handlers=[spare.pop()])
            logging.getLogger("asyncio").setLevel(50)
            """,
        )
    result = project.run(
        """
        import gc, logging.config, threading, time
        sys.setswitchinterval(1e-5); gc.set_threshold(50)
        class Slow(logging.Handler):
            def flush(self): time.sleep(0.002)
        # Made here, as dictConfig() fails on a handler that a thread has half built.
        spare = [logging.Handler() for _ in range(120)]
        def load(first):
            for number in range(first, 120, 4): __import__(f"lib{number}")
        threads = [threading.Thread(target=load, args=[first]) for first in range(4)]
        for thread in threads: thread.start()
        root = {"level": "ERROR", "handlers": ["slow"]}
        config = {"version": 1, "handlers": {"slow": {"()": Slow}}, "root": root}
        while any(thread.is_alive() for thread in threads):
            garbage = Slow(); garbage.cycle = garbage
            logging.config.dictConfig(config)
        print(logging.root.level, logging.getLogger("asyncio").level, gc.isenabled())
        """,
        "revert",
        LOGGUARD_QUIET=1,
    )
    assert result.out == "40 0 True\n"
