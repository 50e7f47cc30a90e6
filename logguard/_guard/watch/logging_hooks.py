"""The hooks on `logging`. They run as a change is made, and so can give its line."""

from __future__ import annotations

import logging
import sys
from gc import get_referents
from types import FunctionType

from ..._base.frames import get_frame, is_a, peek, raise_if_programs
from ..._base.internal import internal_work
from .. import events
from .hooks import Library
from .imports import is_imported
from .logging_settings import CLOSED, HELD_BY, SETTINGS
from .scopes import open_imports
from .setting_types import Holder, handlers_of, is_null

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

    from .hooks import Finish, Recording
    from .setting_types import Setting

_CO_COROUTINE = 0x80
_GLOBALS = vars(logging)
_TAKE_THE_LOCK = ("addHandler", "removeHandler", "addLevelName")

# The setting that an attribute or a function changes, by its holder and its name.
_WRITTEN_BY = {
    (setting.holder, name): setting
    for setting in SETTINGS
    for name in setting.attributes + setting.mutators
}


class LoggingHooks(Library):
    """Patches logging once, and stays off the path of a log call."""

    name = "logging"
    settings = SETTINGS

    def __init__(self) -> None:
        super().__init__()
        self.root: logging.Logger = logging.root
        self.manager = logging.Logger.manager
        # Nothing is known of what these modules did to logging before now.
        self.preloaded = set(sys.modules) if self.manager.loggerDict else set()
        self._classes = _own_classes()
        attributes = {name for setting in SETTINGS for name in setting.attributes}
        for owner in logging.Filterer, logging.Manager:
            self.hook_assignments(owner, attributes, self._assigning)
        for name in {name for setting in SETTINGS for name in setting.mutators}:
            self._hook_call(name)
        self.hook_writes(logging, "basicConfig", self._ignoring, takes_lock=True)
        self.surround(logging, "basicConfig", self._configuring)
        # logging's own classes come first: a later hook would look like a patch.
        for kind in (
            logging.Handler,
            logging.FileHandler,
            *map(type, _handlers_in_use()),
        ):
            self._hook_close(kind)
        if is_imported("logging.config"):
            self.hook_config()

    def hook_config(self) -> None:
        """Hook logging.config, which has been imported."""
        for name in "dictConfig", "fileConfig":
            self.surround(sys.modules["logging.config"], name, self._setting_up)

    def swept(self) -> Iterator[tuple[object, Setting]]:
        self._find_root_and_manager()
        subjects: dict[str, list[Any]] = {
            Holder.ROOT: [self.root],
            Holder.MANAGER: [self.manager],
            Holder.MODULE: [logging],
            Holder.NAMESPACE: [logging, *self._classes],
        }
        for holder, group in subjects.items():
            for setting in HELD_BY[holder]:
                for subject in group:
                    yield subject, setting
        # An assignment to a handler is always announced, so only its lists are read.
        for setting in HELD_BY[Holder.HANDLER]:
            if not setting.replaces_whole:
                for handler in handlers_of(self.root):
                    yield handler, setting

    def containers(self) -> list[object]:
        # The collector reads root without building its __dict__, which would slow
        # every log call.
        parts = [part for part in get_referents(self.root) if type(part) is dict]
        return [self.root, *(part for part in parts if "level" in part)]

    def loggers_with_handlers(self) -> list[object]:
        """Return the named loggers that have a handler other than a NullHandler."""
        return [
            logger
            for logger in self.manager.loggerDict.copy().values()
            if not all(map(is_null, handlers_of(logger)))
        ]

    def is_named(self, logger: object) -> bool:
        """Return whether getLogger() gives out a logger. `Logger("x")` is private."""
        return self.manager.loggerDict.get(peek(logger, "name")) is logger

    def _find_root_and_manager(self) -> None:
        """Look up root and the manager again, since programs and tests replace them."""
        if is_a(logging.root, "Logger"):
            self.root = logging.root
        manager: Any = getattr(logging.Logger, "manager", None)
        if is_a(manager, "Manager"):
            self.manager = manager

    def _holder_of(self, subject: object) -> str:
        if is_a(subject, "Handler"):
            return Holder.HANDLER
        if subject is self.root or subject is logging.root:
            return Holder.ROOT
        if is_a(subject, "Logger"):
            return Holder.LOGGER
        if subject is self.manager:
            return Holder.MANAGER
        return Holder.MODULE if subject is logging else ""

    def _writing(
        self,
        subject: object,
        name: str,
        frame: FrameType,
        removes: object = None,
    ) -> Recording:
        setting = _WRITTEN_BY.get((self._holder_of(subject), name))
        if not setting or not self.listener:
            return None
        # Many an emit() sets a formatter. That is never a finding, and it must not wait
        # for logging's lock: dictConfig() holds that while it waits for the handler's.
        if _is_seen_only_by_hooks(setting) and _is_handling_a_record(frame):
            return None
        return self.listener.writing(subject, setting, frame, removes)

    def _assigning(self, subject: object, name: str, frame: FrameType) -> Recording:
        """Have an assignment recorded, unless a constructor of logging's makes it."""
        caller = frame.f_back
        if not caller or caller.f_globals is not _GLOBALS:
            return self._writing(subject, name, frame)
        if caller.f_code.co_name != "__init__":
            return self._writing(subject, name, frame)
        if not self.listener:
            return None
        # Handler.__init__ sets `formatter` once, and Logger.__init__ `propagate`.
        if name == "formatter" and type(subject) is not logging.NullHandler:
            self._hook_close(type(subject))
            self.listener.created(subject, frame)
        elif name == "propagate" and not _is_routine(subject, caller):
            self.listener.created(subject, frame)
        return None

    def _setting_up(self, kwargs: Any, frame: FrameType) -> Finish:
        return self.listener.configuring(None, frame) if self.listener else None

    def _ignoring(self, args: Any, kwargs: Any, frame: FrameType) -> Recording:
        if args or kwargs.get("force") or not self.root.handlers or not self.listener:
            return None
        recording: Recording = None
        if not internal_work.is_active():
            with internal_work:
                recording = events.ignoring.ask(kwargs, frame)
        return recording

    def _configuring(self, kwargs: Any, frame: FrameType) -> Finish:
        return self.listener.configuring(kwargs, frame) if self.listener else None

    def _hook_call(self, name: str) -> None:
        """Hook a function of the module, or a method of loggers."""
        owner = _definer(logging.RootLogger, name) or logging

        def begin(args: Any, kwargs: Any, frame: FrameType) -> Recording:
            if owner is logging or not args:
                return self._writing(logging, name, frame)
            values = [*args[1:], *kwargs.values()]
            removes = values[0] if values and name.startswith("remove") else None
            return self._writing(args[0], name, frame, removes)

        self.hook_writes(owner, name, begin, takes_lock=name in _TAKE_THE_LOCK)

    def _hook_close(self, kind: type[object]) -> None:
        """Hook the close() that a class of handler uses.

        A subclass closes its file before it calls Handler.close(), so a hook on that
        alone would come too late.
        """
        owner = _definer(kind, "close")
        if owner is None or self.is_patched(owner, "close"):
            return
        original = vars(owner)["close"]
        if not isinstance(original, FunctionType):
            return
        if original.__code__.co_flags & _CO_COROUTINE:
            return

        # It may be pickled, so it uses no object of logguard's but `self`.
        def close(handler: Any, /, *args: object, **kwargs: object) -> object:
            if self.listener and self._defers_close(handler, get_frame()):
                return None
            try:
                return original(handler, *args, **kwargs)
            except BaseException as error:
                if error.__traceback__:
                    error.__traceback__ = error.__traceback__.tb_next
                raise

        try:
            self.patch(owner, "close", close)
        except Exception as error:  # its metaclass forbids it
            raise_if_programs(error)

    def _defers_close(self, handler: Any, frame: FrameType) -> bool:
        is_harmless = is_null(handler) or handler is logging.lastResort
        if is_harmless or not is_a(handler, "Handler"):
            return False
        listener = self.listener
        return bool(listener and listener.keeps_open(CLOSED.closing(handler), frame))


def _own_classes() -> list[type]:
    """Return the classes of logging's that are watched for patches."""
    classes = [value for value in _GLOBALS.values() if type(value) is type]
    own = [kind for kind in classes if kind.__module__ == "logging"]
    return list(dict.fromkeys([*own, *logging.RootLogger.__mro__[:-1]]))


def _handlers_in_use() -> list[logging.Handler]:
    """Return every handler. dictConfig() leaves some that logging no longer lists."""
    handlers = [reference() for reference in _GLOBALS["_handlerList"][:]]
    for logger in logging.root, *logging.Logger.manager.loggerDict.copy().values():
        handlers += handlers_of(logger)
    return [handler for handler in handlers if is_a(handler, "Handler")]


def _is_seen_only_by_hooks(setting: Setting) -> bool:
    """Return whether no sweep reads a setting, and so could blame the wrong code."""
    return setting.replaces_whole and setting.holder in (Holder.HANDLER, Holder.LOGGER)


def _is_handling_a_record(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_name != "<module>":
        if frame.f_globals is _GLOBALS and frame.f_code.co_name == "handle":
            return True
        frame = frame.f_back
    return False


def _is_routine(logger: object, frame: FrameType) -> bool:
    """Return whether an import makes a logger by `getLogger(__name__)`, as most do.

    The name then says where it was made, so that need not be recorded.
    """
    while frame.f_globals is _GLOBALS and frame.f_back:
        frame = frame.f_back
    is_namesake = frame.f_globals.get("__name__") == peek(logger, "name")
    return is_namesake and bool(open_imports)


def _definer(kind: type[object], name: str) -> type[object] | None:
    """Return the class that gives `kind` this attribute."""
    return next((base for base in kind.__mro__ if name in vars(base)), None)
