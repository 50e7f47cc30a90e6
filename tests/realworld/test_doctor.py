"""`doctor` and `why` on released packages: the offenders, public complaints, and healthy applications."""

import json
import re
from pathlib import Path
from textwrap import dedent

import pytest
from test_packages import PACKAGES, STATES, own_venv
from test_real_calls import CASES, variables_in
from test_servers import BIN, serve

pytestmark = pytest.mark.realworld


@pytest.fixture(autouse=True)
def environment(project):
    project.variables |= {
        "HOME": project.root,
        "PATH": f"{BIN}:/usr/bin:/bin",
        "C_FORCE_ROOT": 1,
    }


def script(project, *parts):
    """Write main.py, and return the arguments that run it."""
    code = "\n".join(dedent(part).strip("\n") for part in parts)
    return [project.write("main.py", code)]


def doctor(project, arguments, **variables):
    result = project.cli(
        "doctor", "--json", "--", project.python, *arguments, **variables
    )
    assert result.status in (0, 1), result
    assert "internal error" not in result.err, result
    assert result.status == bool(result.json["problems"]), result
    return result


def kinds(result):
    return [problem["kind"] for problem in result.json["problems"]]


def places(*problems):
    return [
        f"{Path(file).as_posix()}:{line}"
        for problem in problems
        for file, line in problem["places"]
    ]


def is_at(problem, place):
    return any(place in one for one in places(problem))


def code_in(problem):
    """The line of Python that ends the advice."""
    return problem["advice"].partition(", with ")[2]


def written(report, logger):
    """How many records of a logger were written."""
    return sum(
        record["count"]
        for record in report["records"]
        if (record["logger"], record["fate"]) == (logger, "written")
    )


def assert_healthy(report, *loggers):
    """There is no problem, although each of these loggers wrote."""
    assert report["problems"] == []
    assert [name for name in loggers if not written(report, name)] == []


# The offenders

# In a fresh program mhcs sets only root's level, which the application then sets itself.
NOTHING_TO_HEAL = [("mhcs", "fresh")]
ONLY_QUIETEN = [
    ("pygqlc", "fresh"),
    ("pygqlc", "configured"),
    ("zipunicode", "configured"),
]
OFFENDERS = [
    (name, state)
    for name, case in PACKAGES.items()
    for state in STATES
    if state in case and (name, state) not in NOTHING_TO_HEAL + ONLY_QUIETEN
]
NEVER_UNDONE = {"salt": "salt._logging.impl:record_factory"}
SET_UP = """
handlers = [logging.StreamHandler(), logging.FileHandler("app.log", "w")]
logging.basicConfig(level=logging.INFO, handlers=handlers)
logging.getLogger("myapp").info("configured")
"""
LOG = """
for name in "myapp", "myapp.new", "httpx", "root":
    for level in 10, 20, 30, 40, 50:
        logging.getLogger(name).log(level, "from the application")
"""


@pytest.fixture
def importer(project, install, name, state):
    """A program that sets logging up after the import (fresh), or before it."""
    own_venv(project)
    install(PACKAGES[name]["requirements"])
    steps = [f"import {PACKAGES[name]['import']}", SET_UP]
    return script(project, *(steps if state == "fresh" else steps[::-1]), LOG)


@pytest.mark.parametrize(("name", "state"), OFFENDERS)
def test_doctor_names_what_revert_heals(project, importer, name, state):
    modules = {
        place.partition(":")[0]
        for lines in PACKAGES[name][state].values()
        for place in lines
    }
    if name == "dynaconf":  # whose import calls a function in this module
        modules.add("dynaconf.utils")
    paths = "|".join(module.replace(".", "/") for module in modules)
    offender = re.compile(rf"/({paths})(/__init__)?\.py:")

    def blaming(result):
        problems = result.json["problems"]
        return [one for one in problems if any(map(offender.search, places(one)))]

    unguarded = doctor(project, importer)
    assert blaming(unguarded), unguarded.json["problems"]
    guarded = doctor(
        project, importer, LOGGUARD="revert", LOGGUARD_ALLOW=NEVER_UNDONE.get(name)
    )
    # Once pypath no longer disables logging, the handler of timeloop, which it calls, doubles records.
    assert [one for one in blaming(guarded) if one["logger"] != "timeloop"] == []


@pytest.mark.parametrize(("name", "state"), ONLY_QUIETEN)
def test_quieting_another_library_is_listed_and_is_no_problem(project, importer, name):
    result = project.cli("doctor", "--", project.python, *importer)
    (place,) = PACKAGES[name]["configured"]["logger.level"]
    module, line = place.split(":")
    assert result.status == 0
    assert f"{module.replace('.', '/')}.py:{line}" in result.out


@pytest.mark.parametrize(("name", "state"), NOTHING_TO_HEAL)
def test_a_change_that_the_application_overwrites_is_no_problem(project, importer):
    assert_healthy(doctor(project, importer).json, "myapp")


# Public complaints


def test_the_workers_of_joblib_lack_the_set_up(project):
    """https://github.com/joblib/joblib/issues/1017"""

    def program(first_step):
        return script(
            project,
            f"""
            import joblib
            def resize(picture):
                {first_step}
                logging.getLogger("album").info("resized %s", picture)
            logging.basicConfig(level=logging.INFO)
            joblib.Parallel(2)(joblib.delayed(resize)(name) for name in "abc")
            """,
        )

    result = doctor(project, program("pass"))
    assert (kinds(result), result.err.count("resized")) == (["not_set_up"], 0)
    (problem,) = result.json["problems"]
    assert "worker" in problem["symptom"]
    healed = doctor(project, program(code_in(problem)))
    assert (kinds(healed), healed.err.count("resized")) == ([], 3)
    assert is_at(problem, "/main.py:5")


def test_a_record_of_urllib3_lacks_a_field_of_the_format(project, install):
    """https://github.com/urllib3/urllib3/issues/1417"""
    install(PACKAGES["urllib3"]["requirements"])
    set_up = """
        import urllib3
        logging.basicConfig(level=logging.DEBUG, format="[%(tenant)s] %(message)s")
        """
    work = """
        logging.info("fetching", extra={"tenant": "acme"})
        urllib3.Retry.from_int(2)
        """
    result = doctor(project, script(project, set_up, work))
    assert kinds(result) == ["failed_record"]
    (problem,) = result.json["problems"]
    assert "tenant" in problem["symptom"]
    assert is_at(problem, "/urllib3/util/retry.py:")
    assert is_at(problem, "/main.py:3")
    assert "by its `defaults` argument" in problem["advice"]
    advised = """
        formatter = logging.Formatter("[%(tenant)s] %(message)s", defaults={"tenant": "-"})
        logging.root.handlers[0].setFormatter(formatter)
        """
    healed = doctor(project, script(project, set_up, advised, work))
    mine, theirs = healed.err.splitlines()
    assert (kinds(healed), mine) == ([], "[acme] fetching")
    assert theirs.startswith("[-] Converted retries value: 2")


# A worker that runs one task, and then stops.
TASKS = """
import celery, celery.signals, signal
app = celery.Celery("post", broker="memory://")
WORKER = os.getpid()
@app.task
def deliver():
    logging.getLogger("post").info("parcel delivered")
    logging.getLogger("post").error("parcel damaged")
    os.kill(WORKER, signal.SIGTERM)
@celery.signals.worker_ready.connect
def start(**_):
    deliver.delay()
"""
WORKER = ["-m", "celery", "-A", "main", "worker", "--concurrency=1"]
TO_FILE = 'logging.basicConfig(level=logging.INFO, filename="post.log")'


@pytest.mark.parametrize("pool", ["solo", "prefork"])
def test_a_celery_worker_removes_the_handlers_of_the_application(
    project, install, pool
):
    """https://github.com/celery/celery/issues/4326"""
    install(CASES["asked-celery"]["requirements"])
    script(project, TO_FILE, TASKS)
    command = [*WORKER, f"--pool={pool}"]

    def counts(result):
        """How often each record of the task is in the file, and on the console."""
        words = project.logs()["post"]
        (project.app / "post.log").unlink()
        console = result.out + result.err
        return [
            (words.count(word), console.count(f"parcel {word}"))
            for word in ("delivered", "damaged")
        ]

    result = doctor(project, command)
    assert set(kinds(result)) == {"overridden"}, result.json["problems"]
    problems = result.json["problems"]
    assert all(is_at(problem, "/celery/app/log.py:") for problem in problems)
    assert counts(result) == [(0, 0), (0, 1)]

    # The user may follow any one of the fixes. None may lose the error.
    outcomes = []
    for problem in problems:
        variables = {"LOGGUARD": "revert"} | variables_in(problem["advice"])
        advised = doctor(project, command, **variables)
        outcomes.append((problem["advice"], kinds(advised), counts(advised)))
    assert outcomes[0][1:] == ([], [(1, 0), (1, 0)]), outcomes
    assert [advice for advice, _, (_, errors) in outcomes if sum(errors) != 1] == []


POWERTOOLS = (
    "aws-lambda-powertools==1.4.0 aws-xray-sdk==2.16.0 boto3==1.45.8 botocore==1.45.8 "
    "fastjsonschema==2.14.5 jmespath==1.1.0 python-dateutil==4.0.0 s3transfer==0.19.5 "
    "urllib3==2.8.1 wrapt==2.5.2"
)


def test_the_logger_of_powertools_writes_twice(project, install):
    """https://github.com/aws-powertools/powertools-lambda-python/issues/160"""
    install(POWERTOOLS)
    project.variables["AWS_EC2_METADATA_DISABLED"] = "true"
    set_up = """
        import aws_lambda_powertools
        log = aws_lambda_powertools.Logger(service="billing")
        logging.basicConfig(level=logging.INFO)
        """
    work = 'log.info("invoice sent")'
    result = doctor(project, script(project, set_up, work))
    assert (kinds(result), result.err.count("invoice sent")) == (["duplicate"], 2)
    (problem,) = result.json["problems"]
    advised = code_in(problem)
    healed = doctor(project, script(project, set_up, advised, work))
    assert (kinds(healed), healed.err.count("invoice sent")) == ([], 1), problem
    assert is_at(problem, "/aws_lambda_powertools/")


# The real runtime, with a client that has one event and uses no network.
RUNTIME = """
import awslambdaric.bootstrap, unittest.mock
from awslambdaric.lambda_runtime_client import InvocationRequest
from awslambdaric.lambda_runtime_marshaller import LambdaMarshaller
absent = "x_amzn_trace_id client_context cognito_identity invoked_function_arn tenant_id invocation_id"
event = InvocationRequest(invoke_id="1", event_body=b"{}", content_type="application/json", deadline_time_in_ms=0, **dict.fromkeys(absent.split()))
client = unittest.mock.Mock(marshaller=LambdaMarshaller())
client.wait_next_invocation.side_effect = [event, SystemExit]
awslambdaric.bootstrap.run("function.handle", client)
"""


def test_the_lambda_runtime_is_not_offered_as_a_call_to_undo(project, install):
    """Its run() never returns, so there is no moment at which to undo it."""
    install("awslambdaric==4.2.3 simplejson==4.3.0")

    def invoke(arguments):
        project.write(
            "function.py",
            f"""
            logging.basicConfig({arguments})
            def handle(event, context):
                logging.getLogger("function").info("event handled")
            """,
        )
        result = doctor(project, script(project, RUNTIME))
        return result, result.err.count("event handled")

    result, times = invoke("level=logging.INFO")
    assert (kinds(result), times) == (["ignored_basic_config"], 0)
    (problem,) = result.json["problems"]
    assert is_at(problem, "/awslambdaric/bootstrap.py:")
    assert "awslambdaric.bootstrap:run" not in problem["advice"]
    assert "force=True" in problem["advice"]
    healed, times = invoke("level=logging.INFO, force=True")
    assert (kinds(healed), times) == ([], 1)


SITE = """
import django, django.test, django.urls
from django.conf import settings
def broken(request):
    raise RuntimeError("out of stock")
urlpatterns = [django.urls.path("", broken)]
settings.configure(DEBUG=False, ALLOWED_HOSTS=["testserver"], SECRET_KEY="none", ROOT_URLCONF=__name__)
django.setup()
"""
VISIT = """
response = django.test.Client(raise_request_exception=False).get("/")
assert response.status_code == 500
"""


def test_why_django_hides_a_server_error_without_debug(project):
    def why(*parts):
        main = script(project, *parts)
        question = "why", "django.request", "ERROR"
        return project.cli(*question, "--", project.python, *main)

    hidden = why(SITE, VISIT)
    assert hidden.out.startswith("HIDDEN: ERROR records from logger django.request\n")
    assert "Internal Server Error" not in hidden.err
    shown = why(SITE, hidden.out.splitlines()[-1].strip(), VISIT)
    assert shown.err.count("Internal Server Error: /") == 1, (hidden, shown)
    assert shown.out.startswith("SHOWN"), shown


# Healthy applications


def test_stock_alembic(project, install):
    install(CASES["alembic"]["requirements"])
    alembic = ["-m", "alembic"]
    assert_healthy(doctor(project, [*alembic, "init", "migrations"]).json)
    ini = project.app / "alembic.ini"
    url = "sqlalchemy.url = sqlite:///shop.db"
    ini.write_text(re.sub(r"(?m)^sqlalchemy\.url.*", url, ini.read_text()))
    assert project.py(*alembic, "revision", "-m", "first").status == 0
    result = doctor(project, [*alembic, "upgrade", "head"])
    assert "Running upgrade" in result.err
    assert_healthy(result.json, "alembic.runtime.migration")


def served(project, command, workers=1, path="/"):
    """What doctor reports of a server that has answered one request."""
    command = f"logguard doctor --json -- {command}"
    status, out, err = serve(project, command, workers, path=path)
    assert "internal error" not in err
    assert out, err
    report = json.loads(out)
    assert status == bool(report["problems"]), err
    return report


LOADED = """
with open("loaded", "a") as file:
    print(file=file)
"""


def test_stock_django(project):
    start = ["-m", "django", "startproject", "store", "."]
    assert_healthy(doctor(project, start).json)
    migrated = doctor(project, ["manage.py", "migrate"])
    assert "Applying auth.0001_initial... OK" in migrated.err
    assert_healthy(migrated.json)
    with open(project.app / "store" / "wsgi.py", "a") as wsgi:
        wsgi.write(LOADED)
    command = "python manage.py runserver 127.0.0.1:PORT"
    report = served(project, command, path="/missing")
    assert_healthy(report, "django.server", "django.request")


@pytest.mark.parametrize(
    "set_up",
    [
        pytest.param("", id="by the command line"),
        pytest.param(
            """
            @celery.signals.after_setup_logger.connect
            def add_a_file(logger, **_):
                logger.addHandler(logging.FileHandler("post.log"))
            """,
            id="after_setup_logger",
        ),
        pytest.param(
            f"""
            @celery.signals.setup_logging.connect
            def set_up(**_):
                {TO_FILE}
            """,
            id="setup_logging",
        ),
        pytest.param(
            f"app.conf.worker_hijack_root_logger = False\n{TO_FILE}",
            id="worker_hijack_root_logger",
        ),
    ],
)
def test_a_celery_worker_that_is_set_up_as_celery_intends(project, set_up):
    script(project, TASKS, set_up)
    report = doctor(project, [*WORKER, "--loglevel=INFO"]).json
    assert_healthy(report, "post", "celery.apps.worker")
    assert written(report, "post") == 2


WEB = """
logging.basicConfig(level=logging.INFO)
log = logging.getLogger("web")
def wsgi(environ, start_response):
    log.debug("detail")
    log.info("answered")
    start_response("200 OK", [("Content-Length", "0")])
    return []
async def asgi(scope, receive, send):
    if scope["type"] == "http":
        log.info("answered")
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body"})
"""


@pytest.mark.parametrize(
    ("command", "workers", "logger"),
    [
        ("gunicorn -b 127.0.0.1:PORT -w 2 --access-logfile - web:wsgi", 2, "gunicorn.access"),
        ("gunicorn -b 127.0.0.1:PORT -w 2 --preload --log-file server.log web:wsgi", 1, "gunicorn.error"),
        ("uvicorn --port PORT --workers 2 web:asgi", 2, "uvicorn.access"),
        ("hypercorn -b 127.0.0.1:PORT --log-file server.log web:asgi", 1, "hypercorn.error"),
        ("waitress-serve --listen 127.0.0.1:PORT web:wsgi", 1, "waitress"),
    ],
)  # fmt: skip
def test_a_server_that_answers_a_request(project, command, workers, logger):
    project.write("web.py", WEB + LOADED)
    assert_healthy(served(project, command, workers), "web", logger)


def test_flask_with_its_own_handler(project):
    application = """
import flask
app = flask.Flask("web")
app.logger.setLevel(logging.INFO)
@app.get("/")
def index():
    app.logger.info("answered")
    return ""
"""
    project.write("web.py", application + LOADED)
    report = served(project, "flask --app web run --port PORT")
    assert_healthy(report, "web", "werkzeug")


def test_pip(project):
    project.lib("tiny")
    report = doctor(project, ["-m", "pip", "show", "tiny", "--log=pip.log"]).json
    assert_healthy(report, "pip._internal.utils.misc")


PROGRAMS = {
    "joblib": """
        import joblib
        def work():
            logging.basicConfig(level=logging.INFO)
            logging.getLogger("job").info("done")
        logging.basicConfig(level=logging.INFO)
        joblib.Parallel(2)(joblib.delayed(work)() for _ in range(4))
        """,
    "dask": """
        import dask
        def set_up():
            logging.basicConfig(level=logging.INFO, filename="job.log")
        def work():
            logging.getLogger("job").info("done")
        if __name__ == "__main__":
            set_up()
            jobs = [dask.delayed(work)() for _ in range(4)]
            dask.compute(*jobs, scheduler="processes", num_workers=2, initializer=set_up)
        """,
    "sentry": """
        import sentry_sdk
        from sentry_sdk.integrations.logging import LoggingIntegration
        events = []
        class InMemory(sentry_sdk.transport.Transport):
            def capture_envelope(self, envelope):
                events.append(envelope.get_event())
        logging.basicConfig(level=logging.INFO)
        integration = LoggingIntegration(event_level=logging.ERROR)
        sentry_sdk.init("http://key@localhost/1", transport=InMemory, integrations=[integration], auto_enabling_integrations=False)
        logging.getLogger("job").info("started")
        logging.getLogger("job").error("failed")
        assert any(events)
        """,
    "opentelemetry": """
        from opentelemetry.instrumentation.logging import LoggingInstrumentor
        from opentelemetry.sdk.trace import TracerProvider
        provider = TracerProvider()
        LoggingInstrumentor().instrument(tracer_provider=provider, set_logging_format=True)
        with provider.get_tracer("job").start_as_current_span("work"):
            logging.getLogger("job").info("done")
        """,
    "coloredlogs": """
        import coloredlogs
        logging.basicConfig()
        coloredlogs.install(level=logging.INFO)
        logging.getLogger("job").debug("detail")
        logging.getLogger("job").info("done")
        """,
    "structlog": """
        import structlog
        from structlog.stdlib import LoggerFactory, ProcessorFormatter
        structlog.configure([ProcessorFormatter.wrap_for_formatter], logger_factory=LoggerFactory())
        handler = logging.StreamHandler()
        handler.setFormatter(ProcessorFormatter(processor=structlog.dev.ConsoleRenderer()))
        logging.basicConfig(level=logging.INFO, handlers=[handler])
        structlog.get_logger("job").info("done", items=3)
        """,
    "loguru": """
        import loguru
        class Intercept(logging.Handler):
            def emit(self, record):
                loguru.logger.log(record.levelname, record.getMessage())
        logging.basicConfig(level=0, handlers=[Intercept()], force=True)
        logging.getLogger("job").info("done")
        """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_that_uses_a_library_as_its_manual_says(project, name):
    result = doctor(project, script(project, PROGRAMS[name]))
    assert "logguard:" not in result.err
    assert_healthy(result.json, "job")
