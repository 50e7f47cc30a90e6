"""LOGGUARD_DEBUG: each change that is seen, with the reason for what was decided."""

from textwrap import dedent

import pytest
from harness import OFFENCE, nested

SET_UP = "logging.getLogger('myapp').setLevel(20)"


def reasons(result):
    lines = result.err.splitlines()
    return [line.partition("; ")[2] for line in lines if "logguard: debug:" in line]


def test_the_whole_line(project):
    project.lib("lib", OFFENCE)
    result = project.run("import lib", "revert", LOGGUARD_DEBUG=1, LOGGUARD_QUIET=1)
    assert result.err == (
        "logguard: debug: root.level of root: WARNING -> DEBUG, at lib/__init__.py:2; "
        "a finding, if it lasts: lib was installed by a package manager, "
        "and the setting is global\n"
    )


@pytest.mark.parametrize(
    ("code", "variables", "reason"),
    [
        (OFFENCE, {"LOGGUARD_ALLOW": "lib:root.level"}, 'allowed by "lib:root.level"'),
        (OFFENCE, {"LOGGUARD_FIRST_PARTY": "lib"}, "lib is named in first_party"),
        ("logging.getLogger('lib').setLevel(10)", {}, "sets up its own logger"),
        ("logging.getLogger('Any').disabled = True", {}, "nobody else has named"),
        ("logging.Logger('x').setLevel(10)", {}, "private to its maker"),
        ("logging.getLogger('myapp').addFilter(print)", {}, "never a finding"),
        ("logging.StreamHandler().setLevel(10)", {}, "not one of the root logger's"),
        ("import __main__\n__main__.set_up()", {}, "__main__ is the main program"),
    ],
)
def test_why_a_change_is_not_a_finding(project, code, variables, reason):
    project.lib("lib", code)
    program = f"""
        {SET_UP}
        def set_up():
            {OFFENCE}
        import lib
        """
    result = project.run(program, "strict", LOGGUARD_DEBUG=1, **variables)
    of_application, of_library = reasons(result)
    assert of_application == "not a finding: no import or block is running"
    assert of_library.startswith("not a finding: ")
    assert reason in of_library


def test_it_is_off_unless_asked_for(project):
    assert project.run(SET_UP, "warn", LOGGUARD_DEBUG=0).err == ""


OWN_LOGGER = [
    "log.setLevel(10)",
    "log.setLevel(10)\nlog.setLevel(40)",
    "log.propagate = False",
    "log.disabled = True\nlog.disabled = False",
    "log.addHandler(logging.StreamHandler())",
    "log.handlers = []",
    "logging.getLogger(__name__ + '.part').setLevel(10)",
]


@pytest.mark.parametrize(
    "earlier",
    ["", "log.setLevel(0)", "log.level = 30\nlog.addHandler(logging.Handler())"],
)
@pytest.mark.parametrize("name", ["lib", "Odd Name ", "unclaimed", "other", "app"])
def test_the_shortcut_for_own_loggers_agrees_with_the_rules(project, earlier, name):
    program = ""
    for number, code in enumerate(OWN_LOGGER):
        project.lib(
            f"lib{number}",
            f"""
            log = logging.getLogger("{name}{number}")
            {nested(code, 12)}
            """,
        )
        project.lib(f"other{number}")
        program += dedent(f"""
            log = logging.getLogger("{name}{number}")
            {nested(earlier, 12)}
            import lib{number}
            print(log, log.handlers, log.propagate)
            """)
    switch_off = (
        "import logguard._guard.record.recorder as recorder\n"
        "recorder.Recorder.is_plainly_own_logger = lambda *_: False\n"
    )
    variables = {"LOGGUARD_DEBUG": 1, "LOGGUARD_FIRST_PARTY": "app*"}
    quick = project.run(f"\n\n{program}", "revert", **variables)
    full = project.run(switch_off + program, "revert", **variables)
    assert (quick.out, quick.places) == (full.out, full.places)
    assert "sets up its own logger" in quick.err
    assert "sets up its own logger" not in full.err
