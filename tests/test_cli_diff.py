"""`logguard diff`."""

import os

import pytest
from harness import OFFENCE

LOG = "logging.getLogger('shop').info('placed')"


def diff(project, code, *options, **variables):
    project.write("main.py", code)
    return project.cli("diff", *options, "--", project.python, "main.py", **variables)


def changes(project, code, *options, **variables):
    result = diff(project, code, "--json", *options, **variables)
    assert result.status == bool(result.json["changes"])
    return [
        (one["change"], *([os.path.basename(place) for place in one[key]] for key in ("before", "after")))
        for one in result.json["changes"]
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("library", "program", "expected"),
    [
        ("logging.basicConfig(level=20)", "import lib", ("lost", ["console"], [])),
        ("logging.basicConfig()", "import lib\nlogging.basicConfig(level=20)", ("gained", [], ["console"])),
        ("logging.basicConfig(level=20)", "import lib\nlogging.basicConfig(level=20)", ("other", ["console"], ["console"])),
        ("logging.basicConfig(level=20)", "import lib\nlogging.basicConfig(level=20, filename='app.log')", ("lost", ["console"], ["app.log"])),
        ("logging.root.addHandler(logging.StreamHandler())", "logging.basicConfig(level=20)\nimport lib", ("other", ["console"] * 2, ["console"])),
        ("logging.root.addHandler(type('Cloud', (logging.Handler,), {'emit': print})())", "logging.basicConfig(level=20)\nimport lib", ("lost", ["Cloud()", "console"], ["console"])),
    ],
)  # fmt: skip
def test_each_kind_of_change(project, library, program, expected):
    project.lib("lib", library)
    assert changes(project, f"{program}\n{LOG}") == [expected]


def test_the_whole_answer(project):
    project.lib(
        "lib",
        "logging.basicConfig(level=20)\nlogging.getLogger('__main__').setLevel(50)",
    )
    code = f"""
        import lib
        logging.getLogger(__name__).error("slow")
        {LOG}
        {LOG}
        if logging.root.handlers:
            logging.warning("only unguarded")
        """
    result = diff(project, code)
    assert result.out.splitlines() == [
        "logguard: under revert, 4 log lines would go elsewhere",
        "  the command ran twice; 4 lines of code could be compared",
        "  1 of those made no record when guarded, and count as lost; such a line may simply not have run",
        "  formats, and the number of records, are not compared",
        "",
        "Lost",
        "  root, WARNING: console -> nowhere",
        "    at main.py:7",
        "  shop, INFO: console -> nowhere",
        "    at main.py:4, main.py:5",
        "",
        "Gained",
        "  __main__, ERROR: nowhere -> console",
        "    at main.py:3",
    ]
    first = diff(project, code, "--json").json["changes"][0]
    assert (first["logger"], first["level"], first["line"]) == ("root", 30, 7)
    assert first["file"] == str(project.app / "main.py")


def test_where_only_the_handler_differs_it_names_both(project):
    project.lib("lib", "logging.basicConfig(level=20)")
    result = diff(project, f"import lib\nlogging.basicConfig(level=20)\n{LOG}")
    assert result.out.splitlines()[-3:] == [
        "  shop, INFO: console -> console",
        "    at main.py:4",
        "    handlers added at lib/__init__.py:2 -> main.py:3",
    ]


def test_where_no_handler_is_left_it_names_the_fallback(project):
    project.lib("lib", "logging.basicConfig()")
    result = diff(project, "import lib\nlogging.getLogger('shop').error('failed')")
    assert result.out.endswith("-> none, so Python's fallback to stderr\n")


def test_the_number_of_records_does_not_matter_and_stdin_is_empty(project):
    code = f"""
        logging.basicConfig(level=20)
        assert sys.stdin.read() == ""
        for _ in os.environ.get("LOGGUARD") or "-":
            {LOG}
        """
    assert changes(project, code, stdin="typed") == []


@pytest.mark.parametrize(
    ("options", "variables", "is_lost"),
    [
        ([], {"LOGGUARD": "defend"}, False),
        ([], {"LOGGUARD": "off"}, True),
        (["--mode", "revert"], {"LOGGUARD": "defend"}, True),
        ([], {"LOGGUARD_ALLOW": "lib"}, False),
    ],
)
def test_the_mode_and_the_other_settings(project, options, variables, is_lost):
    project.lib("lib", "logging.basicConfig(level=20)")
    assert len(changes(project, f"import lib\n{LOG}", *options, **variables)) == is_lost


def test_a_line_that_logs_before_and_after_the_set_up(project):
    project.lib("lib", "logging.basicConfig(level=20)")
    code = f"""
        import lib
        def log():
            {LOG}
        log()
        logging.basicConfig(level=20, filename="app.log", force=True)
        log()
        """
    assert changes(project, code) == [("lost", ["console"], [])]


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["--mode", "off"], "", "would guard nothing"),
        (["--mode", "loud"], "", "--mode: 'loud' is not valid"),
    ],
)  # fmt: skip
def test_it_says_when_it_could_not_compare(project, options, code, words):
    project.lib("lib", OFFENCE)
    result = diff(project, code, *options)
    assert (result.status, result.out, words in result.err) == (2, "", True)


SHOWN = "logging.basicConfig(level=20)\n" + LOG


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (f"import lib\n{SHOWN}\nassert logging.root.manager.disable", "one run failed"),
        (f"{SHOWN}\n1 / 0", "both runs failed"),
        ("import lib", "no line of code logged in both runs"),
    ],
)
def test_it_prints_what_it_compared_and_gives_no_verdict(project, code, words):
    project.lib("lib", "logging.disable(5)")
    result = diff(project, code)
    assert (result.status, words in result.err.splitlines()[-1]) == (2, True)
    assert result.out.startswith("logguard: under revert, no verdict; as far as")


def test_pytest_gets_no_verdict_but_a_program_that_imports_it_does(project):
    project.write("test_it.py", "def test_it(): logging.getLogger('shop').error('up')")
    result = project.cli("diff", "--", project.python, "-m", "pytest")
    assert (result.status, "pytest's own handlers hide" in result.err) == (2, True)
    assert changes(project, f"import pytest\n{SHOWN}") == []


@pytest.mark.parametrize(
    "call",
    [
        "if logging.root.isEnabledFor(20): logging.getLogger('shop').info('up')",
        "import warnings; warnings.warn('old')",
    ],
)
def test_a_line_that_makes_no_record_when_guarded_is_lost(project, call):
    library = "logging.basicConfig(level=20, filename='lib.log')"
    project.lib("lib", f"{library}\nlogging.captureWarnings(True)")
    assert changes(project, f"import lib\n{call}") == [("lost", ["lib.log"], [])]


def test_a_program_that_installs_its_own_guard_has_it_in_both_runs(project):
    project.lib("lib", "logging.basicConfig(level=20)")
    project.write("pyproject.toml", "[tool.logguard]\nmode = 'revert'")
    assert (
        changes(project, f"import logguard\nlogguard.install()\nimport lib\n{LOG}")
        == []
    )
