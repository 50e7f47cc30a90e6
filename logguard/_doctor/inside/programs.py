"""Tells which program this process runs, and which others it starts.

A launcher such as tox may start a Python that logguard does not reach. Only the
launcher can tell of that, or else an unseen program would get an all-clear.
"""

from __future__ import annotations

import atexit
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from typing import Any

from ..._base.frames import (
    get_frame,
    hide_frame,
    is_stdlib_file,
    module_of,
    outward,
    peek,
    raise_if_programs,
    top_level,
)
from ..._base.internal import internal_work
from ..._base.paths import read_bytes
from ..._guard.owners.ownership import CUSTOMIZERS, is_installed
from ..._guard.owners.packages import Code
from .. import exchange, model

_PYTHON = re.compile(r"(python|pypy)[\d.]*[tw]?(\.exe)?", re.IGNORECASE)
# What may come before the program in a shell's command.
_PREFIX = re.compile(r"(.*/)?(ba|da|z)?sh|(.*/)?env|exec|-\w+|\w+=.*")
_SHEBANG_BYTES = 512
_TYPED = ("", "-", "-c")  # `sys.argv[0]`, where the code is in no file


class Programs:
    """One process's account of itself, and of its children."""

    def __init__(self, sender: exchange.Sender) -> None:
        self._sender = sender
        self._has_run_project = False
        self._files_seen: set[str] = set()
        self.before_exec: Callable[[], object] = bool  # for what else must be sent

    def start(self) -> None:
        """Name this program, and hook the ways to start another."""
        script = sys.argv[0]
        # Where logguard is installed, its .pth file has come before `sitecustomize`.
        is_lent = "sitecustomize" in map(module_of, outward(get_frame()))
        program = model.Program(
            name=_name_of_program(),
            is_typed=script in _TYPED,
            lent_to=sys.executable if is_lent else None,
        )
        self._sender.send(exchange.PROGRAM, program)
        self._consider("__main__", os.path.abspath(script))
        atexit.register(self.look)
        for name in "execv", "execve":  # which the other exec functions call
            _hook(os, name, before=self._becoming)
        if not self._has_run_project:
            _hook(os, "system", before=self._running_in_shell)
            for name in filter(vars(os).get, ["posix_spawn", "posix_spawnp"]):
                _hook(os, name, before=self._spawning)
            _hook(subprocess.Popen, "__init__", after=self._started)

    def look(self) -> None:
        """Tell if any of the project's code has been loaded by now."""
        with internal_work:
            for name, module in sys.modules.copy().items():
                if self._has_run_project:
                    return
                self._consider(name, peek(module, "__file__"))

    def _consider(self, module: str, file: object) -> None:
        if not isinstance(file, str) or file in self._files_seen:
            return
        self._files_seen.add(file)
        if _is_not_installed(module, file):
            self._has_run_project = True
            self._sender.tell(exchange.PROJECT)

    def _started(
        self, process: subprocess.Popen[Any], *_: object, **options: Any
    ) -> None:
        command: Any = process.args
        if isinstance(command, str | bytes | os.PathLike):
            command = _split(os.fsdecode(command)) if os.name == "nt" else [command]
        if options.get("shell") and os.name != "nt":
            command = ["sh", "-c", *command]
        self._tell(exchange.STARTS, command, options.get("env"), process.pid)

    def _running_in_shell(self, command: str) -> None:
        self._tell(exchange.STARTS, ["sh", "-c", command], None, pid=None)

    def _spawning(self, path: str, argv: list[str], env: Any, **_: object) -> None:
        self._tell(exchange.STARTS, [path, *argv[1:]], env, pid=None)

    def _becoming(self, path: str, argv: list[str], env: Any = None) -> None:
        if os.access(path, os.X_OK):  # execvp() tries each folder of PATH
            self.before_exec()
            self._tell(exchange.BECOMES, [path, *argv[1:]], env, os.getpid())

    def _tell(self, kind: str, command: Any, env: Any, pid: int | None) -> None:
        self.look()
        program, *arguments = _words_of(command) or [""]
        scripts = [word for word in arguments if word.endswith(".py")]
        # As in `timeout 9 python app.py`, but not in `which python`.
        runs_code = bool(scripts) or "-m" in arguments
        pythons = [
            word for word in arguments[:-1] if runs_code and _is_named_python(word)
        ]
        is_direct = _is_python(program, env or os.environ)
        child = model.Child(
            pid=pid,
            program=program if is_direct or not pythons else pythons[0],
            is_python=is_direct or bool(pythons),
            is_direct=is_direct,
            runs_project=any(
                _is_not_installed("__main__", script) for script in scripts
            ),
        )
        self._sender.send(kind, child)


def _hook(
    owner: object,
    name: str,
    before: Callable[..., None] | None = None,
    after: Callable[..., None] | None = None,
) -> None:
    """Have a function's arguments shown to others, before or after each call."""
    original = getattr(owner, name)

    def show(to: Callable[..., None] | None, args: Any, kwargs: Any) -> None:
        if not to or internal_work.is_active():
            return
        with internal_work:
            try:
                to(*args, **kwargs)
            except (TypeError, ValueError) as error:  # the function will say so itself
                raise_if_programs(error)

    @functools.wraps(original)
    def hook(*args: Any, **kwargs: Any) -> object:
        show(before, args, kwargs)
        try:
            result = original(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise
        show(after, args, kwargs)
        return result

    if owner is os:
        hook.__module__ = "os"  # so that it pickles
    if original in os.supports_fd:
        os.supports_fd.add(hook)
    setattr(owner, name, hook)


def _name_of_program() -> str:
    script = sys.argv[0]
    if script == "-m":
        module = sys.orig_argv[-len(sys.argv)]
        return f"python -m {module.removeprefix('-m')}"
    if script in _TYPED:
        return f"python {script}".strip()
    return os.path.basename(script)


def _is_not_installed(module: str, file: str) -> bool:
    """Return whether no package manager has installed a file."""
    if top_level(module) in ("logguard", *CUSTOMIZERS) or is_stdlib_file(file):
        return False
    if is_installed(Code(module, file)) or not os.path.isfile(file):
        return False
    # As in ~/.local/bin, where no Python lies beside the script to show whose it is.
    folder, name = os.path.split(os.path.realpath(file))
    return "." in name or not folder.endswith("bin")


def _words_of(command: Any) -> list[str]:
    """Return a command from its program on, without a shell or `env` before that."""
    words = list(map(os.fsdecode, command))
    while words and _PREFIX.fullmatch(words[0]):
        if re.fullmatch(r"-\w*c", words.pop(0)) and words:  # as in `sh -c "..."`
            words = _split(words[0])
    return words


def _split(line: str) -> list[str]:
    """Split a command line as a shell does. Windows has no escapes."""
    return shlex.split(
        line.replace("\\", "/") if os.name == "nt" else line, comments=True
    )


def _is_named_python(program: str) -> bool:
    return _PYTHON.fullmatch(os.path.basename(program)) is not None


def _is_python(program: str, environ: Mapping[str, str]) -> bool:
    """Return whether a program is Python by its name, or is a script that names it."""
    if _is_named_python(program):
        return True
    path = shutil.which(program, path=environ.get("PATH"))
    try:
        start = read_bytes(path, _SHEBANG_BYTES) if path else b""
    except OSError as error:
        raise_if_programs(error)
        return False
    return start.startswith(b"#!") and b"python" in start.partition(b"\n")[0]
