"""The `protect` option."""

import pytest
from harness import nested

SET_UP = "logging.basicConfig(level=20, format='app %(message)s', stream=sys.stdout)"
LOG = "logging.getLogger('Fast.part').info('once')"


@pytest.fixture(autouse=True)
def fast(project):
    project.lib(
        "Fast",
        """
        for name in __name__, __name__ + ".part":
            log = logging.getLogger(name)
            log.setLevel(40)
            log.propagate = False
            log.addHandler(logging.StreamHandler())
            log.addHandler(logging.NullHandler())
        """,
    )


@pytest.mark.parametrize("order", [1, -1], ids=["set up first", "import first"])
@pytest.mark.parametrize("name", ["Fast", "other, F*"])
def test_library_records_go_once_to_the_application_handlers(project, name, order):
    program = "\n".join([*[SET_UP, "import Fast"][::order], LOG])
    assert project.run(program, "revert").out == ""
    result = project.run(program, "revert", LOGGUARD_PROTECT=name, LOGGUARD_QUIET=1)
    assert (result.out, result.err) == ("app once\n", "")
    assert {finding.setting for finding in result.findings} == {
        "logger.level",
        "logger.propagate",
        "logger.handlers",
    }


@pytest.mark.parametrize(
    "program",
    [
        """
        import logguard
        logguard.install("revert", protect="Fast")
        import Fast
        """,
        """
        import logguard
        with logguard.guard("revert", protect=["Fast"]):
            import Fast
        """,
    ],
)
def test_as_an_argument(project, program):
    program = f"""
        {SET_UP}
        {nested(program)}
        {LOG}
        """
    assert project.run(program).out == "app once\n"


def test_from_the_file_it_holds_from_the_first_import(project):
    project.write("pyproject.toml", "[tool.logguard]\nprotect = ['Fast']")
    program = f"""
        import Fast
        {SET_UP}
        {LOG}
        """
    assert project.run(program, "revert").out == "app once\n"


def test_only_the_named_logger_and_those_below_it(project):
    result = project.run("import Fast", "warn", LOGGUARD_PROTECT="Fast.part,Fas")
    assert {finding.target for finding in result.findings} == {"Fast.part"}


REDACTING = """
class Redact(logging.Filter):
    def filter(self, record):
        record.msg = record.msg.replace("sk-123", "REDACTED")
        return True
handler = logging.StreamHandler()
handler.addFilter(lambda record: record.levelno > 20)
handler.addFilter(Redact())
logging.getLogger({name!r}).addHandler(handler)
"""
LOG_KEY = "logging.getLogger('llm.part').warning('key sk-123')"


@pytest.mark.parametrize("mode", ["revert", "defend"])
@pytest.mark.parametrize(
    ("before", "after", "written"),
    [
        (SET_UP, "", "app key REDACTED\n"),
        ("", SET_UP, "app key REDACTED\n"),
        ("", "", "key REDACTED\n"),
        ("logging.getLogger('llm').addHandler(logging.StreamHandler())", "", "key REDACTED\n"),
        ("", f"{SET_UP}\nlogging.getLogger('llm').info('sk-123')", "app REDACTED\napp key REDACTED\n"),
    ],
    ids=["set up first", "import first", "lastResort", "on its logger", "after a filter says no"],
)  # fmt: skip
def test_what_its_filters_hid_stays_hidden(project, mode, before, after, written):
    project.lib("llm", REDACTING.format(name="llm"))
    program = "\n".join([before, "import llm", after, LOG_KEY])
    result = project.run(program, mode, LOGGUARD_PROTECT="llm", LOGGUARD_QUIET=1)
    assert result.out + result.err == written


def test_so_does_what_a_later_filter_hides_from_any_record(project):
    lines = REDACTING.format(name="llm").replace("handler.addFilter(", "(")
    project.lib("llm", f"{lines}\ndef connect():\n    handler.addFilter(Redact())")
    program = """
        import llm
        llm.connect()
        record = logging.makeLogRecord({"name": "remote", "levelno": 40, "msg": "sk-123"})
        logging.getLogger("llm").handle(record)
        """
    result = project.run(program, "revert", LOGGUARD_PROTECT="llm", LOGGUARD_QUIET=1)
    assert result.err == "REDACTED\n"


def test_why_knows_that_last_resort_still_writes(project):
    project.lib("llm", REDACTING.format(name="llm"))
    program = "import llm, logguard\nprint(logguard.why('llm', 'ERROR'))"
    result = project.run(program, "revert", LOGGUARD_PROTECT="llm")
    assert (result.out[:5], "no longer run" in result.err) == ("SHOWN", False)


@pytest.mark.parametrize("mode", ["revert", "defend"])
def test_a_filter_that_goes_with_a_handler_on_root_is_named(project, mode):
    project.lib("llm", REDACTING.format(name=""))
    program = f"import llm\n{SET_UP}"
    words = "llm.<lambda> and llm.Redact no longer run"
    assert words in project.run(program, mode).err
    assert words not in project.run(program, "warn").err
    known = project.run(program, mode, LOGGUARD_KNOWN="llm")
    (line,) = known.err.splitlines()
    assert (words in line, known.findings) == (True, [])
    job = project.cli("run", "--mode", mode, "--", project.python, "main.py")
    assert words in job.err
