"""Each fix, followed to the letter, ends its problem and loses none of the user's records."""

import re
import shlex
from textwrap import dedent

import pytest
from test_doctor_problems import doctor, problems
from test_doctor_verdicts import STRUCTLOG

# A line to paste goes where FIX stands.
LOG = """
FIX
for level in 20, 40:
    log.log(level, f"mine-{level}")
"""
SHOP = "log = logging.getLogger('shop')\n"
SET_UP = "logging.basicConfig(level=20)\n"
FILE = "logging.basicConfig(level=20, filename='app.log', filemode='w')\n"
CONFIG = "import logging.config; logging.config.dictConfig({'version': 1})"
ADD_CONSOLE = "logging.getLogger({!r}).addHandler(logging.StreamHandler())"
CASES = {
    "ignored": ("ignored_basic_config", "logging.basicConfig()", f"import lib\n{SET_UP}"),
    "ignored after a call": ("ignored_basic_config", "def go(): logging.basicConfig()", f"import lib\nlib.go()\n{SET_UP}"),
    "overridden": ("overridden", "logging.root.setLevel(50)", f"{SET_UP}import lib"),
    "overridden in a call": ("overridden", "def go(): logging.root.setLevel(50)", f"{SET_UP}import lib\nlib.go()"),
    "changed": ("changed_on_import", "logging.disable(20)", f"{SET_UP}import lib"),
    "cut off": ("changed_on_import", "logging.getLogger('shop').propagate = False", f"log.setLevel(20)\n{SET_UP}import lib"),
    "doubled": ("duplicate", ADD_CONSOLE.format(""), f"{SET_UP}import lib"),
    "doubled below": ("duplicate", ADD_CONSOLE.format("lib:core"), f"{SET_UP}import lib\nlog = logging.getLogger('lib:core')"),
    "disabled": ("disabled_logger", CONFIG, f"{SET_UP}import lib"),
    "no handler": ("not_set_up", "", "log.setLevel(20)"),
    "a level for nothing": ("no_handler", "", "log.setLevel(20)\nlogging.getLogger('idle').setLevel(10)"),
    "no level": ("not_set_up", "", "logging.basicConfig()"),
    "nothing": ("not_set_up", "", ""),
}  # fmt: skip


def fix_of(text):
    """The line below the first problem's advice."""
    return re.search(r"^  fix: .*\n      (.*)", text, re.MULTILINE).group(1)


def follow(code, fix):
    """The program and the variables, with a fix applied."""
    if fix.startswith("LOGGUARD"):
        return code.replace("FIX", ""), dict(one.split("=") for one in shlex.split(fix))
    return code.replace("FIX", fix), {}


def remedy_of(text):
    """The variables that are offered beside it."""
    return re.search(r"`logguard diff`.*\n +(LOGGUARD.*)", text).group(1)


def assert_healed(project, code, variables):
    assert doctor(project, code, **variables).status == 0
    result = project.py("main.py", **variables)
    written = " ".join([result.out, result.err, *project.logs().get("app", [])])
    assert sorted(re.findall(r"mine-(\d+)", written)) == ["20", "40"]


@pytest.mark.parametrize("case", CASES)
def test_the_fix_is_a_line_of_your_own_and_works(project, case):
    kind, library, program = CASES[case]
    project.lib("lib", library)
    code = SHOP + program + LOG
    text = doctor(project, code.replace("FIX", "")).out
    assert f"\n{kind}: " in text
    assert_healed(project, code.replace("FIX", fix_of(text)), {})
    if library:
        assert_healed(project, *follow(code, remedy_of(text)))


def test_where_no_line_is_safe_the_fix_is_in_words(project):
    project.lib("lib", "logging.shutdown()")
    program, words = f"{FILE}import lib", "make the handler after the import of lib"
    code = SHOP + program + LOG
    text = doctor(project, code.replace("FIX", "")).out
    assert re.search(f"  fix: .*{words}.*\n  or have it undone", text)
    assert_healed(project, *follow(code, remedy_of(text)))


FLOODING = """
logging.basicConfig(level={})
def fetch(): logging.getLogger("lib.http").log({}, "GET /page")
"""


@pytest.mark.parametrize("own_level", ["log.setLevel(20)", ""])
def test_the_end_of_a_flood_keeps_your_own_lines(project, own_level):
    project.lib("lib", FLOODING.format(10, 10))
    code = f"import lib\nFIX\n{SHOP}{own_level}\nlib.fetch()\nlog.info('mine')"
    fix = fix_of(doctor(project, code.replace("FIX", "")).out)
    assert project.run(code.replace("FIX", fix)).err == "INFO:shop:mine\n"


def test_force_comes_with_a_level_where_a_library_has_set_one(project):
    project.lib("lib", "logging.basicConfig(level=40)")
    call = "logging.basicConfig(format='app: %(message)s')"
    code = f"import lib\n{call}\nlogging.warning('offline')"
    fix = fix_of(doctor(project, code).out)
    assert project.run(code.replace(call, fix)).err == "app: offline\n"


def test_captured_warnings_that_vanish_are_put_down_to_the_import(project):
    project.lib("lib", "logging.captureWarnings(True)")
    code = "import warnings, lib\nFIX\nwarnings.warn('old column')"
    text = doctor(project, code.replace("FIX", "")).out
    assert "changed_on_import: lib 1.0" in text
    assert "old column" in project.run(code.replace("FIX", fix_of(text))).err


@pytest.mark.parametrize(
    ("before", "after", "is_problem"),
    [(SET_UP, "", True), (SHOP, SET_UP, True), ("", SET_UP + SHOP, False)],
)
def test_after_a_reload_of_logging_the_import_is_the_only_cause(
    project, before, after, is_problem
):
    project.lib(
        "lib", "import importlib\nlogging.shutdown()\nimportlib.reload(logging)"
    )
    code = f"{before}import lib\n{after}logging.getLogger('shop').info('new')"
    expected = [("overridden", "root", ["__init__.py:4"])] * is_problem
    assert problems(project, code) == expected


@pytest.mark.parametrize(
    ("also", "kinds"), [("", ["not_set_up"]), ("or level == 20", [])]
)
def test_a_logger_class_with_its_own_is_enabled_for(project, also, kinds):
    code = f"""
        class Mine(logging.Logger):
            def isEnabledFor(self, level): return super().isEnabledFor(level) {also}
        logging.setLoggerClass(Mine)
        logging.basicConfig()
        logging.getLogger("app").info("perhaps lost")
        """
    assert [kind for kind, *_ in problems(project, code)] == kinds


def test_one_handler_on_a_parent_and_its_child_names_both(project):
    code = """
        to_file = logging.FileHandler("app.log")
        for name in "camera", "camera.lens":
            logging.getLogger(name).addHandler(to_file)
        logging.getLogger("camera.lens").error("frame lost")
        """
    text = doctor(project, code).out
    assert "since they go on to logger camera\n" in text
    assert fix_of(text) == "logging.getLogger('camera.lens').propagate = False"


@pytest.mark.parametrize("mode", [None, "warn", "defend", "revert"])
def test_a_quieting_is_no_problem_and_its_line_brings_the_calls_back(project, mode):
    project.lib("httpx")
    project.lib("lib", "log = logging.getLogger('httpx')\nlog.setLevel(30)")
    code = f"{SET_UP}import lib\nFIX\nlib.log.info('GET')\nlib.log.debug('bytes')"
    result = doctor(project, code.replace("FIX", ""), LOGGUARD=mode)
    assert (result.status, "it dropped 1 call," in result.out) == (0, True)
    fix = re.search("to bring them back: (.*)", result.out).group(1)
    assert project.run(code.replace("FIX", fix)).err == "INFO:httpx:GET\n"


def test_force_is_not_advised_where_it_would_take_your_own_handler(project):
    add = "logging.root.addHandler(logging.FileHandler('audit.log'))\n"
    text = doctor(project, add + SET_UP).out
    assert ("call it before that other line" in text, "force" in text) == (True, False)
    assert doctor(project, SET_UP + add).status == 0


def test_why_knows_that_a_call_came_before_any_set_up(project):
    project.write("main.py", f"{SHOP}log.info('early')\n{SET_UP}")
    answer = project.cli("why", "shop", "INFO", "--", project.python, "main.py").out
    assert "write this before main.py:3 runs" in answer


def test_a_set_up_that_ran_twice_is_not_told_to_clear_other_handlers(project):
    code = """
        logging.root.addHandler(logging.FileHandler("app.log"))
        for _ in "ab":
            logging.root.addHandler(logging.StreamHandler())
        """
    text = doctor(project, code).out
    assert ("run it once" in text, "clear()" in text) == (True, False)
    assert "would be written twice" in text


@pytest.mark.parametrize("words", [["doctor"], ["why", "shop", "INFO"]], ids=str)
def test_the_json_of_structlog_stays_json(project, words):
    code = f"{STRUCTLOG}FIX\nlog.info('placed')"
    project.write("main.py", code.replace("FIX", ""))
    text = project.cli(*words, "--", project.python, "main.py").out
    fix = re.search(
        r"^ +(logging\..*basicConfig.*|logging\.basicConfig.*)", text, re.MULTILINE
    )
    assert project.run(code.replace("FIX", fix.group(1))).err == '{"event": "placed"}\n'


@pytest.mark.parametrize("name", ["shop", "lib"])
def test_why_says_after_which_import_and_offers_revert(project, name):
    project.lib("lib", f"logging.getLogger({name!r}).setLevel(40)")
    project.lib("shop")
    code = f"{SET_UP}import lib\nFIX\nlogging.getLogger({name!r}).info('shown')"
    project.write("main.py", code.replace("FIX", ""))
    answer = project.cli("why", name, "INFO", "--", project.python, "main.py").out
    *_, advice, line, _, variables = answer.splitlines()
    assert advice == "  to show it, write this after the import of lib"
    for fix in variables, line:
        fixed, variables = follow(code, fix.strip())
        project.write("main.py", fixed)
        assert f"INFO:{name}:shown" in project.py("main.py", **variables).err


GENERATOR = """
import contextlib
def _quietly():
    logging.root.setLevel(50)
    yield
quietly = contextlib.contextmanager(_quietly)
"""


def test_a_function_that_is_called_by_another_name_is_not_suggested(project):
    project.lib("lib", GENERATOR)
    code = f"{SET_UP}import lib\nwith lib.quietly():\n    pass"
    text = doctor(project, code).out
    assert ("overridden: lib" in text, "LOGGUARD_CALLS" in text) == (True, False)


def test_but_the_function_that_uses_it_is(project):
    project.lib("lib", f"{GENERATOR}def fit():\n    with quietly():\n        pass")
    text = doctor(project, f"{SET_UP}import lib\nlib.fit()").out
    assert remedy_of(text) == 'LOGGUARD=revert LOGGUARD_CALLS="lib:fit"'


@pytest.mark.parametrize("start", ["", "logguard.install(quiet=True)"])
@pytest.mark.parametrize(
    ("offence", "named"),
    [
        ("logging.addLevelName(20, 'green')\nlogging.basicConfig()", "level_names"),
        ("logging.root.setLevel(10)", "root.level"),
    ],
)
def test_the_line_for_a_notebook_keeps_your_info_lines(project, start, offence, named):
    project.lib("lib", offence)
    cells = dedent(
        f"""
        sys.ps1 = ">>> "
        import logguard, re
        {start}
        logging.basicConfig(level=20)
        import lib
        answer = logguard.doctor()
        print(answer)
        exec(re.search("import logging;.*", answer).group())
        logging.debug("low")
        logging.info("mine")
        """
    )
    result = project.run(cells)
    assert result.err == "INFO:root:mine\n"
    assert re.search(f"not seen to be by you\n  {named}[,\n]", result.out)
