"""`with guard():`"""

import pytest
from harness import OFFENCE, nested


@pytest.fixture(autouse=True)
def client(project):
    project.lib(
        "sdk",
        f"""
        class Client:
            def __init__(self):
                {OFFENCE}
        """,
    )


@pytest.mark.parametrize(("mode", "level"), [("warn", 10), ("revert", 30), ("off", 10)])
def test_a_constructor_is_guarded_until_the_block_ends(project, mode, level):
    result = project.run(
        f"""
        import logguard, sdk
        with logguard.guard({mode!r}) as g:
            sdk.Client()
            print(logging.root.level)
        print(logging.root.level, g.findings == logguard.findings())
        """
    )
    assert result.out == f"10\n{level} True\n"
    assert result.places == [("sdk", "root.level", 4)] * (mode != "off")


def test_strict_raises_at_the_end_unless_the_block_has_failed(project):
    result = project.run(
        """
        import logguard, sdk
        for failure in "0", "1 / 0":
            try:
                with logguard.guard("strict"):
                    sdk.Client()
                    eval(failure)
            except Exception as error:
                print(type(error).__name__, logging.root.level)
        """
    )
    assert result.out == "LoggingMutationError 30\nZeroDivisionError 30\n"


def test_it_guards_application_code_and_imports(project):
    project.lib("lib", "logging.disable(10)")
    result = project.run(
        """
        import logguard
        with logguard.guard("revert"):
            logging.basicConfig()
            import lib
        """
    )
    assert result.places == [("__main__", "root.handlers", 4), ("lib", "disable", 2)]


def test_blocks_nest(project):
    result = project.run(
        """
        import logguard, sdk
        with logguard.guard("revert") as outer:
            logging.disable(10)
            with logguard.guard("revert") as inner:
                sdk.Client()
            print(logging.root.level, logging.root.manager.disable)
        print(logging.root.manager.disable, [f.setting for g in (outer, inner) for f in g.findings])
        """
    )
    assert result.out == "30 10\n0 ['disable', 'root.level']\n"


def test_other_threads_are_left_alone(project):
    result = project.run(
        """
        import logguard, sdk, threading
        with logguard.guard("strict"):
            thread = threading.Thread(target=sdk.Client)
            thread.start()
            thread.join()
        print(logging.root.level)
        """
    )
    assert (result.out, result.findings) == ("10\n", [])


def test_nothing_is_guarded_after_the_block(project):
    project.lib("lib", OFFENCE)
    result = project.run(
        """
        import logguard
        with logguard.guard("strict"):
            pass
        import lib
        """
    )
    assert (result.err, result.findings) == ("", [])


def test_an_installed_guard_goes_on_after_the_block_and_lends_it_options(project):
    project.lib("lib", OFFENCE)
    result = project.run(
        """
        import logguard, sdk
        logguard.install("revert", quiet=True)
        with logguard.guard():
            sdk.Client()
        import lib
        print(logging.root.level)
        """
    )
    assert (result.out, result.err, len(result.findings)) == ("30\n", "", 2)


@pytest.mark.parametrize(("name", "level"), [("sdk", 10), ("other", 30)])
def test_allow(project, name, level):
    result = project.run(
        f"""
        import logguard, sdk
        with logguard.guard("revert", allow={name!r}):
            sdk.Client()
        print(logging.root.level)
        """
    )
    assert result.out == f"{level}\n"
    assert bool(result.err) == bool(result.findings) == (name != "sdk")


def test_a_block_in_a_loop_reports_once_and_undoes_each_time(project):
    result = project.run(
        """
        import logguard, sdk
        for _ in range(50):
            with logguard.guard("revert") as g:
                sdk.Client()
            assert logging.root.level == 30 and len(g.findings) == 1
        """
    )
    assert (len(result.findings), result.err.count("logguard:")) == (1, 1)
    assert "in a guard() block" in result.err


@pytest.mark.parametrize(
    "outer",
    [
        "with logguard.guard('revert'): import lib",
        "logguard.install('revert')\nimport lib",
    ],
)
def test_what_a_block_only_reports_is_undone_by_the_guard_around_it(project, outer):
    project.lib(
        "lib",
        """
        import logguard, sdk
        with logguard.guard("warn"):
            sdk.Client()
        """,
    )
    result = project.run(
        f"""
        import logguard
        {nested(outer)}
        print(logging.root.level)
        """
    )
    assert (result.out, [finding.reverted for finding in result.findings]) == (
        "30\n",
        [False, True],
    )


def test_what_a_block_allows_holds_in_the_blocks_inside_it(project):
    program = """
        import logguard, sdk
        with logguard.guard("strict", allow="sdk"), logguard.guard("strict"):
            sdk.Client()
        """
    assert project.run(program).findings == []


def test_a_block_has_the_first_party_of_the_block_around_it(project):
    result = project.run(
        """
        import logguard
        with logguard.guard("revert", first_party="__main__"), logguard.guard("strict"):
            logging.root.setLevel(10)
        print(logging.root.level)
        """
    )
    assert (result.out, result.findings) == ("10\n", [])


def test_a_handler_is_not_closed_in_a_block_that_only_warns_inside_one_that_reverts(
    project,
):
    project.run(
        """
        from logguard import guard
        logging.basicConfig(filename="app.log", filemode="w", format="%(message)s")
        with guard("revert"), guard("warn"), guard("warn"):
            logging.basicConfig(force=True)
        logging.error("after")
        """
    )
    assert (project.app / "app.log").read_text() == "after\n"


def test_a_list_may_be_an_iterator(project):
    result = project.run(
        """
        import logguard, sdk
        with logguard.guard("strict", first_party=iter(["sdk"])):
            sdk.Client()
        print(logging.root.level)
        """
    )
    assert result.out == "10\n"


def test_a_guard_keeps_no_option_from_an_earlier_use(project):
    result = project.run(
        """
        import logguard, sdk
        reused = logguard.guard("revert")
        with logguard.guard("revert", allow="sdk"), reused:
            pass
        with reused:
            sdk.Client()
        """
    )
    assert result.places == [("sdk", "root.level", 4)]


def test_a_quiet_block_leaves_the_process_loud(project):
    project.write("file")
    result = project.run(
        """
        import logguard
        with logguard.guard(quiet=True):
            pass
        os.environ["LOGGUARD_REPORT"] = "file/journal"
        logguard.install()
        """
    )
    assert "cannot write to" in result.err


def test_a_decorated_function(project):
    result = project.run(
        '''
        import inspect, logguard, pickle, sdk
        @logguard.guard("revert")
        def connect(host, *, port=1):
            """Connects."""
            sdk.Client()
            return logging.root.level / port
        print(connect("a"), logging.root.level, inspect.signature(connect), connect.__doc__)
        assert pickle.loads(pickle.dumps(connect)) is connect
        try:
            connect("a", port=0)
        except ZeroDivisionError:
            print(logging.root.level)
        '''
    )
    assert result.out == "10.0 30 (host, *, port=1) Connects.\n30\n"
    assert set(result.places) == {("sdk", "root.level", 4)}


def test_of_a_coroutine_only_its_own_steps_are_guarded(project):
    result = project.run(
        """
        import asyncio, inspect, logguard, sdk
        @logguard.guard("revert")
        async def connect():
            sdk.Client()
            await asyncio.sleep(0)
            logging.root.handlers.append(logging.StreamHandler())
            await asyncio.sleep(0)
            return logging.root.level
        async def configure():
            logging.disable(5)
            logging.root.handlers.append(logging.NullHandler())
        async def main():
            return await asyncio.gather(connect(), configure())
        print(inspect.iscoroutinefunction(connect), asyncio.run(main()))
        print(logging.root.level, logging.root.manager.disable, logging.root.handlers)
        """
    )
    assert result.out == "True [10, None]\n30 5 [<NullHandler (NOTSET)>]\n"


def test_a_cancelled_coroutine_and_an_abandoned_generator_are_cleaned_up(project):
    result = project.run(
        """
        import asyncio, logguard, sdk
        @logguard.guard("strict")
        async def wait():
            sdk.Client()
            await asyncio.Event().wait()
        try:
            asyncio.run(asyncio.wait_for(wait(), 0.01))
        except asyncio.TimeoutError:
            print(logging.root.level)
        @logguard.guard("strict")
        def numbers():
            sdk.Client()
            yield 1
            yield 2
        print(next(numbers()), logging.root.level)
        """
    )
    assert result.out == "30\n1 30\n"


def test_a_decorated_static_method(project):
    result = project.run(
        """
        import logguard, sdk
        class Shop:
            @logguard.guard("revert")
            @staticmethod
            def connect():
                sdk.Client()
        Shop().connect()
        """
    )
    assert result.places == [("sdk", "root.level", 4)]


def test_many_coroutines_that_each_add_a_handler(project):
    result = project.run(
        """
        import asyncio, logguard, random
        random.seed(1)
        @logguard.guard("revert", quiet=True)
        async def connect():
            logging.root.addHandler(logging.StreamHandler())
            for _ in range(random.randrange(9)):
                await asyncio.sleep(0)
        async def configure(name):
            await asyncio.sleep(0)
            logging.root.addHandler(logging.NullHandler())
            logging.root.handlers[-1].name = name
        async def main():
            await asyncio.gather(configure("a"), *[connect() for _ in range(60)], configure("b"))
        asyncio.run(main())
        print([handler.name for handler in logging.root.handlers])
        """
    )
    assert result.out == "['a', 'b']\n"


def test_from_the_21st_block_the_hooks_stay_on_until_uninstall(project):
    result = project.run(
        """
        import logguard
        original = logging.Logger.addHandler
        left_on = []
        for number in range(1, 24):
            with logguard.guard("revert"):
                pass
            if logging.Logger.addHandler is not original:
                left_on.append(number)
        logging.root.setLevel(logging.DEBUG)
        logguard.uninstall()
        print(left_on, logging.root.level, logging.Logger.addHandler is original)
        """
    )
    assert result.out == "[21, 22, 23] 10 True\n"
    assert result.findings == []
