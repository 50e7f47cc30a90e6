"""Each fix, followed to the letter, ends its problem and loses none of the user's records."""

import re
import shlex
from textwrap import dedent

import pytest
from test_doctor_problems import doctor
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
OUT_AND_ERR = """
out, err = logging.StreamHandler(sys.stdout), logging.StreamHandler()
out.setLevel(20)
err.setLevel(40)
logging.root.setLevel(20)
"""
CASES = {
    "ignored": ("ignored_basic_config", "logging.basicConfig()", f"import lib\n{SET_UP}"),
    "ignored after a call": ("ignored_basic_config", "def go(): logging.basicConfig()", f"import lib\nlib.go()\n{SET_UP}"),
    "overridden": ("overridden", "logging.root.setLevel(50)", f"{SET_UP}import lib"),
    "overridden in a call": ("overridden", "def go(): logging.root.setLevel(50)", f"{SET_UP}import lib\nlib.go()"),
    "changed": ("changed_on_import", "logging.disable(20)", f"{SET_UP}import lib"),
    "closed": ("closed_handler", "logging.shutdown()", f"{FILE}import lib"),
    "disabled": ("disabled_logger", CONFIG, f"{SET_UP}import lib"),
    "a library's handler": ("duplicate", "logging.root.addHandler(logging.StreamHandler())", f"{SET_UP}import lib"),
    "stdout first": ("duplicate", "", f"{OUT_AND_ERR}logging.root.handlers = [out, err]"),
    "stderr first": ("duplicate", "", f"{OUT_AND_ERR}logging.root.handlers = [err, out]"),
    "the lower level below": ("duplicate", "", f"{OUT_AND_ERR}log.addHandler(out)\nlogging.root.addHandler(err)"),
    "the higher level below": ("duplicate", "", f"{OUT_AND_ERR}log.addHandler(err)\nlogging.root.addHandler(out)"),
    "the first has a filter": ("duplicate", "", f"{OUT_AND_ERR}err.setLevel(20)\nerr.addFilter(lambda r: r.levelno > 20)\nlogging.root.handlers = [out, err]"),
    "one that was asked for": ("duplicate", "def get_logger(): logging.getLogger('shop').addHandler(logging.StreamHandler())", f"{SET_UP}import lib\nlib.get_logger()"),
    "and another above": ("duplicate", "def get_logger(): logging.getLogger('shop').addHandler(logging.StreamHandler())", f"{SET_UP}logging.root.addHandler(logging.NullHandler())\nimport lib\nlib.get_logger()"),
    "no handler": ("not_set_up", "", "log.setLevel(20)"),
    "a level for nothing": ("no_handler", "", "log.setLevel(20)\nlogging.getLogger('idle').setLevel(10)"),
    "no level": ("not_set_up", "", "logging.basicConfig()"),
    "nothing": ("not_set_up", "", ""),
    "a missing field": ("failed_record", "", "logging.basicConfig(level=20, format='%(user)s %(message)s')"),
    "a skipped filter": ("skipped_filter", "", f"{SET_UP}logging.root.addFilter(lambda record: True)"),
}  # fmt: skip


def fix_of(text):
    """The line below the first problem's advice."""
    return re.search(r"^  fix: .*\n      (.*)", text, re.MULTILINE).group(1)


def follow(code, fix):
    """The program and the variables, with a fix applied."""
    if fix.startswith("LOGGUARD"):
        return code.replace("FIX", ""), dict(one.split("=") for one in shlex.split(fix))
    return code.replace("FIX", fix), {}


@pytest.mark.parametrize("case", CASES)
def test_the_fix_works(project, case):
    kind, library, program = CASES[case]
    project.lib("lib", library)
    code = SHOP + program + LOG
    text = doctor(project, code.replace("FIX", "")).out
    assert f"\n{kind}: " in text
    code, variables = follow(code, fix_of(text))
    assert doctor(project, code, **variables).status == 0
    result = project.py("main.py", **variables)
    written = " ".join([result.out, result.err, *project.logs().get("app", [])])
    assert sorted(re.findall(r"mine-(\d+)", written)) == ["20", "40"]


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
    *_, variables, advice, line = answer.splitlines()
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
    assert fix_of(text) == 'LOGGUARD=revert LOGGUARD_CALLS="lib:fit"'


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
