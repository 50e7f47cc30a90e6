"""The four rules of `defend`. test_features_defend_properties.py has its promise."""

from textwrap import dedent

import pytest
from harness import LIVE_BLOCKS, OFFENCE, nested

SET_UP = "logging.basicConfig(level=20, format='app %(message)s')"
LOG = "logging.getLogger('shop').debug('low')\nlogging.getLogger('shop').info('high')"
STATE = "print(logging.root.level, len(logging.root.handlers))"
DICT = "import logging.config\nlogging.config.dictConfig({'version': 1, %s})"
CONSOLE = "logging.root.addHandler(mine := logging.StreamHandler())"


@pytest.fixture(autouse=True)
def flow(project):
    """A library that gives a program its only logs."""
    project.lib("flow", "logging.basicConfig(level=10, format='flow %(message)s')")


def run(project, *steps, mode="defend", **options):
    code = "\n".join(dedent(step).strip("\n") for step in steps)
    return project.run(code, mode, **options)


def logged(result):
    """The lines of stderr that are not logguard's."""
    lines = result.err.splitlines()
    return [line for line in lines if not line.startswith(("logguard:", " "))]


def settings(result):
    return [(finding.module, finding.setting) for finding in result.findings]


def test_a_program_that_sets_nothing_keeps_the_set_up_of_its_library(project):
    result = run(project, "import flow", LOG)
    assert (result.err, result.findings) == ("flow low\nflow high\n", [])


# The first rule: what you had set is put back.


@pytest.mark.parametrize(
    ("yours", "offence", "setting"),
    [
        (
            "logging.root.setLevel(20)",
            f"{OFFENCE}\nlogging.root.setLevel(5)",
            "root.level",
        ),
        ("logging.root.setLevel(30)", OFFENCE, "root.level"),
        (
            "logging.raiseExceptions = False",
            "logging.raiseExceptions = True",
            "options",
        ),
        (
            "logging.root.addFilter(bool)",
            "logging.root.filters.clear()",
            "root.filters",
        ),
        (
            "logging.root.addHandler(sdk.made)",
            "logging.root.handlers = []",
            "root.handlers",
        ),
        ("logging.root.addHandler(sdk.made)", "logging.shutdown()", "handler.closed"),
        (
            "logging.root.addHandler(sdk.made)",
            "logging.root.handlers[0].setLevel(50)",
            "handler.level",
        ),
    ],
)
def test_what_spoils_a_value_of_yours_is_undone(project, yours, offence, setting):
    project.lib("sdk", "made = logging.StreamHandler()")
    project.lib("lib", f"logging.logThreads = False\n{offence}")
    state = "print(vars(logging.root), logging.raiseExceptions, sdk.made._closed)"
    other = "print(logging.logThreads)"
    result = run(project, "import sdk", yours, state, "import lib", state, other)
    before, after, flag = result.out.splitlines()
    assert (after, flag, settings(result)) == (before, "False", [("lib", setting)])


def test_a_handler_of_yours_survives_force(project):
    project.lib("sdk", "made = logging.FileHandler('app.log', 'w')")
    project.lib("lib", "logging.basicConfig(force=True, level=10)")
    run(project, "import sdk\nlogging.root.addHandler(sdk.made)", "import lib", LOG)
    assert project.logs() == {"app": ["low", "high"]}


@pytest.mark.parametrize(
    "offence",
    [
        "logging.basicConfig(force=True, handlers=[theirs])",
        "logging.root.handlers = [theirs]",
        "logging.root.handlers[:] = [theirs]",
    ],
)
def test_the_handler_that_replaced_yours_stays_and_its_filter_runs_first(
    project, offence
):
    project.lib(
        "lib",
        f"""
        theirs = logging.FileHandler("theirs.log")
        theirs.addFilter(lambda record: setattr(record, "msg", "hidden") or True)
        {offence}
        """,
    )
    mine = "logging.root.addHandler(logging.FileHandler('app.log', 'w'))"
    result = run(project, "import flow", mine, "import lib", "logging.error('key')")
    assert project.logs()["app"] == ["hidden"]
    assert project.logs()["theirs"][0].endswith("hidden")
    assert logged(result) == []  # flow's handler, which went with yours, stays off
    assert all(finding.reverted for finding in result.findings)


@pytest.mark.parametrize(
    "wrap",
    [
        """
        class Wrapper(logging.Handler):
            def __init__(self, inner):
                super().__init__()
                self.inner = inner
            def emit(self, record):
                self.inner.handle(logging.makeLogRecord(vars(record) | {"msg": "***"}))
        logging.root.handlers = [Wrapper(one) for one in logging.root.handlers]
        """,
        """
        import atexit, logging.handlers as h, queue
        listener = h.QueueListener(queue.Queue(), *logging.root.handlers)
        logging.root.handlers = [h.QueueHandler(listener.queue)]
        listener.start()
        atexit.register(listener.stop)
        """,
    ],
    ids=["a wrapper", "a queue"],
)
def test_a_handler_of_yours_that_still_gets_its_records_is_not_put_back(project, wrap):
    project.lib("lib", wrap)
    unguarded, result = (
        run(project, SET_UP, "import lib", LOG, mode=m) for m in (None, "defend")
    )
    assert result.err == unguarded.err != ""


@pytest.mark.parametrize(("earlier", "level"), [("level=20", 20), ("", 10)])
def test_a_level_that_is_older_than_install_is_yours(project, earlier, level):
    project.lib("lib", OFFENCE)
    steps = (
        f"logging.basicConfig({earlier})",
        "import logguard; logguard.install('defend')",
    )
    assert run(project, *steps, "import lib", STATE, mode=None).out == f"{level} 1\n"


@pytest.mark.parametrize(
    ("offence", "yours"),
    [
        ("loguru.logger.remove()", "loguru.logger.add(sys.stdout)"),
        ("structlog.configure(processors=[])", "structlog.configure(processors=[print])"),
    ],
)  # fmt: skip
def test_another_logging_library_gets_a_note_only_for_what_you_had_set(
    project, offence, yours
):
    project.lib("lib", f"import loguru, structlog\n{offence}")
    assert run(project, "import lib").err == ""
    noted = run(project, "import loguru, structlog", yours, "import lib").err
    assert "lib 1.0 changed the set-up of" in noted


def test_your_own_module_gets_no_note_for_its_set_up(project):
    project.write("conf.py", SET_UP)
    assert run(project, "import conf", LOG).err == "app high\n"


# The second rule: what hides your records is undone, and all else stays.

MINE = "logging.getLogger('__main__')"


@pytest.mark.parametrize(
    ("first", "offence", "is_undone"),
    [
        ("", "logging.disable(10)", True),
        ("", "logging.root.setLevel(40)", True),
        ("", "logging.root.setLevel(10); logging.root.setLevel(40)", True),
        ("import flow", "logging.root.setLevel(40)", True),
        ("", "logging.root.disabled = True", True),
        ("", f"{MINE}.disabled = True", True),
        (MINE, DICT % "", True),
        ("", f"{MINE}.propagate = False", True),
        ("", f"{MINE}.propagate = False; {MINE}.addHandler(logging.Handler())", False),
        ("", f"{MINE}.setLevel(30)", True),
        ("logging.root.setLevel(10)", f"{MINE}.setLevel(20)", True),
        ("", "logging.root.setLevel(20)", False),
        ("", "logging.root.setLevel(40); logging.root.setLevel(20)", False),
        ("import flow", "logging.root.setLevel(30)", False),
        ("", f"{MINE}.setLevel(20)", False),
        ("import flow", f"{MINE}.setLevel(20)", False),
        ("", "logging.getLogger('flow').setLevel(10)", False),
        ("", "logging.getLogger('flow').setLevel(50)", False),
        ("logging.getLogger('flow')", DICT % "", False),
        ("", "logging.setLoggerClass(type('Own', (logging.Logger,), {}))", False),
        ("", "logging.Logger.info = print", False),
        (CONSOLE, "logging.root.handlers[0].addFilter(bool)", False),
    ],
)
def test_only_what_hides_your_records_is_undone(project, first, offence, is_undone):
    project.lib("lib", offence)
    state = f"""
        for log in logging.root, {MINE}, logging.getLogger("flow"):
            print(type(log), log.level, log.disabled, log.propagate, log.manager.disable)
        """
    result = run(project, first, "import lib", state)
    expected = run(project, first, "" if is_undone else "import lib", state, mode=None)
    assert result.out == expected.out
    assert [finding.reverted for finding in result.findings] == [True] * is_undone
    assert bool(result.err) == is_undone


@pytest.mark.parametrize(
    ("step", "variables", "setting"),
    [
        ("lib.connect()", {"LOGGUARD_CALLS": "lib:connect"}, "disable"),
        ("import logguard\nwith logguard.guard():\n    lib.connect()", {}, "disable"),
        ("", {"LOGGUARD_PROTECT": "lib"}, "logger.propagate"),
        ("", {"LOGGUARD_WATCH": "loguru"}, "loguru.sinks"),
    ],
)
def test_what_you_name_is_undone_as_under_revert(project, step, variables, setting):
    project.lib(
        "lib",
        """
        import flow, loguru
        loguru.logger.remove()
        logging.getLogger("lib").propagate = False
        def connect():
            logging.disable(50)
        """,
    )
    result = run(project, "import lib", step, STATE, **variables)
    assert (result.out, settings(result)) == ("10 1\n", [("lib", setting)])
    assert result.findings[0].reverted


# The third rule: your basicConfig() works.


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        ("", ["flow low", "flow high"]),
        ("level=20", ["flow high"]),
        ("level='INFO', force=False", ["flow high"]),
        ("format='app %(message)s'", ["app low", "app high"]),
        ("level=20, format='app %(message)s'", ["app high"]),
        ("filename='app.log'", ["flow low", "flow high"]),
    ],
)
def test_your_basic_config_works_beside_a_library(project, arguments, lines):
    result = run(project, "import flow", f"logging.basicConfig({arguments})", LOG)
    assert logged(result) == lines
    assert result.places == [("flow", "root.handlers", 2)]
    assert result.findings[0].reverted == ("format" in arguments)
    if "filename" in arguments:
        assert project.logs() == {"app": ["DEBUG:shop:low", "INFO:shop:high"]}


def test_the_whole_report(project):
    assert run(project, "import flow", SET_UP).err.splitlines() == [
        "logguard: flow 1.0 changed global logging on import",
        "  root handlers: [] -> [StreamHandler(<stderr>)]",
        "    a handler of yours writes all that this one would, so defend took it off",
        "  at   flow/__init__.py:2",
        "         logging.basicConfig(level=10, format='flow %(message)s')",
        "  via  main.py:2 > flow",
        "  undone; to keep the change, accept it with",
        '    LOGGUARD_ALLOW="flow:root.handlers"',
    ]
    known = run(
        project, "import flow", SET_UP, LOG, LOGGUARD_KNOWN="flow:root.handlers"
    )
    assert known.err == "app high\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [("level=20", "sets only the level"), ("filename='a.log'", "goes on writing too")],
)
def test_the_report_on_a_handler_that_stays(project, arguments, words):
    report = run(project, "import flow", f"logging.basicConfig({arguments})").err
    assert words in report
    assert "it stays; undo it with LOGGUARD=revert, or mark it as known" in report


@pytest.mark.parametrize("first", ["level=20", "level=20, filename='app.log'"])
def test_of_two_calls_the_first_wins(project, first):
    calls = f"logging.basicConfig({first})", "logging.basicConfig(level=40)"
    result = run(project, "import flow", *calls, LOG)
    assert logged(result) == ["flow high"]
    assert result.err.count("logguard:") == 1


def test_a_level_that_the_librarys_console_does_not_take_gets_a_console(project):
    project.lib("lib", "import flow\nlogging.root.handlers[0].setLevel(30)")
    steps = "import lib", "logging.basicConfig(level=20)", LOG, "logging.error('both')"
    assert logged(run(project, *steps)) == ["INFO:shop:high", "ERROR:root:both"]


NOT_PLAIN = {
    "a subclass": "theirs.__class__ = type('Own', (logging.StreamHandler,), {})",
    "a filter": "theirs.addFilter(bool)",
    "a formatter": "theirs.setFormatter(type('Own', (logging.Formatter,), {})())",
    "a patched formatter": "theirs.formatter.format = lambda record: record.msg",
    "a patched handler": "theirs.format = lambda record: record.msg",
    "a stream": "theirs.setStream(Own())",
    "its own stderr": "sys.stderr = Own(); theirs.setStream(sys.stderr)",
    "a patched stderr": "sys.stderr.write = lambda text, write=sys.stderr.write: write(text)",
    "a queue": "import logging.handlers as h, queue; logging.root.addHandler(h.QueueHandler(queue.Queue()))",
}
OWN_STREAM = """
import flow
theirs = logging.root.handlers[0]
class Own:
    write, flush = sys.stderr.write, sys.stderr.flush
"""


@pytest.mark.parametrize("how", NOT_PLAIN.values(), ids=NOT_PLAIN)
def test_beside_a_handler_that_is_not_plain_it_does_nothing_and_says_so(project, how):
    project.lib("lib", OWN_STREAM + how)
    set_up = "for _ in 1, 2: logging.basicConfig(level=40, filename='app.log')"
    unguarded, result = (
        run(project, "import lib", set_up, LOG, mode=mode) for mode in (None, "defend")
    )
    assert logged(result) == logged(unguarded) != []
    assert (project.logs(), result.findings) == ({}, [])
    assert result.err.count("logguard: your basicConfig() did nothing") == 1
    assert "has a filter or other code" in result.err
    assert "force=True would replace that handler" in result.err


@pytest.mark.parametrize("call", ["sdk.connect()", "sdk.connect(verbose=False)"])
def test_so_it_is_beside_a_handler_that_a_call_has_added(project, call):
    project.lib("sdk", "def connect(verbose=0): logging.basicConfig(level=10)")
    result = run(project, "import sdk", call, SET_UP, LOG)
    assert logged(result) == ["DEBUG:shop:low", "INFO:shop:high"]
    assert [line for line in result.err.splitlines() if "shop" not in line] == [
        "logguard: your basicConfig() did nothing, as sdk 1.0 had put StreamHandler(<stderr>) on root",
        "  your line  main.py:4",
        f"               {SET_UP}",
        "  its line  sdk/__init__.py:2",
        "              def connect(verbose=0): logging.basicConfig(level=10)",
        "  a call added that handler, so defend leaves it alone",
        "  force=True would replace that handler, and end whatever it does",
    ]


def test_a_console_that_the_program_has_replaced_is_still_plain(project):
    tee = "class Tee:\n    write, flush = sys.stderr.write, sys.stderr.flush\nsys.stderr = Tee()"
    assert logged(run(project, tee, "import flow", SET_UP, LOG)) == ["app high"]


@pytest.mark.parametrize(
    "theirs", ["filename='lib.log'", "handlers=[logging.NullHandler()]"]
)
def test_a_bare_call_adds_the_console_where_root_has_none(project, theirs):
    project.lib("lib", f"logging.basicConfig(level=20, {theirs})")
    result = run(project, "import lib", "logging.basicConfig()", LOG)
    assert logged(result) == ["INFO:shop:high"]
    assert project.logs() in ({}, {"lib": ["INFO:shop:high"]})


def test_a_leftover_call_keeps_a_companys_json_and_its_shipped_file(project):
    project.lib(
        "company",
        """
        handlers = [logging.StreamHandler(), logging.FileHandler("shipped.log", "w")]
        logging.basicConfig(level=20, handlers=handlers, format='{"text":"%(message)s"}')
        """,
    )
    result = run(project, "import company", "logging.basicConfig()", LOG)
    assert logged(result) == project.logs()["shipped"] == ['{"text":"high"}']


@pytest.mark.parametrize(
    "arguments", ["filename='no/folder.log'", "level='LOUD'", "format='%', style='?'"]
)
def test_a_call_that_fails_only_as_it_now_works_does_not_stop_you(project, arguments):
    result = run(project, "import flow", f"logging.basicConfig({arguments})", LOG)
    assert logged(result) == ["flow low", "flow high"]
    assert "logguard: your basicConfig() failed" in result.err


@pytest.mark.parametrize(
    ("steps", "variables"),
    [
        (["import flow", "logging.root.addHandler(logging.FileHandler('app.log'))"], {}),
        (["logging.info('implies basicConfig()')"], {}),
        (["import flow"], {"LOGGUARD_ALLOW": "flow"}),
        (["import flow, logguard; logguard.uninstall()"], {}),
        (["import flow, logguard; logguard.install('warn')"], {}),
    ],
)  # fmt: skip
def test_where_it_still_does_nothing(project, steps, variables):
    result = run(project, *steps, SET_UP, "logging.error('seen')", **variables)
    assert logged(result) in (["flow seen"], ["ERROR:root:seen"])
    assert "did nothing" not in result.err


@pytest.mark.parametrize(
    ("step", "is_yours"),
    [
        ("import conf", True),
        ("import acme_logging; acme_logging.setup()", True),
        ("import sdk; LOGGING = True; sdk.start()", True),
        (f"import sdk; sdk.wrap(); {SET_UP}", True),
        (f"import threading; (one := threading.Thread(target=lambda: {SET_UP})).start(); one.join()", True),
        ("import sdk; sdk.connect(verbose=False)", False),
        ("import sdk; DEBUG = LOGGER = LOGGING_LEVEL = True; sdk.connect()", False),
        ("import sdk; sdk.log_metric()", False),
        ("import absl.logging; absl.logging.warning('a log call')", False),
        ("import blogger; blogger.post()", False),
        ("import importer", False),
    ],
)  # fmt: skip
def test_a_set_up_is_yours_if_you_ask_for_it_by_name(project, step, is_yours):
    project.write("conf.py", SET_UP)
    project.lib(
        "sdk",
        f"""
        LOGGER = LOGGING_LEVEL = None
        def set_up():
            {SET_UP}
        def connect(verbose=False):
            return LOGGER, LOGGING_LEVEL, logging.DEBUG, set_up()
        def log_metric():
            set_up()
        def start():
            import __main__
            __main__.LOGGING and set_up()
        def wrap():
            original = logging.basicConfig
            logging.basicConfig = lambda **options: original(**options)
        """,
    )
    project.lib("absl.logging", "import sdk\ndef warning(text): sdk.set_up()")
    project.lib("blogger", "import sdk\ndef post(): sdk.set_up()")
    project.lib("importer", "import acme_logging\nacme_logging.setup()")
    project.lib("acme_logging", f"def setup(): {SET_UP}")
    result = run(project, "import flow", step, LOG)
    assert logged(result) == (["app high"] if is_yours else ["flow low", "flow high"])


@pytest.mark.parametrize(
    ("option", "level"), [("--log-config=x", 20), ("--verbose", 10), ("--port=1", 10)]
)
def test_a_launcher_sets_up_for_you_only_by_an_option(project, option, level):
    project.lib("server")
    project.write(
        project.site / "server" / "__main__.py",
        f"import importlib\nimportlib.import_module(sys.argv[1])\n{SET_UP}\nprint(logging.root.level)",
    )
    project.write("shop.py", "import flow")
    result = project.py("-m", "server", "shop", option, LOGGUARD="defend")
    assert result.out == f"{level}\n"


@pytest.mark.parametrize("file", ["__main__.py", "cli.py"])
def test_a_server_that_sets_up_logging_is_not_the_application(project, file):
    project.lib("server")
    project.write(project.site / "server" / "__main__.py", "import server.cli")
    project.write(
        project.site / "server" / file,
        """
        import importlib
        logging.getLogger("server").addHandler(logging.StreamHandler())
        importlib.import_module(sys.argv[1])
        logging.basicConfig()
        """,
    )
    project.write("shop.py", f"import flow\n{LOG}")
    result = project.py("-m", "server", "shop", LOGGUARD="defend")
    assert result.err == "flow low\nflow high\n"


# It runs a module as coverage and cProfile do.
PROFILER = """
import runpy
del sys.argv[0]
runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
"""


@pytest.mark.parametrize(
    ("start", "settings"),
    [
        ("shop", None),
        ("shop.cli", None),
        ("shop", "shop.settings"),
        ("shop", "another_program.settings"),
        ("profiler shop", None),
        ("profiler shop.cli", None),
    ],
)
def test_an_installed_program_that_is_run_with_m_is(project, start, settings):
    project.lib("shop.settings")
    project.write(project.site / "profiler.py", PROFILER)
    code = f"import flow, shop.settings\n{SET_UP}\n{LOG}"
    for file in "__main__.py", "cli.py":
        project.write(project.site / "shop" / file, code)
    project.variables["DJANGO_SETTINGS_MODULE"] = settings
    command = project.python, "-m", *start.split()
    assert logged(project.call(*command, LOGGUARD="defend")) == ["app high"]
    assert "ignored_basic_config" in project.cli("doctor", "--", *command).out


@pytest.mark.parametrize(
    "how", ["import settings", "import __main__\n__main__.set_up()"]
)
def test_a_set_up_in_the_middle_of_an_import(project, how):
    project.lib("host", f"import flow\nlogging.info('early')\n{how}")
    project.write("settings.py", f"logging.info('still')\n{SET_UP}\n{LOG}")
    define = (
        f"def set_up():\n    logging.info('still')\n    {SET_UP}\n    {nested(LOG, 4)}"
    )
    result = run(project, define, "import host", LOG, LOGGUARD_FIRST_PARTY="settings")
    assert logged(result)[:2] == ["flow early", "flow still"]
    assert logged(result)[-1] == "app high"
    assert {finding.module for finding in result.findings} == {"flow"}


def test_on_finding_hears_of_it_once_your_set_up_is_done(project):
    start = "import logguard\nlogguard.install('defend', quiet=True, on_finding=lambda _: logging.info('told'))"
    assert run(project, start, "import flow", SET_UP, mode=None).err == "app told\n"


# The fourth rule: a library's handler goes if one of yours writes all that it would.

BOTH = ["high", "late high"]
LATE = """
theirs = logging.StreamHandler(sys.stdout)
theirs.setFormatter(logging.Formatter("late %(message)s"))
theirs.setLevel(20)
logging.root.addHandler(theirs)
logging.root.setLevel(20)
"""


@pytest.mark.parametrize(
    ("yours", "lines"),
    [
        (CONSOLE, ["high"]),
        (f"{CONSOLE}; mine.setLevel(20)", ["high"]),
        ("logging.root.handlers.append(logging.StreamHandler())", ["high"]),
        (f"{CONSOLE}; mine.setLevel(30)", ["late high"]),
        (f"{CONSOLE}; mine.addFilter(bool)", BOTH),
        (f"{CONSOLE}; mine.__class__ = type('Mute', (type(mine),), {{'emit': lambda *_: 0}})", ["late high"]),
        ("logging.getLogger('shop').addHandler(logging.StreamHandler())", BOTH),
        ("logging.root.addHandler(logging.FileHandler('app.log'))", ["late high"]),
    ],
)  # fmt: skip
def test_as_an_import_ends(project, yours, lines):
    project.lib("late", LATE)
    result = run(project, yours, "import late", LOG)
    assert logged(result) + result.out.splitlines() == lines
    is_taken_off = lines == ["high"]
    assert [finding.reverted for finding in result.findings] == [True] * is_taken_off


@pytest.mark.parametrize(
    "steps",
    [
        ["import flow", CONSOLE, "import other"],
        [CONSOLE, "import sdk; sdk.connect()", "import other"],
        [CONSOLE, "import filtered"],
    ],
    ids=["your addHandler()", "a call's handler", "one that is not plain"],
)
def test_where_lines_still_come_twice(project, steps):
    project.lib("other", "logging.logThreads = False")
    project.lib("sdk", f"def connect():\n    {nested(LATE, 4)}")
    project.lib("filtered", f"{LATE}theirs.addFilter(bool)")
    unguarded, result = (run(project, *steps, LOG, mode=m) for m in (None, "defend"))
    assert (result.out, result.err) == (unguarded.out, unguarded.err)
    assert (result.out + result.err).count("high") == 2


@pytest.mark.parametrize(
    "theirs",
    [
        "logging.basicConfig(handlers=both)",
        "logging.root.handlers = both",
    ],
)
def test_of_a_file_and_a_console_only_the_one_that_you_write_goes(project, theirs):
    both = "both = [logging.FileHandler('app.log'), logging.StreamHandler()]"
    project.lib("lib", f"{both}\n{theirs}")
    set_up = "logging.basicConfig(filename='app.log', format='mine:%(message)s')"
    result = run(project, "import lib", set_up, "logging.error('once')")
    assert project.logs() == {"app": ["mine:once"]}
    assert len(logged(result)) == 1
    assert [finding.reverted for finding in result.findings] == [True, False]


def test_roots_first_handler_is_then_yours(project):
    change = (
        "logging.root.handlers[0].setFormatter(logging.Formatter('new %(message)s'))"
    )
    assert logged(run(project, "import flow", SET_UP, change, LOG)) == ["new high"]


def test_a_console_that_was_forced_over_yours_goes(project):
    project.lib("lib", "logging.basicConfig(force=True)")
    result = run(project, SET_UP, "import lib", LOG)
    assert logged(result) == ["app high"]
    assert result.err.count("logguard:") == 1


def test_it_still_serves_its_librarys_own_logger(project):
    project.lib(
        "lib",
        """
        log = logging.getLogger("lib")
        log.propagate = False
        logging.basicConfig(format="lib %(message)s")
        log.addHandler(logging.root.handlers[0])
        """,
    )
    result = run(project, "import lib", SET_UP, "lib.log.error('own')", LOG)
    assert logged(result) == ["lib own", "app high"]


def test_a_filter_that_it_gets_later_still_runs(project):
    project.lib("lib", "import flow\ntheirs = logging.root.handlers[0]")
    hide = "lib.theirs.addFilter(lambda record: setattr(record, 'msg', 'hidden') or 1)"
    assert logged(run(project, "import lib", SET_UP, hide, LOG)) == ["app hidden"]


def test_no_handler_is_hooked(project):
    hooks = "print('filter' in vars(logging.Handler), 'filter' in vars(logging.Logger))"
    assert run(project, "import flow", SET_UP, hooks).out == "False False\n"


def test_doctor_and_why_see_one_handler(project):
    project.write("main.py", f"import flow\n{SET_UP}\n{LOG}")
    command = "--", project.python, "main.py"
    assert project.cli("doctor", *command, LOGGUARD="defend").status == 0
    answer = project.cli("why", "shop", "INFO", *command, LOGGUARD="defend").out
    assert "SHOWN: INFO records from logger shop\n" in answer


# A stream that a library has made log.


def logging_stream(project, force):
    project.lib(
        "kivy",
        f"""
        class Stream:
            def write(self, text):
                if text.strip():
                    logging.getLogger("kivy").warning(text.strip())
            def flush(self):
                pass
        logging.basicConfig(level=20, filename="kivy.log", format="%(message)s", force={force})
        sys.stderr = Stream()
        """,
    )


def test_your_basic_config_gets_no_handler_that_would_loop(project):
    logging_stream(project, force=False)
    result = run(project, "import kivy", SET_UP, LOG, "print('end', file=sys.stderr)")
    assert project.logs() == {"kivy": ["high", "end"]}
    assert "stdout or stderr logs" in result.err


@pytest.mark.parametrize(
    ("handler", "lines", "in_file"),
    [
        ("StreamHandler()", ["high", "end"], ["high", "end"]),
        ("_StderrHandler()", ["high", "end"], ["high"]),
    ],
)
def test_nor_does_one_that_is_put_back_loop(project, handler, lines, in_file):
    logging_stream(project, force=True)
    mine = f"logging.root.addHandler(logging.{handler})"
    result = run(project, mine, "import kivy", LOG, "print('end', file=sys.stderr)")
    assert (logged(result), project.logs()) == (lines, {"kivy": in_file})
    assert ("sys.stderr is put back" in result.err) == ("end" not in in_file)


# The mode itself.


def test_a_module_that_is_reloaded_for_ever_does_not_fill_memory(project):
    project.lib("flip", "logging.basicConfig(force=True)")
    steps = f"""
        import flip, importlib
        {nested(LIVE_BLOCKS)}
        def blocks():
            for _ in range(500):
                importlib.reload(flip)
            return live_blocks()
        print(-blocks() + blocks())
        """
    result = run(project, steps)
    assert result.err == ""
    assert int(result.out) < 2000


def test_it_is_a_mode_wherever_modes_are_taken(project):
    project.write("quiet.py", f"import flow\n{STATE}")
    project.write("test_it.py", "def test_it():\n    import flow")
    project.write("pyproject.toml", "[tool.logguard]\nmode = 'DEFEND'")
    installed = run(
        project, "import logguard\nlogguard.install()", "import flow", SET_UP, mode=None
    )
    assert [finding.reverted for finding in installed.findings] == [True]
    job = project.cli("run", "--mode", "defend", "--", project.python, "quiet.py")
    assert (job.status, job.out) == (0, "10 1\n")
    assert job.err.startswith("logguard: 0 findings")
    tested = project.py("-m", "pytest", "--logguard=defend")
    assert (tested.status, "flow 1.0" in tested.out) == (0, False)
    project.lib("flow", "logging.disable(10)")
    assert "flow 1.0 changed" in project.py("-m", "pytest", "--logguard=defend").out


@pytest.mark.parametrize(
    "set_up",
    [
        "logging.getLogger('shop').addHandler(logging.FileHandler('app.log'))",
        "import sdk\nsdk.connect(verbose=True)\nimport late",
    ],
)
def test_doctor_names_what_is_still_in_force_as_it_does_unguarded(project, set_up):
    project.lib("sdk", "def connect(verbose):\n    logging.root.setLevel(20)")
    project.lib("late", "logging.root.setLevel(10)")
    project.write("main.py", f"import flow\n{set_up}\n{LOG}")
    unguarded, defended = (
        project.cli("doctor", "--json", "--", project.python, "main.py", LOGGUARD=mode)
        for mode in (None, "defend")
    )
    assert defended.json["problems"] == unguarded.json["problems"] != []
