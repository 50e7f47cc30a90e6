"""`pytest --logguard=MODE`. Every pytest run loads this file, so the rest waits until there is a mode."""

from __future__ import annotations

import os

import pytest

from .. import _config
from .._config import working_directory

_STARTED = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("logguard").addoption(
        "--logguard",
        metavar="MODE",
        help="when an import changes global logging: warn, revert, strict (undo it, and fail the run) "
        "or off. Default: LOGGUARD, then mode under [tool.logguard]",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    _start(early_config, early_config.known_args_namespace.logguard)


def pytest_configure(config: pytest.Config) -> None:
    if _STARTED not in config.stash:  # a conftest.py has loaded the plugin, too late for the hook above
        _start(config, config.getoption("logguard"))


def _start(config: pytest.Config, mode: str | None) -> None:
    config.stash[_STARTED] = True
    try:
        arguments, cwd = {"mode": mode}, working_directory()
        options = _config.load("pytest", arguments, os.environ, cwd, with_file=False)
        if options.mode != "off":
            options = _config.load("pytest", arguments, os.environ, cwd)
    except ValueError as error:
        from .._stderr import escape

        raise pytest.UsageError(f"logguard: {escape(str(error))}") from None
    if options.mode_given:
        from .gate import start

        start(config, options)
