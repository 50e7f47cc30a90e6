"""Real programs that run the application's code, or instrument it."""

import contextlib
import json
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from harness import OFFENCE

pytestmark = pytest.mark.realworld


@pytest.fixture(autouse=True)
def noisy(project):
    project.lib("noisy", OFFENCE)


@pytest.mark.parametrize("preload", [[], ["--preload"]])
def test_gunicorn(project, preload):
    project.lib(
        "shop",
        """
        logging.basicConfig(level=logging.INFO)
        import noisy
        print(logging.root.level, len(logging.root.handlers), flush=True)
        def app(environ, start_response):
            ...
        """,
    )
    gunicorn = [
        Path(sys.executable).with_name("gunicorn"),
        "--bind",
        "127.0.0.1:0",
        *preload,
        "shop:app",
    ]
    environ = project.environ(LOGGUARD="revert", HOME=project.root)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(gunicorn, cwd=project.app, env=environ, **pipes) as server:
        state = server.stdout.readline()
        server.terminate()
        printed = server.communicate(timeout=60)[1]
    assert state == "20 1\n"
    assert printed.count("logguard:") == printed.count("logguard: noisy") == 1


@contextlib.contextmanager
def notebook(project, mode=None):
    """Yield a function that runs a cell in a real kernel, and returns what it shows."""
    from jupyter_client.manager import start_new_kernel

    def run(cell):
        output = []
        client.execute_interactive(
            cell, timeout=60, output_hook=lambda m: output.append(m["content"])
        )
        printed = [content.get("text", "") for content in output]
        values = [content.get("data", {}).get("text/plain", "") for content in output]
        return "".join(printed + values)

    environ = project.environ(LOGGUARD=mode, HOME=project.root)
    manager, client = start_new_kernel(env=environ, cwd=str(project.app))
    try:
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("way", ["install", "environment"])
def test_a_notebook(project, way):
    cells = ["import logguard\nlogguard.install('revert')"] * (way == "install")
    cells += [
        "import logging\nlogging.basicConfig(level=20)",
        "import noisy",
        "print(logging.root.level)",
    ]
    with notebook(project, "revert" if way == "environment" else None) as run:
        shown = "".join(map(run, cells))
    assert shown.startswith("logguard: noisy 1.0")
    assert re.search(r"via  In\[\d\]:1 > noisy", shown)
    assert (shown.count("logguard:"), shown.splitlines()[-1]) == (1, "20")


@pytest.mark.parametrize("function", ["doctor", "install"])
def test_a_notebook_is_mended_after_the_import(project, install, function):
    install("Penman==1.1.0")
    log = "logging.basicConfig(level=20)\nlogging.info('mine')"
    with notebook(project) as run:
        assert run("import logguard\nlogguard.doctor()").startswith(
            "logguard: no problem"
        )
        assert run(f"import logging, penman\n{log}") == ""
        advice = run(f"logguard.{function}()")
        run(re.search("import logging;.*", advice).group())
        assert run(log) == "INFO:root:mine\n"


def test_a_notebook_keeps_its_own_set_up_beside_pynsim(project, install):
    install("PyNSim==0.1.5")
    with notebook(project) as run:
        run("import logging, logguard\nlogging.basicConfig(level=logging.INFO)")
        run("import pynsim")
        answer = run("logguard.doctor()")
        assert "not seen to be by you\n  level_names\n" in answer
        assert "duplicate" not in answer
        run(re.search("import logging;.*", answer).group())
        assert run("logging.info('mine')") == "INFO:root:mine\n"


def test_an_application_that_calls_coloredlogs(project):
    result = project.run(
        """
        import coloredlogs
        coloredlogs.install(level=20, fmt="app %(message)s")
        import noisy
        logging.debug("off")
        logging.info("on")
        """,
        "revert",
        LOGGUARD_QUIET=1,
    )
    assert (result.err, result.places) == ("app on\n", [("noisy", "root.level", 2)])


def test_sentry_survives_revert(project):
    project.lib(
        "telemetry",
        """
        import sentry_sdk
        from sentry_sdk.integrations.logging import LoggingIntegration
        class InMemory(sentry_sdk.transport.Transport):
            def capture_envelope(self, envelope):
                if event := envelope.get_event():
                    print(event["logentry"]["message"])
        integration = LoggingIntegration(event_level=logging.ERROR)
        sentry_sdk.init("http://key@localhost/1", transport=InMemory, integrations=[integration])
        """,
    )
    result = project.run(
        "import telemetry, noisy\nlogging.getLogger('app').error('reported')", "revert"
    )
    assert (result.out, result.places) == ("reported\n", [("noisy", "root.level", 2)])


def test_opentelemetry_survives_revert(project):
    project.lib(
        "telemetry",
        """
        from opentelemetry.instrumentation.logging import LoggingInstrumentor
        LoggingInstrumentor().instrument(set_logging_format=True)
        """,
    )
    result = project.run(
        "import telemetry, noisy\nlogging.getLogger('app').info('traced')", "revert"
    )
    assert result.places == [("noisy", "root.level", 2)]
    assert "trace_id=0" in result.err.splitlines()[-1]


def test_pip_builds_and_installs_an_sdist_under_strict(project):
    source = project.write(
        "tiny-1.0/setup.py",
        """
        import setuptools
        setuptools.setup(name="tiny", version="1.0")
        """,
    )
    project.write("tiny-1.0/tiny.py")
    project.write(
        "tiny-1.0/pyproject.toml", "[build-system]\nrequires = ['setuptools']"
    )
    with tarfile.open(project.app / "tiny-1.0.tar.gz", "w:gz") as archive:
        archive.add(source.parent, "tiny-1.0")
    result = project.py(
        "-m", "pip", "install", "--target=out", "tiny-1.0.tar.gz", LOGGUARD="strict"
    )
    assert result.status == 0, result
    assert (project.app / "out" / "tiny.py").exists()


def test_coverage_is_as_unguarded(project):
    project.write(
        "main.py",
        """
        import noisy
        if not noisy:
            print()
        """,
    )

    def covered(mode):
        project.py(
            "-m",
            "coverage",
            "run",
            "--branch",
            "--source=.,noisy",
            "main.py",
            LOGGUARD=mode,
        )
        return json.loads(project.py("-m", "coverage", "json", "-q", "-o", "-").out)[
            "files"
        ]

    assert covered("revert") == covered(None) != {}


def test_cloudpickle_sends_a_handler_from_a_script_to_a_python_without_logguard(
    project,
):
    project.write(
        "there.py",
        """
        import pickle
        sys.modules["logguard"] = None
        pickle.load(sys.stdin.buffer)().close()
        """,
    )
    result = project.run(
        """
        import cloudpickle, subprocess
        class Mine(logging.Handler):
            def close(self):
                print("closed")
        Mine()
        subprocess.run([sys.executable, "there.py"], input=cloudpickle.dumps(Mine), env={}, check=True)
        """,
        "warn",
    )
    assert result.out.startswith("closed\n")


@pytest.mark.parametrize("way", ["@logguard.guard('revert')", "calls"])
def test_cloudpickle_sends_a_guarded_function_from_a_script(project, way):
    project.lib(
        "sdk",
        f"""
        def connect():
            {OFFENCE}
        """,
    )
    result = project.run(
        f"""
        import cloudpickle, logguard, subprocess, sdk
        {way * way.startswith("@")}
        def work():
            sdk.connect()
            return "worked"
        logguard.install("revert", calls=["__main__:work"] * {way == "calls"})
        work()
        there = "import logging, pickle, sys\\nprint(pickle.load(sys.stdin.buffer)(), logging.root.level)"
        subprocess.run([sys.executable, "-c", there], input=cloudpickle.dumps(work), check=True)
        """
    )
    assert result.out == "worked 30\n"


def test_a_frozen_program(project):
    project.lib("bare", "logging.disable(5)")
    project.write("conf.py", "logging.root.setLevel(20)")
    project.write(
        "main.py",
        """
        import logguard
        logguard.install("revert")
        import conf, noisy, bare, asyncio
        print(logging.root.level, logging.root.manager.disable)
        """,
    )
    built = project.py(
        "-m", "PyInstaller", "--copy-metadata=noisy", "main.py", timeout=600
    )
    assert built.status == 0, built
    result = project.call(project.app / "dist" / "main" / "main", PYTHONPATH=None)
    assert (result.out, result.err.count("logguard:")) == ("20 5\n", 3), result
    assert "logguard: noisy 1.0 changed" in result.err
    assert result.err.count("it looks like your own code") == 2


def test_dask_applies_the_configuration_of_the_user_on_import(project, install):
    from importlib.metadata import version

    helpers = "tblib sortedcontainers zict msgpack jinja2 markupsafe urllib3"
    install(f"distributed=={version('dask')} {helpers}")
    project.write("dask/logging.yaml", "logging:\n  version: 1\n  root: {level: INFO}")
    program = "import distributed\nprint(logging.root.level)"
    variables = {"DASK_CONFIG": project.app / "dask"}
    assert project.run(program, "revert", **variables).out == "30\n"
    allowed = project.run(
        program, "strict", LOGGUARD_ALLOW="distributed.config", **variables
    )
    assert allowed.out == "20\n"


@pytest.mark.parametrize(("mode", "level"), [(None, 10), ("revert", 30)])
def test_only_the_variable_reaches_the_workers_of_joblib(project, mode, level):
    result = project.run(
        """
        import logguard
        logguard.install("revert")
        from joblib import Parallel, delayed
        def work():
            import noisy
            return logging.getLogger().level
        print(*Parallel(2)([delayed(work)()]))
        """,
        mode,
    )
    assert result.out == f"{level}\n"


def test_doctor_finds_the_handler_of_flask_beside_a_later_one(project):
    project.write(
        "main.py",
        """
        import flask
        flask.Flask("shop").logger
        logging.basicConfig()
        """,
    )
    result = project.cli("doctor", "--json", "--", project.python, "main.py")
    assert [problem["kind"] for problem in result.json["problems"]] == ["duplicate"]


@pytest.mark.parametrize("fake", ["Patcher()", "freeze_time('2020-01-01')"])
def test_a_fake_around_an_import_hides_nothing(project, fake):
    project.write(
        "test_it.py",
        f"""
        from freezegun import freeze_time
        from pyfakefs.fake_filesystem_unittest import Patcher
        def test_one():
            with {fake}:
                import noisy
        """,
    )
    result = project.py("-m", "pytest", "--logguard=strict")
    assert (result.status, "1 passed" in result.out) == (1, True)
    assert "logguard: noisy 1.0 changed" in result.out
    assert "internal error" not in result.out
