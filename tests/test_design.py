"""The rules of the design that CONTRIBUTING.md gives. Each test lists its offenders."""

import ast
import graphlib
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import OFFENCE

from logguard._features import late

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "logguard"
UNDER_PYTEST = "logguard._features.under_pytest"


def name_of(file):
    parts = file.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts[:-1] if parts[-1] == "__init__" else parts)


FILES = {name_of(file): file for file in sorted(PACKAGE.rglob("*.py"))}


def imports_in(node, file):
    """The full name of each module that some code imports."""
    folder = file.relative_to(ROOT).parts[:-1]
    for found in ast.walk(node):
        if isinstance(found, ast.Import):
            yield from (alias.name for alias in found.names)
        elif isinstance(found, ast.ImportFrom):
            start = folder[: len(folder) - found.level + 1] if found.level else ()
            base = ".".join(filter(None, [*start, found.module]))
            for alias in found.names:
                yield (
                    f"{base}.{alias.name}" if f"{base}.{alias.name}" in FILES else base
                )


def our_imports(file, with_annotations):
    tree = ast.parse(file.read_text())
    for node in tree.body if not with_annotations else ():
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body = []
    return set(imports_in(tree, file)) & FILES.keys()


def rows():
    """The row of each file and folder in the layout table. The lowest comes first."""
    text = (ROOT / "CONTRIBUTING.md").read_text().partition("| in `logguard/` |")[2]
    return {
        name: index
        for index, row in enumerate(text.partition("\n\n")[0].splitlines()[2:])
        for name in re.findall(r"`(\w+)(?:\.py|/)`", row.split("|")[1])
    }


def test_a_file_imports_only_from_its_row_and_those_above():
    def row(module):
        return table[f"{module}.__init__".split(".")[1]]

    table = rows()
    offenders = {
        name
        for name, file in FILES.items()
        for imported in our_imports(file, with_annotations=True)
        if row(imported) > row(name)
    }
    assert offenders == set()


def test_no_files_import_each_other_in_a_circle():
    graph = {name: our_imports(file, False) for name, file in FILES.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(FILES)


def test_the_halves_of_doctor_do_not_import_each_other():
    halves = {"logguard._doctor.inside", "logguard._doctor.answer"}
    offenders = [
        (name, imported)
        for name, file in FILES.items()
        for imported in our_imports(file, with_annotations=True)
        if {name.rpartition(".")[0], imported.rpartition(".")[0]} == halves
    ]
    assert offenders == []


@pytest.mark.parametrize(
    ("pattern", "home"),
    [
        (r"(?m)^ *(import|from) _?pytest\b", ("logguard._pytest", UNDER_PYTEST)),
        (
            r"(import_module|__import__)\(.logguard\._[a-z]+\.",
            "nowhere, as it hides an import",
        ),
        (r"sys\._getframe", ("logguard._base.frames", "logguard._cli.lent")),
        (r"functools(\.| import .*)cached_property(?!`)", "nowhere, as it has a lock"),
    ],
)
def test_what_only_one_place_may_use(pattern, home):
    users = [
        name for name, file in FILES.items() if re.search(pattern, file.read_text())
    ]
    assert [name for name in users if not name.startswith(home)] == []


FORK = """
import threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
if os.fork():
    print(*sys.modules)
"""


@pytest.mark.skipif(not hasattr(__import__("os"), "fork"), reason="needs fork")
def test_a_fork_loads_all_that_a_guarded_program_may_need_and_no_doctor(project):
    project.write("main.py", FORK)
    loaded = set(project.py("main.py", LOGGUARD="revert").out.split())
    folders = (
        "logguard._guard",
        "logguard._config",
        "logguard._features",
        "logguard._load_options",
        "logguard._parse_entries",
    )
    needed = {name for name in FILES if name.startswith(folders)}
    needed -= {name for name in needed if name.startswith(UNDER_PYTEST)}
    for name in list(needed):
        needed |= set(imports_in(ast.parse(FILES[name].read_text()), FILES[name]))
    not_here = {"tomli", "tomllib", "importlib.metadata"}
    assert needed - loaded - not_here == set()
    assert not any(name.startswith("logguard._doctor") for name in loaded)


def test_the_standard_names_that_are_loaded_late_are_all_listed(project):
    code = "import logging, sys\n{}\nprint(*sys.modules)"
    loading = "import logguard._features.late as late; late.load_all()"
    before, after = (
        project.py("-c", code.format(x)).out.split() for x in ("", loading)
    )
    names = {module.partition(".")[0] for module in set(after) - set(before)}
    public = {name for name in names & sys.stdlib_module_names if name[0] != "_"}
    assert public - set(late.STANDARD_NAMES.split()) <= set(sys.builtin_module_names)


@pytest.mark.parametrize("mode", ["warn", "defend", "revert"])
def test_a_guarded_program_runs_with_doctor_deleted(project, mode):
    shutil.copytree(PACKAGE, project.site / "logguard", ignore=lambda *_: ["_doctor"])
    project.lib("lib", OFFENCE)
    project.lib("sdk", "def connect(): logging.basicConfig()")
    program = """
        import logguard, sdk
        assert "site-packages" in logguard.__file__
        logging.root.setLevel(20)
        import lib
        sdk.connect()
        logging.basicConfig()
        """
    assert project.run(program, mode).places == [("lib", "root.level", 2)]
