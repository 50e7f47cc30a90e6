"""`defend` undoes only what is in the way of the application's own set-up."""

from textwrap import dedent

import pytest
from harness import OFFENCE, nested

SET_UP = "logging.basicConfig(level=20, format='app %(message)s')"
LOG = "logging.getLogger('shop').debug('low')\nlogging.getLogger('shop').info('high')"
TAKE_OVER = "logging.basicConfig(handlers=[])"
STATE = "print(logging.root.level, len(logging.root.handlers))"
INI = """
[loggers]
keys = root
[handlers]
keys =
[formatters]
keys =
[logger_root]
handlers =
"""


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


def test_the_changes_go_just_before_the_set_up(project):
    result = run(project, "import flow", "logging.info('early')", SET_UP, LOG)
    assert result.err.startswith("flow early\nlogguard: flow 1.0 changed")
    assert "via  main.py:2 > flow" in result.err
    assert logged(result) == ["flow early", "app high"]
    assert result.places == [("flow", "root.handlers", 2), ("flow", "root.level", 2)]
    assert all(finding.reverted for finding in result.findings)


def test_after_the_set_up_it_is_revert(project):
    project.lib("late", "logging.disable(50)")
    assert logged(run(project, SET_UP, "import late", LOG)) == ["app high"]


# What is left of `wrecker` after each row of the table: see `LEFT`.
NOTHING, ADDS, CONSOLE, TAKES_OVER = "5 10 2", "0 10 2", "0 10 1", "0 30 0"
LEFT = """
theirs = [one for one in logging.root.handlers if one in wrecker.handlers]
print(logging.root.manager.disable, logging.root.level, len(theirs))
"""
DICT = "import logging.config\nlogging.config.dictConfig({'version': 1, %s})"


@pytest.fixture
def wrecker(project):
    project.lib(
        "wrecker",
        """
        handlers = [logging.StreamHandler(), logging.FileHandler("theirs.log")]
        logging.basicConfig(level=10, handlers=handlers)
        logging.disable(5)
        """,
    )
    project.lib(
        "sdk",
        """
        import logging.config
        LOGGER = LOGGING_LEVEL = None
        def force():
            logging.config.dictConfig({"version": 1, "root": {"level": 30}})
        def connect(verbose=False):
            return LOGGER, LOGGING_LEVEL, logging.DEBUG, force()
        def log_metric():
            force()
        def start():
            import __main__
            hasattr(__main__, "LOGGING") and __main__.LOGGING and force()
        class Handler(logging.StreamHandler):
            def __init__(self):
                super().__init__()
        def wrap():
            original = logging.basicConfig
            logging.basicConfig = lambda **options: original(**options)
        """,
    )
    project.lib("absl.logging", "import sdk\ndef warning(text):\n    sdk.force()")
    project.lib("blogger", "import sdk\ndef post():\n    sdk.force()")
    project.lib("importer", "import acme_logging\nacme_logging.setup()")
    project.lib(
        "acme_logging",
        """
        def setup():
            logging.basicConfig(handlers=[])
        def to_console():
            logging.root.addHandler(logging.StreamHandler())
        """,
    )


@pytest.mark.parametrize(
    ("step", "left"),
    [
        ("logging.getLogger('shop').setLevel(20)", NOTHING),
        ("logging.FileHandler('app.log'); logging.StreamHandler()", NOTHING),
        ("logging.getLogger('shop').addHandler(logging.NullHandler())", NOTHING),
        ("logging.root.handlers.append(logging.StreamHandler())", NOTHING),
        ("import contextlib, logging.config\nwith contextlib.suppress(Exception): logging.config.fileConfig('gone.ini')", NOTHING),
        ("import multiprocessing; multiprocessing.log_to_stderr()", NOTHING),
        ("logging.getLogger('shop').addHandler(logging.StreamHandler())", ADDS),
        ("logging.root.addHandler(logging.FileHandler('app.log'))", ADDS),
        ("logging.root.handlers = logging.root.handlers[:]", ADDS),
        (DICT % "'loggers': {'shop': {}}", ADDS),
        (DICT % "'incremental': True, 'root': {'propagate': True}", ADDS),
        ("logging.root.addHandler(logging.StreamHandler(sys.stdout))", CONSOLE),
        ("import sdk; logging.root.addHandler(hdlr=sdk.Handler())", CONSOLE),
        ("import acme_logging; acme_logging.to_console()", CONSOLE),
        (TAKE_OVER, TAKES_OVER),
        (DICT % "'root': {'handlers': []}", TAKES_OVER),
        (DICT % "'loggers': {'': {}}", TAKES_OVER),
        (DICT % "'loggers': {'root': {}}", TAKES_OVER),
        ("from logging.config import fileConfig; fileConfig('log.ini')", TAKES_OVER),
        (f"import sdk; sdk.wrap(); {TAKE_OVER}", TAKES_OVER),
        ("import conf", TAKES_OVER),
        ("import acme_logging; acme_logging.setup()", TAKES_OVER),
        ("import sdk; LOGGING = True; sdk.start()", TAKES_OVER),
        (f"import threading; one = threading.Thread(target=lambda: {TAKE_OVER}); one.start(); one.join()", TAKES_OVER),
    ],
)  # fmt: skip
def test_what_each_step_undoes(project, wrecker, step, left):
    project.write("log.ini", INI)
    project.write("conf.py", TAKE_OVER)
    result = run(project, "import wrecker", step, LEFT)
    assert result.out == f"{left}\n"
    assert ("logguard" in result.err) == bool(result.findings) == (left != NOTHING)


@pytest.mark.parametrize(
    ("step", "left"),
    [
        ("logging.root.addHandler(logging.FileHandler('app.log'))", "0 10 2"),
        ("logging.root.addHandler(logging.StreamHandler())", "0 10 1"),
    ],
)
def test_a_later_import_loses_just_as_much(project, wrecker, step, left):
    project.lib(
        "wrecker",
        """
        handlers = [logging.StreamHandler(), logging.FileHandler("theirs.log")]
        for handler in handlers:
            logging.root.addHandler(handler)
        logging.root.setLevel(10)
        logging.disable(5)
        """,
    )
    assert run(project, step, "import wrecker", LEFT).out == f"{left}\n"


def test_the_steps_may_come_one_by_one(project, wrecker):
    steps = (
        "logging.getLogger('shop').addHandler(logging.Handler())",
        "console = logging.StreamHandler()\nlogging.root.addHandler(console)",
        f"logging.root.removeHandler(console)\n{TAKE_OVER}",
    )
    result = run(project, "import wrecker", *(f"{step}{LEFT}" for step in steps))
    assert result.out.splitlines() == [ADDS, CONSOLE, TAKES_OVER]


@pytest.mark.parametrize(
    "step",
    [
        "logging.root.handlers.clear()\nlogging.info('implies basicConfig()')",
        "import sdk\nsdk.connect(verbose=False)",
        "import sdk\nDEBUG = LOGGER = LOGGING_LEVEL = True\nsdk.connect()",
        "import sdk\nsdk.log_metric()",
        "import absl.logging\nabsl.logging.warning('a log call')",
        "import blogger\nblogger.post()",
        "import importer",
        "import structlog\nstructlog.stdlib.recreate_defaults(log_level=10)",
    ],
)
def test_what_a_library_does_unasked_is_no_step(project, wrecker, step):
    result = run(project, "import wrecker", step, "print(logging.root.manager.disable)")
    assert (result.out, result.findings) == ("5\n", [])
    assert "logguard" not in result.err


@pytest.mark.parametrize(
    ("option", "level"), [("--log-config=x", 30), ("--verbose", 10), ("--port=1", 10)]
)
def test_a_launcher_takes_a_step_only_for_an_option(project, option, level):
    project.lib("server")
    project.write(
        project.site / "server" / "__main__.py",
        f"import importlib\nimportlib.import_module(sys.argv[1])\n{TAKE_OVER}\nprint(logging.root.level)",
    )
    project.write("shop.py", "import flow")
    result = project.py("-m", "server", "shop", option, LOGGUARD="defend")
    assert result.out == f"{level}\n"


@pytest.mark.parametrize(
    ("offence", "hides"),
    [
        ("logging.root.setLevel(40)", True),
        ("logging.root.setLevel(20)", False),
        ("logging.getLogger('__main__').disabled = True", True),
        ("logging.root.disabled = True", True),
        (DICT % "", True),
        ("logging.getLogger('__main__').setLevel(40)", False),
        ("logging.setLoggerClass(type('Own', (logging.Logger,), {}))", False),
    ],
)
def test_adding_a_handler_undoes_only_what_hides_records(project, offence, hides):
    project.lib("lib", offence)
    add = "log.addHandler(logging.StreamHandler())"
    result = run(project, "log = logging.getLogger(__name__)", "import lib", add)
    assert [finding.reverted for finding in result.findings] == [True] * hides


def test_a_console_handler_keeps_the_level_that_a_library_has_set(project):
    add = "logging.root.addHandler(logging.StreamHandler())"
    assert logged(run(project, "import flow", add, LOG)) == ["low", "high"]


@pytest.mark.parametrize(
    "step",
    [
        "logging.basicConfig(level=20, stream=sys.stdout)",
        DICT % "'handlers': {'h': {'()': lambda: logging.StreamHandler(sys.stdout)}}, 'root': {'level': 20, 'handlers': ['h']}",
        "logging.root.addHandler(logging.StreamHandler(sys.stdout))",
    ],
)  # fmt: skip
def test_the_report_comes_after_the_step(project, step):
    start = "import logguard\nlogguard.install('defend', on_finding=lambda _: logging.root.info('told'))"
    result = run(project, start, "import flow", step, mode=None)
    assert result.out.count("told") == len(result.findings) > 0


def test_another_threads_log_call_waits_for_the_step_to_be_done(project):
    result = run(
        project,
        """
        import flow, threading
        thread = threading.Thread(target=logging.getLogger("worker").info, args=["kept"])
        def handlers():  # basicConfig() asks for these after the undo
            thread.start()
            thread.join(0.2)
            yield logging.StreamHandler(sys.stdout)
        logging.basicConfig(level=20, format="%(message)s", handlers=handlers())
        thread.join()
        """,
    )
    assert result.out == "kept\n"


CLIENT = "print(log.level, log.propagate, log.disabled, len(log.handlers))"


@pytest.mark.parametrize("order", [1, -1], ids=["set up first", "import first"])
@pytest.mark.parametrize(
    ("code", "state"),
    [
        ("log.setLevel(30)", "30 True False 0"),
        ("log.propagate = False", "0 False False 0"),
        ("log.disabled = True", "0 True True 0"),
        ("log.setLevel(40)\nlog.setLevel(0)", "0 True False 0"),
    ],
)
def test_a_library_may_quieten_another(project, order, code, state):
    project.lib("client")
    project.lib("lib", f"log = logging.getLogger('client')\n{code}")
    steps = [SET_UP, "from lib import log"][::order]
    result = run(project, *steps, CLIENT)
    assert (result.out, result.err, result.findings) == (f"{state}\n", "", [])
    doctor = project.cli("doctor", "--", project.python, "main.py", LOGGUARD="defend")
    assert doctor.status == 0


@pytest.mark.parametrize(
    ("yours", "name", "code", "state"),
    [
        ("logging.getLogger('client').setLevel(10)", "client", "log.setLevel(30)", "10 True False 0"),
        ("", "__main__", "log.setLevel(30)", "0 True False 0"),
        ("", "client", "log.setLevel(10)", "0 True False 0"),
        ("", "client", "log.setLevel(40)\nlog.setLevel(20)", "0 True False 0"),
        ("", "client", "log.propagate = False\nlog.addHandler(logging.Handler())", "0 True False 0"),
        ("logging.getLogger('client')", "client", DICT % "", "0 True False 0"),
    ],
)  # fmt: skip
def test_what_is_no_such_quieting(project, yours, name, code, state):
    project.lib("client")
    project.lib("lib", f"log = logging.getLogger({name!r})\n{code}")
    result = run(project, yours, "from lib import log", SET_UP, CLIENT)
    assert (result.out, bool(result.findings)) == (f"{state}\n", True)


def test_why_names_the_quieting(project):
    project.lib("client")
    project.lib("lib", "logging.getLogger('client').setLevel(30)")
    project.write("main.py", f"import lib\n{SET_UP}")
    command = "why", "client", "INFO", "--", project.python, "main.py"
    answer = project.cli(*command, LOGGUARD="defend").out
    assert (answer[:6], "set at lib/__init__.py:2" in answer) == ("HIDDEN", True)


@pytest.mark.parametrize("order", [1, -1], ids=["set up first", "import first"])
@pytest.mark.parametrize(
    ("offence", "set_up"),
    [
        ("loguru.logger.remove()", "loguru.logger.add(sys.stdout)"),
        ("structlog.configure(processors=[])", "structlog.configure(context_class=dict)"),
    ],
)  # fmt: skip
def test_a_note_on_another_logging_library_comes_once_you_set_that_up(
    project, order, offence, set_up
):
    project.lib("lib", f"import loguru, structlog\n{offence}")
    assert run(project, "import lib").err == ""
    steps = "import loguru, structlog", *[set_up, "import lib"][::order]
    assert run(project, *steps).err == run(project, *steps, mode="warn").err != ""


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


@pytest.mark.parametrize("start", ["pytest", "profiler pytest"])
def test_nor_is_pytest_without_the_plugin(project, start):
    project.lib("lib", OFFENCE)
    project.write(project.site / "profiler.py", PROFILER)
    project.write(
        "test_it.py", "import lib\ndef test_it(): assert logging.root.level == 10"
    )
    tested = project.py("-m", *start.split(), "-p", "no:logguard", LOGGUARD="defend")
    assert tested.status == 0, tested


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


def test_no_note_comes_before_the_set_up(project):
    project.write("conf.py", "logging.disable(5)")
    project.lib("sinks", "import loguru\nloguru.logger.remove()")
    project.lib("sdk", "def connect():\n    logging.root.setLevel(50)")
    steps = "import conf, sinks, sdk", "logging.root.setLevel(20)", "sdk.connect()"
    assert run(project, *steps).err == ""
    noted = run(project, *steps, TAKE_OVER).err
    assert noted == run(project, *steps, TAKE_OVER, mode="revert").err
    assert noted.count("logguard:") == 3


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
def test_what_spoils_a_value_of_yours_is_undone_at_once(
    project, yours, offence, setting
):
    project.lib("sdk", "made = logging.StreamHandler()")
    project.lib("lib", f"logging.logThreads = False\n{offence}")
    state = "print(vars(logging.root), logging.raiseExceptions, sdk.made._closed)"
    waiting = "print(logging.logThreads)"
    result = run(project, "import sdk", yours, state, "import lib", state, waiting)
    before, after, flag = result.out.splitlines()
    assert (after, flag, settings(result)) == (before, "False", [("lib", setting)])


def test_a_handler_of_yours_survives_force(project):
    project.lib("sdk", "made = logging.FileHandler('app.log', 'w')")
    project.lib("lib", "logging.basicConfig(force=True, level=10)")
    run(project, "import sdk\nlogging.root.addHandler(sdk.made)", "import lib", LOG)
    assert project.logs() == {"app": ["low", "high"]}


@pytest.mark.parametrize(
    ("step", "variables", "setting"),
    [
        ("lib.connect()", {"LOGGUARD_CALLS": "lib:connect"}, "disable"),
        ("import logguard\nwith logguard.guard():\n    lib.connect()", {}, "disable"),
        ("", {"LOGGUARD_PROTECT": "lib"}, "logger.propagate"),
        ("", {"LOGGUARD_WATCH": "loguru"}, "loguru.sinks"),
    ],
)
def test_what_you_name_is_undone_at_once(project, step, variables, setting):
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


def test_what_is_no_longer_in_force_is_not_reported(project):
    steps = "logging.root.handlers.clear()", "logging.root.setLevel(10)"
    result = run(project, "import flow", *steps, TAKE_OVER, STATE)
    assert (result.out, result.err, result.findings) == ("10 0\n", "", [])


def test_each_of_two_offenders_is_reported_and_one_that_repeats_is_not(project):
    project.lib("same", OFFENCE)
    project.lib("other", "logging.root.setLevel(50)")
    result = run(project, "import flow, same, other", TAKE_OVER, STATE)
    levels = [(f.module, f.after) for f in result.findings if f.setting == "root.level"]
    assert (result.out, levels) == (
        "30 0\n",
        [("flow", "DEBUG"), ("other", "CRITICAL")],
    )


def test_a_library_may_still_set_up_its_own_logger(project):
    project.lib("meddler", "logging.getLogger('client').setLevel(50)")
    project.lib("client", "logging.getLogger('client').setLevel(10)")
    level = "print(logging.getLogger('client').level)"
    result = run(project, "import meddler, client", SET_UP, level)
    assert (result.out, result.findings) == ("10\n", [])


@pytest.mark.parametrize(
    "offence",
    [
        "logging.basicConfig(force=True)",
        "import logging.config\nlogging.config.dictConfig({'version': 1, 'root': {}})\nlogging.root.handlers = []",
    ],
)
def test_a_handler_that_was_closed_meanwhile_does_not_come_back_dead(project, offence):
    project.lib(
        "sdk", "def start():\n    logging.basicConfig(filename='sdk.log', filemode='w')"
    )
    project.lib("lib", offence)
    result = run(project, "import sdk\nsdk.start()", "import lib", SET_UP, LOG)
    assert logged(result) == ["app high"]


def logging_stream(project, slots=""):
    project.lib(
        "kivy",
        f"""
        class Stream:
            {slots}
            def write(self, text):
                if text.strip():
                    logging.getLogger("kivy").warning("stderr: %s", text.strip())
            def flush(self):
                pass
        logging.basicConfig(level=10)
        sys.stderr = Stream()
        import hook
        """,
    )
    project.write("hook.py")


@pytest.mark.parametrize("slots", ["", "__slots__ = ()"])
@pytest.mark.parametrize(
    "set_up",
    [
        "logging.basicConfig(level=20, format='%(message)s')",
        "logging.basicConfig(level=20, format='%(message)s', stream=sys.stderr)",
        "logging.root.addHandler(logging.StreamHandler(sys.stderr))\nlogging.root.setLevel(20)",
        """
        class Wrapper:
            def __init__(self, stream):
                self.write, self.flush = lambda text: stream.write(text), stream.flush
        sys.stderr = Wrapper(sys.stderr)
        logging.basicConfig(level=20, format='%(message)s')
        """,
    ],
    ids=["default", "argument", "handler", "wrapped"],
)
def test_a_stream_that_logs_becomes_no_loop(project, set_up, slots):
    logging_stream(project, slots)
    result = run(project, "import kivy", set_up, LOG, "print('end', file=sys.stderr)")
    assert logged(result) == ["high", "end"]
    assert "sys.stderr is put back too" in result.err


def test_nor_where_the_library_imports_your_set_up(project):
    logging_stream(project)
    project.write("hook.py", f"logging.basicConfig(level=20, stream=sys.stderr)\n{LOG}")
    result = run(project, "import kivy", LOG, LOGGUARD_FIRST_PARTY="hook")
    assert logged(result) == ["INFO:shop:high"] * 2


def test_a_stream_of_your_own_stays(project):
    own = """
        class Stream:
            def write(self, text):
                logging.getLogger("mine").info(text)
            def flush(self):
                pass
        sys.stderr = mine = Stream()
        """
    check = "print(sys.stderr is mine)\nsys.stderr = sys.__stderr__"
    result = run(project, "import flow", own, TAKE_OVER, check)
    assert result.out == "True\n"
    assert result.err.startswith("logguard: flow 1.0")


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


@pytest.mark.parametrize(
    ("step", "state", "reverted"),
    [
        ("logguard.uninstall()", "10 1", []),
        ("logguard.install('warn')", "10 1", [False, False]),
        ("logguard.install('strict')", "30 0", [True, True]),
        ("logguard.install(known='flow')", "30 0", []),
    ],
)
def test_the_options_at_the_set_up_decide(project, step, state, reverted):
    result = run(project, "import flow, logguard", step, TAKE_OVER, STATE)
    assert result.out == f"{state}\n"
    assert [finding.reverted for finding in result.findings] == reverted
    assert "raising" not in result.err


@pytest.mark.parametrize(
    ("earlier", "level"),
    [
        ("logging.basicConfig()", 30),
        ("logging.root.addHandler(type('Runtime', (logging.Handler,), {})())", 10),
    ],
)
def test_a_handler_that_is_older_than_install(project, earlier, level):
    project.lib("lib", OFFENCE)
    install = "import logguard\nlogguard.install('defend')"
    result = run(project, earlier, install, "import lib", STATE, mode=None)
    assert result.out == f"{level} 1\n"


@pytest.mark.parametrize(
    "churn",
    [
        "importlib.reload(flip)",
        "old = logging.root.handlers[-1]; flip.add(); logging.root.removeHandler(old)",
    ],
    ids=["imports", "writes"],
)
def test_what_waits_is_bounded(project, churn):
    project.lib(
        "flip",
        """
        logging.root.setLevel(logging.root.level + 1)
        def add():
            logging.root.addHandler(logging.StreamHandler())
        """,
    )
    steps = f"""
        import flow, flip, gc, importlib
        flip.add()
        def blocks():
            for _ in range(1100):
                {churn}
            gc.collect()
            return sys.getallocatedblocks()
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
    assert [finding.reverted for finding in installed.findings] == [True, True]
    job = project.cli("run", "--mode", "defend", "--", project.python, "quiet.py")
    assert (job.status, job.out) == (0, "10 1\n")
    assert job.err.startswith("logguard: 0 findings")
    tested = project.py("-m", "pytest", "--logguard=defend")
    assert (tested.status, "flow 1.0" in tested.out) == (0, False)
    project.write("test_it.py", f"def test_it():\n    import flow\n    {TAKE_OVER}")
    project.lib("flow", "logging.disable(10)")
    assert "flow 1.0 changed" in project.py("-m", "pytest", "--logguard=defend").out


def test_doctor_sees_what_a_waiting_change_does(project):
    project.lib(
        "lib", "import logging.config\nlogging.config.dictConfig({'version': 1})"
    )
    project.write(
        "main.py", "log = logging.getLogger(__name__)\nimport lib\nlog.error('lost')"
    )
    result = project.cli("doctor", "--", project.python, "main.py", LOGGUARD="defend")
    assert "disabled_logger" in result.out


@pytest.mark.parametrize(
    "set_up",
    [
        "logging.getLogger('shop').addHandler(logging.StreamHandler())",
        "logging.root.handlers.append(logging.StreamHandler())",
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
    assert all("LOGGUARD=revert" in one["advice"] for one in defended.json["problems"])


def test_a_call_that_removes_your_handler_gets_its_note_while_a_change_waits(project):
    project.lib("lib", "logging.basicConfig(filename='lib.log')")
    project.lib("sdk", "def connect():\n    logging.basicConfig(force=True)")
    add = "logging.root.addHandler(logging.FileHandler('app.log'))"
    result = run(project, "import lib, sdk", add, "sdk.connect()")
    assert "removed one of your root handlers" in result.err
