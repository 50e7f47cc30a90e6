"""What a library hid stays hidden, once its changes are undone."""

import os
from textwrap import dedent

import pytest
from harness import nested

SET_UP = "logging.basicConfig(level=20, format='app %(message)s', stream=sys.stdout)"
LOG_KEY = "logging.getLogger('llm.part').warning('key sk-123')"
REDACT = """
class Redact(logging.Filter):
    def __init__(self, key="sk-123"):
        self.key = key
    def filter(self, record):
        record.msg = record.msg.replace(self.key, "REDACTED")
        return True
handler = logging.StreamHandler()
"""
ON_ROOT = "logging.root.addHandler(handler)"
ON_ITS_LOGGER = "logging.getLogger('llm').addHandler(handler)"
PLACES = {
    "root": ON_ROOT,
    "a protected logger": ON_ITS_LOGGER,
    "behind a buffer": "import logging.handlers as h\nlogging.root.addHandler(h.MemoryHandler(1, target=handler))",
}


def run(project, *steps, mode="revert", **variables):
    options = {"LOGGUARD_PROTECT": "llm", "LOGGUARD_QUIET": 1} | variables
    result = project.run("\n".join(steps), mode, **options)
    return result.out + result.err


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
@pytest.mark.parametrize(
    ("before", "after", "written"),
    [
        ("", SET_UP, "app key REDACTED\n"),
        ("", "", "key REDACTED\n"),
        ("logging.getLogger('llm.part').addHandler(logging.StreamHandler())", "", "key REDACTED\n"),
    ],
    ids=["import first", "no set-up", "a handler further down"],
)  # fmt: skip
def test_a_filter_outlives_its_handler(project, place, before, after, written):
    project.lib("llm", f"{REDACT}\nhandler.addFilter(Redact())\n{place}")
    assert run(project, before, "import llm", after, LOG_KEY) == written


@pytest.mark.parametrize(
    ("place", "key"),
    [
        (ON_ROOT, "sk-123"),
        (PLACES["behind a buffer"], "sk-123"),
        ("logging.root.handlers.insert(0, handler)", "REDACTED"),
        ("logging.basicConfig(force=True, handlers=[handler])", "REDACTED"),
        (ON_ITS_LOGGER, "REDACTED"),
    ],
)
def test_but_not_where_a_handler_of_yours_stood_ahead(project, place, key):
    project.lib("llm", f"{REDACT}\nhandler.addFilter(Redact())\n{place}")
    assert run(project, SET_UP, "import llm", LOG_KEY) == f"app key {key}\n"


def test_another_librarys_handler_ahead_does_not_count(project):
    project.lib("first", "logging.root.addHandler(logging.FileHandler('first.log'))")
    project.lib("llm", f"{REDACT}\nhandler.addFilter(Redact())\n{ON_ROOT}")
    mine = "logging.root.addHandler(logging.StreamHandler())"
    steps = "import first, llm", mine, LOG_KEY
    assert run(project, *steps, LOGGUARD_ALLOW="first") == "key REDACTED\n"


def test_nor_once_the_library_has_removed_its_handler_itself(project):
    project.write("hook.py", f"{SET_UP}\n{LOG_KEY}")
    steps = "handler.addFilter(Redact())", ON_ROOT, "import hook"
    project.lib(
        "llm", "\n".join([REDACT, *steps, "logging.root.removeHandler(handler)"])
    )
    assert run(project, "import llm", LOG_KEY) == "app key REDACTED\napp key sk-123\n"


def test_a_last_resort_with_a_filter_is_reported_and_left(project):
    last_resort = "handler.addFilter(Redact())\nlogging.lastResort = handler"
    project.lib("llm", f"{REDACT}\n{last_resort}")
    result = project.run(f"import llm\n{LOG_KEY}\n{SET_UP}\n{LOG_KEY}", "revert")
    assert (result.err.splitlines()[-1], result.out) == (
        "key REDACTED",
        "app key sk-123\n",
    )
    assert [finding.reverted for finding in result.findings] == [False]
    assert "logging.lastResort = saved_lastResort" in result.err


def test_a_filter_that_a_last_resort_gets_later_runs_only_in_its_place(project):
    project.lib("llm", f"{REDACT}\nlogging.lastResort = handler")
    steps = (
        "import llm",
        "llm.handler.addFilter(llm.Redact())",
        LOG_KEY,
        SET_UP,
        LOG_KEY,
    )
    assert run(project, *steps) == "app key sk-123\nkey REDACTED\n"


NOTHING_TURNS_IT_OFF = {
    "a record from __str__": f"""
        class Loud:
            def __str__(self):
                {LOG_KEY}
                return "loud"
        llm.first = lambda record: record.getMessage()
        logging.info("%s", Loud())
        """,
    "a signal's error": f"""
        import signal
        def time_out(number, frame):
            raise TimeoutError
        def trace(frame, event, value):  # the signal comes at each line in turn
            steps.append(event)
            len(steps) == stop and signal.raise_signal(signal.SIGTERM)
            return trace
        signal.signal(signal.SIGTERM, time_out)
        record = logging.makeLogRecord({{"msg": "", "levelno": 30}})
        for stop in range(1, 400):
            steps = []
            try:
                sys.settrace(trace)
                logging.root.filter(record)
                sys.settrace(None)
            except TimeoutError:
                sys.settrace(None)
        {LOG_KEY}
        """,
    "a fork": f"""
        import threading
        inside = threading.Event()
        llm.first = lambda record: record.msg == "wait" and (inside.set(), threading.Event().wait())
        threading.Thread(target=logging.info, args=["wait"], daemon=True).start()
        inside.wait()
        if not os.fork():
            (thread := threading.Thread(target=lambda: {LOG_KEY})).start()
            thread.join()
            os._exit(0)
        os.wait()
        """,
}


@pytest.mark.parametrize("what", NOTHING_TURNS_IT_OFF)
def test_nothing_turns_a_kept_filter_off(project, what):
    if what == "a fork" and not hasattr(os, "fork"):
        pytest.skip("needs fork")
    filters = "first = bool\nhandler.filters = [lambda record: first(record), Redact()]"
    project.lib("llm", f"{REDACT}\n{filters}\n{ON_ROOT}")
    written = run(project, "import llm", SET_UP, dedent(NOTHING_TURNS_IT_OFF[what]))
    assert "app key REDACTED" in written
    assert "sk-123" not in written


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
@pytest.mark.parametrize(
    ("kind", "is_told"),
    [("type('Masking', (logging.Formatter,), {})", True), ("logging.Formatter", False)],
)
def test_the_report_names_a_formatter_that_no_longer_runs(
    project, place, kind, is_told
):
    project.lib("llm", f"{REDACT}\nhandler.setFormatter({kind}())\n{place}")
    report = run(project, "import llm", LOGGUARD_QUIET=None)
    assert ("its formatter llm.Masking no longer runs" in report) == is_told
    assert ("formatter" in report) == is_told


@pytest.mark.parametrize(
    ("step", "mode", "variables"),
    [
        ("llm.start()", "revert", {"LOGGUARD_CALLS": "llm:start"}),
        ("llm.start()", "defend", {"LOGGUARD_CALLS": "llm:start"}),
        ("with logguard.guard('revert'): llm.start()", None, {}),
        ("with logguard.guard('revert', known='llm'): llm.start()\nlogguard.uninstall()", "warn", {}),
        ("try: logguard.guard('strict')(llm.start)()\nexcept RuntimeError: pass", None, {}),
    ],
)  # fmt: skip
@pytest.mark.parametrize("when", ["with its handler", "later"])
def test_so_it_does_in_a_call_or_a_block(project, step, mode, variables, when):
    add = "handler.addFilter(Redact())"
    first, later = (add, "") if when != "later" else ("", f"llm.{add}")
    project.lib("llm", f"{REDACT}\ndef start():\n    {ON_ROOT}\n    {first}")
    steps = "import llm, logguard\nfrom llm import Redact", step, SET_UP, later, LOG_KEY
    assert run(project, *steps, mode=mode, **variables) == "app key REDACTED\n"


@pytest.mark.parametrize(
    "add",
    [
        "handler.addFilter(Redact())",
        "handler.filters.insert(0, Redact())",
        "handler.filters.extend([Redact().filter])",
        "handler.filters += [Redact()]",
        "handler.filters = [Redact()]",
    ],
)
def test_a_filter_may_come_in_a_later_import(project, add):
    project.lib("llm", f"{REDACT}\n{ON_ROOT}")
    project.lib("llm.keys", f"from llm import *\n{add}")
    is_hooked = "print('filter' in vars(logging.Logger))"
    steps = "import llm", SET_UP, is_hooked, "import llm.keys", LOG_KEY
    result = project.run("\n".join(steps), "revert")
    assert result.out == "False\napp key REDACTED\n"
    assert result.places == [("llm", "root.handlers", 10)]


@pytest.mark.parametrize(
    "more",
    [
        "handler.addFilter(lambda record: False)",
        "handler.addFilter(lambda record: record.no_such_field)",
        "handler.addFilter(lambda record: logging.getLogger('llm').debug('looking'))",
        "logging.Logger.filter = lambda self, record: record",
        "handler.setLevel(50)",
    ],
)
def test_nothing_else_on_a_handler_of_roots_loses_a_record(project, more):
    project.lib("llm", f"{REDACT}\n{more}\nhandler.addFilter(Redact())\n{ON_ROOT}")
    steps = "import llm", SET_UP, "logging.getLogger('llm').setLevel(10)", LOG_KEY
    assert run(project, *steps).replace("app looking\n", "") == "app key REDACTED\n"


def test_a_handler_may_have_its_own_filter_method(project):
    own = "handler.__class__ = type('Own', (logging.StreamHandler,), {'filter': lambda _, record: Redact().filter(record)})"
    project.lib("llm", f"{REDACT}\n{own}\n{ON_ROOT}")
    assert run(project, "import llm", SET_UP, LOG_KEY) == "app key REDACTED\n"


def test_a_filter_may_return_a_new_record(project):
    new = "lambda record: logging.makeLogRecord(vars(record) | {'msg': 'REDACTED'})"
    project.lib("llm", f"{REDACT}\nhandler.addFilter({new})\n{ON_ROOT}")
    assert run(project, "import llm", SET_UP, LOG_KEY) == "app REDACTED\n"


NO_KEYS = "lambda record: 'sk-' not in record.msg"


@pytest.mark.parametrize("mode", ["revert", "defend"])
@pytest.mark.parametrize(
    ("second", "is_dropped"),
    [
        ("logging.NullHandler()", True),
        (f"logging.StreamHandler(); second.addFilter({NO_KEYS})", True),
        ("logging.StreamHandler(); second.setLevel(50)", True),
        ("logging.StreamHandler()", False),
        ("logging.StreamHandler(); second.addFilter(bool)", False),
    ],
)
def test_a_protected_logger_drops_what_none_of_its_handlers_wrote(
    project, mode, second, is_dropped
):
    project.lib(
        "llm",
        f"""
        {nested(REDACT)}
        handler.addFilter({NO_KEYS})
        second = {second}
        log = logging.getLogger("llm")
        log.propagate = False
        log.handlers = [handler, second]
        """,
    )
    others = "llm.log.info('harmless')\nlogging.info('sk-is mine')"
    written = run(project, "import llm", SET_UP, others, LOG_KEY, mode=mode)
    key = "" if is_dropped else "app key sk-123\n"
    assert written == f"app harmless\napp sk-is mine\n{key}"


def test_a_filter_runs_once_and_only_for_records_that_came_its_way(project):
    project.lib(
        "llm",
        """
        def mark(record):
            record.msg += "!"
            return True
        def start():
            if not logging.root.handlers:
                handler = logging.StreamHandler(sys.stdout)
                handler.addFilter(lambda record: mark(record))
                logging.root.addHandler(handler)
                logging.getLogger("sdk").handlers = [handler]
        """,
    )
    program = f"""
import llm
llm.start(), llm.start(), llm.start()
{SET_UP}
audit = logging.getLogger("audit")
audit.handlers, audit.propagate = logging.root.handlers[:], False
audit.info("apart")
logging.info("once")
"""
    written = run(project, program, LOGGUARD_CALLS="llm:start")
    assert written == "app apart\napp once!\n"


def test_a_handler_that_still_serves_its_librarys_logger_filters_once(project):
    once = (
        "lambda record, seen=set(): record.msg not in seen and not seen.add(record.msg)"
    )
    project.lib(
        "llm", f"{REDACT}\nhandler.addFilter({once})\n{ON_ROOT}\n{ON_ITS_LOGGER}"
    )
    assert run(project, "import llm", LOG_KEY, LOGGUARD_PROTECT=None) == "key sk-123\n"


def test_each_client_keeps_its_own_key_hidden(project):
    project.lib(
        "llm",
        f"""
        {nested(REDACT)}
        def client(key):
            handler = logging.StreamHandler()
            handler.addFilter(Redact(key))
            {ON_ROOT}
        """,
    )
    steps = (
        "import llm",
        "llm.client('aa'), llm.client('bb')",
        SET_UP,
        "logging.info('aa bb')",
    )
    assert (
        run(project, *steps, LOGGUARD_CALLS="llm:client") == "app REDACTED REDACTED\n"
    )


def test_a_handler_sees_the_stack_that_it_would_unguarded(project):
    project.lib("llm", f"{REDACT}\nhandler.addFilter(Redact())\n{ON_ROOT}")
    program = f"""
import llm, traceback
class Intercept(logging.Handler):
    def emit(self, record):
        print(record.msg, [frame.name for frame in traceback.extract_stack()])
logging.root.addHandler(Intercept())
{LOG_KEY}
"""
    assert project.run(program, "revert").out == project.run(program).out != ""


def test_why_and_doctor_see_no_more_than_the_handlers_in_use(project):
    project.lib("llm", f"{REDACT}\nhandler.addFilter(Redact())\n{ON_ROOT}")
    project.write("main.py", f"import llm\n{SET_UP}\n{LOG_KEY}")
    command = "--", project.python, "main.py"
    assert project.cli("doctor", *command, LOGGUARD="revert").status == 0
    why = project.cli("why", "llm.part", "WARNING", *command, LOGGUARD="revert")
    assert "SHOWN: WARNING records from logger llm.part\n" in why.out


SHOW_KEY = "logging.getLogger('httpx').info('GET /?key=sk-123')"
MASK = "def mask(text): return text.replace('sk-123', 'REDACTED')"
MASKS = {
    "getMessage": "plain = logging.LogRecord.getMessage\nlogging.LogRecord.getMessage = lambda self: mask(plain(self))",
    "__init__": "plain = logging.LogRecord.__init__\ndef init(self, *a, **k):\n    plain(self, *a, **k)\n    self.msg = mask(self.msg)\nlogging.LogRecord.__init__ = init",
    "formatter": "class Masking:\n    def __init__(self, inner): self.inner = inner\n    def format(self, record): return mask(self.inner.format(record))\nhandler = logging.root.handlers[0]\nhandler.setFormatter(Masking(handler.formatter))",
    "patched formatter": "made = logging.Formatter('app %(message)s')\nmade.format = lambda record: mask(logging.Formatter.format(made, record))\nlogging.root.handlers[0].setFormatter(made)",
    "factory": "logging.setLogRecordFactory(lambda *a: logging.LogRecord(*a[:4], mask(a[4]), *a[5:]))",
}
QUIETINGS = {
    "level": "logging.getLogger('httpx').setLevel(logging.WARNING)",
    "disabled": "logging.getLogger('httpx').disabled = True",
    "propagate": "logging.getLogger('httpx').propagate = False",
}
HIDING = MASKS | QUIETINGS


@pytest.mark.parametrize("how", HIDING)
def test_what_may_hide_a_key_is_reported_and_left(project, how):
    project.lib("httpx")
    project.lib("llm", f"{MASK}\n{HIDING[how]}")
    result = project.run(f"{SET_UP}\nimport llm\n{SHOW_KEY}", "revert")
    assert result.out == ("app GET /?key=REDACTED\n" if how in MASKS else "")
    assert [(found.module, found.reverted) for found in result.findings] == [
        ("llm", False)
    ]
    assert "never undone, since" in result.err
    strict = project.run(f"{SET_UP}\nimport llm", "strict", status=1)
    assert "LoggingMutationError" in strict.err

    line = result.err.partition("add after the import\n")[2].splitlines()[0].strip()
    before = line.partition("# before the import: ")[2]
    own = "handler = logging.root.handlers[0]; formatter = handler.formatter"
    steps = SET_UP, own, before, "import llm", line, SHOW_KEY
    assert project.run("\n".join(steps), "revert").out == "app GET /?key=sk-123\n"


@pytest.mark.parametrize("how", HIDING)
@pytest.mark.parametrize(
    ("step", "mode", "calls"),
    [
        ("import llm", "defend", None),
        ("import sdk; sdk.start()", "revert", "sdk:start"),
        ("import sdk; sdk.start()", "defend", "sdk:start"),
        ("import sdk, logguard\nwith logguard.guard('revert'): sdk.start()", None, None),
        ("import sdk, logguard\nwith logguard.guard('revert'), logguard.guard('warn'): sdk.start()", None, None),
    ],
)  # fmt: skip
def test_so_it_is_wherever_a_library_did_it(project, how, step, mode, calls):
    project.lib("httpx")
    project.lib("llm", f"{MASK}\n{HIDING[how]}")
    project.lib("sdk", f"{MASK}\ndef start():\n    {nested(HIDING[how], 4)}")
    result = project.run(f"{SET_UP}\n{step}\n{SHOW_KEY}", mode, LOGGUARD_CALLS=calls)
    assert "sk-123" not in result.out


QUIET = QUIETINGS["level"]
LOUD = "logging.getLogger('httpx').setLevel(10)"


@pytest.mark.parametrize(
    ("program", "library", "protect"),
    [
        (f"{LOUD}\nimport llm", QUIET, None),
        (f"import logguard\nlogguard.uninstall()\n{LOUD}\nlogguard.install('revert')\nimport llm", QUIET, None),
        (f"import logguard\nwith logguard.guard('revert'): {QUIET}", "", None),
        ("import llm", QUIET, "httpx"),
        ("import llm", f"{QUIET}\n{LOUD}", None),
        ("import llm", f"{QUIETINGS['propagate']}\nlogging.getLogger('httpx').addHandler(logging.StreamHandler())", None),
        ("logging.getLogger('httpx')\nimport llm", "import logging.config\nlogging.config.dictConfig({'version': 1})", None),
        ("import llm", "logging.root.handlers[0].setFormatter(logging.Formatter('%(name)s'))", None),
    ],
    ids=["you had set it", "before the guard", "your own block", "protect", "then loud", "rerouted", "disable_existing_loggers", "a plain formatter"],
)  # fmt: skip
def test_what_only_looks_like_hiding_is_undone(project, program, library, protect):
    project.lib("httpx")
    project.lib("llm", library)
    program = f"{SET_UP}\n{program}\n{SHOW_KEY}"
    result = project.run(program, "revert", LOGGUARD_PROTECT=protect)
    assert result.out == "app GET /?key=sk-123\n"
    assert {finding.reverted for finding in result.findings} == {True}


@pytest.mark.parametrize(
    ("yours", "theirs", "is_undone"),
    [(10, 10, False), (20, 20, True), (30, 10, True)],
)
def test_info_is_a_quieting_only_in_a_program_at_debug(
    project, yours, theirs, is_undone
):
    project.lib("httpx")
    quiet = "logging.getLogger('httpx').setLevel(logging.INFO)"
    project.lib("llm", f"logging.root.setLevel({theirs})\n{quiet}")
    result = project.run(f"logging.root.setLevel({yours})\nimport llm", "revert")
    assert result.findings[-1].reverted == is_undone


def test_a_logger_of_yours_is_not_left_quiet(project):
    project.write("shop.py")
    project.lib("llm", "logging.getLogger('shop').setLevel(40)")
    program = f"{SET_UP}\nimport llm\nlogging.getLogger('shop').info('sold')"
    assert project.run(program, "revert").out == "app sold\n"


def test_quieting_outlasts_another_librarys_louder_level(project):
    project.lib("httpx")
    project.lib("llm", f"{QUIET}\nimport loud")
    project.lib("loud", LOUD)
    result = project.run(f"{SET_UP}\nimport llm\n{SHOW_KEY}", "revert")
    assert result.out == ""
    outcomes = {finding.module: finding.reverted for finding in result.findings}
    assert outcomes == {"llm": False, "loud": True}
