"""What is watched in structlog, and the hook for it. It never imports structlog."""

from __future__ import annotations

from operator import is_

from .._settings import Holder, Setting
from . import Library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from . import Finish

_EFFECT = "structlog's loggers now follow this package's configuration, not yours"


class _Option(Setting):
    """One attribute of structlog's configuration."""

    library = "structlog"

    def __init__(self, attribute: str) -> None:
        target = attribute.removeprefix("default_")
        super().__init__(
            "structlog.config", Holder.LIBRARY, attribute, _EFFECT, target=target
        )

    def same(self, first: Any, second: Any) -> bool:
        # reset_defaults() makes a new list of the same processors.
        if type(first) is list and type(second) is list:
            return len(first) == len(second) and all(map(is_, first, second))
        return super().same(first, second)

    def show(self, value: Any) -> str:
        if type(value) is list:
            return f"[{', '.join(map(super().show, value))}]"
        return super().show(value)


_BY_ATTRIBUTE = {
    attribute: _Option(attribute)
    for attribute in (
        "is_configured",
        "default_processors",
        "default_context_class",
        "default_wrapper_class",
        "logger_factory",
        "cache_logger_on_first_use",
    )
}


class StructlogHooks(Library):
    """configure() and the like all assign to one object, so that is what is hooked."""

    name = "structlog"
    settings = tuple(_BY_ATTRIBUTE.values())

    def __init__(self, module: Any) -> None:
        """Hook the module. Raises AttributeError if its insides are not known."""
        super().__init__()
        self._config = module._config._CONFIG
        for attribute in _BY_ATTRIBUTE:
            getattr(self._config, attribute)
        self.hook_assignments(type(self._config), set(_BY_ATTRIBUTE), self._assigning)

    def _assigning(self, subject: object, name: str, frame: FrameType) -> Finish:
        if subject is not self._config or not self.listener:
            return None
        return self.listener.writing(subject, _BY_ATTRIBUTE[name], frame)
