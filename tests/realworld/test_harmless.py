"""Races between released packages that end well unguarded, and another tool's agent."""

import pytest

pytestmark = pytest.mark.realworld
RUNS = 15
RICH = "rich==15.0.0 markdown-it-py==4.4.0 mdurl==0.1.2 Pygments==2.21.1"


def test_rich_is_imported_beside_a_dict_config_that_names_its_handler(project, install):
    install(RICH)
    program = """
        import logging.config, threading, time, rich
        threading.Thread(target=__import__, args=["rich.console"]).start()
        time.sleep(int(sys.argv[1]) / 1000)
        handlers = {"mine": {"class": "logging.StreamHandler", "level": 40}, "rich": {"class": "rich.logging.RichHandler"}}
        logging.config.dictConfig({"version": 1, "handlers": handlers, "root": {"handlers": ["rich"]}})
        logging.error("written")
        """
    for delay in range(RUNS):
        result = project.run(program, "warn", arguments=[delay], timeout=60)
        assert "written" in result.out


def test_a_pool_is_forked_while_a_thread_imports_sqlalchemy(project, install):
    install("SQLAlchemy==2.1.10 typing_extensions==4.16.0")
    program = """
        import multiprocessing, threading, time
        def work(number):
            logging.basicConfig()
            return number
        threading.Thread(target=__import__, args=["sqlalchemy"]).start()
        time.sleep(int(sys.argv[1]) / 100)
        with multiprocessing.get_context("fork").Pool(6) as pool:
            print(sum(pool.map_async(work, range(6), 1).get(60)))
        """
    for delay in range(RUNS):
        assert project.run(program, "warn", arguments=[delay]).out == "15\n"


@pytest.mark.parametrize("subcommand", ["doctor", "run"])
def test_new_relic_starts_its_agent(project, install, subcommand):
    install("newrelic==14.1.0")
    project.write("app.py", "print('newrelic.config' in sys.modules)")
    admin = project.python, "-c", "from newrelic.admin import main; main()"
    project.write("newrelic.ini", "[newrelic]\nmonitor_mode = false")
    result = project.cli(
        *(subcommand, "--", *admin, "run-program", project.python, "app.py"),
        NEW_RELIC_CONFIG_FILE="newrelic.ini",
    )
    assert (result.out.splitlines()[0], "KeyError" in result.err) == ("True", False)
