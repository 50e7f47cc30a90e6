"""Each watched setting is found and undone; what is never a finding stays silent."""

import pytest
from harness import nested

SET_UP = """
import warnings
handler, keep = logging.StreamHandler(), logging.Filter()
handler.addFilter(keep)
logging.root.addFilter(keep)
logging.root.addHandler(handler)
mine = logging.getLogger("myapp")
mine.setLevel(20)
mine.addHandler(logging.StreamHandler())
logging.getLogger("myapp.part")
"""
H, MINE = "logging.root.handlers[0]", "logging.getLogger('myapp')"

# The setting, its target, the offence, an expression that shows it, and whether the line can be known.
CASES = [
    ("root.level", "root", "logging.getLogger().setLevel(10)", "mine.parent.isEnabledFor(10)", True),
    ("root.level", "root", "logging.root.level = 10", "logging.root.level", True),
    ("root.disabled", "root", "logging.root.disabled = True", "logging.root.disabled", True),
    ("root.handlers", "root", "logging.root.addHandler(logging.NullHandler())", "logging.root.handlers", True),
    ("root.handlers", "root", "logging.root.handlers = []", "logging.root.handlers", True),
    ("root.handlers", "root", "logging.root.handlers.clear()", "logging.root.handlers", False),
    ("root.filters", "root", "logging.root.removeFilter(logging.root.filters[0])", "len(mine.root.filters)", True),
    ("disable", "disable", "logging.disable(40)", "mine.isEnabledFor(30)", True),
    ("handler.level", "StreamHandler(<stderr>)", f"{H}.setLevel(40)", "handler.level", True),
    ("handler.formatter", "StreamHandler(<stderr>)", f"{H}.setFormatter(logging.Formatter())", "not handler.formatter", True),
    ("handler.filters", "StreamHandler(<stderr>)", f"{H}.filters.clear()", "len(handler.filters)", False),
    ("handler.closed", "StreamHandler(<stderr>)", f"{H}.close()", "handler._closed", True),
    ("logger.level", "myapp", f"{MINE}.setLevel(40)", "mine.isEnabledFor(20)", True),
    ("logger.level", "other", "logging.getLogger('other').level = 10", "logging.getLogger('other').level", True),
    ("logger.level", "asyncio", "logging.getLogger('asyncio').setLevel(10)", "logging.getLogger('asyncio')", True),
    ("logger.handlers", "myapp", f"{MINE}.addHandler(logging.StreamHandler())", "mine.handlers", True),
    ("logger.handlers", "myapp", f"{MINE}.handlers.clear()", "mine.handlers", False),
    ("logger.propagate", "myapp", f"{MINE}.propagate = False", "mine.propagate", True),
    ("logger.disabled", "myapp", f"{MINE}.disabled = True", "mine.disabled", True),
    ("level_names", "INFO", "logging.addLevelName(20, 'I')", "logging.getLevelName(20)", True),
    ("capture_warnings", "py.warnings", "logging.captureWarnings(True)", "warnings.showwarning.__module__", True),
    ("options", "raiseExceptions", "logging.raiseExceptions = False", "logging.raiseExceptions", False),
    ("options", "lastResort", "logging.lastResort = None", "logging.lastResort", False),
    ("options", "logThreads", "logging.logThreads = False", "logging.logThreads", False),
    ("patched", "Logger.info", "logging.Logger.info = print", "mine.info is print", False),
    ("patched", "Formatter.converter", "logging.Formatter.converter = print", "logging.Formatter.converter", False),
    ("patched", "logging.getLogger", "logging.getLogger = print", "logging.getLogger is print", False),
    ("patched", "root.__class__", "logging.root.__class__ = type('R', (logging.RootLogger,), {})", "logging.root", True),
    ("logger_class", "Logger", "logging.setLoggerClass(type('L', (logging.Logger,), {}))", "logging.getLogger('new')", True),
]  # fmt: skip


@pytest.mark.parametrize(
    ("setting", "target", "offence", "probe", "has_line"),
    CASES,
    ids=[c[2] for c in CASES],
)
def test_found_and_undone(project, setting, target, offence, probe, has_line):
    project.lib("other")
    project.lib("lib", offence)
    untouched = project.run(f"{SET_UP}\nprint({probe})")
    program = f"""
        {nested(SET_UP)}
        import lib
        print({probe})
        """
    unguarded, warned, reverted = (
        project.run(program, mode) for mode in (None, "warn", "revert")
    )
    assert reverted.out == untouched.out != unguarded.out == warned.out
    for result in warned, reverted:
        assert result.places == [("lib", setting, 2 if has_line else None)]
        assert (result.findings[0].target, result.findings[0].reverted) == (
            target,
            result is reverted,
        )


@pytest.mark.parametrize(
    ("setting", "offence", "probe"),
    [
        (
            "root.filters",
            "logging.root.addFilter(print)",
            "print in logging.root.filters",
        ),
        ("handler.filters", f"{H}.addFilter(print)", "print in handler.filters"),
        (
            "record_factory",
            "logging.setLogRecordFactory(print)",
            "logging.getLogRecordFactory() is print",
        ),
        (
            "patched",
            "logging.Logger.makeRecord = print",
            "logging.Logger.makeRecord is print",
        ),
    ],
)
def test_what_others_may_depend_on_is_reported_and_stays(
    project, setting, offence, probe
):
    project.lib("lib", offence)
    result = project.run(
        f"""
        {nested(SET_UP)}
        import lib
        print({probe})
        """,
        "revert",
    )
    assert result.out == "True\n"
    assert [(f.setting, f.reverted) for f in result.findings] == [(setting, False)]
    assert "never undone" in result.err


@pytest.mark.parametrize(
    "code",
    [
        """
        log = logging.getLogger(__name__)
        log.setLevel(10)
        log.propagate = False
        """,
        "logging.getLogger('LIB').addHandler(logging.StreamHandler())",
        """
        log = logging.getLogger("Any Name")
        log.setLevel(10)
        log.addHandler(logging.StreamHandler())
        """,
        f"{MINE}.addHandler(logging.NullHandler())",
        f"{MINE}.addFilter(print)",
        "logging.addLevelName(5, 'TRACE')\nlogging.TRACE = 5",
        "logging.Logger.trace = print\nlogging.Logger.trace = repr",
        """
        old = logging.root.level
        logging.root.setLevel(10)
        import other
        logging.root.setLevel(old)
        """,
        """
        logging.disable(50)
        import other
        logging.disable(0)
        """,
        """
        old = logging.getLoggerClass()
        logging.setLoggerClass(type("L", (old,), {}))
        logging.setLoggerClass(old)
        """,
        """
        h = logging.StreamHandler()
        logging.root.addHandler(h)
        import other
        logging.root.removeHandler(h)
        """,
        "logging.basicConfig(level=10)",
        "logging.debug('implies a basicConfig() that does nothing')",
        "logging.root.setLevel(logging.WARNING)",
        """
        h = logging.StreamHandler()
        h.setLevel(10)
        h.setFormatter(logging.Formatter())
        h.close()
        """,
        "logging.Logger('myapp').setLevel(10)",
        "logging.lastResort.close()",
        "import asyncio, logging.config, logging.handlers, multiprocessing, unittest",
    ],
)  # fmt: skip
def test_never_a_finding(project, code):
    project.lib("other")
    project.lib("lib", code)
    result = project.run(f"{SET_UP}\nimport lib", "strict")
    assert (result.findings, result.err) == ([], "")


def test_a_package_may_set_up_its_own_logger_but_not_overwrite_what_the_application_set(
    project,
):
    project.lib(
        "lib",
        """
        log = logging.getLogger("Lib")
        log.propagate = False
        log.setLevel(10)
        """,
    )
    result = project.run(
        """
        log = logging.getLogger("Lib")
        log.setLevel(40)
        import lib
        print(log)
        """,
        "revert",
    )
    assert (result.out, result.places) == (
        "<Logger Lib (ERROR)>\n",
        [("lib", "logger.level", 4)],
    )


def test_packages_of_one_distribution_may_configure_each_other(project):
    project.lib("engine", distribution="kit")
    project.lib("front", "logging.getLogger('engine').setLevel(10)", distribution="kit")
    assert project.run("import front", "strict").findings == []


def test_an_implied_basic_config_is_traced_and_an_explicit_one_then_works(project):
    project.lib("lib", "x = 1\nlogging.debug('hello')")
    program = """
        import lib
        logging.basicConfig(level=20, format="app: %(message)s")
        logging.info("seen")
        """
    result = project.run(program, "revert", LOGGUARD_QUIET=1)
    assert (result.places, result.err) == ([("lib", "root.handlers", 3)], "app: seen\n")


def test_a_wrapper_with_the_same_name_is_seen(project):
    project.lib(
        "lib",
        """
        import functools
        logging.Logger._log = functools.wraps(logging.Logger._log)(lambda: 0)
        """,
    )
    result = project.run("import lib\nlogging.root.error('works')", "revert")
    assert [finding.target for finding in result.findings] == ["Logger._log"]
    assert result.err.endswith("works\n")


@pytest.mark.parametrize(
    "offence", ["logging.Logger.info = Same()", "logging.lastResort = Same()"]
)
def test_a_replacement_that_compares_equal_is_seen(project, offence):
    project.lib(
        "lib",
        f"""
        class Same:
            __eq__ = lambda *_: True
        {offence}
        """,
    )
    assert [
        finding.module for finding in project.run("import lib", "revert").findings
    ] == ["lib"]


def test_a_patch_is_pinned_on_its_submodule_even_if_that_looks_at_every_subclass(
    project,
):
    project.lib(
        "lib.inner",
        """
        logging.Formatter.format = print
        [c.format for c in logging.Formatter.__subclasses__()]
        """,
    )
    project.lib("lib.other", "logging.root.__dict__['level'] = 10")
    project.lib("lib", "from . import inner, other")
    assert project.run("import lib", "revert").places == [
        ("lib.inner", "patched", None),
        ("lib.other", "root.level", None),
    ]


def test_the_offender_keeps_its_logger_class_for_later_loggers(project):
    project.lib(
        "lib",
        """
        class L(logging.Logger):
            trace = print
        logging.setLoggerClass(L)
        """,
    )
    project.lib("lib.later", "logging.getLogger('anything').trace('traced')")
    result = project.run(
        """
        import lib
        import lib.later
        print(type(logging.getLogger("mine")))
        """,
        "revert",
    )
    assert result.out == "traced\n<class 'logging.Logger'>\n"


def test_the_application_can_set_its_logger_class_afterwards(project):
    project.lib("lib", "logging.setLoggerClass(type('L', (logging.Logger,), {}))")
    program = """
        import lib
        logging.setLoggerClass(type("Mine", (logging.Logger,), {}))
        print(logging.getLogger("a"))
        """
    assert project.run(program, "revert").out == "<Mine a (WARNING)>\n"


def test_a_stderr_that_logs_goes_with_its_handlers(project):
    project.lib(
        "lib",
        """
        class Stream:
            def write(self, text):
                logging.getLogger("stderr").warning(text)
            def flush(self):
                pass
        logging.root.addHandler(logging.StreamHandler(sys.stderr))
        sys.stderr = Stream()
        """,
    )
    result = project.run(
        "import lib\nlogging.getLogger('a').warning('once')", "revert", LOGGUARD_QUIET=1
    )
    assert result.err == "once\n"
    assert "sys.stderr is put back too" in project.run("import lib", "revert").err
    merged = project.cli(
        "run", "--mode=revert", "--", project.python, "-c", "import lib"
    )
    assert "sys.stderr is put back too" in merged.err


@pytest.mark.parametrize(
    "replace",
    [
        "logging.root = logging.Logger.root = logging.RootLogger(30)",
        "logging.root.manager = logging.Manager(logging.root)",
        "logging.Logger.manager = logging.Manager(logging.root)",
        "import importlib\nimportlib.reload(logging)",
    ],
)
def test_the_application_may_replace_the_core_objects_of_logging(project, replace):
    project.lib("lib", "logging.getLogger().setLevel(10)")
    result = project.run(
        f"""
        {nested(replace)}
        import lib
        print(logging.getLogger().level)
        """,
        "revert",
    )
    assert (result.out, result.places) == ("30\n", [("lib", "root.level", 2)])


@pytest.mark.parametrize("guard_first", [True, False])
def test_the_handlers_of_a_named_logger_cleared_by_any_route(project, guard_first):
    project.lib(
        "lib",
        """
        for log in logging.root.manager.loggerDict.values():
            log.handlers.clear()
        """,
    )
    install = "import logguard\nlogguard.install('revert')"
    steps = [install, SET_UP][:: 1 if guard_first else -1]
    result = project.run("\n".join([*steps, "import lib\nprint(len(mine.handlers))"]))
    assert (result.out, result.places) == ("1\n", [("lib", "logger.handlers", None)])


def test_a_stderr_that_logs_may_come_from_a_helper_and_one_that_does_not_stays(project):
    project.lib(
        "streams",
        """
        class Wrapper:
            def __init__(self, write):
                self.write, self.flush = write, int
        """,
    )
    project.lib(
        "lib",
        """
        import streams
        logging.basicConfig(filename="lib.log")
        sys.stderr = streams.Wrapper(logging.root.warning)
        sys.stdout = streams.Wrapper(sys.stdout.write)
        """,
    )
    program = """
        import lib
        logging.getLogger("a").warning(type(sys.stdout).__name__)
        """
    assert project.run(program, "revert", LOGGUARD_QUIET=1).err == "Wrapper\n"


def test_a_logger_class_holds_during_the_import_and_then_for_the_package_only(project):
    project.lib(
        "helper",
        """
        own = logging.getLogger("helper")
        def get(name):
            return logging.getLogger(name)
        """,
    )
    project.lib(
        "lib",
        """
        class L(logging.Logger):
            pass
        logging.setLoggerClass(L)
        import helper
        """,
    )
    project.lib(
        "lib.later",
        """
        import helper
        own = helper.get("anything")
        def call(f):
            return f()
        """,
    )
    result = project.run(
        """
        import lib, helper, lib.later
        mine = helper.get("a"), lib.later.call(lambda: logging.getLogger("b"))
        print(*[type(log).__name__ for log in (helper.own, lib.later.own, *mine)])
        """,
        "revert",
    )
    assert result.out == "L L Logger Logger\n"


def test_the_offender_can_use_a_second_logger_class(project):
    project.lib(
        "lib", "logging.setLoggerClass(type('First', (logging.Logger,), {'first': 1}))"
    )
    project.lib(
        "lib.later",
        """
        old = logging.getLoggerClass()
        logging.setLoggerClass(type("Second", (old,), {"second": 2}))
        log = logging.getLogger(__name__)
        logging.setLoggerClass(old)
        print(log.first, log.second)
        """,
    )
    assert project.run("import lib\nimport lib.later", "revert").out == "1 2\n"


def test_a_new_root_logger_is_taken_out_everywhere(project):
    project.lib(
        "lib",
        "logging.root = logging.Logger.root = logging.Logger.manager.root = logging.RootLogger(50)",
    )
    program = """
        root = logging.root
        import lib
        print(logging.getLogger("a").parent is logging.getLogger() is root)
        """
    assert project.run(program, "revert").out == "True\n"
