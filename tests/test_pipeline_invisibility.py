"""A guarded program cannot tell."""

import sys

import pytest
from harness import LIVE_BLOCKS, OFFENCE, nested

STATE = """
import importlib._bootstrap as bootstrap, logging.handlers
def state():
    spaces = [logging, bootstrap, logging.Logger.manager, logging.root, handler]
    spaces += [v for m in (logging, logging.handlers) for v in vars(m).values() if isinstance(v, type)]
    return [{k: id(v) for k, v in vars(space).items()} for space in spaces], sys.meta_path[:], sys.path_hooks[:]
handler = logging.handlers.MemoryHandler(1)
"""
HOOKED = pytest.mark.xfail(
    sys.version_info < (3, 11),
    reason="3.10 cannot take a hook's frame out",
    strict=True,
)


@pytest.mark.parametrize(
    ("library", "program"),
    [
        ("1 / 0", "import lib"),
        ("import missing", "import lib"),
        ("def broken(:", "import lib"),
        ("logging.root.setLevel('LOUD')", "import lib"),
        pytest.param("logging.basicConfig(unknown=1)", "import lib", marks=HOOKED),
        ("logging.getLogger(1)", "import lib"),
        pytest.param("logging.setLoggerClass(int)", "import lib", marks=HOOKED),
        ("import warnings\nwarnings.warn('old', DeprecationWarning, stacklevel=2)", "import lib"),
        ("logging.getLogger('lib').warning('hello', stacklevel=2)", "logging.basicConfig(format='%(filename)s')\nimport lib"),
        ("", """
            import lib
            print(type(lib.__loader__), lib.__loader__ is lib.__spec__.loader, file=sys.stderr)
            """),
        ("", """
            import inspect
            print(inspect.signature(logging.Logger.addHandler), logging.basicConfig.__doc__, file=sys.stderr)
            """),
        ("", """
            import pickle
            print(pickle.dumps([logging.root, logging.basicConfig]), file=sys.stderr)
            """),
    ],
)  # fmt: skip
def test_output_is_as_unguarded(project, library, program):
    project.lib("lib", library)
    project.write("main.py", program)
    plain, guarded = (
        project.py("main.py", LOGGUARD=mode, LOGGUARD_QUIET=1)
        for mode in (None, "warn")
    )
    assert plain.err
    assert (guarded.status, guarded.err) == (plain.status, plain.err)


def test_uninstall_leaves_no_trace(project):
    project.lib("lib", f"{OFFENCE}\nlogging.getLogger('lib')")
    project.run(
        f"""
        {nested(STATE)}
        import logguard
        before = state()
        logguard.install("revert")
        logguard.install("revert")
        assert state() != before
        import lib
        logguard.uninstall()
        logguard.uninstall()
        assert state() == before
        assert logguard.findings()
        """
    )


def test_a_wrapper_around_a_hook_outlives_uninstall(project):
    result = project.run(
        """
        import logguard
        hooked = logging.basicConfig
        logging.basicConfig = lambda: print("wrapper") or hooked()
        logguard.uninstall()
        logging.basicConfig()
        print(len(logging.root.handlers))
        """,
        "strict",
    )
    assert result.out == "wrapper\n1\n"


def test_a_fault_is_one_line_and_the_import_goes_on(project):
    project.lib("lib", OFFENCE)
    project.lib("lib2", "logging.disable(10)")
    project.write(
        "main.py",
        """
        sys.modules["dataclasses"] = None
        import lib, lib2
        print("imported")
        """,
    )
    result = project.py("main.py", LOGGUARD="strict")
    assert (result.status, result.out) == (0, "imported\n")
    assert result.err.startswith("logguard: internal error")
    assert len(result.err.splitlines()) == 1


def test_an_unknown_import_system_is_left_unguarded(project):
    project.lib("lib", OFFENCE)
    result = project.run(
        """
        from logguard import install
        real, sys.modules["_frozen_importlib"] = sys.modules["_frozen_importlib"], os
        install("strict")
        sys.modules["_frozen_importlib"] = real
        import lib
        """
    )
    assert result.err.endswith("running unguarded\n")


@pytest.mark.parametrize(
    "work",
    [
        "logging.root.setLevel(n % 50)\nlogging.getLogger('a').setLevel(n % 50)",
        """
        h = logging.StreamHandler()
        logging.root.addHandler(h)
        logging.root.removeHandler(h)
        h.close()
        """,
        """
        log = logging.Logger(str(n))
        log.setLevel(10)
        log.addHandler(logging.StreamHandler())
        """,
        """
        logging.getLogger(str(n)).setLevel(10)
        del logging.root.manager.loggerDict[str(n)]
        """,
        "type('H', (logging.Handler,), {'close': lambda self: None})()",
        "with logguard.guard('revert', quiet=True): logging.root.addHandler(logging.StreamHandler())",
    ],
)
@pytest.mark.parametrize("where", ["program", "import"])
def test_a_long_running_program_does_not_grow(project, work, where):
    project.lib("empty")
    loop = f"""
        import importlib, logguard, empty
        {nested(LIVE_BLOCKS)}
        def blocks_after(count):
            for n in range(count):
                {nested(work, 16)}
            importlib.reload(empty)  # which has the changes that still wait judged
            return live_blocks()
        first = blocks_after(1500)  # by when Python 3.10 has made its caches
        print(blocks_after(3000) - first)
        """
    project.lib("lib", loop)
    result = project.run(loop if where == "program" else "import lib", "revert")
    assert int(result.out) < 100


def test_a_script_named_like_a_standard_module_is_not_run_and_keeps_its_name(project):
    project.lib("lib", OFFENCE)
    project.write("copy.py", "print('my copy')")
    project.write(
        "main.py",
        """
        import lib
        print("imported")
        import copy
        """,
    )
    result = project.py("main.py", LOGGUARD="warn")
    assert result.out == project.py("main.py").out  # on 3.14, logging itself imports it
    assert result.err.startswith("logguard: lib 1.0")


@pytest.mark.parametrize("is_first", [True, False], ids=["before", "after"])
@pytest.mark.parametrize(
    "module",
    ["email.utils", "random", "json.decoder", "typing", "inspect", "dataclasses"],
)
def test_a_module_of_yours_may_have_a_standard_name(project, module, is_first):
    package = module.partition(".")[0]
    if (
        package
        in project.py("-c", "import logging, sys; print(*sys.modules)").out.split()
    ):
        pytest.skip("this Python's logging needs that module")
    project.lib("lib", OFFENCE)
    project.write("pyproject.toml", "[tool.logguard]\nallow = ['other']")
    if module != package:
        (project.app / package).mkdir()
        (project.app / package / "__init__.py").touch()
    project.write(f"{module.replace('.', '/')}.py", "MINE = 'mine'")
    imports = ["import lib", f"from {module} import MINE"]
    lines = [
        *(reversed(imports) if is_first else imports),
        "print(MINE, logging.root.level)",
    ]
    project.write("main.py", "\n".join(lines))
    result = project.py("main.py", LOGGUARD="revert")
    assert result.out == "mine 30\n"
    assert result.err.startswith("logguard: lib 1.0 changed")
    assert "internal error" not in result.err


@pytest.mark.parametrize("mode", ["warn", "revert", "defend"])
@pytest.mark.parametrize("handlers", ["deque()", "Mock()", "MagicMock()", "None", "()"])
def test_root_may_have_something_else_for_its_handlers(project, mode, handlers):
    project.lib("first", "logging.basicConfig()")
    project.lib("lib", f"{OFFENCE}\nlogging.getLogger('app').propagate = False")
    result = project.run(
        f"""
        from collections import deque
        from unittest.mock import MagicMock, Mock
        import first
        logging.root.handlers = {handlers}
        logging.root.setLevel(20)
        import lib
        if isinstance(logging.root.handlers, (deque, MagicMock)):
            logging.basicConfig()
            logging.basicConfig()
        logging.root.handlers = []
        print(logging.root.level)
        """,
        mode,
    )
    assert result.out == ("10\n" if mode == "warn" else "20\n")


def test_the_subclasses_of_logging_classes_are_as_unguarded(project):
    program = """
        for kind in vars(logging).values():
            isinstance(kind, type) and print(kind.__subclasses__())
        """
    plain, guarded = (
        [
            line
            for line in project.run(program, mode).out.splitlines()
            if "logging" in line or "logguard" in line
        ]
        for mode in (None, "warn")
    )
    assert guarded == plain != []


def test_a_replaced_get_ident_changes_nothing(project):
    project.lib("lib", OFFENCE)
    result = project.run(
        """
        import _thread
        _thread.get_ident = lambda real=_thread.get_ident: real() + 1
        import lib
        """,
        "revert",
    )
    assert result.places == [("lib", "root.level", 2)]


def test_the_variables_of_a_caller_are_freed_without_the_collector(project):
    result = project.run(
        """
        import gc, weakref
        gc.disable()
        def work():
            big = set()
            logging.basicConfig(level=20)
            logging.getLogger("a").propagate = False
            return weakref.ref(big)
        print(work()())
        """,
        "revert",
    )
    assert result.out == "None\n"


# What released programs do with logging's objects. Each prints what came of it.
HANDLING = {
    "its own manager, as beets has": """
        class Own(logging.Logger):
            def extra(self):
                print("own")
        manager = copy.copy(logging.Logger.manager)
        manager.loggerClass = Own
        manager.getLogger("own.part").extra()
        """,
    "a subclass of the manager": """
        class Manager(logging.Manager):
            def __setattr__(self, name, value):
                super().__setattr__(name, value)
        print(Manager(logging.RootLogger(30)).getLogger("own").parent is logging.root)
        """,
    "copies and pickles": """
        handler = logging.NullHandler()
        handler.addFilter(logging.Filter("own"))
        things = logging.Logger.manager, logging.root, logging.root.filters, logging.root.addHandler, handler, handler.close
        for way in copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing)):
            print([type(way(thing)).__name__ for thing in things])
            print(sorted(vars(way(logging.Logger.manager))), sorted(vars(way(handler))))
        """,
    "a copy of a handler": """
        first = logging.StreamHandler(sys.stdout)
        second = copy.copy(first)
        second.setLevel(50)
        second.close()
        print(first.level, first._closed, second._closed)
        """,
    "a mixin after logging's class": """
        class Loud:
            def __setattr__(self, name, value):
                name == "level" and print(value)
                super().__setattr__(name, value)
        type("Own", (logging.Handler, Loud), {})().setLevel(20)
        """,
}


@pytest.mark.parametrize("mode", ["warn", "revert"])
@pytest.mark.parametrize("code", HANDLING.values(), ids=HANDLING)
def test_logging_is_copied_and_subclassed_as_unguarded(project, mode, code):
    project.lib(
        "offender", "class Own(logging.Logger): pass\nlogging.setLoggerClass(Own)"
    )
    project.lib("lib", f"import copy, pickle\ndef use():\n    {nested(code, 4)}\nuse()")
    program = "import offender, lib\nlib.use()"
    assert project.run(program, mode).out == project.run(program).out != ""


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="logging itself needs its lock")
@pytest.mark.parametrize(
    "lock",
    ["None", "type('Idle', (), {'acquire': int, 'release': int})()"],
)
def test_a_program_may_do_without_loggings_lock(project, lock):
    project.lib("lib", "logging.basicConfig(level=10)")
    result = project.run(
        f"""
        logging._lock = {lock}
        import lib
        logging.basicConfig(stream=sys.stdout)
        logging.info("hidden")
        logging.error("shown")
        """,
        "revert",
    )
    assert result.out == "ERROR:root:shown\n"
