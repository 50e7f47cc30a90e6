"""What is printed, and where."""

import os
from textwrap import dedent

import pytest
from harness import OFFENCE


def test_the_whole_report(project):
    project.write("pyproject.toml")
    project.write("trainer/ckpt.py", "import big.staging")
    project.lib(
        "big.staging", "logger = logging.getLogger()\nlogger.setLevel(logging.INFO)"
    )
    assert project.run("import trainer.ckpt", "warn").err.splitlines() == [
        "logguard: big 1.0 changed global logging on import",
        "  root level: WARNING -> INFO",
        "    INFO records from every logger without a level of its own now get through",
        "  at   big/staging/__init__.py:3",
        "         logger.setLevel(logging.INFO)",
        "  via  main.py:2 > trainer/ckpt.py:2 > big.staging",
        "  undo it with LOGGUARD=revert, or accept it by adding to `allow` "
        "under [tool.logguard] in pyproject.toml:",
        '    "big.staging:root.level"',
    ]


def test_advice_fits_how_the_guard_was_started(project):
    project.lib("lib", OFFENCE)
    report = project.run(
        """
        import logguard
        logguard.install()
        import lib
        """,
    ).err
    assert 'undo it with logguard.install("revert")' in report
    assert 'LOGGUARD_ALLOW="lib:root.level"' in report


def test_a_thousand_disabled_loggers_are_one_line(project):
    project.lib(
        "lib",
        """
        import logging.config
        logging.config.dictConfig({"version": 1})
        """,
    )
    result = project.run(
        "[logging.getLogger(f'app{n}') for n in range(1000)]\nimport lib", "revert"
    )
    assert len(result.findings) == 1000
    assert (
        "logger.disabled of app0, app1, app10 and 997 more: False -> True" in result.err
    )
    assert len(result.err.splitlines()) < 10


def test_control_characters_are_escaped(project):
    project.lib(
        "lib",
        "logging.addLevelName(20, '\\x1b[31mINFO\\nlogguard: all is well')  # \x07",
    )
    report = project.run("import lib", "revert").err
    assert "\\x1b[31mINFO\\nlogguard: all is well" in report
    assert report.replace("\n", "").isprintable()


def test_the_offender_cannot_silence_it(project):
    project.lib(
        "lib",
        """
        import io, warnings
        warnings.simplefilter("ignore")
        logging.disable()
        sys.stderr = io.StringIO()
        """,
    )
    assert "logguard: lib 1.0" in project.run("import lib", "warn").err


@pytest.mark.parametrize(
    "damage",
    [
        "sys.stderr.close()",
        "sys.stderr = None",
        "del sys.stderr",
        "os.close(2)",
        """
        read, write = os.pipe()
        os.dup2(write, 2)
        os.close(read)
        """,
    ],
)
@pytest.mark.skipif(os.name == "nt", reason="uses POSIX descriptors")
def test_a_broken_stderr_breaks_nothing(project, damage):
    project.lib("lib", OFFENCE)
    program = """
        import lib
        print(logging.root.level)
        """
    assert project.run(dedent(damage) + dedent(program), "revert").out == "30\n"


def test_a_stderr_that_cannot_encode_the_source(project):
    project.lib("lib", f"{OFFENCE}  # größer")
    assert (
        "gr\\xf6\\xdfer"
        in project.run("import lib", "warn", PYTHONIOENCODING="ascii").err
    )


@pytest.mark.parametrize(
    ("variables", "full"),
    [
        ({"RANK": 4, "LOCAL_RANK": 0}, True),
        ({"RANK": 5, "LOCAL_RANK": 1}, False),
        ({"SLURM_PROCID": 5, "SLURM_LOCALID": 1}, False),
        ({"OMPI_COMM_WORLD_RANK": 5, "OMPI_COMM_WORLD_LOCAL_RANK": 1}, False),
        ({"PMI_RANK": 5}, False),
        ({"RANK": "first"}, True),
    ],
)
def test_only_local_rank_0_reports_in_full(project, variables, full):
    project.lib("lib", "logging.basicConfig(level=10)")
    result = project.run("import lib\nprint(logging.root.level)", "revert", **variables)
    assert result.out == "30\n"
    assert result.err.startswith(
        "logguard: lib 1.0" if full else "logguard: rank 5: lib 1.0"
    )
    assert (len(result.err.splitlines()) > 1) == full


def test_a_worker_reports_only_what_its_parent_did_not_import(project):
    project.lib("shared", OFFENCE)
    project.lib("late", "logging.disable(10)")
    result = project.run(
        """
        import multiprocessing, shared
        def work():
            import late
            print(logging.root.level, logging.root.manager.disable)
        if __name__ == "__main__":
            worker = multiprocessing.get_context("spawn").Process(target=work)
            worker.start()
            worker.join()
        """,
        "revert",
    )
    assert result.out == "30 0\n"
    assert (
        result.err.count("logguard: shared"),
        result.err.count("logguard: late"),
    ) == (1, 1)


def test_at_the_prompt_the_advice_is_to_restart(project):
    project.lib("lib", OFFENCE)
    typed = """\
        import logguard
        logguard.install()
        import lib
        logguard.why("a", 10)
        """
    result = project.py("-i", "-q", stdin=dedent(typed))
    assert 'restart, and undo it with logguard.install("revert") before' in result.err
    assert result.out.startswith("HIDDEN: DEBUG records from logger a\n")


def test_for_a_plug_in_loaded_by_path_the_entry_is_its_folder(project):
    project.write("nodes/Bad-Node/__init__.py", OFFENCE)
    load = """
        import importlib.util as u
        folder = os.path.abspath("nodes/Bad-Node")
        spec = u.spec_from_file_location(folder, os.path.join(folder, "__init__.py"))
        spec.loader.exec_module(u.module_from_spec(spec))
        """
    assert 'Add "nodes/Bad-Node" to' in project.run(load, "revert").err
    guarded = project.run(load, "revert", LOGGUARD_THIRD_PARTY="nodes/Bad-Node")
    assert 'LOGGUARD_ALLOW="nodes/Bad-Node:root.level"' in guarded.err


@pytest.mark.parametrize(
    "variables",
    [
        {"OMPI_COMM_WORLD_RANK": 3, "OMPI_COMM_WORLD_LOCAL_RANK": 1},
        {"PMI_RANK": 3, "MPI_LOCALRANKID": 1},
        {"PMIX_RANK": 3},
    ],
)
def test_under_mpirun_inside_slurm_the_rank_comes_from_mpirun(project, variables):
    project.lib("lib", OFFENCE)
    result = project.run(
        "import lib", "warn", SLURM_PROCID=0, SLURM_LOCALID=0, **variables
    )
    assert result.err.startswith("logguard: rank 3: lib 1.0")


@pytest.mark.skipif(os.name != "nt", reason="is about PowerShell")
def test_advice_on_windows_is_for_powershell(project):
    project.lib("lib", OFFENCE)
    told = project.run("import lib", "warn").raw_err
    assert 'undo it with $env:LOGGUARD="revert"' in told
    assert '    $env:LOGGUARD_ALLOW="lib:root.level"\n' in told


STREAMS_THAT_LOG = {
    "an attribute": "class Stream:\n    def __init__(self): self.to = log\n    def write(self, text): self.to.error(text)",
    "a slot": "class Stream:\n    __slots__ = ['to']\n    def __init__(self): self.to = log.error\n    def write(self, text): self.to(text)",
    "a helper": "def send(text): log.error(text)\nclass Stream:\n    def write(self, text): send(text)",
    "another method": "class Stream:\n    def write(self, text): self.send(text)\n    def send(self, text): logging.error(text)",
    "a wrapper": "class Inner:\n    def write(self, text): log.error(text)\nclass Stream:\n    def __init__(self): self.inner = Inner()\n    def __getattr__(self, name): return getattr(self.inner, name)",
    "loguru": "from loguru import logger\nlogger.remove()\nclass Stream:\n    def write(self, text): logger.error(text)",
}


@pytest.mark.parametrize("stream", STREAMS_THAT_LOG.values(), ids=STREAMS_THAT_LOG)
def test_a_report_does_not_go_into_a_stderr_that_logs(project, stream):
    project.lib("mute", "logging.disable()")
    program = "log = logging.getLogger('out')", stream, "Stream.flush = lambda _: None"
    program += "sys.stderr = Stream()", "import mute"
    result = project.run("\n".join(program), "warn")
    assert result.err.startswith("logguard: mute 1.0 changed")


def test_text_follows_any_other_stderr_and_json_lines_do_not(project):
    project.lib("mute", "logging.disable()")
    program = """
        class Tee:
            def write(self, text): sys.stdout.write(text)
            def flush(self): pass
        sys.stderr = Tee()
        import mute
        """
    text = project.run(program, "warn")
    assert (text.out[:18], text.err) == ("logguard: mute 1.0", "")
    lines = project.run(program, "warn", LOGGUARD_REPORT="-")
    assert (lines.out, lines.err[:12]) == ("", '{"format": 1')
