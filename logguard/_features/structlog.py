"""What is watched in structlog, and the hook for it. It never imports structlog."""

from __future__ import annotations

from operator import is_

from .._guard.process import GUARD
from .._guard.watch.hooks import Library
from .._guard.watch.setting_types import Holder, Items, Setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .._guard.watch.hooks import Recording
    from .._guard.watch.setting_types import Reading

_EFFECT = "structlog's loggers now follow this package's configuration, not yours"


class _Option(Setting):
    """One attribute of structlog's configuration."""

    library = "structlog"

    def __init__(self, attribute: str) -> None:
        target = attribute.removeprefix("default_")
        super().__init__(
            "structlog.config", Holder.LIBRARY, attribute, _EFFECT, target=target
        )


class _Processors(_Option):
    """The list of processors. get_config() hands it out, to be edited in place.

    Unlike handlers, they only make sense together, and are undone as a whole.
    """

    def read(self, config: Any) -> Reading:
        home = config.default_processors
        return {
            "default_processors": Items.of(home, home) if type(home) is list else home
        }

    def containers(self, config: Any) -> list[object]:
        return [config.default_processors]

    def members(self, value: Any) -> Items | tuple[()]:
        return value if isinstance(value, Items) else ()

    def same(self, first: Any, second: Any) -> bool:
        if isinstance(first, Items) and isinstance(second, Items):
            return len(first) == len(second) and all(map(is_, first, second))
        return first is second

    def write(self, config: Any, key: Any, value: Any) -> None:
        if isinstance(value, Items):
            value.home[:] = value
            value = value.home
        config.default_processors = value

    def show(self, value: Any) -> str:
        if isinstance(value, Items):
            return f"[{', '.join(map(super().show, value))}]"
        return super().show(value)


_PROCESSORS = _Processors("default_processors")
_SETTINGS = (
    _Option("is_configured"),
    _PROCESSORS,
    _Option("default_context_class"),
    _Option("default_wrapper_class"),
    _Option("logger_factory"),
    _Option("cache_logger_on_first_use"),
)
_BY_ATTRIBUTE = {setting.attributes[0]: setting for setting in _SETTINGS}


class StructlogHooks(Library):
    """configure() and the like all assign to one object, so that is what is hooked."""

    name = "structlog"
    settings = _SETTINGS

    def __init__(self, module: Any) -> None:
        """Hook the module. Raises AttributeError if its insides are not known."""
        super().__init__()
        self._config = module._config._CONFIG
        for attribute in _BY_ATTRIBUTE:
            getattr(self._config, attribute)
        self.hook_assignments(type(self._config), set(_BY_ATTRIBUTE), self._assigning)

    def swept(self) -> list[tuple[object, Setting]]:
        return [(self._config, _PROCESSORS)]

    def _assigning(self, subject: object, name: str, frame: FrameType) -> Recording:
        if subject is not self._config or not self.listener:
            return None
        return self.listener.writing(subject, _BY_ATTRIBUTE[name], frame)


def watch() -> None:
    """Hook structlog, which has been imported."""
    if GUARD.pipeline:
        GUARD.pipeline.watch("structlog", StructlogHooks)
