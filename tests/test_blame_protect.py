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
