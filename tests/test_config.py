"""Arguments, the environment and [tool.logguard], as people type them."""

import os
import re

import pytest
from harness import OFFENCE

PROGRAM = "import noisy.part\nprint(logging.root.level)"
INSTALL = """
import logguard
logguard.install({})
import noisy.part
print(logging.root.level)
"""


@pytest.fixture(autouse=True)
def noisy(project):
    project.lib("noisy.part", OFFENCE)


def configure(project, table):
    return project.write("pyproject.toml", f"[tool.logguard]\n{table}")


@pytest.mark.parametrize(
    ("argument", "variable", "file", "level"),
    [
        ("'revert'", "warn", "warn", 30),
        ("", "revert", "warn", 30),
        ("", "warn", "revert", 10),
        ("", None, "REVERT", 30),
        ("", "", "revert", 30),
    ],
)
def test_precedence(project, argument, variable, file, level):
    configure(project, f"mode = '{file}'")
    result = project.run(INSTALL.format(argument), variable)
    assert (result.out, len(result.findings)) == (f"{level}\n", 1)


def test_a_mode_in_the_file_starts_nothing(project):
    configure(project, "mode = 'strict'")
    assert project.run(PROGRAM).out == "10\n"


def test_lists_add_up(project):
    for name in "abcd":
        project.lib(name, "logging.root.addHandler(logging.NullHandler())")
    configure(project, "allow = ['a']")
    result = project.run(
        """
        import logguard
        logguard.install(allow=["b"])
        import a, b, c, d
        """,
        LOGGUARD_ALLOW="c",
    )
    assert [finding.module for finding in result.findings] == ["d"]


@pytest.mark.parametrize(
    ("entry", "allowed"),
    [
        ("noisy", True),
        (" other , noisy.part : Root.Level ,, ", True),
        ("no*", True),
        ("*:root.level", True),
        ("nois", False),
        ("noisy.other", False),
        ("noisy:root.handlers", False),
    ],
)
def test_allow(project, entry, allowed):
    result = project.run(PROGRAM, "revert", LOGGUARD_ALLOW=entry)
    assert (result.out, len(result.findings)) == (
        ("10\n", 0) if allowed else ("30\n", 1)
    )


@pytest.mark.parametrize(
    "table", ["allow = 'noisy'", "first-party = ['noisy',]", "first_party = 'a, noisy'"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_file_as_saved_on_windows_and_found_from_a_subfolder(
    project, table, encoding
):
    (project.app / "pyproject.toml").write_bytes(
        f"[tool.logguard]\r\n{table}\r\n".encode(encoding)
    )
    (project.app / "deep").mkdir()
    result = project.run(PROGRAM, "strict", cwd=project.app / "deep")
    assert (result.out, result.err) == ("10\n", "")


def test_a_file_that_is_not_utf_8_gets_one_line(project):
    (project.app / "pyproject.toml").write_text("[tool.logguard]", "utf-16")
    first, *_ = project.run(PROGRAM, "warn").err.splitlines()
    assert "pyproject.toml: cannot be read: save it as UTF-8" in first


def test_the_file_is_the_one_where_the_process_started(project):
    configure(project, "allow = ['noisy']")
    assert project.run(f"os.chdir(os.sep)\n{PROGRAM}", "strict").out == "10\n"


def test_a_folder_is_relative_to_the_file_that_names_it(project):
    configure(project, "third-party = ['plugins']")
    project.write("plugins/one.py", OFFENCE)
    result = project.run(
        "sys.path.append(os.getcwd())\nimport one",
        "revert",
        cwd=project.app / "plugins",
    )
    assert result.places == [("one", "root.level", 2)]


@pytest.mark.skipif(os.name == "nt", reason="a folder in use cannot be removed")
@pytest.mark.parametrize("program", [PROGRAM, INSTALL.format("")])
def test_a_working_directory_that_is_gone(project, program):
    main = project.write("main.py", program)
    command = 'mkdir gone && cd gone && rmdir ../gone && exec "$0" "$1"'
    result = project.call("sh", "-c", command, project.python, main, LOGGUARD="revert")
    assert (result.out, result.err.count("logguard:")) == ("30\n", 1)


def test_the_suggested_entries_work_when_pasted(project):
    project.lib("noisy.part", "logging.basicConfig(level=10)")
    variable = re.search(
        r'LOGGUARD_ALLOW="(.*)"', project.run(PROGRAM, "revert").err
    ).group(1)
    assert project.run(PROGRAM, "strict", LOGGUARD_ALLOW=variable).out == "10\n"
    configure(project, "")
    configure(
        project, f"allow = [{project.run(PROGRAM, 'revert').err.splitlines()[-1]}]"
    )
    assert project.run(PROGRAM, "strict").out == "10\n"


MISTAKES = [  # in the file, in the environment, and what the error says
    ("mode = 'loud'", {}, ["pyproject.toml", "'loud'", "warn, revert, strict"]),
    ("mode = 3", {}, ["pyproject.toml", "warn, revert, strict"]),
    ("alow = []", {}, ["pyproject.toml", "alow", "allow, first-party, third-party"]),
    ("allow = [1]", {}, ["pyproject.toml", "allow", "list of"]),
    ("allow = ['a:level']", {}, ["pyproject.toml", "'level'", "root.level"]),
    ("quiet = 'maybe'", {}, ["pyproject.toml", "true or false"]),
    ("allow = [", {}, ["pyproject.toml", "at end of document"]),
    ("", {"LOGGUARD": "loud"}, ["LOGGUARD", "'loud'", "warn, revert, strict"]),
    ("", {"LOGGUARD_CALLS": "sdk.connect"}, ["LOGGUARD_CALLS", "pkg.mod:function"]),
    ("watch = 'logbook'", {}, ["pyproject.toml", "watch", "loguru or structlog"]),
    ("protect = ['a:b']", {}, ["pyproject.toml", "protect", "a library's logger"]),
    ("", {"LOGGUARD_ALLOW": "a:level"}, ["LOGGUARD_ALLOW", "root.level"]),
]


@pytest.mark.parametrize(("table", "variables", "words"), MISTAKES)
def test_a_mistake_is_named_by_every_way_in(project, table, variables, words):
    configure(project, table)
    project.write("main.py", PROGRAM)
    started = project.py("main.py", **{"LOGGUARD": "revert", **variables})
    assert (started.status, started.out) == (0, "10\n")
    mode = "warn" if "LOGGUARD" in variables else "defend"
    assert started.err.splitlines()[0].endswith(f"the mode is {mode}")
    installed = project.py("-c", "import logguard\nlogguard.install()", **variables)
    assert installed.err.splitlines()[-1].startswith("ValueError: ")
    tested = project.py("-m", "pytest", **{"LOGGUARD": "warn", **variables})
    assert tested.status == 4
    for text in started.err.splitlines()[0], installed.err.splitlines()[-1], tested.err:
        assert all(word in text for word in words), text


def test_with_no_mode_pytest_minds_only_a_mistake_in_the_table(project):
    project.write("test_it.py", "def test_one(): pass")
    assert project.py("-m", "pytest", LOGGUARD_ALLOW="a:level").status == 0
    configure(project, "quiet = 'maybe'")
    assert project.py("-m", "pytest").status == 4


@pytest.mark.parametrize(
    "data",
    [b"[project]\nname = {{ template }}\n", b"name = '\xe9'\n", b"a = " + b"[" * 5000],
    ids=["a template", "not UTF-8", "too deep"],
)
def test_a_broken_file_that_does_not_mention_logguard_is_not_ours(project, data):
    (project.root / "pyproject.toml").write_bytes(data)
    project.write("pytest.ini", "[pytest]")
    project.write("test_it.py", "def test_one(): pass")
    for flags in [], ["--logguard=strict"]:
        assert project.py("-m", "pytest", "-c", "pytest.ini", *flags).status == 0
    for start in "", "import logguard\nlogguard.install()\n":
        result = project.run(start + PROGRAM, "revert")
        assert (result.out, "pyproject.toml:" in result.err) == ("30\n", False)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("'loud'", "(mode=...): 'loud' is not valid; use warn, revert, strict"),
        ("allow=3", "(allow=...): 3 is not valid"),
        ("first_party=['a:root.level']", "(first_party=...)"),
        ("on_finding=1", "(on_finding=...)"),
    ],
)
@pytest.mark.parametrize("function", ["install", "guard"])
def test_a_bad_argument(project, function, arguments, words):
    result = project.run(f"import logguard\nlogguard.{function}({arguments})", status=1)
    assert f"ValueError: {function}{words}" in result.err


@pytest.mark.parametrize(
    "start", ["", "import logguard\nlogguard.install(allow='a:disable')"]
)
def test_checking_the_name_of_a_setting_may_be_what_first_imports_logging(
    project, start
):
    result = project.py(
        "-c",
        f"{start}\nimport noisy.part",
        LOGGUARD="revert",
        LOGGUARD_ALLOW="b:disable" * (not start),
    )
    assert result.err.startswith("logguard: noisy 1.0")


@pytest.mark.parametrize(
    "name", ["Scikit.Learn", "scikit_learn", "SCIKIT-learn:root.level"]
)
def test_a_name_may_be_that_of_a_distribution(project, name):
    project.lib("sklearn", OFFENCE, distribution="scikit-learn")
    result = project.run("import sklearn, noisy.part", "warn", LOGGUARD_ALLOW=name)
    assert result.findings == []  # noisy sets the same level
    assert project.run(
        "import noisy.part, sklearn", "revert", LOGGUARD_ALLOW=name
    ).places == [("noisy.part", "root.level", 2)]


def test_allow_can_name_one_logger_and_the_report_suggests_that(project):
    project.lib("httpx")
    project.lib("lib", "logging.getLogger('httpx').setLevel(40)")
    entry = re.search(r'ALLOW="(.*)"', project.run("import lib", "warn").err).group(1)
    assert entry == "lib:logger.level:httpx"
    project.lib(
        "lib",
        """
        for name in "httpx", "asyncio":
            logging.getLogger(name).setLevel(40)
        """,
    )
    result = project.run("import lib", "warn", LOGGUARD_ALLOW=entry)
    assert [finding.target for finding in result.findings] == ["asyncio"]


@pytest.mark.parametrize(
    ("git", "level"), [(".git/HEAD", 10), ("service/.git/HEAD", 30)]
)
def test_the_search_for_a_table_goes_upward_as_far_as_git(project, git, level):
    configure(project, "allow = ['noisy']")
    project.write("service/pyproject.toml", "[project]\nname = 'service'")
    project.write(git)
    assert (
        project.run(PROGRAM, "revert", cwd=project.app / "service").out == f"{level}\n"
    )


def test_the_advice_names_the_file_that_has_the_table(project):
    configure(project, "")
    project.write("service/pyproject.toml")
    report = project.run(PROGRAM, "revert", cwd=project.app / "service").err
    assert f"[tool.logguard] in {os.path.join('..', 'pyproject.toml')}:" in report


SLIPS = [
    ("alow = ['x']", {}),
    ("quiet = 'perhaps'", {}),
    ("mode = 'loud'", {}),
    ("allow = [", {}),
    ("[tool.logging-guard]", {}),
    ("allow = ['other', 3, 'other:no.such']", {}),
    ("", {"LOGGUARD_ALLOW": "other:no.such"}),
    ("", {"LOGGUARD_DEBUG": "perhaps"}),
]


@pytest.mark.parametrize(("settings", "variables"), SLIPS)
def test_a_bad_setting_opens_no_gate(project, settings, variables):
    project.lib("offender", "logging.root.setLevel(10)")
    project.write("pyproject.toml", f"[tool.logguard]\n{settings}")
    strict = project.run("import offender", "strict", status=1, **variables)
    assert "skipped, and the mode is strict" in strict.err
    assert "LoggingMutationError" in strict.err

    program = """
        import offender
        print(logging.root.level)
        logging.root.setLevel(20)
        del sys.modules["offender"]
        import offender
        print(logging.root.level)
        """
    for mode in "revert", "defend":
        result = project.run(program, mode, **variables)
        assert "skipped, and the mode is defend" in result.err
        assert result.out == "10\n20\n"


def test_the_entries_beside_a_bad_one_still_count(project):
    project.lib("offender", "logging.root.setLevel(10)")
    result = project.run("import offender", "strict", LOGGUARD_ALLOW="x:y,offender")
    assert (len(result.err.splitlines()), result.findings) == (1, [])


@pytest.mark.parametrize("name", ["logging-guard", '"logging-guard"', "logging_guard"])
def test_the_table_may_have_the_distributions_name(project, name):
    project.lib("offender", "logging.root.setLevel(10)")
    project.write("test_it.py", "def test_it(): import offender")
    project.write("pyproject.toml", f"[tool.{name}]\nmode = 'strict'")
    result = project.py("-m", "pytest")
    assert result.status == 1
    assert "under [tool.{}] in".format(name.strip('"')) in result.out
