"""The four rules of `defend`. test_features_defend_properties.py has its promise."""

from textwrap import dedent

import pytest
from harness import OFFENCE, nested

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
    assert not result.findings[0].reverted
    if "filename" in arguments:
        assert project.logs() == {"app": ["DEBUG:shop:low", "INFO:shop:high"]}


def test_the_whole_report(project):
    assert run(project, "import flow", SET_UP).err.splitlines() == [
        "logguard: flow 1.0 changed global logging on import",
        "  root handlers: [] -> [StreamHandler(<stderr>)]",
        "    your own set-up works beside it, and no record reaches the console twice",
        "  at   flow/__init__.py:2",
        "         logging.basicConfig(level=10, format='flow %(message)s')",
        "  via  main.py:2 > flow",
        "  it stays; undo it with LOGGUARD=revert, or mark it as known with",
        '    LOGGUARD_KNOWN="flow:root.handlers"',
    ]
    known = run(
        project, "import flow", SET_UP, LOG, LOGGUARD_KNOWN="flow:root.handlers"
    )
    assert known.err == "app high\n"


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


# The fourth rule: no record reaches the console twice.

BOTH = ["flow high", "high"]


@pytest.mark.parametrize(
    ("yours", "lines"),
    [
        (CONSOLE, ["low", "high"]),
        ("logging.getLogger('shop').addHandler(logging.StreamHandler())", ["low", "high"]),
        ("logging.root.handlers.append(logging.StreamHandler())", ["low", "high"]),
        (f"{CONSOLE}; mine.setLevel(20)", ["flow low", "high"]),
        (f"{CONSOLE}; mine.setLevel(40)", ["flow low", "flow high"]),
        (f"{CONSOLE}; logging.root.removeHandler(mine)", ["flow low", "flow high"]),
        (f"{CONSOLE}; mine.addFilter(lambda record: record.levelno > 10)", ["flow low", *BOTH]),
        (f"{CONSOLE}; mine.__class__ = type('Mute', (type(mine),), {{'emit': lambda *_: 0}})", ["flow low", "flow high"]),
        ("logging.getLogger('other').addHandler(logging.StreamHandler())", ["flow low", "flow high"]),
        ("logging.root.addHandler(logging.FileHandler('app.log'))", ["flow low", "flow high"]),
    ],
)  # fmt: skip
def test_a_librarys_console_skips_what_yours_writes(project, yours, lines):
    result = run(project, "import flow", yours, LOG)
    assert logged(result) == lines
    has_skipped = "flow high" not in lines
    assert [finding.reverted for finding in result.findings] == [False] * has_skipped


@pytest.mark.parametrize("add", ["import late", "import sdk; sdk.connect()"])
def test_so_does_one_that_comes_after_yours(project, add):
    theirs = "logging.root.addHandler(logging.StreamHandler(sys.stdout))"
    project.lib("late", theirs)
    project.lib("sdk", f"def connect(): {theirs}")
    result = run(project, SET_UP, add, LOG)
    assert (result.out, logged(result)) == ("", ["app high"])


def test_it_skips_nothing_that_it_gets_from_its_own_logger(project):
    project.lib(
        "lib",
        """
        log = logging.getLogger("lib")
        log.propagate = False
        logging.basicConfig(format="lib %(message)s")
        log.addHandler(logging.root.handlers[0])
        """,
    )
    result = run(project, "import lib", CONSOLE, "lib.log.error('own')")
    assert logged(result) == ["lib own"]


@pytest.mark.parametrize(
    "hide",
    [
        "flow.theirs.addFilter(hide)",
        "type(flow.theirs).hides = hide",
    ],
)
def test_its_filters_still_run_for_a_record_that_it_skips(project, hide):
    project.lib(
        "flow",
        """
        class Handler(logging.StreamHandler):
            hides = bool
            def filter(self, record):
                return super().filter(record) and type(self).hides(record)
        logging.root.addHandler(theirs := Handler())
        """,
    )
    define = "def hide(record):\n    record.msg = 'hidden'\n    return True"
    result = run(project, define, "import flow", SET_UP, hide, LOG)
    assert logged(result) == ["app hidden"]


def test_a_copy_of_the_handler_skips_nothing(project):
    copy = """
        import copy
        other = logging.getLogger("other")
        other.propagate = False
        other.addHandler(copy.copy(logging.root.handlers[0]))
        other.info("copied")
        """
    assert logged(run(project, "import flow", SET_UP, copy)) == ["flow copied"]


def test_doctor_why_and_diff_know_of_the_skip(project):
    project.write("main.py", f"import flow\n{SET_UP}\n{LOG}")
    command = "--", project.python, "main.py"
    doctor = project.cli("doctor", "--json", *command, LOGGUARD="defend")
    assert {problem["kind"] for problem in doctor.json["problems"]} == {
        "changed_on_import"
    }
    for level in "INFO", "ERROR":  # one that is logged, and one that is not
        answer = project.cli("why", "shop", level, *command, LOGGUARD="defend").out
        assert "twice" not in answer
        assert "defend has it skip" in answer


# A stream that a library has made log.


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
        logging.basicConfig(level=10, filename="kivy.log", format="%(message)s")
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
        "logging.getLogger('shop').addHandler(logging._StderrHandler(20))\nlogging.getLogger('kivy').addHandler(logging._StderrHandler())\nlogging.root.setLevel(20)",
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
    ids=["default", "dynamic", "argument", "handler", "wrapped"],
)
def test_your_handler_does_not_write_into_it(project, set_up, slots):
    logging_stream(project, slots)
    result = run(project, "import kivy", set_up, LOG, "print('end', file=sys.stderr)")
    assert logged(result) == ["high", "stderr: end"]
    assert project.logs() == {"kivy": ["high", "stderr:", "end"]}


def test_nor_where_the_library_imports_your_set_up(project):
    logging_stream(project)
    project.write("hook.py", f"logging.basicConfig(level=20, stream=sys.stderr)\n{LOG}")
    result = run(project, "import kivy", LOG, LOGGUARD_FIRST_PARTY="hook")
    assert logged(result) == ["INFO:shop:high"] * 2


# The mode itself.


def test_a_module_that_is_reloaded_for_ever_does_not_fill_memory(project):
    project.lib("flip", "logging.basicConfig(force=True)")
    steps = """
        import flip, gc, importlib
        def blocks():
            for _ in range(500):
                importlib.reload(flip)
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
    assert [finding.reverted for finding in installed.findings] == [False]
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
