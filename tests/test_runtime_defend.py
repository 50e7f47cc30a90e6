"""`defend`: nothing until the application sets up logging, and `revert` from then on."""

from textwrap import dedent

import pytest
from harness import OFFENCE, nested

SET_UP = "logging.basicConfig(level=20, format='app %(message)s')"
LOG = "logging.getLogger('shop').debug('low')\nlogging.getLogger('shop').info('high')"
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


@pytest.mark.parametrize(
    "set_up",
    [
        "logging.basicConfig(handlers=[])",
        "import logging.config\nlogging.config.dictConfig({'version': 1})",
        "from logging.config import fileConfig\nfileConfig('log.ini')",
        "logging.StreamHandler()",
        "import logging.handlers\nlogging.handlers.RotatingFileHandler('app.log')",
        "import fancy\nfancy.Handler()",
        "import fancy\nfancy.wrap()\nlogging.basicConfig(handlers=[])",
        "import conf",
        "import threading\nthread = threading.Thread(target=lambda: logging.Handler())\nthread.start()\nthread.join()",
    ],
)
def test_what_counts_as_a_set_up(project, set_up):
    project.write("log.ini", INI)
    project.write("conf.py", "logging.Handler()")
    project.lib(
        "fancy",
        """
        class Handler(logging.StreamHandler):
            def __init__(self):
                super().__init__()
        def wrap():
            original = logging.basicConfig
            logging.basicConfig = lambda **options: original(**options)
        """,
    )
    assert run(project, "import flow", set_up, STATE).out == "30 0\n"


@pytest.mark.parametrize(
    "step",
    [
        "logging.getLogger('shop').addHandler(logging.NullHandler())",
        "logging.root.handlers.clear()\nlogging.info('implies basicConfig()')",
        "logging.Formatter()",
        "import sdk\nsdk.set_up_logging()",
        "import sdk\nsdk.make_yours(type('Mine', (logging.Handler,), {}))",
        "import multiprocessing\nmultiprocessing.log_to_stderr()",
        "import structlog\nstructlog.stdlib.recreate_defaults(log_level=10)",
    ],
)
def test_what_does_not(project, step):
    project.lib(
        "sdk",
        """
        import logging.config
        def set_up_logging():
            logging.config.dictConfig({"version": 1})
            logging.basicConfig(force=True)
        def make_yours(kind):
            kind()
        """,
    )
    result = run(project, "import flow", step, STATE)
    assert (result.out, result.findings) == ("10 1\n", [])
    assert "logguard" not in result.err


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
    noted = run(project, *steps, "logging.Handler()").err
    assert noted == run(project, *steps, "logging.Handler()", mode="revert").err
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
    ],
)
def test_what_spoils_a_value_of_yours_is_undone_at_once(
    project, yours, offence, setting
):
    project.lib("sdk", "made = logging.StreamHandler()")
    project.lib("lib", f"logging.disable(1)\n{offence}")
    state = "print(vars(logging.root), logging.raiseExceptions, sdk.made._closed)"
    waiting = "print(logging.root.manager.disable)"
    result = run(project, "import sdk", yours, state, "import lib", state, waiting)
    before, after, disabled = result.out.splitlines()
    assert (after, disabled, settings(result)) == (before, "1", [("lib", setting)])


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
    result = run(project, "import flow", *steps, "logging.Handler()", STATE)
    assert (result.out, result.err, result.findings) == ("10 0\n", "", [])


def test_each_of_two_offenders_is_reported_and_one_that_repeats_is_not(project):
    project.lib("same", OFFENCE)
    project.lib("other", "logging.root.setLevel(50)")
    result = run(project, "import flow, same, other", "logging.Handler()", STATE)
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
    result = run(project, "import flow", own, "logging.Handler()", check)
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
    result = run(project, "import flow, logguard", step, "logging.Handler()", STATE)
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
    project.write(
        "test_it.py", "def test_it():\n    import flow\n    logging.Handler()"
    )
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
