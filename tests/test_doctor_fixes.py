"""What `doctor` puts first, and that one paste of its lines heals the program."""

import re
from textwrap import dedent

import pytest
from test_doctor_problems import doctor, problems

CONSOLE = "logging.basicConfig(level=20, format='app: %(message)s')"
BOTH = "logging.basicConfig(level=20, format='app: %(message)s', handlers=[logging.StreamHandler(), logging.FileHandler('app.log', 'w')])"
TO_FILE = "logging.basicConfig(level=20, format='app: %(message)s', filename='app.log', filemode='w')"
OWN_CONSOLE = (
    "log = logging.getLogger('lib')\nlog.addHandler(logging.StreamHandler())\n"
)


def lines_in(text):
    """Each line of Python that follows a fix."""
    return re.findall(r"^ +(?:fix:|or send) .*\n +(?!LOGGUARD)(.*(?:logging|loguru)\..*)", text, re.MULTILINE)  # fmt: skip


def healed(project, code, **variables):
    """The console and the file, with doctor's lines in the place of FIX."""
    code = dedent(code)
    lines = lines_in(doctor(project, code.replace("FIX", "pass"), **variables).out)
    assert lines
    code = code.replace("FIX", "\n".join(lines))
    again = doctor(project, code, **variables)
    assert (again.status, lines_in(again.out)) == (0, []), again
    (project.app / "app.log").write_text("")
    result = project.py("main.py", **variables)
    return (result.out + result.err).splitlines(), (project.app / "app.log").read_text().splitlines()  # fmt: skip


# A library forces its set-up over yours.

FORCE = "logging.basicConfig(level=0, format='lib: %(message)s', force=True)"


@pytest.mark.parametrize("step", ["import lib", "import sdk; sdk.connect()"])
@pytest.mark.parametrize(
    "set_up",
    [CONSOLE, "level = 20\nlogging.basicConfig(\n    level=level,  # (sic)\n    format='app: %(message)s',\n)"],
)  # fmt: skip
def test_your_call_is_given_with_force(project, step, set_up):
    project.lib("lib", FORCE)
    project.lib("sdk", f"def connect(): {FORCE}")
    code = f"{set_up}\n{step}\nFIX\nlogging.debug('low')\nlogging.info('indexed')"
    assert [kind for kind, *_ in problems(project, code.replace("FIX", ""))] == ["overridden"]  # fmt: skip
    assert healed(project, code) == (["app: indexed"], [])


@pytest.mark.parametrize(("set_up", "console"), [(TO_FILE, 0), (BOTH, 2)])
def test_the_repeated_call_does_not_empty_your_file(project, set_up, console):
    project.lib("lib", FORCE)
    code = f"{set_up}\nlogging.info('one')\nimport lib\nFIX\nlogging.info('two')"
    lines = ["app: one", "app: two"]
    assert healed(project, code) == (lines[:console], lines)


@pytest.mark.parametrize(
    "code",
    [
        "def set_up(name): logging.basicConfig(filename=name)\nset_up('a.log')\nimport lib",
        "name = 'a.log'\nlogging.basicConfig(filename=name)\nimport work",
        "file = logging.FileHandler('a.log', 'w')\nlogging.basicConfig(handlers=[file])\nimport lib",
        "logging.basicConfig(**{'force': True})\nimport lib",
    ],
    ids=["a local", "another module", "a closed handler", "**options"],
)
def test_a_call_that_is_not_safe_to_repeat_is_to_be_moved(project, code):
    project.lib("lib", "logging.basicConfig(force=True)")
    project.lib("sdk", "def connect(): logging.basicConfig(force=True)")
    project.write("work.py", "import sdk\nsdk.connect()")
    text = doctor(project, code).out
    assert re.search("fix: move your set-up to .* force=True", text)
    assert lines_in(text) == []


def test_a_log_call_that_set_root_up_is_explained(project):
    code = f"logging.error('early')\n{CONSOLE}\nFIX\nlogging.info('late')"
    text = doctor(project, code.replace("FIX", "")).out
    assert "logging.error() calls basicConfig()" in text
    fixed = code.replace(CONSOLE, "").replace("FIX", *lines_in(text))
    assert project.run(fixed).err == "ERROR:root:early\napp: late\n"


RAISE = "for each in logging.root.handlers: each.setLevel(logging.WARNING)"


@pytest.mark.parametrize(
    ("step", "kind"), [("import sdk; sdk.load()", "overridden"), ("import lib", "changed_on_import")]
)  # fmt: skip
def test_a_handler_whose_default_level_is_raised(project, step, kind):
    project.lib("lib", RAISE)
    project.lib("sdk", f"def load():\n    {RAISE}")
    code = f"{BOTH}\n{step}\nFIX\nlogging.info('after')"
    assert {found for found, *_ in problems(project, code.replace("FIX", ""))} == {kind}
    assert healed(project, code) == (["app: after"], ["app: after"])


# Duplicates.

BOT = "log = logging.getLogger('bot')\nlog.setLevel(20)\nlog.addHandler(logging.StreamHandler())"
DUPLICATES = {
    "an import's root handler": ("logging.basicConfig()", f"import lib\n{BOT}", ["sent"], []),
    "a log call's root handler": ("", f"logging.debug('')\n{BOT}", ["sent"], []),
    "a file and the console": ("", f"{BOTH}\n{BOT}\nlog.addHandler(logging.FileHandler('app.log'))", ["sent"], ["sent"]),
    "a library's console": (OWN_CONSOLE, f"{CONSOLE}\nfrom lib import log", ["sent"], []),
    "and your file too": (OWN_CONSOLE, f"{BOTH}\nfrom lib import log", ["app: sent"], ["app: sent"]),
    "one of its two handlers": (f"{OWN_CONSOLE}log.addHandler(logging.FileHandler('lib.log'))", f"{BOTH}\nfrom lib import log", ["app: sent"], ["app: sent"]),
    "a second console on root": ("logging.root.addHandler(logging.StreamHandler())", f"{CONSOLE}\nimport lib\nlog = logging.root", ["app: sent"], []),
    "the library's came first": ("logging.basicConfig(level=20)", "import lib\nlog = logging.root\nlog.addHandler(logging.StreamHandler())", ["sent"], []),
}  # fmt: skip


@pytest.mark.parametrize("case", DUPLICATES)
def test_one_line_ends_a_duplicate_and_loses_nothing(project, case):
    library, program, *expected = DUPLICATES[case]
    project.lib("lib", library)
    code = f"{program}\nFIX\nlog.info('sent')"
    text = doctor(project, code.replace("FIX", "")).out
    line = lines_in(text)[0]
    assert "duplicate: " not in doctor(project, code.replace("FIX", line)).out
    (project.app / "app.log").write_text("")
    console = project.run(code.replace("FIX", line)).err.splitlines()
    assert [console, (project.app / "app.log").read_text().splitlines()] == expected


def test_one_paste_serves_all_the_loggers_that_an_import_doubles(project):
    project.lib("lib", "logging.basicConfig()")
    loggers = [BOT.replace("bot", name) for name in "abcde"]
    log = "for name in 'abcde': logging.getLogger(name).info(name)"
    code = "\n".join(["import lib", *loggers, "FIX", log])
    line = lines_in(doctor(project, code.replace("FIX", "")).out)[0]
    assert project.run(code.replace("FIX", line)).err.split() == [*"abcde"]


def test_the_line_serves_a_handler_that_comes_later_too(project):
    project.lib("lib", OWN_CONSOLE)
    later = "logging.root.addHandler(logging.FileHandler('app.log'))"
    code = f"{CONSOLE}\nfrom lib import log\nFIX\nlog.info('one')\n{later}\nlog.info('two')"
    assert healed(project, code) == (["app: one", "app: two"], ["two"])


def test_every_place_is_named(project):
    _, program, *_ = DUPLICATES["a file and the console"]
    text = doctor(project, f"{program}\nlog.info('sent')").out
    assert re.search("are written twice to the console and .*app.log", text)
    assert text.startswith("logguard: 1 problem")


@pytest.mark.parametrize(
    "more",
    [
        "log.handlers[0].addFilter(bool)",
        "log.handlers[0].setFormatter(type('Own', (logging.Formatter,), {})())",
        "logging.root.handlers[0].setLevel(20); log.setLevel(10)",
    ],
)
def test_no_line_takes_off_a_handler_that_masks_or_writes_more(project, more):
    project.lib("lib", OWN_CONSOLE)
    text = doctor(project, f"{BOTH}\nfrom lib import log\n{more}\nlog.info('sent')").out
    assert ("duplicate: " in text, lines_in(text)) == (True, [])


def test_a_handler_for_each_client(project):
    project.lib(
        "lib",
        """
        log = logging.getLogger("lib")
        class Client:
            def __init__(self):
                log.addHandler(logging.StreamHandler())
                log.setLevel(logging.INFO)
            def sync(self): log.info("synced")
        """,
    )
    text = doctor(project, "import lib\nfor _ in range(3): lib.Client().sync()").out
    assert text.startswith("logguard: 1 problem")
    assert "are written 3 times to the console" in text
    assert "call it once and share the result" in text
    assert "LOGGUARD" not in text


def test_revert_is_not_offered_where_the_records_need_the_librarys_level(project):
    project.lib("lib", "logging.basicConfig(level=20)")
    code = f"import lib\n{BOT}\nlog.info('sent')"
    assert "LOGGUARD=revert" in doctor(project, code).out
    text = doctor(project, code.replace("log.setLevel(20)", "")).out
    assert ("duplicate: " in text, "LOGGUARD" in text) == (True, False)


@pytest.mark.parametrize("more", ["", "logging.getLogger('lib').setLevel(40)"])
def test_a_librarys_silent_logger_is_no_problem(project, more):
    project.lib("lib", OWN_CONSOLE)
    assert (
        problems(project, f"import lib\n{CONSOLE}\n{more}\nlogging.info('done')") == []
    )


LOGURU = "from loguru import logger\n{}\nFIX\nlogger.info('epoch')"


def test_a_sink_beside_logurus_default(project):
    code = LOGURU.format("logger.add(sys.stdout, format='{message}')")
    assert problems(project, code.replace("FIX", "")) == [("duplicate", "loguru", ["main.py:3"])]  # fmt: skip
    assert healed(project, code) == (["epoch"], [])


@pytest.mark.parametrize(
    "sink",
    [
        "logger.add('app.log')",
        "logger.remove(); logger.add(sys.stdout)",
        "logger.add(sys.stdout, filter='other')",
    ],
)
def test_other_sinks_are_no_duplicate(project, sink):
    assert problems(project, LOGURU.format(sink).replace("FIX", "")) == []


# Libraries that never reach your handlers.

APART = """
log = logging.getLogger(__name__)
log.addHandler(logging.StreamHandler())
log.propagate = False
def work(times=1):
    for _ in range(times):
        log.getChild("part").debug("low")
        log.getChild("part").warning(__name__)
"""


def test_those_that_logged_are_all_listed_and_the_silent_are_counted(project):
    names = [f"lib{number}" for number in range(9)]
    for name in names:
        project.lib(name, APART)
    work = [f"lib{number}.work({number})" for number in range(2, 9)]
    code = "\n".join([TO_FILE, f"import {', '.join(names)}", *work])
    result = doctor(project, code)
    listed = re.findall(r"^  (lib\d), (\d) records, cut off", result.out, re.MULTILINE)
    assert listed == [(f"lib{number}", str(number)) for number in range(8, 1, -1)]
    assert "2 libraries that logged nothing" in result.out
    assert result.status == 0
    as_json = doctor(project, code, "--json").json["cut_off"]
    assert [one["records"] for one in as_json] == [8, 7, 6, 5, 4, 3, 2, 0, 0]


@pytest.mark.parametrize(("set_up", "console"), [(BOTH, "app: lib"), (TO_FILE, "lib")])
@pytest.mark.parametrize(
    "level",
    ["log.setLevel(30)", "log.setLevel(10); log.handlers[0].setLevel(30)", "log.handlers[0].setLevel(30)"],
)  # fmt: skip
def test_their_lines_keep_the_librarys_level(project, set_up, console, level):
    project.lib("lib", APART + level)
    code = f"{set_up.replace('20', '10')}\nimport lib\nFIX\nlib.work()"
    assert healed(project, code) == ([console], ["app: lib"])
    project.write("main.py", code.replace("FIX", ""))
    why = project.cli("why", "lib.part", "WARNING", "--", project.python, "main.py").out
    assert "never reaches your handlers" in why
    assert lines_in(why) == lines_in(doctor(project, code.replace("FIX", "")).out)


def test_of_two_loggers_that_are_cut_off_only_the_upper_keeps_its_console(project):
    project.lib("lib", APART)
    project.lib("lib.sub", APART)
    code = f"{TO_FILE}\nimport lib.sub\nFIX\nlib.sub.work()"
    assert healed(project, code) == (["lib.sub"], ["app: lib.sub"])


def test_it_says_so_if_your_handlers_would_refuse_those_records(project):
    project.lib("lib", APART)
    code = f"{CONSOLE}\nlogging.root.handlers[0].setLevel(40)\nimport lib\nlib.work()"
    assert (
        "have a handler of yours take WARNING records; then"
        in doctor(project, code).out
    )


def test_protect_is_offered_where_its_handler_has_a_filter(project):
    mask = (
        "log.handlers[0].addFilter(lambda record: setattr(record, 'msg', '***') or 1)"
    )
    project.lib("lib", APART + mask)
    text = doctor(project, f"{TO_FILE}\nimport lib\nlib.work()").out
    assert (lines_in(text), 'LOGGUARD=revert LOGGUARD_PROTECT="lib"' in text) == (
        [],
        True,
    )
    project.py("main.py", LOGGUARD="revert", LOGGUARD_PROTECT="lib")
    assert project.logs() == {"app": ["app:", "***"]}


def test_but_not_where_it_would_drop_those_records(project):
    project.lib("lib", f"{APART}log.setLevel(10)\nlog.handlers[0].addFilter(bool)")
    text = doctor(project, f"{TO_FILE}\nimport lib\nlib.work()").out
    assert "LOGGUARD" not in text
    assert "add a handler of yours to logger lib" in text


# A flood.

NOISY = """
def work(times):
    for number in range(times):
        logging.getLogger(f"{__name__}.part{number % 2}").log(10 + 10 * (number % 2), "noise")
"""


@pytest.mark.parametrize("problem", ["", "logging.basicConfig()"])
def test_each_of_the_loudest_libraries_gets_its_line(project, problem):
    for name in "one", "two", "three":
        project.lib(name, NOISY)
    project.lib("two", f"{NOISY}logging.getLogger('two.part1').setLevel(10)")
    code = f"""
        import one, two, three
        logging.basicConfig(level=10, format="%(message)s")
        {problem}
        FIX
        one.work(2), two.work(4), three.work(6)
        for _ in range(9): logging.debug("mine")
        """
    lines = re.findall(
        "to quieten it: (.*)", doctor(project, code.replace("FIX", "")).out
    )
    fixed = dedent(code).replace("FIX", "\n".join(lines))
    assert (len(lines), project.run(fixed).err) == (3, "mine\n" * 9)


def test_a_library_that_logs_on_root_keeps_its_errors(project):
    project.lib(
        "lib", "def work():\n    for n in 10, 10, 40: logging.log(n, 'at %s', n)"
    )
    code = "import lib\nlogging.basicConfig(level=10)\nFIX\nlib.work()\nlogging.getLogger('a').info('mine')"
    (line,) = re.findall(
        "to quieten it: (.*)", doctor(project, code.replace("FIX", "")).out
    )
    result = doctor(project, code.replace("FIX", line))
    assert (result.status, result.err) == (0, "ERROR:root:at 40\nINFO:a:mine\n")


def test_so_it_does_where_your_own_lines_need_the_imports_level(project):
    project.lib("lib", f"logging.basicConfig(level=20, format='%(message)s'){NOISY}")
    code = "import lib\nFIX\nlib.work(2)\nlogging.info('mine')"
    assert healed(project, code) == (["mine"], [])


# Notebooks.

NOTEBOOK = "sys.ps1 = '>>> '\nimport logguard\n"


def in_notebook(project, before, after):
    """The answer, and then stderr once its lines are run."""
    code = f"{NOTEBOOK}{before}\nFIX\n{after}"
    first = project.run(code.replace("FIX", "print(logguard.doctor())"))
    answer = first.out + first.err
    return answer, project.run(code.replace("FIX", "\n".join(lines_in(answer)))).err


def test_a_basic_config_that_is_run_again_gets_force(project):
    cells = f"logguard.install()\nlogging.basicConfig(level=30)\n{CONSOLE}"
    _, written = in_notebook(project, cells, "logging.info('mine')")
    assert written == "app: mine\n"


def test_a_librarys_possible_duplicate_is_listed_and_is_no_problem(project):
    project.lib("lib", OWN_CONSOLE)
    cells = f"logguard.install()\n{CONSOLE}\nimport lib"
    answer, written = in_notebook(project, cells, "lib.log.info('once')")
    assert answer.startswith("logguard: no problem found\n\nWould be written twice\n")
    assert written == "once\n"


@pytest.mark.parametrize(("before", "after"), [(CONSOLE, ""), ("", CONSOLE)])
def test_protect_that_comes_too_late_says_so(project, before, after):
    project.lib("lib", APART)
    start = f"{NOTEBOOK}{before}\nimport lib\n"
    told = project.run(f"{start}logguard.install('revert', protect='lib')").err
    assert "logguard: it is too late to protect lib" in told
    mended = project.run(f"{start}{lines_in(told)[0]}\n{after}\nlib.work()")
    assert mended.err == "app: lib\n"


def test_protect_that_came_in_time_may_be_given_again(project):
    project.lib("lib", APART)
    install = "logguard.install(protect='lib')\n"
    assert (
        "too late" not in project.run(f"{NOTEBOOK}{install}import lib\n{install}").err
    )


def test_your_own_possible_duplicate_is_a_problem_with_no_guard_too(project):
    answer, _ = in_notebook(project, f"{CONSOLE}\n{BOT}", "")
    assert "\nduplicate: records from logger bot would be" in answer
