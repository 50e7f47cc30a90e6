"""Who is blamed for a change: a library, or the application."""

import pytest


def test_each_change_goes_to_the_innermost_module(project):
    project.lib("inner", "logging.logThreads = False")
    project.lib("innocent")
    project.lib(
        "outer",
        """
        logging.raiseExceptions = 0
        import innocent, inner
        logging.logProcesses = 0
        """,
    )
    found = [(f.module, f.target) for f in project.run("import outer", "warn").findings]
    assert sorted(found) == [
        ("inner", "logThreads"),
        ("outer", "logProcesses"),
        ("outer", "raiseExceptions"),
    ]


def test_what_a_handler_does_with_a_record_is_not_blamed_on_whoever_logged(project):
    project.lib(
        "handlers",
        """
        class PerLogger(logging.FileHandler):
            def emit(self, record):
                self.close()
                self.baseFilename = os.path.abspath(f"{record.name}.log")
                self.setFormatter(logging.Formatter())
                super().emit(record)
        """,
    )
    project.lib("lib", "logging.getLogger('lib').error('during')")
    program = """
        import handlers
        logging.root.addHandler(handlers.PerLogger("root.log"))
        logging.error("before")
        import lib
        """
    assert project.run(program, "strict").findings == []
    assert project.logs() == {"root": ["before"], "lib": ["during"]}


@pytest.mark.parametrize(
    "callback",
    [
        "logging.basicConfig()",
        "logging.root.addHandler(logging.NullHandler())",
        "logging.root.handlers or logging.basicConfig()",
        "import other",
    ],
)
@pytest.mark.parametrize(
    "clear",
    ["logging.root.handlers.clear()", "del logging.root.handlers[:]", "tool.reset()"],
)
def test_handlers_cleared_just_before_a_callback_get_a_note(project, clear, callback):
    project.lib("other")
    project.lib(
        "lib.tool",
        """
        def reset():
            logging.getLogger().handlers.clear()
        """,
    )
    project.lib(
        "lib",
        f"""
        import __main__
        from . import tool
        {clear}
        __main__.set_up()
        """,
    )
    result = project.run(
        f"""
        logging.basicConfig(filename="app.log", format="%(message)s")
        def set_up():
            {callback}
        import lib
        logging.error("after")
        """,
        "revert",
    )
    assert (result.findings, project.logs()) == ([], {"app": []})
    assert result.err.count("logguard:") == 1
    assert "either lib did that, or your __main__.set_up()" in result.err
    assert "lib was at  lib/__init__.py:5" in result.err
    assert "you were at  main.py:4" in result.err


@pytest.mark.parametrize(
    ("set_up", "variables"),
    [("", {}), ("logging.basicConfig()", {"LOGGUARD_ALLOW": "lib"})],
    ids=["the handler is the library's", "allowed"],
)
def test_that_note_is_only_for_a_handler_that_the_application_added(
    project, set_up, variables
):
    project.lib(
        "lib",
        """
        import __main__
        logging.basicConfig()
        logging.root.handlers.clear()
        __main__.later()
        """,
    )
    program = f"""
        {set_up}
        def later():
            logging.basicConfig()
        import lib
        """
    assert "taken off" not in project.run(program, "revert", **variables).err


@pytest.mark.parametrize(
    "clear", ["logging.root.handlers.clear()", "reset()", "logs.reset()"]
)
@pytest.mark.parametrize("start", ["import lib.loading", "lib.start()"])
def test_handlers_that_the_callback_itself_clears_stay_off(project, clear, start):
    project.lib("lib.loading", "import lib\nlib.start()")
    project.lib(
        "lib",
        """
        import __main__
        def start():
            seen = []
            seen.extend(logging.root.handlers)
            __main__.set_up()
        """,
    )
    result = project.run(
        f"""
        logging.basicConfig(filename="old.log")
        def reset():
            logging.root.handlers.clear()
        class Logs:
            def reset(self):
                logging.root.handlers.clear()
        logs = Logs()
        def set_up():
            {clear}
            logging.basicConfig(filename="new.log", format="%(message)s")
        import lib
        {start}
        logging.error("after")
        """,
        "strict",
        LOGGUARD_CALLS="lib:start" if start == "lib.start()" else None,
    )
    assert (result.findings, project.logs()) == ([], {"old": [], "new": ["after"]})


def test_a_callback_that_clears_root_and_sets_up_another_logger(project):
    project.lib("lib", "import __main__\n__main__.set_up()")
    result = project.run(
        """
        logging.basicConfig()
        def set_up():
            logging.root.handlers.clear()
            logging.getLogger("myapp").setLevel(10)
        import lib
        print(logging.root.handlers)
        """,
        "strict",
    )
    assert result.out == "[]\n"


def test_a_handler_that_a_callback_made_belongs_to_the_application(project):
    project.lib(
        "lib",
        """
        import __main__
        __main__.set_up()
        logging.basicConfig(force=True)
        """,
    )
    project.run(
        """
        def set_up():
            logging.basicConfig(filename="app.log", filemode="w", format="%(message)s")
        import lib
        logging.error("after")
        """,
        "revert",
    )
    assert project.logs() == {"app": ["after"]}
