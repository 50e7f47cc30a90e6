"""The rules of the design that CONTRIBUTING.md gives."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

from logguard._guard import late

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "logguard"
FILES = sorted(PACKAGE.rglob("*.py"))


def name_of(file):
    parts = file.relative_to(PACKAGE).with_suffix("").parts
    return parts[:-1] if parts[-1] == "__init__" else parts


MODULES = {name_of(file) for file in FILES}


def imports_of(file):
    """Our modules that a file imports, at its top or late, but not only for annotations."""
    folder = file.relative_to(PACKAGE).parts[:-1]
    tree = ast.parse(file.read_text())
    for node in tree.body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = folder[: len(folder) - node.level + 1]
            base += tuple(filter(None, (node.module or "").split(".")))
            for alias in node.names:
                yield (*base, alias.name) if (*base, alias.name) in MODULES else base


def layers():
    """The row of each file and folder in the layout table. The lowest comes first."""
    text = (ROOT / "CONTRIBUTING.md").read_text().partition("| in `logguard/` |")[2]
    rows = text.partition("\n\n")[0].splitlines()[2:]
    return {
        name: index
        for index, row in enumerate(rows)
        for name in re.findall(r"`(\w+)(?:\.py|/)`", row.split("|")[1])
    }


def test_no_files_import_each_other_in_a_circle():
    graph = {name_of(file): set(imports_of(file)) for file in FILES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(FILES)


def test_no_folders_import_each_other_in_a_circle():
    graph = {}
    for file in FILES:
        own = name_of(file)[:1]
        graph.setdefault(own, set()).update(
            {name[:1] for name in imports_of(file)} - {own}
        )
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)


@pytest.mark.parametrize("file", FILES, ids=lambda file: str(file.relative_to(PACKAGE)))
def test_a_file_imports_only_from_its_row_and_those_above(file):
    rows = layers()
    own = rows[(*name_of(file), "__init__")[0]]
    assert all(rows[(*name, "__init__")[0]] <= own for name in imports_of(file))


@pytest.mark.parametrize("file", FILES, ids=lambda file: str(file.relative_to(PACKAGE)))
def test_only_the_plugin_imports_pytest(file):
    imports = re.findall(
        r"^ *(?:import|from) _?pytest\b", file.read_text(), re.MULTILINE
    )
    assert not imports or file.parent.name == "_pytest"


def late_imports_of(file):
    """The full name of each module that a file imports inside a function."""
    folder = ("logguard", *file.relative_to(PACKAGE).parts[:-1])
    nodes = ast.walk(ast.parse(file.read_text()))
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        for node in ast.walk(function):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = folder[: len(folder) - node.level + 1] if node.level else ()
                base += tuple(filter(None, (node.module or "").split(".")))
                for alias in node.names:
                    name = (*base, alias.name)
                    yield ".".join(name if name[1:] in MODULES else base)


def test_the_list_of_late_imports_is_whole():
    others = ("_cli",), ("_pytest",)
    files = [file for file in FILES if name_of(file)[:1] not in others]
    names = {name for file in files for name in late_imports_of(file)}
    on_windows = {"urllib.request"}
    at_start = {"logguard._base.script_folder", "logguard._doctor.inside.respond"}
    assert names - on_windows - at_start - {"tomllib", "tomli"} <= set(late.MODULES)


def test_nothing_has_the_lock_of_a_cached_property():
    pattern = re.compile(r"functools(\.| import .*)cached_property(?!`)")
    assert [file for file in FILES if pattern.search(file.read_text())] == []


@pytest.mark.parametrize(
    ("half", "other"), [("inside", "answer"), ("answer", "inside")]
)
def test_the_halves_of_explain_do_not_import_each_other(half, other):
    files = [file for file in FILES if name_of(file)[:2] == ("_explain", half)]
    imported = {name[:2] for file in files for name in imports_of(file)}
    assert ("_explain", half) in imported
    assert ("_explain", other) not in imported


def test_only_the_ways_in_and_the_finding_lie_loose():
    loose = {file.stem for file in PACKAGE.glob("*.py")}
    assert loose == {"__init__", "__main__", "_api", "_findings", "_startup"}


@pytest.mark.parametrize(
    "file", sorted(PACKAGE.rglob("__init__.py")), ids=lambda file: file.parent.name
)
def test_a_folder_says_what_it_is_for_and_holds_no_class(file):
    tree = ast.parse(file.read_text())
    assert ast.get_docstring(tree)
    assert not any(isinstance(node, ast.ClassDef) for node in tree.body)
