"""The pages on rolling out and on CI, with Django, tox and pre-commit, in a new venv."""

import hashlib
import shutil
import venv

import pytest
from test_docs import CI, ROLLING_OUT, ROOT, follow
from test_docs_rolling_out import add_views, commands, image_variables, upgrade_mailer

pytestmark = pytest.mark.realworld

LOGGING = """
INSTALLED_APPS += ["shop"]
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
        views.task()
"""
COMMAND = """
from django.core.management.base import BaseCommand
from shop import views

class Command(BaseCommand):
    def handle(self, **options):
        views.home()
"""
COMMIT = "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm t"


def pinned_by_hash(folder):
    for wheel in folder.iterdir():
        name, version, *_ = wheel.name.split("-")
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        yield f"{name}=={version} --hash=sha256:{digest}\n"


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
    succeed("pip download -d ../wheels django")
    pins = pinned_by_hash(project.root / "wheels")
    (project.app / "requirements.txt").write_text("".join(pins))
    *installs, gate = commands(CI, "run:")
    for line in installs:
        succeed(line.replace("URL", source.as_uri()))
    succeed("pip install pre-commit tox")
    succeed("django-admin startproject shop .")
    with open(project.app / "shop" / "settings.py", "a") as settings:
        settings.write(LOGGING)
    project.write("shop/urls.py", "from . import views\nurlpatterns = []")
    project.write("shop/tests.py", TESTS)
    project.write("shop/management/commands/send_invoices.py", COMMAND)
    add_views(project)

    assert (follow(project, ROLLING_OUT), follow(project, CI)) == (3, 1)
    succeed(gate)
    succeed(COMMIT)
    hook = "pre-commit run --all-files"
    project.variables["PRE_COMMIT_HOME"] = project.root / "pre-commit"
    assert "Passed" in succeed(hook).out
    ini = project.app / "tox.ini"
    libraries = f"set_env = PYTHONPATH = {project.site}\nskip_install = true\n"
    ini.write_text(ini.read_text().replace("URL", source.as_uri()) + libraries)
    succeed("tox")
    for line in commands(ROLLING_OUT, "RUN"):
        succeed(line.replace("URL", source.as_uri()), **image_variables())
    logs = succeed("python manage.py send_invoices", **image_variables()).err
    assert ("found" in logs, "looking" in logs) == (True, False)

    upgrade_mailer(project)
    for command in gate, hook, "tox":
        failed = project.shell(command, timeout=600)
        assert failed.status == 1
        assert "mailer:capture_warnings" in failed.out + failed.err
