"""What `doctor` sees of each log call, and the problems that show in that."""

import os
from textwrap import dedent

import pytest
from harness import WINDOWS

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

SET_UP = "logging.basicConfig(level=20)"
FIX = "pass  # the fix"
# Windows makes the number the exit status, and 9 would be a failure there.
KILL = 137 if WINDOWS else 9


def doctor(project, code, *options, **variables):
    project.write("main.py", code)
    command = "doctor", *options, "--", project.python, "main.py"
    result = project.cli(*command, **variables)
    assert "internal error" not in result.err, result
    assert "Exception ignored" not in result.err, result
    return result


def problems(project, code, **variables):
    result = doctor(project, code, "--json", **variables)
    found = result.json["problems"]
    assert result.status == bool(found)
    return [(one["kind"], [line for _, line in one["places"]]) for one in found]


def fates(project, code):
    records = doctor(project, code, "--json").json["records"]
    return sorted((one["line"], one["fate"], one["count"]) for one in records)


def pasted(project, code):
    """The program, with the line that doctor gives in the place of FIX."""
    lines = doctor(project, code).out.splitlines()
    fix = next(index for index, line in enumerate(lines) if line.startswith("  fix:"))
    return dedent(code).replace(FIX, lines[fix + 1].strip())


def test_each_call_is_counted_by_line_and_fate(project):
    code = f"""
        {SET_UP}
        log = logging.getLogger("shop")
        for number in range(5):
            log.debug("detail")
            log.info("order %d", number or "none")
        log.isEnabledFor(10)
        """
    records = doctor(project, code, "--json").json["records"]
    assert {one.pop("file") for one in records} == {str(project.app / "main.py")}
    assert [list(one.values()) for one in records[:2]] == [
        ["shop", 10, 5, "dropped", "logger root has level INFO", 5],
        ["shop", 20, 6, "written", "by StreamHandler(<stderr>)", 4],
    ]
    assert [(one["fate"], one["count"]) for one in records[2:]] == [("failed", 1)]
    assert "TypeError" in records[2]["reason"]


HANDLERS = """
import logging.handlers as more, multiprocessing, queue
class Raising(logging.Handler):
    def emit(self, record):
        raise OSError("full")
class Hushed(logging.StreamHandler):
    def format(self, record):
        raise OSError("full")
    def handleError(self, record):
        pass
class Choosy(logging.StreamHandler):
    def emit(self, record):
        pass
class Keeping(logging.Handler):
    def emit(self, record):
        self.kept = record
class Direct(logging.Handler):
    def handle(self, record):
        pass
logging.root.addHandler({})
try:
    logging.error("lost?")
except OSError:
    pass
"""


@pytest.mark.parametrize(
    ("handler", "fate"),
    [
        ("logging.NullHandler()", "dropped"),
        ("logging.FileHandler(os.devnull)", "dropped"),
        ("Choosy()", "dropped"),
        ("more.BufferingHandler(9)", "dropped"),
        ("more.MemoryHandler(9, 50, logging.StreamHandler())", "written"),
        ("more.QueueHandler(queue.Queue())", "dropped"),
        ("more.QueueHandler(multiprocessing.Queue())", "written"),
        ("Keeping()", "written"),
        ("Direct()", "written"),
        ("Raising()", "failed"),
        ("Hushed()", "failed"),
    ],
)
def test_what_a_handler_makes_of_a_record(project, handler, fate):
    assert fates(project, HANDLERS.format(handler)) == [(22, fate, 1)]


def test_calls_are_still_followed_after_a_reload_of_logging(project):
    code = f"""
        import importlib
        logging.error("before")
        importlib.reload(logging)
        {SET_UP}
        logging.info("after", 1)
        """
    assert fates(project, code) == [(3, "written", 1), (6, "failed", 1)]


def test_a_filter_that_raises_fails_the_record(project):
    code = f"""
        {SET_UP}
        logging.root.handlers[0].addFilter(lambda record: record.user)
        logging.info("lost")
        """
    assert fates(project, code) == [(4, "failed", 1)]


def test_the_program_does_and_prints_the_same(project):
    code = """
        import traceback
        class Counted:
            def __str__(self):
                print("formatted", file=sys.stderr)
                return "text"
        class Stack(logging.StreamHandler):
            def emit(self, record):
                names = [frame.name for frame in traceback.extract_stack()]
                print(names, sorted(vars(record)), file=sys.stderr)
                super().emit(record)
        handler = Stack()
        handler.addFilter(lambda record: print("filtered", file=sys.stderr) or True)
        logging.basicConfig(level=20, handlers=[handler], format="%(lineno)s %(message)s")
        logging.info("%s", Counted())
        logging.debug("%s", Counted())
        """
    assert doctor(project, code).err == project.py("main.py").err


WRONG = {
    "nothing is set up": ("not_set_up", [3], f"""
        {FIX}
        logging.getLogger("shop").info("needle")
        """),
    "a format but no level": ("not_set_up", [4], f"""
        logging.basicConfig(format="%(message)s")
        {FIX}
        logging.info("needle")
        """),
    "only the handler has a level": ("not_set_up", [7], f"""
        log = logging.getLogger("shop")
        handler = logging.StreamHandler()
        handler.setLevel(10)
        log.addHandler(handler)
        {FIX}
        log.debug("needle")
        """),
    "cut off from root": ("not_set_up", [6], f"""
        {SET_UP}
        log = logging.getLogger("shop")
        log.propagate = False
        {FIX}
        log.info("needle")
        """),
    "a spawned worker": ("not_set_up", [5], f"""
        import multiprocessing
        def work():
            {FIX}
            logging.getLogger("shop").info("needle")
        if __name__ == "__main__":
            {SET_UP}
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.apply(work)
        """),
    "a field that the format needs": ("failed_record", [4, 2], f"""
        logging.basicConfig(level=20, format="%(user)s %(message)s")
        {FIX}
        logging.info("%s", "nee" + "dle")
        """),
    "a listener that is not stopped": ("stuck_in_queue", [9], f"""
        import atexit, logging.handlers, queue, time
        class Slow(logging.StreamHandler):
            def emit(self, record):
                time.sleep(0.05)
                super().emit(record)
        waiting = queue.Queue()
        listener = logging.handlers.QueueListener(waiting, Slow())
        logging.root.addHandler(logging.handlers.QueueHandler(waiting))
        listener.start()
        {FIX}
        for text in ["hay"] * 60 + ["needle"]:
            logging.error(text)
        """),
    "a filter on the parent": ("skipped_filter", [6], f"""
        def rename(record):
            record.msg = record.msg.replace("secret", "needle")
            return True
        {SET_UP}
        logging.getLogger("shop").addFilter(rename)
        {FIX}
        logging.getLogger("shop.pay").info("secret")
        """),
    "a set-up that runs twice": ("duplicate", [4, 5, 6], f"""
        def set_up():
            {FIX}
            logging.getLogger("shop").addHandler(logging.StreamHandler())
        set_up()
        set_up()
        logging.getLogger("shop").error("needle")
        """),
    "a library's handler, on request": ("duplicate", [3, 3, 4], f"""
        import sdk
        log = sdk.get_logger("shop")
        {SET_UP}
        {FIX}
        log.info("needle")
        """),
}  # fmt: skip


# Where the fix is in words: some of them, and the edit that follows them.
IN_WORDS = {
    "a field that the format needs": ("`defaults`", FIX, "logging.root.handlers[0].setFormatter(logging.Formatter('%(user)s %(message)s', defaults={'user': '-'}))"),
    "a filter on the parent": ("put it on each handler of logger root", FIX, "logging.root.handlers[0].addFilter(rename)"),
    "a set-up that runs twice": ("run it once", "set_up()\n        set_up()", "set_up()"),
}  # fmt: skip


@pytest.mark.parametrize("case", WRONG)
def test_a_problem_is_named_and_its_advice_mends_it(project, case):
    project.lib(
        "sdk",
        """
        def get_logger(name):
            logging.getLogger(name).addHandler(logging.StreamHandler())
            return logging.getLogger(name)
        """,
    )
    kind, lines, code = WRONG[case]
    ((found, places),) = problems(project, code)
    assert (found, set(places)) == (kind, set(lines))
    assert project.py("main.py").err.count("needle\n") != 1
    if case in IN_WORDS:
        words, old, new = IN_WORDS[case]
        assert words in doctor(project, code).out
        assert problems(project, code.replace(old, new)) == []
    else:
        assert problems(project, pasted(project, code)) == []
    assert project.py("main.py").err.count("needle\n") == 1


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (WRONG["a spawned worker"][2], "in a worker, which lacks its parent's set-up"),
        (WRONG["a set-up that runs twice"][2], "that line ran twice"),
        (f"logging.getLogger('a').info('early')\n{SET_UP}", "move your set-up ahead"),
        (f"{SET_UP}\nlogging.info('total', 3)", "one placeholder for each argument"),
    ],
)
def test_the_words_fit_the_cause(project, code, words):
    assert words in doctor(project, code).out


@pytest.mark.parametrize(
    "code",
    [
        "logging.getLogger('shop').debug('detail')",
        "import sdk",
        "logging.root.filter(logging.makeLogRecord({}))",
        f"""
        {SET_UP}
        class Pool:
            def __del__(self):
                logging.info("closed as the interpreter ends")
        pool = Pool()
        """,
        """
        logging.basicConfig(level=30)
        logging.info("detail")
        """,
        """
        logging.disable(20)
        logging.info("detail")
        """,
        """
        logging.getLogger("shop").addHandler(logging.NullHandler())
        logging.getLogger("shop").info("detail")
        """,
        """
        logging.basicConfig(level=20, filename=os.devnull)
        logging.info("detail")
        """,
        """
        logging.getLogger("shop").setLevel(20)
        logging.lastResort.setLevel(20)
        logging.getLogger("shop").info("shown")
        """,
        """
        errors = logging.StreamHandler()
        errors.setLevel(40)
        logging.basicConfig(level=20, handlers=[logging.StreamHandler(sys.stdout), errors])
        logging.info("once")
        """,
        f"""
        {SET_UP}
        logging.getLogger("shop").addFilter(logging.Filter("shop"))
        logging.getLogger("shop.pay").info("passes")
        """,
        """
        logging.basicConfig(level=20, filename="app.log", filemode="w")
        logging.info("done")
        logging.shutdown()
        sys.stdout.flush()
        """,
    ],
)
def test_what_was_chosen_is_no_problem(project, code):
    project.lib("sdk", "logging.getLogger('sdk').info('loaded')")
    assert problems(project, code) == []


@pytest.mark.parametrize(
    "change", ["logging.disable(9999)", "logging.root.handlers[0].setLevel(40)"]
)
def test_what_revert_would_heal_is_named(project, change):
    project.lib("sdk", change)
    code = f"""
        {SET_UP}
        import sdk
        logging.info("mine")
        """
    assert problems(project, code) == [("changed_on_import", [2])]
    assert problems(project, code, LOGGUARD="revert") == []
    assert problems(project, code, LOGGUARD_ALLOW="sdk") == []
    assert problems(project, "logging.error('no set-up')\nimport sdk") == []


WORKERS = """
import logging.handlers, multiprocessing
def work(together):
{work}
if __name__ == "__main__":
    context = multiprocessing.get_context("{method}")
    together = context.Barrier({count})
    workers = [context.Process(target=work, args=[together]) for _ in range({count})]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
"""


def in_workers(steps, count, method):
    """A program whose workers each take the steps, the first of which is line 4."""
    work = "\n".join(f"    {step}" for step in steps)
    return WORKERS.format(work=work, count=count, method=method)


@pytest.mark.parametrize(
    ("handler", "found"),
    [
        ("RotatingFileHandler('a.log', 'a', 999, 1)", [("shared_file", [4])]),
        ("TimedRotatingFileHandler('a.log')", [("shared_file", [4])]),
        ("RotatingFileHandler(f'{os.getpid()}.log', 'a', 999, 1)", []),
        ("WatchedFileHandler('a.log')", []),
    ],
)
def test_workers_that_write_to_a_file(project, handler, found):
    steps = [
        f"logging.basicConfig(level=20, handlers=[logging.handlers.{handler}])",
        "logging.info('line')",
        "together.wait()",
        "logging.info('another line')",
    ]
    code = in_workers(steps, 2, "spawn" if WINDOWS else "fork")
    assert problems(project, code) == found


@pytest.mark.parametrize(
    ("handler", "found"),
    [
        ("FileHandler('a.log', 'w')", [("shared_file", [3])]),
        ("FileHandler('a.log', 'a')", []),
        ("handlers.RotatingFileHandler('a.log', 'a', 999, 1)", []),
    ],
)
def test_one_process_after_another_writes_to_a_file(project, handler, found):
    step = f"""
        import logging.handlers
        logging.root.addHandler(logging.{handler})
        logging.error("line")
        """
    project.write("step.py", step)
    code = """
        import subprocess
        for _ in range(2):
            subprocess.run([sys.executable, "step.py"])
        """
    assert problems(project, code) == found


@needs_fork
@pytest.mark.parametrize(
    ("parent", "found"),
    [("pass", []), ("logging.error('too')", [("shared_file", [3])])],
)
def test_a_parent_that_only_wrote_before_it_forked_shares_nothing(
    project, parent, found
):
    code = f"""
        import logging.handlers
        logging.root.addHandler(logging.handlers.TimedRotatingFileHandler("a.log"))
        logging.error("starting")
        if os.fork():
            {parent}
            os.wait()
        else:
            logging.error("working")
        """
    assert problems(project, code) == found


def test_a_flood_is_traced_and_the_line_that_is_given_quietens_it(project):
    project.lib(
        "sdk",
        """
        def poll():
            logging.getLogger("sdk").debug("tick")
            logging.debug("tock")
        """,
    )
    code = f"""
        import sdk
        logging.basicConfig(level=10)
        {FIX}
        for _ in range(1500):
            sdk.poll()
        logging.getLogger("shop").debug("mine")
        """
    out = doctor(project, code).out
    assert "3,001 written, 0 dropped, 0 failed\n  1,500 written by logger sdk" in out
    lines = [line.partition("to quieten it: ")[2] for line in out.splitlines()]
    quiet = dedent(code).replace(FIX, "\n".join(lines))
    assert project.run(quiet).err == "DEBUG:shop:mine\n"


def test_a_function_that_is_still_running_is_not_suggested(project):
    project.lib(
        "runtime",
        """
        def run(job):
            logging.root.addHandler(logging.StreamHandler())
            job()
        """,
    )
    code = f"""
        import runtime
        def job():
            {SET_UP}
            logging.info("mine")
        runtime.run(job)
        """
    out = doctor(project, code).out
    assert "give it force=True" in out
    assert "LOGGUARD_CALLS" not in out


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import not_there", "exited with status 1"),
        (f"{SET_UP}\nlogging.getLogger('a').level = None", "could not be read"),
        (
            """
            class Proxy:
                __module__ = "werkzeug.local"
                def _get_current_object(self):
                    raise RuntimeError("no context")
                def flush(self):
                    pass
            logging.basicConfig(level=20)
            logging.root.handlers[0].stream = Proxy()
            """,
            "no context",
        ),
    ],
)
def test_no_all_clear_that_is_not_earned(project, code, words):
    result = doctor(project, code)
    assert (result.status, result.out) == (2, "")
    assert words in result.err.splitlines()[-1]


def test_no_all_clear_for_a_script_that_is_not_there(project):
    result = project.cli("doctor", "--", project.python, "missing.py")
    assert (result.status, result.out) == (2, "")


@pytest.mark.parametrize("step", ["os.setuid(65534)", "os.closerange(3, 100)"])
def test_a_daemon_still_reports(project, step):
    if "setuid" in step and (WINDOWS or os.getuid()):
        pytest.skip("needs root")
    code = f"""
        {SET_UP}
        logging.debug("started")
        {step}
        logging.root.addHandler(logging.StreamHandler())
        """
    assert problems(project, code) == [("duplicate", [2, 5])]


def test_a_killed_process_gives_each_line_that_logged(project):
    code = f"""
        import logging.handlers
        {SET_UP}
        for _ in range(100):
            logging.info("many")
        logging.root.handlers = [logging.handlers.BufferingHandler(9)]
        logging.info("held")
        os.kill(os.getpid(), {KILL})
        """
    assert fates(project, code) == [(5, "written", 64), (7, "dropped", 1)]


@needs_fork
def test_many_lines_in_many_processes_are_summed_and_fit_two_screens(project):
    project.write(
        "lines.py", "log = logging.getLogger('a')\n" + "log.debug('')\n" * 10_050
    )
    code = f"""
        {SET_UP}
        for _ in range(2):
            if not os.fork():
                import lines
                os._exit(0)
            os.wait()
        """
    out = doctor(project, code).out
    assert "0 written, 20,100 dropped, 0 failed" in out
    assert "past 10,000 entries in a process, the rest are only summed" in out
    assert len(out.splitlines()) < 20


def test_two_handlers_on_devnull_are_no_duplicate(project):
    code = f"""
        {SET_UP}
        for _ in range(2):
            logging.root.addHandler(logging.FileHandler(os.devnull))
        logging.info("line")
        """
    assert problems(project, code) == []


def test_processes_that_tell_at_the_same_time_lose_nothing(project):
    calls = [f"logging.debug('{number}')" for number in range(300)]
    code = in_workers(["together.wait()", *calls], 4, "spawn")
    assert [count for _, _, count in fates(project, code)] == [4] * 300


def test_a_closed_handler_on_devnull_loses_nothing(project):
    code = """
        log = logging.getLogger("shop")
        log.addHandler(void := logging.FileHandler(os.devnull, "w"))
        void.close()
        log.error("line")
        """
    assert problems(project, code) == []


@pytest.mark.parametrize(
    ("later", "advice"),
    [(SET_UP, "move your set-up"), ("import lib", "logging.basicConfig(level=")],
)
def test_only_a_set_up_of_yours_can_be_moved(project, later, advice):
    project.lib("lib", SET_UP)
    code = f"logging.getLogger('shop').info('early')\n{later}"
    assert advice in doctor(project, code).out.partition("fix:")[2]
