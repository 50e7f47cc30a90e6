"""`pytest --logguard=MODE`.

Every pytest loads this file, however old, so the rest waits until there is a mode.
"""

from __future__ import annotations

import os
import weakref

import pytest

from .._base.paths import working_directory
from .._base.stderr import escape
from .._config.options import EntryPoint, Options
from .._load_options import load

_PYTEST = EntryPoint("--logguard", "undo it with --logguard=revert")
_OLDEST_MAJOR_VERSION = 7
_started: weakref.WeakSet[pytest.Config] = weakref.WeakSet()


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add the flag."""
    parser.getgroup("logguard").addoption(
        "--logguard",
        metavar="MODE",
        help="when an import changes global logging: warn, defend, revert, strict "
        "(undo it, and fail the run) or off. Default: LOGGUARD, then mode under "
        "[tool.logguard]",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Start the guard before any conftest.py is imported."""
    _start(early_config, early_config.known_args_namespace.logguard)


def pytest_configure(config: pytest.Config) -> None:
    """Start the guard if a conftest.py loaded the plugin, after the hook above."""
    if config not in _started:
        _start(config, config.getoption("logguard"))


def _start(config: pytest.Config, mode: str | None) -> None:
    _started.add(config)
    is_too_old = int(pytest.__version__.partition(".")[0]) < _OLDEST_MAJOR_VERSION
    try:
        options = _load(mode)
    except ValueError as error:
        if is_too_old and not mode and not os.environ.get("LOGGUARD"):
            return  # nothing says that the guard was asked for
        raise pytest.UsageError(f"logguard: {escape(str(error))}") from None
    if not options.mode_given or (is_too_old and options.mode == "off"):
        return
    if is_too_old:
        raise pytest.UsageError(
            f"logguard: the plugin needs pytest {_OLDEST_MAJOR_VERSION} or later, "
            f"not {pytest.__version__}; upgrade it, or run with --logguard=off"
        )
    from .driver import take_over

    take_over(config, options)


def _load(mode: str | None) -> Options:
    """Return the options.

    With `off`, a bad pyproject.toml does not matter. With no mode, nor do variables.
    """
    arguments, cwd = {"mode": mode}, working_directory()
    only_the_mode = {"LOGGUARD": os.environ.get("LOGGUARD", "")}
    options = load(_PYTEST, arguments, only_the_mode, cwd, with_file=False)
    if options.mode == "off":
        return options
    options = load(_PYTEST, arguments, only_the_mode, cwd)
    if not options.mode_given:
        return options
    return load(_PYTEST, arguments, os.environ, cwd)
