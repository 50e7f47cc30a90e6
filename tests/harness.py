"""A program and its installed libraries in a scratch folder, run in real interpreters."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path
from textwrap import dedent, indent
from types import SimpleNamespace

WINDOWS = os.name == "nt"
# Line 1 of every module written here, so a test's own code starts at line 2.
HEADER = "import logging, os, sys\n"
OFFENCE = "logging.root.setLevel(logging.DEBUG)"
_SAVE_FINDINGS = """
if __name__ == "__main__":
    import dataclasses, json, logguard, pathlib
    pathlib.Path({!r}).write_text(json.dumps([dataclasses.asdict(f) for f in logguard.findings()]))
"""
# Code for a program that counts its memory. Python's method cache keeps names alive,
# and how many depends on their addresses, so it is emptied first.
LIVE_BLOCKS = """
def live_blocks():
    import gc
    gc.collect()
    gc.collect()  # what the first one's callbacks let go of
    sys._clear_internal_caches() if sys.version_info >= (3, 13) else sys._clear_type_cache()
    return sys.getallocatedblocks()
"""
_FOREIGN = (
    "LOGGUARD",
    "PYTHON",
    "PYTEST",
    "RANK",
    "LOCAL_RANK",
    "SLURM",
    "OMPI",
    "PMI",
    "MPI_",
    "NO_COLOR",
    "FORCE_COLOR",
    "GITHUB_",
)
_PLACE = re.compile(r"[\w.\\-]+\.py:\d")
# In JSON, a backslash comes before each quote.
_POWERSHELL_VARIABLE = re.compile(r'\$env:(LOGGUARD\w*)=(\\?")(.*?)\2(; (?=\$env:))?')


def nested(code, columns=8):
    """Code of any number of lines, to go into a block that is indented this far."""
    return indent(dedent(code), " " * columns).strip()


def new_venv(home):
    """Make an empty virtual environment, and return its Python."""
    venv.create(home, symlinks=not WINDOWS)
    return home / ("Scripts/python.exe" if WINDOWS else "bin/python")


def as_on_posix(text):
    """Reword Windows' places and variables, so that one test serves everywhere."""
    if not WINDOWS:
        return text
    text = _PLACE.sub(_posix_place, text)
    return _POWERSHELL_VARIABLE.sub(_posix_variable, text)


def _posix_place(match):
    return re.sub(r"\\+", "/", match.group())


def _posix_variable(match):
    name, quote, value, separator = match.groups()
    if name in ("LOGGUARD", "LOGGUARD_WATCH"):
        quote = ""
    space = " " if separator else ""
    return f"{name}={quote}{value}{quote}{space}"


class Result:
    def __init__(self, process):
        self.status = process.returncode
        self.raw_out, self.raw_err = process.stdout, process.stderr
        self.out, self.err = as_on_posix(self.raw_out), as_on_posix(self.raw_err)
        self.findings = []

    @property
    def places(self):
        return [
            (finding.module, finding.setting, finding.line) for finding in self.findings
        ]

    @property
    def json(self):
        return json.loads(self.out)

    def __repr__(self):
        return f"status {self.status}\n--- stdout\n{self.out}--- stderr\n{self.err}"


class Project:
    """`app` is the working directory, and `site` is where libraries are installed."""

    def __init__(self, root, python=sys.executable):
        self.root, self.python = Path(root).resolve(), str(python)
        self.app, self.site = self.root / "app", self.root / "site-packages"
        self.variables = {"PYTHONPATH": self.site, "PYTHONIOENCODING": "utf-8"}
        self.app.mkdir()
        self.site.mkdir()

    def write(self, path, text=""):
        """A file, relative to `app`."""
        file = self.app / path
        file.parent.mkdir(parents=True, exist_ok=True)
        header = HEADER if file.suffix == ".py" else ""
        file.write_text(header + dedent(text).strip("\n") + "\n", encoding="utf-8")
        return file

    def lib(self, module, code="", *, site=None, distribution=None, entry_points=""):
        """Install a module as a package manager would. Version 1.0, and every module is a package."""
        site, parts = site or self.site, module.split(".")
        info = site / f"{(distribution or parts[0]).replace('-', '_')}-1.0.dist-info"
        self.write(
            info / "METADATA",
            f"Metadata-Version: 2.1\nName: {distribution or parts[0]}\nVersion: 1.0",
        )
        with open(info / "RECORD", "a") as record:
            for depth in range(1, len(parts) + 1):
                init = Path(*parts[:depth], "__init__.py")
                if depth == len(parts) or not (site / init).exists():
                    file = self.write(site / init, code if depth == len(parts) else "")
                    record.write(f"{init.as_posix()},,\n")
        if entry_points:
            self.write(info / "entry_points.txt", entry_points)
        return file

    def copy_in(self, *modules):
        """Put real modules in `site`. A link would need special rights on Windows."""
        for module in modules:
            file = Path(find_spec(module).origin)
            if file.stem == "__init__":
                shutil.copytree(file.parent, self.site / module)
            else:
                shutil.copy(file, self.site)

    def environ(self, **variables):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_FOREIGN)
        }
        ours = self.variables | variables
        return inherited | {
            name: str(value) for name, value in ours.items() if value is not None
        }

    def call(self, *command, cwd=None, stdin="", timeout=120, **variables):
        process = subprocess.run(
            list(map(str, command)),
            cwd=cwd or self.app,
            env=self.environ(**variables),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        return Result(process)

    def py(self, *arguments, **options):
        return self.call(self.python, *arguments, **options)

    def cli(self, *arguments, **options):
        return self.py("-m", "logguard", *arguments, **options)

    def shell(self, line, **options):
        """Run a line as a user would paste it, with this Python first on PATH."""
        path = f"{Path(self.python).parent}{os.pathsep}{os.environ['PATH']}"
        return self.call("sh", "-c", line, PATH=path, **options)

    def logs(self):
        """The words in each log file, by the file's stem."""
        return {file.stem: file.read_text().split() for file in self.app.glob("*.log")}

    def run(self, code, mode=None, *, flags=(), arguments=(), status=0, **options):
        """Run the code as main.py under LOGGUARD=mode, and collect its findings()."""
        saved = self.root / "findings.json"
        saved.unlink(missing_ok=True)
        main = self.write("main.py", dedent(code) + _SAVE_FINDINGS.format(str(saved)))
        result = self.py(*flags, main, *arguments, LOGGUARD=mode, **options)
        assert result.status == status, result
        assert "internal error" not in result.err, result
        if status == 0:
            result.findings = [
                SimpleNamespace(**finding) for finding in json.loads(saved.read_text())
            ]
        return result
