"""`pytest --logguard=MODE`.

Every pytest run loads this file, so the rest waits until there is a mode.
"""

from __future__ import annotations

import os

import pytest

from .._config.load import load
from .._config.options import Options, Way
from .._paths import working_directory
from .._stderr import escape

_PYTEST = Way("--logguard", "undo it with --logguard=revert")
_STARTED = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add the flag."""
    parser.getgroup("logguard").addoption(
        "--logguard",
        metavar="MODE",
        help="when an import changes global logging: warn, revert, strict (undo it, "
        "and fail the run) or off. Default: LOGGUARD, then mode under [tool.logguard]",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Start the guard before any conftest.py is imported."""
    _start(early_config, early_config.known_args_namespace.logguard)


def pytest_configure(config: pytest.Config) -> None:
    """Start the guard if a conftest.py loaded the plugin, too late for the hook above."""
    if _STARTED not in config.stash:
        _start(config, config.getoption("logguard"))


def _start(config: pytest.Config, mode: str | None) -> None:
    config.stash[_STARTED] = True
    try:
        options = _load(mode)
    except ValueError as error:
        raise pytest.UsageError(f"logguard: {escape(str(error))}") from None
    if options.mode_given:
        from .takeover import take_over

        take_over(config, options)


def _load(mode: str | None) -> Options:
    """Return the options. With `off`, a bad pyproject.toml does not matter."""
    arguments, cwd = {"mode": mode}, working_directory()
    options = load(_PYTEST, arguments, os.environ, cwd, with_file=False)
    if options.mode == "off":
        return options
    return load(_PYTEST, arguments, os.environ, cwd)
