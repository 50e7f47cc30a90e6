"""Real servers, each with an installed application, on the loopback address."""

import http.client
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from harness import OFFENCE

pytestmark = pytest.mark.realworld
BIN = Path(sys.executable).parent

APPLICATION = """
import shop.log, noisy
def wsgi(environ, start_response):
    ...
async def asgi(scope, receive, send):
    ...
application = wsgi
with open("loaded", "a") as file:
    print(logging.root.level, len(logging.root.handlers), file=file)
"""


@pytest.fixture(autouse=True)
def shop(project):
    project.lib("noisy", OFFENCE)
    project.lib(
        "shop.log",
        """
        logging.basicConfig(level=20)
        logging.getLogger("shop").info("up")
        """,
    )
    project.lib("shop.web", APPLICATION)
    project.lib(
        "shop.tasks", "import celery, shop.web\napp = celery.Celery(broker='memory://')"
    )
    project.variables |= {"HOME": project.root, "PATH": f"{BIN}:/usr/bin:/bin"}


def get(port, path):
    """Make one request, and return whether it was answered."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as client:
        try:
            client.request("GET", path)
            client.getresponse().read()
        except (OSError, http.client.HTTPException):
            return False
    return True


def serve(project, command, workers=1, settle=1.0, path=None, **variables):
    """Run a server until it has loaded the application and answered for any `path`, then press Ctrl-C."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    loaded = project.app / "loaded"
    with subprocess.Popen(
        command.replace("PORT", str(port)).split(),
        cwd=project.app,
        env=project.environ(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        deadline = time.monotonic() + 60
        while server.poll() is None and time.monotonic() < deadline:
            ready = loaded.exists() and len(loaded.read_text().splitlines()) >= workers
            if ready and (path is None or get(port, path)):
                break
            time.sleep(0.1)
        time.sleep(settle)
        server.send_signal(signal.SIGINT)
        out, err = server.communicate(timeout=60)
    assert loaded.exists(), err
    return server.returncode, out, err


@pytest.mark.parametrize(
    "command",
    [
        "gunicorn --bind 127.0.0.1:PORT shop.web",
        "gunicorn --bind 127.0.0.1:PORT --config settings.py",
        "uvicorn --port PORT shop.web:asgi",
        "python serve.py PORT",
        "hypercorn --bind 127.0.0.1:PORT shop.web:asgi",
        "granian --port PORT --interface wsgi --no-log shop.web:wsgi",
        "waitress-serve --listen 127.0.0.1:PORT shop.web:wsgi",
        "celery -A shop.tasks worker --pool solo",
    ],
)
def test_the_set_up_of_the_application_stays(project, command):
    project.write("settings.py", "wsgi_app = 'shop.web:wsgi'")
    project.write(
        "serve.py",
        """
        import uvicorn
        uvicorn.run("shop.web:asgi", port=int(sys.argv[1]))
        """,
    )
    _, _, err = serve(project, command, LOGGUARD="revert")
    assert (project.app / "loaded").read_text() == "20 1\n"
    assert err.count("logguard:") == err.count("logguard: noisy") == 1


CELERY = "celery -A work worker --pool solo"


@pytest.mark.parametrize(
    ("command", "set_up", "variables"),
    [
        ("gunicorn --bind 127.0.0.1:PORT -c python:shop.web work", "", {}),
        ("hypercorn --bind 127.0.0.1:PORT -c python:shop.web work", "", {}),
        ("python serve.py PORT", "", {}),
        (f"{CELERY} -I json,shop.web", "", {}),
        (CELERY, "app.conf.include = ['shop.web']", {}),
        (CELERY, "app.config_from_object('shop.web')", {}),
        (CELERY, "app.autodiscover_tasks(['shop'], 'web')", {}),
        (CELERY, "", {"CELERY_CONFIG_MODULE": "shop.web"}),
    ],
)
def test_what_a_server_loads_beside_the_application_belongs_to_the_user(
    project, command, set_up, variables
):
    project.lib("shop.log", "logging.logThreads = False")
    project.write(
        "work.py",
        f"""
        import celery
        app = celery.Celery(broker="memory://")
        {set_up}
        def application(environ, start_response):
            ...
        """,
    )
    project.write(
        "serve.py",
        """
        import waitress.runner
        waitress.runner.run(["", f"--listen=127.0.0.1:{sys.argv[1]}", "shop.web:wsgi"])
        """,
    )
    journal = project.root / "journal"
    serve(project, command, LOGGUARD="revert", LOGGUARD_REPORT=journal, **variables)
    findings = project.cli("report", journal, "--json").json["findings"]
    assert [finding["module"] for finding in findings] == ["noisy"]


@pytest.mark.parametrize(
    ("report", "start"), [(None, "logguard: mute 1.0 changed"), ("-", '{"format": 1')]
)
def test_a_report_from_a_celery_worker_reaches_the_real_stderr(project, report, start):
    project.lib("mute", "logging.disable()")
    project.write(
        "work.py",
        """
        import celery.signals
        app = celery.Celery(broker="memory://")
        @celery.signals.worker_ready.connect
        def ready(**_):
            assert sys.stderr is not sys.__stderr__
            import mute
            open("loaded", "w").write("yes")
        """,
    )
    _, _, err = serve(project, CELERY, LOGGUARD="warn", LOGGUARD_REPORT=report)
    assert any(line.startswith(start) for line in err.splitlines()), err


@pytest.mark.parametrize(
    ("command", "workers"),
    [
        ("gunicorn --bind 127.0.0.1:PORT -w 2 shop.web", 2),
        (
            "gunicorn --bind 127.0.0.1:PORT --graceful-timeout 2 -w 2 -k uvicorn.workers.UvicornWorker shop.web:asgi",
            2,
        ),
        ("uvicorn --port PORT --reload shop.web:asgi", 1),
    ],
)
def test_why_answers_for_the_workers(project, command, workers):
    status, out, _ = serve(project, f"logguard why shop INFO -- {command}", workers)
    assert (status, re.findall("SHOWN|HIDDEN", out)) == (0, ["SHOWN"])
    assert ("(2 processes)" in out) == (workers == 2)


FLASK = """
import flask, logging.config
logging.config.dictConfig({
    "version": 1,
    "handlers": {"wsgi": {"class": "logging.StreamHandler", "stream": "ext://flask.logging.wsgi_errors_stream"}},
    "root": {"level": "INFO", "handlers": ["wsgi"]},
})
app = flask.Flask(__name__)
app.logger.info("up")
"""
DJANGO = """
SECRET_KEY, ROOT_URLCONF, DEBUG, urlpatterns = "none", __name__, True, []
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": ["console"], "level": "INFO", "propagate": False}},
}
"""
TASKS = """
import celery, shop.web
app = celery.Celery(broker="memory://")
app.conf.worker_hijack_root_logger = False
"""
MANAGE = """
os.environ["DJANGO_SETTINGS_MODULE"] = "site_settings"
from django.core.management import execute_from_command_line
execute_from_command_line(sys.argv)
"""


@pytest.mark.parametrize(
    "command",
    [
        "gunicorn --bind 127.0.0.1:PORT -w 2 shop.web",
        "gunicorn --bind 127.0.0.1:PORT --graceful-timeout 2 --preload -k uvicorn.workers.UvicornWorker shop.web:asgi",
        "uvicorn --port PORT shop.web:asgi",
        "python serve.py PORT",
        "celery -A site_tasks worker --concurrency 1 --loglevel INFO",
        "flask --app site_app run --port PORT",
        "python manage.py runserver --noreload 127.0.0.1:PORT",
    ],
)
def test_a_program_that_is_set_up_well_has_no_problem_and_no_note(project, command):
    project.lib("noisy")
    mark = "\nprint(file=open('loaded', 'a'), flush=True)"
    project.write("site_app.py", FLASK + mark)
    project.write("site_settings.py", DJANGO + mark)
    project.write("site_tasks.py", TASKS)
    project.write("manage.py", MANAGE)
    project.write(
        "serve.py",
        """
        import shop.web, uvicorn
        uvicorn.run(shop.web.asgi, port=int(sys.argv[1]))
        """,
    )
    variables = {"LOGGUARD": "warn", "LOGGUARD_FIRST_PARTY": "shop", "C_FORCE_ROOT": 1}
    status, out, err = serve(
        project, f"logguard doctor -- {command}", settle=3, **variables
    )
    assert (status, "logguard: no problem found" in out) == (0, True), out
    # Celery exits with 1 after Ctrl-C, and doctor says that.
    assert err.count("logguard:") == err.count("logguard: the command exited")


SETTINGS = """
{before}
SECRET_KEY, ROOT_URLCONF, ALLOWED_HOSTS, INSTALLED_APPS = "none", "site_urls", ["*"], ["site_urls"]
LOGGING = {{
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {{"console": {{"class": "logging.StreamHandler", "stream": "ext://sys.stdout"}}}},
    "root": {{"handlers": ["console"], "level": "INFO"}},
}}
"""
VIEWS = """
import silencer
urlpatterns = []
def log():
    logging.getLogger("shop").info("order placed")
    sys.stdout.flush()
    print(file=open("loaded", "a"), flush=True)
"""
SILENCER = "logging.basicConfig(level=40, force=True)\nlogging.disable(20)"


@pytest.mark.parametrize("before", ["import silencer", ""], ids=["before", "after"])
@pytest.mark.parametrize("start", ["gunicorn", "manage.py", "django-admin"])
def test_defend_knows_the_logging_of_django(project, before, start):
    project.lib("silencer", SILENCER)
    project.write("site_settings.py", SETTINGS.format(before=before))
    project.write("site_urls.py", VIEWS)
    project.write("manage.py", MANAGE)
    project.write(
        "site_wsgi.py",
        """
        os.environ["DJANGO_SETTINGS_MODULE"] = "site_settings"
        from django.core.wsgi import get_wsgi_application
        application = get_wsgi_application()
        __import__("site_urls").log()
        """,
    )
    shell = "shell", "-c", "import site_urls; site_urls.log()"

    def output(mode):
        (project.app / "loaded").unlink(missing_ok=True)
        if start == "gunicorn":
            command = "gunicorn --bind 127.0.0.1:PORT site_wsgi"
            return serve(project, command, LOGGUARD=mode)[1]
        if start == "manage.py":
            return project.py(start, *shell, LOGGUARD=mode).out
        options = "--settings", "site_settings", "--pythonpath", "."
        return project.call(BIN / start, *shell, *options, LOGGUARD=mode).out

    assert [output(mode).count("order placed") for mode in (None, "defend")] == [0, 1]


@pytest.mark.parametrize("workers", [1, 2])
def test_defend_knows_the_log_config_of_uvicorn(project, workers):
    project.lib("silencer", SILENCER)
    project.write("site_app.py", f"{VIEWS}\nlog()\nasync def app(*_): ...")
    project.write(
        "log.json",
        """
        {"version": 1, "root": {"level": "INFO", "handlers": ["out"]},
         "handlers": {"out": {"class": "logging.StreamHandler", "stream": "ext://sys.stdout"}}}
        """,
    )
    command = (
        f"uvicorn --port PORT --workers {workers} --log-config log.json site_app:app"
    )
    _, out, _ = serve(project, command, workers, LOGGUARD="defend")
    assert out.count("order placed") == workers


def test_defend_leaves_a_service_that_adds_a_file_now_and_then(project):
    project.lib("lib", "logging.basicConfig(level=20)")
    project.write(
        "site_app.py",
        """
        import lib
        log = logging.getLogger("shop")
        def application(environ, start_response):
            for number in range(200):
                if number % 20 == 19:
                    log.addHandler(handler := logging.FileHandler("audit.log"))
                log.info("served")
                if number % 20 == 19:
                    log.removeHandler(handler)
            start_response("200 OK", [])
            return []
        print(file=open("loaded", "a"), flush=True)
        """,
    )
    command = "gunicorn --bind 127.0.0.1:PORT --log-level info site_app"
    _, _, err = serve(project, command, path="/", LOGGUARD="defend")
    assert (err.count("INFO:shop:served"), "logguard" in err) == (200, False)
    assert project.logs() == {"audit": ["served"] * 10}
