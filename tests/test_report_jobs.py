"""`logguard run`, `logguard report` and the journal."""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from harness import OFFENCE, WINDOWS

SAMPLE = Path(__file__).parent / "journal-format-1"


@pytest.fixture(autouse=True)
def noisy(project):
    project.lib("noisy", OFFENCE)


def run(project, code, *options, **more):
    return project.cli(
        "run", *options, "--", project.python, project.write("main.py", code), **more
    )


def test_one_report_for_all_processes(project):
    project.lib("rare", "logging.disable(10)")
    project.write(
        "rank.py",
        """
        import noisy
        if os.environ["RANK"] == "1":
            import rare
        """,
    )
    result = run(
        project,
        """
        import subprocess
        for rank in "012":
            subprocess.run([sys.executable, "rank.py"], env={**os.environ, "RANK": rank})
        """,
    )
    assert (result.status, result.out) == (0, "")
    assert result.err.count("changed global logging") == 2
    assert "3 of 4 processes; ranks 0-2;" in result.err
    assert "1 of 4 processes; only rank 1;" in result.err
    assert result.err.endswith("logguard: 2 findings; 4 processes on 1 host guarded\n")


@pytest.mark.parametrize(
    ("code", "mode", "status"),
    [
        ("", "strict", 0),
        ("import noisy", "revert", 0),
        ("import noisy\nos._exit(7)", "warn", 7),
        (
            """
            try:
                import noisy
            except Exception:
                os._exit(0)
            """,
            "strict",
            1,
        ),
        ("import noisy\nos.kill(os.getpid(), 9)", "warn", 9 if WINDOWS else 137),
    ],
)
def test_exit_status_and_nothing_is_lost(project, code, mode, status):
    result = run(project, code, "--mode", mode)
    assert (result.status, "noisy 1.0" in result.err) == (status, bool(code))


@pytest.mark.skipif(not WINDOWS, reason="is about Windows' long statuses")
def test_the_status_of_a_crash_passes_through(project):
    code = "import ctypes\nctypes.windll.kernel32.ExitProcess(0xC0000005)"
    assert run(project, code).status == 0xC0000005


def test_stdin_and_arguments_pass_through(project):
    code = "import sys\nprint(input(), sys.argv[1:])"
    result = project.cli(
        "run", "--", project.python, "-c", code, "--", "--mode", "-h", stdin="hello\n"
    )
    assert result.out == "hello ['--', '--mode', '-h']\n"


@pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGUSR1"])
@pytest.mark.parametrize("send", ["kill", "killpg"])
def test_a_signal_arrives_once(project, name, send):
    number = getattr(signal, name)
    code = dedent(
        f"""
        import signal, time
        got = []
        signal.signal({number}, lambda *_: got.append(1))
        print(flush=True)
        while not got:
            time.sleep(0.01)
        time.sleep(0.3)
        exit(4 + len(got))
        """
    )
    with subprocess.Popen(
        [project.python, "-m", "logguard", "run", "--", project.python, "-c", code],
        cwd=project.app,
        env=project.environ(),
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        getattr(os, send)(process.pid, number)
        assert process.wait(60) == 5


@pytest.mark.parametrize(
    "variables", [{}, {"LOGGUARD": "warn", "LOGGUARD_REPORT": "journal"}]
)
def test_a_command_in_which_no_guard_started_is_not_clean(project, variables):
    result = project.cli("run", "--", project.python, "-S", "-c", "", **variables)
    assert result.status == 2
    assert "0 processes on 0 hosts" in result.err


def test_a_command_that_does_not_exist(project):
    # The system's own words, which depend on the language of a Windows.
    reason = (
        ctypes.FormatError(2).rstrip(".") if WINDOWS else "No such file or directory"
    )
    result = project.cli("run", "--", "./missing")
    assert (result.status, result.err) == (
        127,
        f"logguard: cannot run ./missing: {reason}\n",
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_each_process_has_a_file_even_if_clean_or_forked(project):
    program = """
        if not os.fork():
            import noisy
            os._exit(0)
        os.wait()
        """
    project.run(program, "warn", LOGGUARD_REPORT="new/folder", RANK=3)
    files = [
        file.read_text().splitlines()
        for file in (project.app / "new/folder").glob("*.jsonl")
    ]
    assert sorted(map(len, files)) == [1, 2]
    written = json.loads(max(files, key=len)[1])
    sample = json.loads((SAMPLE / "node-a-101.jsonl").read_text().splitlines()[1])
    assert (list(written), list(written["finding"])) == (
        list(sample),
        list(sample["finding"]),
    )
    assert (written["format"], written["rank"]) == (1, 3)


def test_a_folder_that_cannot_be_written_costs_one_line(project):
    project.write("file")
    result = project.run(
        "import noisy\nprint(logging.root.level)",
        "revert",
        LOGGUARD_REPORT="file/journal",
    )
    assert (result.out, result.err.count("cannot write to")) == ("30\n", 1)


@pytest.fixture
def journal(project):
    return Path(shutil.copytree(SAMPLE, project.app / "journal"))


def test_format_1_from_two_hosts(project, journal):
    result = project.cli("report", journal, "--json")
    assert result.status == 1
    assert [
        (f["module"], f["ranks"], f["hosts"], f["processes"])
        for f in result.json["findings"]
    ] == [
        ("big.staging", [0, 1], ["node-a", "node-b"], 2),
        ("rare", [1], ["node-b"], 1),
    ]
    text = project.cli("report", journal).out
    assert "logger.setLevel(logging.INFO)" in text
    assert "only rank 1; host node-b" in text
    assert "conf changed global logging" in text
    assert text.endswith("2 findings; 3 processes on 2 hosts guarded\n")


def test_a_clean_journal(project):
    project.run("", "warn", LOGGUARD_REPORT="journal")
    result = project.cli("report", "journal")
    assert (result.status, result.out) == (
        0,
        "logguard: 0 findings; 1 process on 1 host guarded\n",
    )


def test_a_torn_last_line_is_skipped_with_a_note(project, journal):
    file = journal / "node-b-101.jsonl"
    file.write_bytes(file.read_bytes()[:-40])
    result = project.cli("report", journal, "--json")
    assert (result.status, len(result.json["findings"])) == (1, 1)
    assert "node-b-101.jsonl:3: skipped" in result.err


ENDLESS_LINE = """{"format": 1, "host": "a", "rank": 0, "finding": {"module": "m",
"setting": "disable", "target": "", "before": "", "after": "", "file": "f", "line": 1,
"stack": [["f", 1e999]], "distribution": null, "version": null, "reverted": true}}
""".replace("\n", " ")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"format": 2}', "journal format 2 needs a newer logguard"),
        ("hello", "not JSON"),
        (ENDLESS_LINE, "a line of stack is not int"),
        ("[]", "no format number"),
        ('{"format": 1, "host": "a", "rank": 0, "finding": {}}', "not a journal entry"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(project, journal, line, words):
    (journal / "odd.jsonl").write_text(f"{line}\n")
    result = project.cli("report", journal)
    assert result.status == 2
    assert result.err.startswith(f"logguard: {journal / 'odd.jsonl'}:1: ")
    assert words in result.err


@pytest.mark.parametrize("folder", ["missing", "."])
def test_no_journal(project, folder):
    result = project.cli("report", folder, "--json")
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)


def test_ten_thousand_files_are_not_held_in_memory(project):
    entry = json.loads((SAMPLE / "node-a-101.jsonl").read_text().splitlines()[1]) | {
        "source": "x" * 2000
    }
    for rank in range(10_000):
        (project.app / f"{rank}.jsonl").write_text(
            json.dumps(entry | {"rank": rank}) + "\n"
        )
    result = project.run(
        """
        import runpy, tracemalloc
        tracemalloc.start()
        try:
            runpy.run_module("logguard", run_name="__main__")
        except SystemExit:
            print(tracemalloc.get_traced_memory()[1])
        """,
        arguments=["report", "."],
    )
    assert "ranks 0-9999" in result.out
    assert int(result.out.split()[-1]) < 10_000_000  # the files hold 25 MB


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_a_huge_line_is_refused_without_being_read(project, journal):
    with open(journal / "huge.jsonl", "wb") as file:
        file.truncate(200_000_000)
    command = 'ulimit -v 150000; exec "$0" -m logguard report journal'
    result = project.call("sh", "-c", command, project.python)
    assert result.status == 2
    assert (
        result.err
        == "logguard: journal/huge.jsonl:1: not a journal entry: it is over 16 MB\n"
    )
    assert "2 findings" in result.out


def test_a_journal_of_0_4_still_names_the_filters_that_were_lost(project, journal):
    entry = json.loads((SAMPLE / "node-a-101.jsonl").read_text().splitlines()[1])
    (journal / "0.jsonl").write_text(json.dumps(entry | {"filters": ["big.Redact"]}))
    assert "went with its handler: big.Redact" in project.cli("report", journal).out


def test_a_very_long_value_is_cut(project, journal):
    entry = json.loads((SAMPLE / "node-a-101.jsonl").read_text().splitlines()[1])
    entry["finding"] |= {"module": "other", "after": "x" * 1_000_000}
    (journal / "long.jsonl").write_text(
        json.dumps(entry | {"note": "y" * 1_000_000}) + "\n"
    )
    printed = project.cli("report", journal).out
    assert "xxx..." in printed
    assert len(printed) < 20_000


AS_ON_WINDOWS = """
import runpy, shutil, signal, subprocess, tempfile, logguard._cli.main
sys.platform = "win32"
real = subprocess.Popen.__init__
def start(self, command, **options):
    print(os.path.isabs(command[0]), flush=True)
    real(self, command, **options)
    signal.raise_signal(signal.SIGINT)
def send_signal(self, number):
    raise ValueError("Unsupported signal")
subprocess.Popen.__init__, subprocess.Popen.send_signal = start, send_signal
shutil.which = lambda name: sys.executable
signal.signal(signal.SIGINT, signal.default_int_handler)
print(logguard._cli.main.main(["run", "--", "python", "-c", "__import__('time').sleep(0.3)"]))
"""


def test_on_windows_the_command_is_found_on_path_and_ctrl_c_is_not_sent_again(project):
    assert project.run(AS_ON_WINDOWS).out == "True\n0\n"


@pytest.mark.parametrize(("mode", "status"), [("strict", 2), ("warn", 0)])
@pytest.mark.parametrize(
    ("child", "calls", "told"),
    [
        (
            "import logguard._guard.blame.rules as r\nr.judge = 0\nimport lib",
            None,
            "internal error",
        ),
        ("import clean", "clean:missing", '"clean:missing" is not guarded'),
    ],
    ids=["internal error", "bad entry"],
)
def test_run_shows_what_went_unguarded_in_any_process(
    project, child, calls, told, mode, status
):
    project.lib("lib", OFFENCE)
    project.lib("clean")
    project.write("child.py", child)
    start = "subprocess.run([sys.executable, 'child.py'], capture_output=True)"
    project.write("main.py", f"import subprocess\n{start}")
    command = "run", "--mode", mode, "--", project.python, "main.py"
    result = project.cli(*command, LOGGUARD_CALLS=calls)
    assert (result.status, result.err.count(told)) == (status, 1), result
