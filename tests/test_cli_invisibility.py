"""`doctor`, `why` and `run` do not change the program."""

import shutil
import subprocess
import sysconfig

import pytest
from harness import OFFENCE, new_venv

# `python -m logguard` would itself import the modules in the working directory.
LOGGUARD = shutil.which("logguard", path=sysconfig.get_path("scripts"))
COMMANDS = {
    "doctor": (["doctor"], "overridden: chatty 1.0"),
    "why": (["why", "root", "DEBUG"], "chatty/__init__.py:2"),
    "run": (["run"], "chatty 1.0 changed global logging"),
}
OFFEND = "logging.basicConfig(level=30)\nimport chatty\nlogging.error('logged')"
OWN = ["inspect", "copy", "typing", "dataclasses", "json", "dis", "difflib", "tomllib"]

# As New Relic's does: it stays on the path, and needs its name in sys.modules.
CHAINING = """
import importlib.machinery
here = os.path.dirname(__file__)
rest = [entry for entry in sys.path if entry != here]
spec = importlib.machinery.PathFinder.find_spec("sitecustomize", rest)
if spec:
    importlib._bootstrap._exec(spec, sys.modules["sitecustomize"])  # as load_module() does
print("the agent has started")
"""


@pytest.fixture(params=COMMANDS)
def compare(project, request):
    """Check that a command prints the same under a subcommand, which still answers."""
    project.lib("chatty", OFFENCE)
    words, answer = COMMANDS[request.param]

    def compare(*command):
        plain = project.call(*command)
        watched = project.call(LOGGUARD, *words, "--", *command)
        assert plain.status == 0, plain
        assert watched.out.startswith(plain.out), watched
        assert watched.err.startswith(plain.err), watched
        assert answer in watched.out + watched.err, watched
        return plain.out

    return compare


@pytest.mark.parametrize("start", [["sub/app.py"], ["-m", "app"]], ids=["path", "-m"])
def test_a_script_gets_its_own_modules(project, compare, start):
    # Some versions of logging import some of these, and so could not be used at all.
    check = f"import logging, sys; print(*set({OWN}) - set(sys.modules))"
    names = project.py("-c", check).out.split()
    folder = project.app / ("sub" if len(start) == 1 else "")
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / f"{name}.py").write_text("MINE = True")
    project.write("pyproject.toml", "[project]\nname = 'shop'")
    imports = f"print(all(hasattr(__import__(name), 'MINE') for name in {names}))"
    project.write(folder / "app.py", f"{imports}\n{OFFEND}")
    assert compare(project.python, *start) == "True\n"


@pytest.mark.parametrize(
    "target",
    ["json.dumps", "json.loads", "builtins.open", "time.monotonic", "time.sleep"],
)
def test_a_mock_sees_only_the_program(project, compare, target):
    project.write("pyproject.toml", "[project]\nname = 'shop'")
    project.write(
        "app.py",
        f"""
        from unittest import mock
        with mock.patch("{target}") as mocked:
            exec({OFFEND!r})
        print(mocked.call_count)
        """,
    )
    assert compare(project.python, "app.py") == "0\n"


def test_the_stack_can_be_mocked(project, compare):
    project.write(
        "app.py",
        f"""
        from unittest import mock
        with mock.patch("sys._getframe"):
            exec({OFFEND!r})
        print("done")
        """,
    )
    assert compare(project.python, "app.py") == "done\n"


def test_the_methods_that_are_followed_can_be_mocked(project, compare):
    project.write(
        "app.py",
        f"""
        import io
        from unittest import mock
        exec({OFFEND!r})
        with mock.patch.object(logging.FileHandler, "_open", autospec=True) as opened:
            opened.return_value = io.StringIO()
            handler = logging.FileHandler("never.log")
        opened.assert_called_once_with(handler)
        class Own(logging.StreamHandler):
            def emit(self, record):
                print(self.format(record))
        log = logging.getLogger("own")
        log.propagate = False
        log.addHandler(Own())
        log.error("first")
        with mock.patch.object(Own, "format", autospec=True, return_value="mocked") as formatted:
            log.error("second")
        print(len(formatted.call_args.args))
        log.error("third")
        """,
    )
    assert compare(project.python, "app.py") == "first\nmocked\n2\nthird\n"


@pytest.mark.parametrize("has_own", [False, True], ids=["none", "its own"])
def test_another_tools_sitecustomize_comes_first(project, compare, has_own):
    project.write("boot/sitecustomize.py", CHAINING)
    if has_own:
        own = "if sys.argv[0] == 'app.py': print('its own')"
        project.write(project.site / "sitecustomize.py", own)
    project.write("app.py", OFFEND)
    project.write(
        "admin.py",
        """
        import subprocess
        os.environ["PYTHONPATH"] = os.path.abspath("boot") + os.pathsep + os.environ["PYTHONPATH"]
        sys.stdout.flush()
        sys.exit(subprocess.call(sys.argv[1:]))
        """,
    )
    python = new_venv(project.root / "venv")
    out = compare(python, "admin.py", python, "app.py")
    assert out == "its own\n" * has_own + "the agent has started\n"


def test_a_child_that_is_python_2(project, compare):
    python2 = shutil.which("python2.7")
    if (
        not python2
        or subprocess.run([python2, "-c", ""], capture_output=True).returncode
    ):
        pytest.skip("needs Python 2.7")
    child = f"import subprocess\nsubprocess.call([{python2!r}, '-c', 'print 2'])"
    project.write("app.py", f"{child}\n{OFFEND}")
    assert compare(project.python, "app.py") == "2\n"
