"""An all-clear is earned: launchers, lost messages, daemons, floods and wrappers."""

import os
import signal

import pytest
from harness import OFFENCE, new_venv
from test_doctor_problems import doctor, problems

posix = pytest.mark.skipif(os.name == "nt", reason="needs fork, exec or a shell")
BROKEN = (
    "logging.basicConfig(level=30)\nimport chatty\nlogging.getLogger('shop').info('up')"
)
HEALTHY = "logging.basicConfig(level=20)\nlogging.getLogger('shop').info('up')"
# A launcher with logging of its own, which has a problem and hides every INFO record.
LAUNCHER = """
import subprocess
logging.basicConfig(level=40)
logging.basicConfig()
logging.getLogger("tool").info("starting")
command, bare = sys.argv[1:], {k: v for k, v in os.environ.items() if not k.startswith("LOGGUARD")}
"""
COMMANDS = {
    "doctor": ["doctor"],
    "why": ["why", "shop", "INFO"],
    "diff": ["diff"],
    "run": ["run", "--mode", "strict"],
}


def launch(project, words, code, *command):
    project.lib("chatty", OFFENCE)
    project.lib("tool")
    project.write(project.site / "tool" / "__main__.py", code)
    command = command or (project.python, "app.py")
    return project.cli(*words, "--", project.python, "-m", "tool", *command)


@pytest.mark.parametrize("words", COMMANDS.values(), ids=COMMANDS)
@pytest.mark.parametrize(
    "start",
    [
        "subprocess.run(command, env=bare)",
        pytest.param("os.execvpe(command[0], command, bare)", marks=posix),
    ],
)
def test_a_python_that_was_not_reached_is_no_all_clear(project, words, start):
    project.write("app.py", BROKEN)
    code = LAUNCHER.replace("logging.basicConfig()", "") + start
    result = launch(project, words, code)
    assert (result.status, result.out) == (2, "")
    assert "python -m tool" in result.err
    assert "which logguard did not reach. Give that program itself" in result.err


@posix
@pytest.mark.parametrize(
    "start",
    [
        "os.system('LOGGUARD_WHY= ' + ' '.join(command))",
        "subprocess.run(' '.join(command), shell=True, env=bare)",
        "subprocess.run(['./script'], env=bare)",
        "subprocess.run('cd . && ' + ' '.join(command), shell=True, env=bare)",
        "subprocess.run(['env', '-u', 'LOGGUARD_WHY', *command])",
        "os.waitpid(os.posix_spawn(command[0], command, bare), 0)",
    ],
)
def test_nor_behind_a_shell_or_a_script(project, start):
    project.write("app.py", BROKEN)
    project.write("script", f"#!{project.python}\nimport app").chmod(0o755)
    code = LAUNCHER.replace("logging.basicConfig()", "") + start
    assert launch(project, ["doctor"], code).status == 2


@posix
def test_an_installed_program_that_runs_other_commands_gets_its_verdict(project):
    code = f"import subprocess\n{HEALTHY}\nsubprocess.run(['true', 'python3'])\nos.system('true')"
    result = launch(project, ["doctor"], code)
    assert (result.status, "reached python -m tool," in result.out) == (0, True)


def test_so_does_a_script_of_yours_that_starts_any_python(project):
    start = "import subprocess\nsubprocess.run([sys.executable, '-S', '-c', ''])"
    assert problems(project, f"{HEALTHY}\n{start}") == []


@pytest.mark.parametrize(
    "start",
    [
        "subprocess.run(command)",
        pytest.param("os.execv(command[0], command)", marks=posix),
        pytest.param("subprocess.run(['sh', '-c', '(\"$@\"; true); true', 'sh', *command])", marks=posix),
    ],
)  # fmt: skip
def test_a_launcher_that_hands_over_is_left_out(project, start):
    project.write("app.py", HEALTHY)
    code = f"{LAUNCHER}subprocess.run([sys.executable, '-S', '-c', ''])\n{start}"
    verdict = launch(project, ["doctor"], code)
    assert verdict.status == 0
    assert "  reached app.py, and saw 1 log call\n" in verdict.out
    answer = launch(project, COMMANDS["why"], code)
    assert (answer.out[:5], "HIDDEN" in answer.out) == ("SHOWN", False)
    own = launch(project, ["why", "tool", "INFO"], code)
    assert "logged at tool/__main__.py" in own.out
    assert launch(project, COMMANDS["run"], code).status == 0


@posix
@pytest.mark.parametrize("words", [["doctor"], COMMANDS["why"], ["diff"]], ids=str)
def test_a_message_that_is_lost_is_no_all_clear(project, words):
    project.write(
        "app.py",
        """
        import resource
        logging.basicConfig(level=20)
        resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(os.environ["LOGGUARD_WHY"]) + 20,) * 2)
        logging.basicConfig(level=10)
        """,
    )
    result = project.cli(*words, "--", project.python, "app.py")
    assert (result.status, "sent was lost" in result.err) == (2, True)


@posix
def test_many_forks_send_little(project):
    result = doctor(
        project,
        """
        logging.basicConfig()
        for number in range(300):
            logging.getLogger(f"part{number}").setLevel(40)
        size = os.path.getsize(os.environ["LOGGUARD_WHY"])
        for _ in range(20):
            if not os.fork():
                logging.getLogger("part1").info("dropped")
                os._exit(0)
            os.wait()
        print((os.path.getsize(os.environ["LOGGUARD_WHY"]) - size) // 20)
        """,
    )
    assert int(result.out.split()[0]) < 10_000
    assert "reached main.py (21 processes), and saw 20 log calls" in result.out


@posix
@pytest.mark.parametrize(("set_up", "status"), [("logging.basicConfig()", 2), ("", 0)])
def test_a_daemon_that_is_still_running(project, set_up, status):
    result = doctor(
        project,
        f"""
        import time
        {set_up}
        child = os.fork()
        if not child:
            os.closerange(0, 3)
            time.sleep(60)
        print(child)
        """,
    )
    os.kill(int(result.out.split()[0]), signal.SIGKILL)
    assert (result.status, "did not end" in result.err) == (status, bool(status))


def test_a_name_that_only_sounds_like_logging_has_not_asked(project):
    project.lib("blogger", f"def post():\n    {OFFENCE}")
    found = problems(
        project, "logging.basicConfig(level=30)\nimport blogger\nblogger.post()"
    )
    assert [kind for kind, _, _ in found] == ["overridden"]


@pytest.mark.parametrize(
    ("offence", "program"),
    [
        ("logging.basicConfig(level=20)", "logging.getLogger('lib.http').info"),
        ("logging.disable(50)", "mine"),
        ("logging.root.setLevel(50)", "mine"),
        ("logging.root.addHandler(logging.NullHandler())", "mine"),
        ("logging.root.addHandler(logging.StreamHandler()); logging.root.handlers[0].setLevel(50)", "mine"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("mode", [None, "defend"])
def test_an_import_that_harms_a_program_with_no_set_up(project, offence, program, mode):
    is_mine = program == "mine"
    project.lib(
        "lib", offence if is_mine else f"{offence}\ndef fetch(): {program}('GET')"
    )
    call = "logging.getLogger(__name__).error('failed')" if is_mine else "lib.fetch()"
    found = problems(project, f"import lib\n{call}", LOGGUARD=mode)
    is_healed = mode == "defend" and offence in (
        "logging.disable(50)",
        "logging.root.setLevel(50)",
    )
    expected = set() if is_healed else {("changed_on_import", "__init__.py:2")}
    assert {(kind, *places) for kind, _, places in found} == expected
    assert problems(project, f"import lib\n{call}", LOGGUARD="revert") == []


def test_a_flood_is_put_down_to_the_level(project):
    project.lib("lib", "logging.basicConfig(level=20)\nlogging.info('GET')")
    assert "root.level: WARNING -> INFO, and" in doctor(project, "import lib").out


@pytest.mark.parametrize(
    "library",
    [
        "logging.basicConfig()\nlog = logging.getLogger('lib')\nlog.setLevel(20)",
        "logging.basicConfig(level=20, filename='lib.log')\nlog = logging.getLogger('lib')",
    ],
    ids=["its own level", "not on the console"],
)
def test_one_that_does_no_harm_is_only_listed(project, library):
    project.lib("lib", f"{library}\ndef run(): log.info('started')")
    result = doctor(project, "import lib\nlib.run()\nlogging.debug('low')")
    assert result.status == 0
    assert (
        "with no harm seen\n  lib 1.0 at lib/__init__.py:2, root.handlers" in result.out
    )


ASIDE = """
class Breadcrumbs(logging.Handler):
    def emit(self, record):
        pass
original, aside = logging.Logger.callHandlers, Breadcrumbs()
def call_handlers(logger, record):
    original(logger, record)
    aside.handle(record)
def init():
    logging.Logger.callHandlers = call_handlers
"""
STRUCTLOG = """
import structlog
steps = [structlog.stdlib.filter_by_level, structlog.processors.JSONRenderer()]
structlog.configure(steps, structlog.stdlib.BoundLogger, logger_factory=structlog.stdlib.LoggerFactory())
log = structlog.get_logger("shop")
"""
WRAPPERS = {
    "an adapter": """
class Braces(logging.LoggerAdapter):
    def log(self, level, msg, *values):
        if self.isEnabledFor(level):
            self.logger.log(level, msg.format(*values))
log = Braces(logging.getLogger("shop"), {})
""",
    "a subclass": """
class Own(logging.Logger):
    def info(self, msg):
        if self.isEnabledFor(20):
            self._log(20, msg, ())
logging.setLoggerClass(Own)
log = logging.getLogger("shop")
""",
    "absl": "from absl import logging as log\n",
    "structlog": STRUCTLOG,
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_call_that_a_wrapper_drops_is_the_callers(project, wrapper):
    project.lib(
        "absl.logging", "def info(msg):\n    logging.getLogger('absl').info(msg)"
    )
    code = f"{WRAPPERS[wrapper].strip()}\nlogging.basicConfig()\nfor _ in 'ab': log.info('placed')"
    result = doctor(project, code, "--json")
    line = code.count("\n") + 2
    assert [(one["kind"], one["places"][0][1]) for one in result.json["problems"]] == [
        ("not_set_up", line)
    ]
    assert [(one["line"], one["count"]) for one in result.json["records"]] == [
        (line, 2)
    ]
    search = project.cli("why", "--message", "placed", "--", project.python, "main.py")
    assert f"logged at main.py:{line}" in search.out


def test_asking_for_a_level_is_no_call(project):
    code = """
        class Adapter(logging.LoggerAdapter):
            def is_verbose(self):
                return self.isEnabledFor(20)
        def check(log, level):
            return log.isEnabledFor(level)
        log = Adapter(logging.getLogger("shop"), {})
        log.is_verbose(), check(log, 20), check(log.logger, 20)
        """
    assert doctor(project, code, "--json").json["records"] == []


def test_a_handler_on_no_loggers_way_writes_nothing(project):
    project.lib("agent", ASIDE)
    code = "import agent\nagent.init()\nlog = logging.getLogger('shop')\nlog.setLevel(20)\nlog.info('lost')"
    assert ("not_set_up", "shop", ["main.py:6"]) in problems(project, code)
    assert doctor(project, code).out.startswith("logguard: 1 problem found")


def test_a_file_that_is_the_console(project):
    handlers = "[logging.FileHandler('/dev/stdout'), logging.StreamHandler(sys.stdout)]"
    if os.name == "nt":
        pytest.skip("has no /dev/stdout")
    code = f"logging.basicConfig(level=20, handlers={handlers})\nlogging.info('twice')"
    assert problems(project, code) == [("duplicate", "root", ["main.py:2"])]


def test_a_handler_that_formats_a_copy_writes_the_record(project):
    code = """
        class Upper(logging.StreamHandler):
            def emit(self, record):
                record = logging.makeLogRecord({**vars(record), "msg": record.msg.upper()})
                print(self.format(record))
        logging.basicConfig(level=20, handlers=[Upper()])
        logging.info("started")
        """
    (record,) = doctor(project, code, "--json").json["records"]
    assert record["fate"] == "written"


def test_a_record_that_comes_back_through_a_queue_is_one_call(project):
    code = """
        import logging.handlers, multiprocessing
        queue = multiprocessing.Queue()
        logging.basicConfig(level=20, handlers=[logging.handlers.QueueHandler(queue)])
        writer = logging.getLogger("writer")
        writer.propagate = False
        writer.addHandler(logging.StreamHandler())
        for _ in range(3):
            logging.info("sent")
            writer.handle(queue.get())
        """
    assert [
        one["count"] for one in doctor(project, code, "--json").json["records"]
    ] == [3]


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("import loguru\nloguru.logger.info('own')", "loguru wrote records too"),
        ("import structlog\nstructlog.get_logger().info('own')", "structlog wrote records too"),
        (f"{STRUCTLOG}{HEALTHY}\nlog.info('followed')\nimport loguru", None),
        (f"{HEALTHY}\nimport apart", "1 library keeps its records from your handlers"),
    ],
)  # fmt: skip
def test_the_first_lines_say_what_the_verdict_leaves_out(project, code, line):
    project.lib("apart", "logging.getLogger('apart').propagate = False")
    verdict = doctor(project, code).out.partition("logguard: no problem found\n")[2]
    reached, *others = verdict.partition("\n\n")[0].splitlines()
    assert reached.startswith("  reached main.py, and saw ")
    assert [line in other for other in others] == [True] * bool(line)


def test_two_culprits_fit_one_screen(project):
    wreck = "import logging.config\nlogging.config.dictConfig({'version': 1, 'root': {'level': 40}})"
    project.lib("first", "logging.basicConfig(level=10)\nlogging.captureWarnings(True)")
    project.lib("second", f"{wreck}\nlogging.disable(5)")
    code = f"[logging.getLogger(f'__main__.{{n}}') for n in range(15)]\nimport first\n{HEALTHY}\nimport second"
    text = doctor(project, code).out
    headings = [
        line for line in text.splitlines()[1:] if ": " in line and line[0] != " "
    ]
    assert text.startswith("logguard: 2 problems found")
    assert (len(headings), len(text.splitlines()) <= 36) == (2, True)
    assert len(problems(project, code)) > 15
    assert (
        "\nLoggers\n" in text,
        "\nLoggers\n" in doctor(project, code, "--tree").out,
    ) == (False, True)


def test_advice_says_first_how_to_install_where_logguard_is_lent(project):
    project.lib("chatty", "logging.root.setLevel(40)")
    project.write("app.py", BROKEN.replace("30", "20"))
    lacking = new_venv(project.root / "venv")
    for words in ["doctor"], ["doctor", "--json"], COMMANDS["why"]:
        lent = project.cli(*words, "--", lacking, "app.py").out
        assert 0 < lent.index("pip install") < lent.index("LOGGUARD=revert")
        assert (
            "pip install" not in project.cli(*words, "--", project.python, "app.py").out
        )
    again = project.cli("doctor", "--", lacking, "app.py", LOGGUARD="revert")
    assert "revert worked in this run only because doctor lent logguard" in again.out


@pytest.mark.skipif(os.name != "nt", reason="only Windows needs a mutex")
def test_a_process_that_gets_no_mutex_runs_on_and_prevents_the_all_clear(project):
    # Another kind of object has the name that the child's mutex would have.
    program = """
        import ctypes, subprocess
        path = os.environ["LOGGUARD_WHY"]
        same_file = os.path.join(os.path.dirname(path), ".", os.path.basename(path))
        name = "logguard-" + same_file.replace(os.sep, "/")
        assert ctypes.windll.kernel32.CreateEventW(None, False, False, name)
        child = sys.executable, "-c", "import logging; print('ran')"
        subprocess.run(child, env=os.environ | {"LOGGUARD_WHY": same_file})
    """
    result = doctor(project, program)
    assert (result.status, result.out) == (2, "ran\n")
    assert "no verdict" in result.err


@posix
@pytest.mark.parametrize(
    "start",
    [
        "subprocess.run(f'\"{command[0]}\" app.py', shell=True, env=bare)",
        "subprocess.run(f'/bin/sh -c \\'\"{command[0]}\" app.py && sleep 0\\'', shell=True, env=bare)",
    ],
)
def test_a_quoted_python_that_was_not_reached(project, start):
    python = project.root / "my tools" / "python"
    python.parent.mkdir()
    python.symlink_to(project.python)
    project.write("app.py", BROKEN)
    code = LAUNCHER.replace("logging.basicConfig()", "") + start
    result = launch(project, ["doctor"], code, python)
    assert (result.status, f"started {python}, which" in result.err) == (2, True), (
        result
    )


@posix
def test_a_child_with_a_preexec_fn_is_no_python_that_is_still_running(project):
    child = (
        "subprocess.Popen(['sleep', '4'], preexec_fn=os.setsid, stdout=-3, stderr=-3)"
    )
    assert doctor(project, f"import subprocess\n{HEALTHY}\n{child}").status == 0
