"""Threads, finalizers, Ctrl-C and the recursion limit."""

import os

import pytest
from harness import OFFENCE, nested

posix = pytest.mark.skipif(os.name == "nt", reason="uses POSIX timers")


@posix
@pytest.mark.parametrize("is_on", [True, False])
def test_the_collector_is_left_as_the_program_set_it(project, is_on):
    result = project.run(
        f"""
        import gc, threading, time
        sys.setswitchinterval(1e-5)
        done = threading.Event()
        def set_levels():
            while not done.is_set():
                logging.root.setLevel(10)
        thread = threading.Thread(target=set_levels)
        thread.start()
        seen = set()
        for _ in range(100):
            gc.enable()
            time.sleep(0.001)
            if not {is_on}:
                gc.disable()
            time.sleep(0.001)
            seen.add(gc.isenabled())
        done.set()
        print(seen)
        """,
        "warn",
    )
    assert result.out == f"{{{is_on}}}\n"


@pytest.mark.parametrize(
    "write",
    [
        "self.setFormatter(logging.Formatter())",
        "inner.setLevel(10)",
        "log.disabled = False",
    ],
)
def test_a_handler_that_writes_as_it_emits_does_not_deadlock_dict_config(
    project, write
):
    result = project.run(
        f"""
        import logging.config, threading, time
        log, inner = logging.getLogger("myapp"), logging.NullHandler()
        emitting = threading.Event()
        class Busy(logging.Handler):
            def emit(self, record):
                emitting.set()
                time.sleep(0.3)  # until dictConfig() waits for this handler's lock
                {write}
                print(record.msg)
        log.addHandler(Busy())
        threading.Thread(target=log.error, args=["written"]).start()
        emitting.wait(20)
        logging.config.dictConfig({{"version": 1}})
        """,
        "warn",
        timeout=60,
    )
    assert result.out == "written\n"


@pytest.mark.parametrize("debug", [None, 1])
def test_nothing_is_imported_under_the_logging_lock(project, debug):
    project.lib(
        "lib",
        f"""
        logging.getLogger("Odd Name").setLevel(10)
        logging.root.addHandler(logging.StreamHandler())
        logging.raiseExceptions = False
        {OFFENCE}
        def connect():
            logging.root.setLevel(50)
        """,
    )
    result = project.run(
        """
        def audit(event, arguments):
            if event == "import" and logging._lock._is_owned():
                print(arguments[0])
        sys.addaudithook(audit)
        logging.root.setLevel(20)
        import lib
        lib.connect()
        """,
        "revert",
        LOGGUARD_DEBUG=debug,
    )
    assert (result.out, len(result.findings)) == ("", 3)


def test_a_handler_removed_beside_a_guarded_force_stays_off(project):
    result = project.run(
        """
        import logguard, threading, time
        sys.setswitchinterval(1e-5)
        done = threading.Event()
        def wreck():
            while not done.is_set():
                with logguard.guard("revert", quiet=True):
                    logging.basicConfig(force=True)
        thread = threading.Thread(target=wreck)
        thread.start()
        for number in range(300):
            handler = logging.NullHandler()
            logging.root.addHandler(handler)
            time.sleep(number % 5 / 10_000)
            logging.root.removeHandler(handler)
        done.set()
        thread.join()
        print(logging.root.handlers)
        """,
        "revert",
    )
    assert result.out == "[]\n"


@pytest.mark.parametrize("mode", ["warn", "revert"])
def test_dict_config_does_not_wait_for_an_import_that_drops_a_handler(project, mode):
    project.lib(
        "lib",
        """
        import __main__
        logging.root.setLevel(10)
        __main__.importing.set()
        __main__.flushing.wait(20)
        import other
        """,
    )
    project.lib("other")
    project.run(
        """
        import logging.config, threading, time
        importing, flushing = threading.Event(), threading.Event()
        class Slow(logging.Handler):
            def flush(self):
                flushing.set()
                time.sleep(0.3)
        logging.root.addHandler(logging.StreamHandler())
        logging.root.addHandler(Slow())
        thread = threading.Thread(target=__import__, args=["lib"])
        thread.start()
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
        """
        logging.getLogger("a").setLevel(10)
        logging.root.addHandler(logging.NullHandler())
        """,
        "with logguard.guard('revert'): logging.root.setLevel(10)",
        "with reused: pass",
    ],
)
def test_after_ctrl_c_at_any_moment_the_next_offender_is_seen(project, work):
    project.lib("lib", f"{OFFENCE}\nlogging.root.addHandler(logging.StreamHandler())")
    project.lib("later", "logging.disable(40)")
    result = project.run(
        f"""
        import gc, importlib, random, signal, threading, logguard, lib, later
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        sys.unraisablehook = id
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        random.seed(1)
        reused = logguard.guard("revert")
        def interrupted():
            signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 2e-3))
            for _ in range(200):
                {nested(work, 16)}
            signal.setitimer(signal.ITIMER_REAL, 0)
        for _ in range(300):
            try:
                interrupted()
            except KeyboardInterrupt:
                pass
            # Ctrl-C can leak logging's own lock, and importlib's state of a reload.
            while logging._lock._is_owned():
                logging._lock.release()
            importlib._RELOADING.clear()
            sys.modules["lib"] = lib
            thread = threading.Thread(target=logging.root.setLevel, args=[30])
            thread.start()
            thread.join()
            logging.root.handlers = []
            importlib.reload(later)
            assert logging.root.manager.disable == 0 and gc.isenabled()
        """,
        "revert",
        LOGGUARD_QUIET=1,
    )
    assert [finding.module for finding in result.findings].count("later") == 301


@pytest.mark.parametrize("room", range(12, 40, 4))
def test_near_the_recursion_limit_a_change_does_not_stay_in_silence(project, room):
    project.lib("lib", OFFENCE)
    result = project.run(
        f"""
        def dive(depth):
            if depth:
                return dive(depth - 1)
            try:
                import lib
            except RecursionError:
                pass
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
            logging.getLogger("asyncio").setLevel(10)
            """,
        )
    result = project.run(
        """
        import gc, logging.config, threading, time
        sys.setswitchinterval(1e-5)
        gc.set_threshold(50)
        class Slow(logging.Handler):
            def flush(self):
                time.sleep(0.002)
        # Made here, as dictConfig() fails on a handler that a thread has half built.
        spare = [logging.Handler() for _ in range(120)]
        def load(first):
            for number in range(first, 120, 4):
                __import__(f"lib{number}")
        threads = [threading.Thread(target=load, args=[first]) for first in range(4)]
        for thread in threads:
            thread.start()
        root = {"level": "ERROR", "handlers": ["slow"]}
        config = {"version": 1, "handlers": {"slow": {"()": Slow}}, "root": root}
        while any(thread.is_alive() for thread in threads):
            garbage = Slow()
            garbage.cycle = garbage
            logging.config.dictConfig(config)
        print(logging.root.level, logging.getLogger("asyncio").level, gc.isenabled())
        """,
        "revert",
        LOGGUARD_QUIET=1,
    )
    assert result.out == "40 0 True\n"
