"""The pages on rolling out and on CI, followed from top to bottom.

Here a few lines stand in for Django, and logguard is installed already.
realworld/test_rolling_out.py has Django, tox, pre-commit and the pages' `pip install`.
"""

import json
import os
import re
import venv

import pytest
from test_docs import CI, ROLLING_OUT, ROOT, blocks, follow

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")

VIEWS = """
import chatty

def home():
    logging.getLogger(__name__).debug("looking")
    logging.getLogger(__name__).info("found")

def task():
    import mailer
"""
MANAGE = """
logging.basicConfig(level=logging.INFO)
from shop import views
views.home()
if sys.argv[1] == "test":
    views.task()
print("done", flush=True)
"""


def commands(page, opening):
    """What follows a key of the job or the hook, or a word of the Dockerfile."""
    return re.findall(rf"^[ -]*{opening} (.*)", page.read_text("utf-8"), re.MULTILINE)


def without_installs(lines):
    return [line for line in lines if "pip install" not in line]


def image_variables():
    (line,) = commands(ROLLING_OUT, "ENV")
    return dict(pair.split("=") for pair in line.split())


def add_views(project):
    project.lib("chatty").write_text(blocks(ROOT / "docs" / "first-steps.md")[0][1])
    project.lib("mailer", "pass")
    project.write("shop/views.py", VIEWS)
    project.write("pyproject.toml", "[project]\nname = 'shop'")


def upgrade_mailer(project):
    """Only a task imports it."""
    project.lib("mailer", "logging.captureWarnings(True)")


@pytest.fixture
def service(project):
    project.write("manage.py", MANAGE)
    add_views(project)
    assert (follow(project, ROLLING_OUT), follow(project, CI)) == (3, 1)
    return project


def test_the_gate_is_the_same_everywhere_and_fails_only_on_what_is_new(service):
    lines = commands(CI, "(?:run:|entry:|commands =|\\$)")
    (gate,) = set(without_installs(lines))
    assert service.shell(gate, GITHUB_ACTIONS="true").status == 0
    upgrade_mailer(service)
    failed = service.shell(gate, GITHUB_ACTIONS="true")
    assert failed.status == 1
    assert "\n::error file=shop/views.py,line=9::" in failed.err


def test_the_image_is_guarded_and_tells_of_what_is_new_in_json(service):
    service.variables |= image_variables()
    assert service.py("manage.py", "test").err == "INFO:shop.views:found\n"
    upgrade_mailer(service)
    last_line = service.py("manage.py", "test").err.splitlines()[-1]
    finding = json.loads(last_line)["finding"]
    assert (finding["setting"], finding["reverted"]) == ("capture_warnings", True)


@pytest.mark.parametrize("optimize", ["", "1"])
def test_the_checks_of_the_image_fail_unless_it_is_guarded(project, optimize):
    def passes(**variables):
        checks = " && ".join(without_installs(commands(ROLLING_OUT, "RUN")))
        variables = image_variables() | variables
        return project.shell(checks, PYTHONOPTIMIZE=optimize, **variables).status == 0

    assert passes()
    assert not passes(LOGGUARD="")
    assert not passes(LOGGUARD="revrt")
    venv.create(project.root / "later", symlinks=True)
    project.python = str(project.root / "later" / "bin" / "python")
    assert not passes()
