"""What a library hid stays hidden, once its changes are undone."""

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
    "lastResort": "logging.lastResort = handler",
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
        (SET_UP, "", "app key REDACTED\n"),
        ("", SET_UP, "app key REDACTED\n"),
        ("", "", "key REDACTED\n"),
        ("logging.getLogger('llm.part').addHandler(logging.StreamHandler())", "", "key REDACTED\n"),
    ],
    ids=["set up first", "import first", "no set-up", "a handler further down"],
)  # fmt: skip
def test_a_filter_outlives_its_handler(project, place, before, after, written):
    project.lib("llm", f"{REDACT}\nhandler.addFilter(Redact())\n{place}")
    assert run(project, before, "import llm", after, LOG_KEY) == written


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
