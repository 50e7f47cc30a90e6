"""The page "Rolling it out", followed from top to bottom.

Here a few lines stand in for Django, and logguard is installed already.
realworld/test_rolling_out.py has Django, pre-commit and the page's own `pip install`.
"""

import json
import os
import re

import pytest
from test_docs import ROLLING_OUT, ROOT, blocks, follow

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")

VIEWS = """
import chatty

def home():
    logging.getLogger(__name__).debug("looking")
    logging.getLogger(__name__).info("found")
"""
MANAGE = """
logging.basicConfig(level=logging.INFO)
from shop import views
if sys.argv[1] == "test":
    views.home()
print("System check identified no issues", flush=True)
"""


def commands(opening):
    """What follows a key of the job or the hook, or a word of the Dockerfile."""
    text = ROLLING_OUT.read_text("utf-8")
    return re.findall(rf"^[ -]*{opening} (.*)", text, re.MULTILINE)


def without_installs(lines):
    return [line for line in lines if not line.startswith("pip install")]


def image_variables():
    (line,) = commands("ENV")
    return dict(pair.split("=") for pair in line.split())


def add_views(project):
    project.lib("chatty").write_text(blocks(ROOT / "docs" / "first-steps.md")[0][1])
    project.write("shop/views.py", VIEWS)
    project.write("pyproject.toml", "[project]\nname = 'shop'")


def upgrade_chatty(project):
    project.lib("chatty", "logging.root.setLevel(10)\nlogging.captureWarnings(True)")


@pytest.fixture
def service(project):
    project.write("manage.py", MANAGE)
    add_views(project)
    assert follow(project, ROLLING_OUT) == 4
    return project


@pytest.mark.parametrize("key", ["run:", "entry:"], ids=["job", "hook"])
def test_the_gates_fail_only_on_what_is_new(service, key):
    (gate,) = without_installs(commands(key))
    assert service.shell(gate, GITHUB_ACTIONS="true").status == 0
    upgrade_chatty(service)
    failed = service.shell(gate, GITHUB_ACTIONS="true")
    assert failed.status == 1
    assert "\n::error file=shop/views.py,line=2::" in failed.err


def test_the_image_is_guarded_and_tells_of_what_is_new_in_json(service):
    (check,) = without_installs(commands("RUN"))
    assert service.shell(check).status == 1
    service.variables |= image_variables()
    assert service.shell(check).status == 0
    assert service.py("manage.py", "test").err == "INFO:shop.views:found\n"
    upgrade_chatty(service)
    finding = json.loads(service.py("manage.py", "check").err)["finding"]
    assert (finding["setting"], finding["reverted"]) == ("capture_warnings", True)
