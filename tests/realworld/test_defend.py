"""The promise of `defend`, on released packages."""

import re
from pathlib import Path

import pytest
from test_packages import CONFIGURE, LOG, PACKAGES, own_venv, tomllib

pytestmark = pytest.mark.realworld
HEALTHY = tomllib.loads(Path(__file__).with_name("no_set_up.toml").read_text())
SECRETS = tomllib.loads(Path(__file__).with_name("secrets.toml").read_text())
OFFENDERS = [
    name for name, case in PACKAGES.items() if {"fresh", "configured"} & case.keys()
]
NOT_PLAIN = "kedro", "kivy", "logprise", "metapub", "salt"  # by their handlers on root
# pypath puts its ids in backticks, and rich leaves out a time that it has just given.
BY_CHANCE = re.compile(r"`.*`|^\[[\d/: ]{17}\]|^ {19}|\d\d+([-:._]\d+)*", re.MULTILINE)
LOG_NUMBERED = """
for name in "myapp", "httpx", "root":
    for level in 10, 20, 30, 40, 50:
        logging.getLogger(name).log(level, f"record_{name}_{level}")
"""


@pytest.fixture(params=OFFENDERS)
def statement(request, project, install):
    """The import of an offender. It has run once, since some say more the first time."""
    own_venv(project)
    install(PACKAGES[request.param]["requirements"])
    statement = f"import {PACKAGES[request.param]['import']}"
    project.run(statement)
    return statement


def output(project, code, mode, **variables):
    """All that a run writes, without times, ports and ids."""
    for log in project.app.glob("*.log"):
        log.unlink()
    result = project.run(code, mode, **variables)
    logs = [log.read_text() for log in sorted(project.app.glob("*.log"))]
    texts = [result.out, result.err, *logs]
    return result, [BY_CHANCE.sub("0", text) for text in texts]


SET_UPS = {
    "none": "",
    "bare": "logging.basicConfig()",
    "a file": "logging.basicConfig(filename='app.log')",
    "errors only": "logging.root.addHandler(mine := logging.StreamHandler()); mine.setLevel(40)",
    "a console": "logging.root.addHandler(logging.StreamHandler())",
}


def places(project, code, mode):
    """Each numbered record that a run has written, with its place."""
    project.write("main.py", code)
    variables = {"LOGGUARD_QUIET": 1, "COLUMNS": 300, "HOME": project.app}
    result = project.py("main.py", LOGGUARD=mode, **variables)
    # A handler on Kivy's stream makes a loop, with or without logguard.
    assert result.status == 0 or ("kivy" in code and "addHandler" in code)
    texts = [("console", result.out + result.err)]
    for log in project.app.rglob("*"):
        if log.is_file() and log.suffix in (".log", ".txt"):
            texts.append((BY_CHANCE.sub("0", log.name), log.read_text()))
            log.unlink()
    return {
        (place, record)
        for place, text in texts
        for record in re.findall(r"record_\w+", text)
    }


def test_no_record_is_taken_away(project, statement):
    for name, set_up in SET_UPS.items():
        code = f"{statement}\n{set_up}{LOG_NUMBERED}"
        unguarded = places(project, code, None)
        assert unguarded - places(project, code, "defend") == set(), name


@pytest.mark.parametrize("order", ["configured before", "configured after"])
def test_the_set_up_of_the_application_works(project, statement, order):
    steps = [CONFIGURE, statement][:: 1 if order == "configured before" else -1]
    result = project.run("\n".join([*steps, LOG]), "defend")
    text = (project.app / "app.log").read_text()
    levels = re.findall(r"(DEBUG|INFO)\S* myapp from", text)  # pynsim colours the names
    package = statement.split()[1].partition(".")[0]
    is_ignored = package in NOT_PLAIN and order == "configured after"
    # logprise also patches Logger, and a patch stays.
    assert levels == ([] if is_ignored or package == "logprise" else ["INFO"])
    assert ("your basicConfig() did nothing" in result.err) == is_ignored


@pytest.fixture
def prepare(project, install):
    def prepare(case):
        own_venv(project)
        install(case["requirements"])
        project.variables |= case["variables"]
        for name, text in case.get("files", {}).items():
            (project.app / name).write_text(text)

    return prepare


@pytest.mark.parametrize("case", HEALTHY.values(), ids=HEALTHY)
def test_a_library_that_is_the_only_set_up_is_left_alone(project, prepare, case):
    prepare(case)
    plain, defended, reverted = (
        output(project, case["program"], mode)[1] for mode in (None, "defend", "revert")
    )
    assert defended == plain
    assert case["shows"] in "".join(defended)
    assert case["shows"] not in "".join(reverted)


@pytest.mark.parametrize(
    ("name", "first"),
    [("prefect", "prefect.main"), ("kedro", "kedro.framework.project")],
)
def test_a_leftover_set_up_takes_nothing_away(project, prepare, name, first):
    prepare(HEALTHY[name])
    project.variables.pop("KEDRO_LOGGING_CONFIG", None)  # so that it has the console
    code = f"""
import {first}
log = logging.getLogger("shop")
log.addHandler(logging.FileHandler("shop.log"))
log.warning("mine")
logging.basicConfig()
{HEALTHY[name]["program"]}
"""
    plain, defended = (
        output(project, code, mode, LOGGUARD_QUIET=1)[1] for mode in (None, "defend")
    )
    assert defended == plain
    assert HEALTHY[name]["shows"] in " ".join("".join(defended[:2]).split())


@pytest.mark.parametrize(
    ("set_up", "lines"),
    [
        ("import coloredlogs\ncoloredlogs.install(level='INFO', fmt='%(message)s')\nlog()", ["low"]),
        ("from tqdm.contrib.logging import *\nwith logging_redirect_tqdm():\n    log()\nlog()", ["lib low"] * 2),
    ],
    ids=["coloredlogs", "tqdm"],
)  # fmt: skip
def test_a_helper_that_is_asked_by_name(project, set_up, lines):
    project.lib(
        "lib",
        "logging.basicConfig(level=20, format='lib %(message)s')\nlogging.disable(20)",
    )
    code = (
        f"import lib\ndef log():\n    logging.getLogger('shop').info('low')\n{set_up}"
    )
    assert project.run(code).err == ""
    assert project.run(code, "defend", LOGGUARD_QUIET=1).err.splitlines() == lines


LITELLM = """
logging.basicConfig(level=20, filename="app.log")
import litellm
logging.getLogger("LiteLLM").warning("the key is sk-abcdefghijklmnopqrstuvwxyz123456")
logging.getLogger("httpx").info("GET https://example.com/?key=secret")
"""


@pytest.mark.parametrize("mode", ["defend", "revert"])
@pytest.mark.parametrize("protect", [None, "LiteLLM"])
def test_litellm_keeps_keys_out_of_the_logs(project, prepare, protect, mode):
    prepare(SECRETS["litellm"])
    _, (_, err, log) = output(project, LITELLM, mode, LOGGUARD_PROTECT=protect)
    assert log == "WARNING:LiteLLM:the key is REDACTED\n"
    assert ("the key is" in err) == (not protect)


@pytest.mark.parametrize("mode", [None, "defend", "revert"])
def test_litellm_hides_a_token_through_its_last_resort(project, prepare, mode):
    prepare(SECRETS["litellm-json"])
    code = """
        import litellm
        logging.getLogger("shop").error("Authorization: Bearer abcdefghijklmnopqrstuvwxyz")
        """
    result = project.run(code, mode)
    assert "REDACTED" in result.out + result.err
    assert "abcdefgh" not in result.out + result.err


def test_litellms_last_resort_edits_no_record_that_has_a_handler(project, prepare):
    prepare(SECRETS["litellm-json"])
    code = """
        logging.basicConfig(filename="app.log")
        import litellm
        logging.getLogger("shop").error("task-runner-abcdefghijklmnopqrstuvwxyz")
        """
    project.run(code, "revert")
    assert project.logs()["app"] == [
        "ERROR:shop:task-runner-abcdefghijklmnopqrstuvwxyz"
    ]


def test_beside_a_librarys_coloredlogs_a_note_says_that_your_call_did_nothing(project):
    project.lib("lib", "import coloredlogs\ncoloredlogs.install(level='WARNING')")
    code = "import lib\nlogging.basicConfig(level=20)\nlogging.info('hidden')"
    result = project.run(code, "defend")
    assert result.err.startswith(
        "logguard: your basicConfig() did nothing, as coloredlogs"
    )
    assert result.findings == []
