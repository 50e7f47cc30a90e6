"""The `calls` option."""

import pytest
from harness import LIVE_BLOCKS, OFFENCE, nested

SDK = f"""
def connect(host, *, port=1):
    "Connects."
    {OFFENCE}
    return port / port
def call(function):
    logging.basicConfig()
    function()
cached = __import__("functools").lru_cache(call)
async def later():
    {OFFENCE}
class Base:
    def __init__(self):
        {OFFENCE}
    def method(self):
        logging.disable(40)
bound = object.__new__(Base).method
class Client(Base):
    @staticmethod
    def static():
        logging.disable(40)
    @classmethod
    def make(cls):
        logging.disable(40)
        return cls
"""
STATE = "print(logging.root.level, logging.root.manager.disable)"


@pytest.fixture(autouse=True)
def sdk(project):
    project.lib("sdk.core", SDK)
    project.lib("sdk", "from .core import *")


@pytest.mark.parametrize("start", ["variable", "file", "install", "install too late"])
@pytest.mark.parametrize(
    ("entry", "call"),
    [
        ("sdk.core:connect", "connect('a')"),
        ("sdk:connect", "sdk.core.connect('a')"),
        ("sdk:later", "import asyncio\nasyncio.run(later())"),
        ("sdk:Client", "Client()"),
        ("sdk:Client.method", "object.__new__(Client).method()"),
        ("sdk:Base.method", "bound()"),
        ("sdk:Client.static", "Client.static()"),
        ("sdk:Client.make", "assert Client.make() is Client"),
    ],
)
def test_each_form_of_entry(project, start, entry, call):
    lines = ["import sdk.core\nfrom sdk import *", call, STATE]
    if start.startswith("install"):
        install = f"import logguard\nlogguard.install('revert', calls={entry!r})"
        lines.insert(start.count("late"), install)
    project.write(
        "pyproject.toml", f"[tool.logguard]\ncalls = [{entry!r}]" * (start == "file")
    )
    variable = entry if start == "variable" else None
    result = project.run("\n".join(lines), "revert", LOGGUARD_CALLS=variable)
    assert (result.out, [finding.module for finding in result.findings]) == (
        "30 0\n",
        ["sdk.core"],
    )
    assert f"changed global logging in a call of {entry}" in result.err


def test_warn_reports_and_strict_raises(project):
    program = f"""
        import sdk
        sdk.connect("a")
        {STATE}
        """
    warned = project.run(program, "warn", LOGGUARD_CALLS="sdk:connect")
    assert (warned.out, warned.places) == ("10 0\n", [("sdk.core", "root.level", 4)])
    raised = project.run(program, "strict", LOGGUARD_CALLS="sdk:connect", status=1)
    assert "\nlogguard.LoggingMutationError: " in raised.err


def test_signature_result_errors_and_pickling_are_unchanged(project):
    project.write(
        "main.py",
        """
        import inspect, pickle, sdk, traceback
        class Mixin(sdk.Base):
            def __init__(self):
                print("mixin")
        class Both(sdk.Client, Mixin):
            pass
        for thing in sdk.connect, sdk.Client, sdk.Client.make, sdk.later:
            print(inspect.signature(thing), thing.__doc__, pickle.dumps(thing))
        print(sdk.connect("a"), inspect.iscoroutinefunction(sdk.later), pickle.dumps(Both()))
        try:
            sdk.connect("a", port=0)
        except ZeroDivisionError as error:
            print([frame.name for frame in traceback.extract_tb(error.__traceback__)][-1])
        """,
    )
    entries = "sdk:connect,sdk:Client,sdk:Client.make,sdk:later"
    plain = project.py("main.py")
    guarded = project.py("main.py", LOGGUARD="revert", LOGGUARD_CALLS=entries)
    assert (guarded.status, guarded.out) == (0, plain.out)
    assert "in a call of sdk:connect" in guarded.err


@pytest.mark.parametrize("inside", ["set_up", "lambda: __import__('conf')"])
def test_what_the_application_does_inside_stays(project, inside):
    set_up = "logging.basicConfig(level=20, format='app %(message)s')"
    project.write("conf.py", set_up)
    result = project.run(
        f"""
        import sdk
        def set_up():
            {set_up}
        sdk.call({inside})
        logging.info("once")
        """,
        "revert",
        LOGGUARD_CALLS="sdk:call",
        LOGGUARD_QUIET=1,
    )
    assert (result.err, result.places) == (
        "app once\n",
        [("sdk.core", "root.handlers", 7)],
    )


@pytest.mark.parametrize(
    "entry", ["sdk:missing", "sdk:Client.missing", "sdk:logging", "sdk:cached"]
)
def test_an_entry_that_its_module_does_not_have_is_one_line(project, entry):
    result = project.run("import sdk\nprint('runs')", "strict", LOGGUARD_CALLS=entry)
    assert (result.out, len(result.err.splitlines())) == ("runs\n", 1)
    assert result.err.startswith(f'logguard: LOGGUARD_CALLS: "{entry}" is not guarded')


@pytest.mark.parametrize(
    ("decorator", "use", "is_guarded"),
    [
        ("contextlib.contextmanager", "with lib.connect(): pass", False),
        ("passing_on", "list(lib.connect())", False),
        ("running", "lib.connect()", True),
    ],
)
def test_a_decorated_generator_is_guarded_or_refused(
    project, decorator, use, is_guarded
):
    project.lib(
        "lib",
        f"""
        import contextlib, functools
        def passing_on(function):
            return functools.wraps(function)(lambda: function())
        def running(function):
            return functools.wraps(function)(lambda: list(function()))
        @{decorator}
        def connect():
            {OFFENCE}
            yield
        """,
    )
    program = f"""
        import lib
        {use}
        {use}
        {STATE}
        """
    result = project.run(program, "revert", LOGGUARD_CALLS="lib:connect")
    assert result.out == ("30 0\n" if is_guarded else "10 0\n")
    assert result.err.count('"lib:connect" is not guarded') == (not is_guarded)


def test_a_generator_that_can_be_awaited_stays_so(project):
    project.lib(
        "lib",
        f"""
        @__import__("types").coroutine
        def connect():
            {OFFENCE}
            yield
            return "connected"
        """,
    )
    result = project.run(
        f"""
        import asyncio, lib
        async def main():
            print(await lib.connect())
        asyncio.run(main())
        {STATE}
        """,
        "revert",
        LOGGUARD_CALLS="lib:connect",
    )
    assert result.out == "connected\n30 0\n"


@pytest.mark.parametrize("argument", ["other", "self=other", "None"])
def test_an_inherited_method_still_takes_any_object(project, argument):
    program = f"""
        import sdk
        other = object()
        sdk.Client.__init__({argument})
        {STATE}
        """
    assert project.run(program, "revert", LOGGUARD_CALLS="sdk:Client").out == "30 0\n"


def test_uninstall_puts_the_functions_back(project):
    result = project.run(
        f"""
        import logguard, sdk
        before = sdk.connect, dict(vars(sdk.Client))
        logguard.install("strict", calls=["sdk:connect", "sdk:Client", "sdk:Client.make"])
        kept = [sdk.connect]
        logguard.uninstall()
        assert (sdk.connect, dict(vars(sdk.Client))) == before != (kept[0], before[1])
        kept[0]("a")
        {STATE}
        """
    )
    assert result.out == "10 0\n"


def test_a_call_that_changes_nothing_leaves_nothing_for_the_collector(project):
    project.lib("calm", "def work(): pass")
    result = project.run(
        """
        import calm, gc
        calm.work()
        gc.collect()
        gc.disable()
        calm.work()
        print(gc.collect())
        """,
        "revert",
        LOGGUARD_CALLS="calm:work",
    )
    assert result.out == "0\n"


def test_many_calls_do_not_grow_memory(project):
    result = project.run(
        f"""
        import sdk
        {nested(LIVE_BLOCKS)}
        def blocks_after(count):
            for _ in range(count):
                sdk.connect("a")
            return live_blocks()
        first = blocks_after(1100)  # by when Python 3.10 has made its caches
        print(blocks_after(2000) - first)
        """,
        "revert",
        LOGGUARD_CALLS="sdk:connect",
    )
    assert int(result.out) < 100
    assert len(result.findings) == 2  # one for each of the two lines that led there


def test_under_pytest_it_fails_the_gate_and_raises_nothing(project):
    project.write(
        "test_it.py",
        """
        import sdk
        def test_it():
            sdk.connect("a")
        """,
    )
    result = project.py(
        "-m", "pytest", "--logguard=strict", LOGGUARD_CALLS="sdk:connect"
    )
    assert (result.status, "1 passed" in result.out) == (1, True)
