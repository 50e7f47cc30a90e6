"""Released applications do a small job under `warn` and `defend` as they do unguarded."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from test_packages import own_venv, tomllib

pytestmark = pytest.mark.realworld
APPLICATIONS = tomllib.loads(Path(__file__).with_name("applications.toml").read_text())
BY_CHANCE = re.compile(
    r"""
    \d{4}-\d\d-\d\d | \d\d:\d\d:\d\d([.,]\d+)? | datetime\(.*?\)  # times
    | ^(\[\d\d:\d\d:\d\d\]|[ ]{10})  # rich leaves out a time that it has just given
    | \d+\.\d+(e-\d+)?  # durations
    | 0x[0-9a-f]+ | [0-9a-f-]{36} | [\w-]+\.tmp  # addresses, ids and scratch files
    | (?i:pid)[ =]\d+ | \d{7,}  # processes, sizes and salts
    """,
    re.VERBOSE | re.MULTILINE,
)


def run_job(project, case, **variables):
    """Do the job in an empty folder. Return its status, and all that it wrote."""
    shutil.rmtree(project.app)
    project.app.mkdir()
    for name, text in case["files"].items():
        project.write(name, text)

    script, *arguments = shlex.split(case["command"])
    if script != "python":
        folder = project.variables["PYTHONPATH"].split(os.pathsep)[-1]
        arguments.insert(0, Path(folder, "bin", script))
    result = project.py(*arguments, **case.get("variables", {}), **variables)

    texts = {"stdout": result.out, "stderr": result.err}
    for log in project.app.rglob("*.log"):
        texts[str(log.relative_to(project.app))] = log.read_text()
    assert "internal error" not in "".join(texts.values()), texts
    return result.status, {
        name: BY_CHANCE.sub("0", text) for name, text in texts.items()
    }


@pytest.mark.parametrize("case", APPLICATIONS.values(), ids=APPLICATIONS)
def test_an_application_works_and_logs_as_it_does_unguarded(project, install, case):
    own_venv(project)
    install(case["requirements"])
    project.variables |= {"HOME": project.app, "PYTHONHASHSEED": 0}

    status, texts = run_job(project, case)
    assert status == case.get("status", 0), texts
    assert case["shows"] in "".join(texts.values())

    for mode in "warn", "defend":
        journal = project.root / mode
        guarded = run_job(
            project, case, LOGGUARD=mode, LOGGUARD_QUIET=1, LOGGUARD_REPORT=journal
        )
        assert guarded == (status, texts), mode
        assert list(journal.glob("*.jsonl")), f"{mode} was not on"
