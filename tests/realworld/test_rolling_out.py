"""The page "Rolling it out" on Django, with pre-commit, in a new environment."""

import shutil
import venv

import pytest
from test_docs import ROLLING_OUT, ROOT, follow
from test_docs_rolling_out import add_views, commands, image_variables, upgrade_chatty

pytestmark = pytest.mark.realworld

LOGGING = """
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "INFO"},
}
"""
TESTS = """
from django.test import SimpleTestCase
from . import views

class Home(SimpleTestCase):
    def test_it(self):
        views.home()
"""
COMMIT = "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm t"


def test_from_the_first_doctor_to_a_guarded_start(project):
    def succeed(line, **options):
        result = project.shell(line, timeout=600, **options)
        assert result.status == 0, result
        return result

    source = project.root / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    succeed(COMMIT, cwd=source)
    venv.create(project.root / "venv", with_pip=True)
    project.python = str(project.root / "venv" / "bin" / "python")
    project.write("requirements.txt", "django\npre-commit")
    install, gate = commands("run:")
    succeed(install.replace("URL", source.as_uri()))
    succeed("django-admin startproject shop .")
    with open(project.app / "shop" / "settings.py", "a") as settings:
        settings.write(LOGGING)
    project.write("shop/urls.py", "from . import views\nurlpatterns = []")
    project.write("shop/tests.py", TESTS)
    add_views(project)

    assert follow(project, ROLLING_OUT) == 4
    succeed(gate)
    succeed(COMMIT)
    hook = "pre-commit run --all-files"
    project.variables["PRE_COMMIT_HOME"] = project.root / "pre-commit"
    assert "Passed" in succeed(hook).out
    for line in commands("RUN"):
        succeed(line.replace("URL", source.as_uri()), **image_variables())
    logs = succeed("python manage.py test", **image_variables()).err
    assert ("found" in logs, "looking" in logs) == (True, False)

    upgrade_chatty(project)
    failed = project.shell(hook)
    assert (failed.status, "chatty:capture_warnings" in failed.out) == (1, True)
