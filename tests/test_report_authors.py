"""What a library's authors are told: what to write instead, and how to see the change."""

import re

import pytest
from harness import OFFENCE, WINDOWS
from test_watch_libraries import CASES as LIBRARY_CASES
from test_watch_settings import CASES

from logguard._features import load_libraries
from logguard._guard.watch.hooks import SETTINGS_BY_NAME

INSTEAD = "in the package, do this instead\n"
BASIC = f"{INSTEAD}    leave basicConfig() and the root logger to the application"

# These need a set-up that `check` does not have.
UNSEEN = "removeFilter", "filters.clear", "'myapp').handlers.clear", "remove(1)", "extra={}"  # fmt: skip
OFFENCES = [
    *((setting, offence) for setting, _, offence, *_ in CASES),
    *((setting, f"import structlog\nfrom loguru import logger\n{offence}") for setting, offence in LIBRARY_CASES[:-1]),
    ("root.handlers", "logging.basicConfig()"),
    ("root.handlers", "logging.root.handlers[0] = logging.StreamHandler()"),
    ("root.filters", "logging.root.addFilter(print)"),
    ("handler.filters", "for h in logging.root.handlers: h.addFilter(print)"),
    ("handler.closed", "logging.shutdown()"),
    ("logger_class", "logging.root.manager.setLoggerClass(type('L', (logging.Logger,), {}))"),
    ("patched", "logging.root.manager.root = logging.RootLogger(10)"),
    ("record_factory", "logging.setLogRecordFactory(print)"),
]  # fmt: skip
SEEN = [case for case in OFFENCES if not any(text in case[1] for text in UNSEEN)]

needs_sh = pytest.mark.skipif(WINDOWS, reason="needs a POSIX shell")


def shown_by_the_command(project, result):
    """The values before and after the import."""
    (command,) = re.findall(r"without logguard, run\n +(.*)", result.out)
    assert "logguard" not in command
    ran = project.shell(command)
    assert ran.status == 0, ran
    return ran.out.splitlines()


def test_every_setting_is_tried():
    load_libraries()
    assert {setting for setting, _ in SEEN} == set(SETTINGS_BY_NAME)


@needs_sh
@pytest.mark.parametrize(("setting", "offence"), SEEN, ids=[one for _, one in SEEN])
def test_checks_command_shows_the_change(project, setting, offence):
    project.lib("other")
    if "handlers[0]" in offence:
        offence = f"if logging.root.handlers: {offence}"
    project.lib("lib", offence)
    result = project.cli("check", "lib", LOGGUARD_WATCH="loguru,structlog")
    assert f'LOGGUARD_KNOWN="lib:{setting}' in result.out
    assert INSTEAD in result.out
    before, after = shown_by_the_command(project, result)
    assert before != after


@needs_sh
def test_others_text_in_the_command_stays_text(project):
    name = "myapp.'\"$(touch ran)`touch ran`\\\n!{0}é€"
    project.lib("lib")
    code = f"logging.getLogger({name!r}).setLevel(40)"
    project.write(project.site / "lib" / "$(touch ran)'.py", code)
    result = project.cli("check", "lib", "--submodules")
    assert shown_by_the_command(project, result) == ["0", "40"]
    assert not (project.app / "ran").exists()


@needs_sh
def test_the_command_for_a_dependency_needs_only_that(project):
    project.lib("chatty.core", OFFENCE)
    big = project.lib("big", "import chatty.core")
    result = project.cli("check", "big")
    big.unlink()
    assert shown_by_the_command(project, result) == ["30", "10"]


def test_checks_block_holds_nothing_that_is_only_for_the_user(project):
    project.lib("lib", "logging.basicConfig()")
    _, block, advice, *_ = project.cli("check", "lib").out.split("logguard: ")
    assert BASIC in block
    assert not re.search("LOGGUARD|allow|known|<string>", block)
    assert "a program can undo it with LOGGUARD=revert" in advice


@pytest.mark.parametrize(
    "command",
    [
        ["-m", "pytest", "--logguard=strict"],
        ["-m", "pytest", "--logguard=strict", "-n2"],
        ["-m", "logguard", "check", "mine"],
        ["-m", "logguard", "run", "--", "{python}", "-c", "import mine"],
    ],
    ids=" ".join,
)
def test_the_projects_own_package_is_told_what_to_write(project, command):
    project.write("pyproject.toml", "[tool.logguard]\nthird-party = ['mine']")
    project.write("mine/__init__.py", "logging.basicConfig()")
    project.write("test_it.py", "import mine\ndef test_it(): pass")
    result = project.py(*(part.format(python=project.python) for part in command))
    assert BASIC in result.out + result.err
    assert "a program can undo" not in result.out


def test_so_is_one_that_is_installed_under_the_projects_name(project):
    project.write("pyproject.toml", "[project]\nname = 'mine'")
    project.lib("mine", "logging.basicConfig()")
    assert BASIC in project.run("import mine", "warn", LOGGUARD_THIRD_PARTY="mine").err


def test_the_user_of_anothers_package_is_not(project):
    project.lib("lib", OFFENCE)
    result = project.run("import lib", "warn", LOGGUARD_THIRD_PARTY="lib")
    assert result.findings
    assert INSTEAD not in result.err
