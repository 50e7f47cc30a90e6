"""An error that interrupts the program reaches it, wherever logguard is at that moment."""

import os

import pytest
from harness import OFFENCE, nested

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")

HANDLERS = """
import functools, signal
def plain(number, frame):
    raise TimeoutError
def with_more(error, *rest):
    raise error
def resetting(number, frame):
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    raise TimeoutError
def forgetting(number, frame):
    del number, frame
    raise TimeoutError
class Timer:
    def __call__(self, *_):
        self.expire()
    def expire(self):
        raise TimeoutError
kinds = [plain, functools.partial(with_more, TimeoutError), resetting, forgetting, Timer()]
"""
# It raises the signal at each line of logguard's in turn, and prints where it was lost.
AT_EVERY_LINE = """
import importlib, logguard, sdk, clean
home = os.path.dirname(logguard.__file__)
tried = set()
def interrupt_at_a_new_line():
    places = []
    def trace(frame, event, argument):
        place = frame.f_code.co_filename, frame.f_lineno
        # A generator that is being finalized can raise to nobody.
        if not place[0].startswith(home) or frame.f_code.co_flags & 0x20:
            return None
        if event == "line" and place not in tried:
            tried.add(place)
            places.append(place)
            signal.raise_signal(signal.SIGALRM)
        return trace
    signal.signal(signal.SIGALRM, kinds[len(tried) % len(kinds)])
    sys.settrace(trace)
    try:
        work()
    except TimeoutError:
        return True
    finally:
        sys.settrace(None)
        while logging._lock._is_owned():  # a trace function can raise as `with` ends
            logging._lock.release()
    if places:
        print("lost at", *places)
    return bool(places)
work()
while interrupt_at_a_new_line():
    pass
print(len(tried) > 20)
"""


@pytest.fixture(autouse=True)
def libraries(project):
    project.lib(
        "sdk",
        f"""
        def connect():
            pass
        def wreck():
            {OFFENCE}
        """,
    )
    project.lib("clean", "logging.getLogger('clean').setLevel(10)")


@pytest.mark.parametrize(
    "work",
    [
        "logging.root.setLevel(20)",
        "logging.StreamHandler().close()",
        "sdk.connect()",
        "logging.root.setLevel(20) or sdk.wreck()",
        "importlib.reload(clean)",
    ],
)
def test_a_timeout_at_any_line_reaches_the_program(project, work):
    result = project.run(
        f"""
        {nested(HANDLERS)}
        def work():
            {work}
        {nested(AT_EVERY_LINE)}
        """,
        "warn",
        LOGGUARD_CALLS="sdk:connect,sdk:wreck",
        LOGGUARD_QUIET=1,
    )
    assert result.out == "True\n"


@pytest.mark.parametrize("work", ["logging.root.setLevel(20)", "sdk.connect()"])
def test_a_real_timer_in_a_tight_loop(project, work):
    result = project.run(
        f"""
        {nested(HANDLERS)}
        import random, sdk
        random.seed(1)
        {work}  # which imports, and importlib itself can swallow a TimeoutError
        def loop():  # a function, since Python 3.13 puts a loop's jump outside its `try`
            signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-4, 2e-3))
            while signal.getitimer(signal.ITIMER_REAL)[0]:
                {work}
            __import__("time").sleep(1)
        caught = 0
        for kind in kinds * 40:
            signal.signal(signal.SIGALRM, kind)
            try:
                loop()
            except TimeoutError:
                caught += 1
        print(caught)
        """,
        "warn",
        LOGGUARD_CALLS="sdk:connect",
        timeout=250,
    )
    assert result.out == "200\n"


def test_an_error_that_another_thread_throws_in_reaches_the_program(project):
    result = project.run(
        """
        import ctypes, threading, time, sdk
        class Expired(Exception):
            pass
        throw = ctypes.pythonapi.PyThreadState_SetAsyncExc
        main = ctypes.c_ulong(threading.get_ident())
        caught = 0
        for _ in range(20):
            timer = threading.Timer(0.05, throw, [main, ctypes.py_object(Expired)])
            try:
                timer.start()
                while not timer.finished.is_set():
                    sdk.connect()
                time.sleep(0.01)
            except Expired:
                caught += 1
        print(caught)
        """,
        "warn",
        LOGGUARD_CALLS="sdk:connect",
    )
    assert result.out == "20\n"


@pytest.mark.parametrize(
    "hostile",
    [
        "Odd.formatter = property(fail, lambda self, value: None)",
        "Odd.__eq__ = fail",
        "os.path.realpath = os.listdir = fail",
    ],
)
def test_an_error_from_code_that_only_logguard_ran_does_not(project, hostile):
    project.lib(
        "lib", "logging.root.handlers = [*logging.root.handlers, logging.Handler()]"
    )
    project.write(
        "main.py",
        f"""
        class Mine(Exception):
            pass
        def fail(*arguments):
            raise Mine
        class Odd(logging.Handler):
            pass
        {hostile}
        logging.root.addHandler(Odd())
        import lib
        print("imported")
        """,
    )
    assert project.py("main.py", LOGGUARD="warn").out == "imported\n"
