"""Every library that can be watched, and every setting that can be a finding."""

from .._guard.watch.hooks import Library
from .._guard.watch.logging_hooks import LoggingHooks
from .._guard.watch.setting_types import Setting
from .loguru import LoguruHooks
from .structlog import StructlogHooks

# Each is hooked once the program imports it. `OPTIONAL_NAMES` has the same names.
OPTIONAL = {"loguru": LoguruHooks, "structlog": StructlogHooks}

# Several settings may share a name, as those of "patched" do.
BY_NAME: dict[str, list[Setting]] = {}
_LIBRARIES: list[type[Library]] = [LoggingHooks, LoguruHooks, StructlogHooks]
for _library in _LIBRARIES:
    for _setting in _library.settings:
        if _setting.name:
            BY_NAME.setdefault(_setting.name, []).append(_setting)
