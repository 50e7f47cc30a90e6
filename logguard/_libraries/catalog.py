"""Every library that can be watched, and every setting that can be a finding."""

from .logging_hooks import LoggingHooks
from .loguru import LoguruHooks
from .structlog import StructlogHooks

# Each is hooked once the program imports it. `_frames.OPTIONAL_NAMES` lists the same.
OPTIONAL = {"loguru": LoguruHooks, "structlog": StructlogHooks}

BY_NAME = {
    setting.name: setting
    for library in (LoggingHooks, LoguruHooks, StructlogHooks)
    for setting in library.settings
    if setting.name
}
