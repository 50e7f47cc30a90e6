"""The hooks on logging's mutators. They say when to look, and so which line did it."""

from __future__ import annotations

import functools
import logging
import sys
import weakref
from types import FunctionType, SimpleNamespace

from .settings import HANDLERS, LOGGERS, MANAGER, MODULE, ROOT, SETTINGS, peek, without

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any, Protocol

    Finish = Callable[[], None] | None

    class Listener(Protocol):
        """What the hooks report to. A `Finish` is called once the mutator has run."""

        def writing(self, subject: object, name: str, value: object, frame: FrameType | None) -> Finish: ...
        def configuring(self, force: bool, frame: FrameType | None) -> Finish: ...
        def created(self, handler: logging.Handler, frame: FrameType | None) -> None: ...
        def holds_close(self, handler: logging.Handler, frame: FrameType | None) -> bool: ...
        def fetched(self, logger: logging.Logger, frame: FrameType | None) -> None: ...


_CO_COROUTINE = 0x80


class Witness:
    """Patches logging once, and stays off the path of a log call."""

    def __init__(self, listener: Listener, classes: list[type]) -> None:
        self._listener: Listener | None = listener
        # Handler classes come and go, so they are held weakly, and only by the names we replaced.
        self._patched: weakref.WeakKeyDictionary[Any, set[str]] = weakref.WeakKeyDictionary()
        self._followed: tuple[logging.Manager, object] | None = None
        self._hook_attributes(logging.Filterer, {ROOT, LOGGERS, HANDLERS})
        self._hook_attributes(logging.Manager, {MANAGER})
        for holder, name in {(s.holder == MODULE, name) for s in SETTINGS for name in s.calls}:
            self._hook_call(logging if holder else _definer(logging.RootLogger, name), name)
        self._hook_basic_config()
        # Logging's own classes come first: a hook added to one later would look like a library's patch.
        for kind in logging.Handler, logging.FileHandler:
            self._hook_close(kind)
        for handler in existing_handlers():
            self._hook_close(type(handler))

        self.tripwire = self._lay_tripwire(classes) if sys.version_info < (3, 13) else None

    def __reduce__(self) -> tuple[object, ...]:
        """cloudpickle sends a script's handler class whole. Its hook arrives idle, and needs no logguard."""
        return SimpleNamespace, (), {"_listener": None}

    def remove(self) -> None:
        """Put the originals back. A hook that someone has wrapped stays, and only passes calls on."""
        self._listener = None
        self.unfollow()
        if self.tripwire:
            self.tripwire.__bases__ = (Witness,)
        for owner, names in list(self._patched.items()):
            for name in names:
                hook = getattr(vars(owner).get(name), "__func__", vars(owner).get(name))
                if getattr(hook, "__globals__", None) is not globals():
                    continue
                if hasattr(hook, "__wrapped__"):
                    setattr(owner, name, hook.__wrapped__)
                else:
                    delattr(owner, name)

    def follow(self, manager: logging.Manager) -> None:
        """Report getLogger() calls. This is on only during imports, as programs also call it to log."""
        if self._followed or getattr(manager.getLogger, "__func__", None) is not type(manager).getLogger:
            return

        def getLogger(name: str) -> logging.Logger:
            try:
                logger = type(manager).getLogger(manager, name)
            except BaseException as error:
                _skip_frame(error)
                raise
            if self._listener and (peek(logger, "handlers") or not _asks_for_its_own(name)):
                self._listener.fetched(logger, sys._getframe().f_back)
            return logger

        self._followed = manager, getLogger
        object.__setattr__(manager, "getLogger", getLogger)

    def unfollow(self) -> None:
        followed, self._followed = self._followed, None
        if followed and followed[0].getLogger is followed[1]:
            try:
                del followed[0].getLogger
            except AttributeError:  # another thread was first
                pass

    def _hook_attributes(self, owner: type[Any], holders: set[str]) -> None:
        watched = {name for s in SETTINGS if s.holder in holders for name in s.attributes}
        original, home = vars(owner).get("__setattr__"), vars(logging)
        logger, assign = logging.Logger, object.__setattr__

        def __setattr__(subject: Any, name: str, value: object) -> None:
            finish = None
            if name in watched and (listener := self._listener):
                try:
                    frame = sys._getframe(1)
                except ValueError:  # called from C
                    frame = None
                if frame is None or frame.f_globals is not home or frame.f_code.co_name != "__init__":
                    finish = listener.writing(subject, name, value, frame)
                elif name == "formatter":  # set once, by Handler.__init__
                    self._hook_close(type(subject))
                    listener.created(subject, frame)
            try:
                if original:
                    original(subject, name, value)
                elif type(subject) is logger:  # saves a third of what making a logger costs extra
                    assign(subject, name, value)
                else:
                    super(owner, subject).__setattr__(name, value)
            except BaseException as error:
                _skip_frame(error)
                raise
            finally:
                if finish:
                    finish()

        self._replace(owner, "__setattr__", __setattr__)

    def _hook_call(self, owner: object, name: str) -> None:
        def begin(listener: Listener, args: Any, kwargs: Any, frame: FrameType | None) -> Finish:
            subject = args[0] if args and owner is not logging else logging
            return listener.writing(subject, name, args[1] if args[1:] else None, frame)

        self._surround(owner, name, begin)

    def _hook_basic_config(self) -> None:
        def begin(listener: Listener, args: Any, kwargs: Any, frame: FrameType | None) -> Finish:
            return listener.configuring(bool(kwargs.get("force")), frame)

        self._surround(logging, "basicConfig", begin)

    def _surround(
        self, owner: object, name: str, begin: Callable[[Listener, Any, Any, FrameType | None], Finish]
    ) -> None:
        original = getattr(owner, name)

        def hook(*args: object, **kwargs: object) -> object:
            finish = self._listener and begin(self._listener, args, kwargs, sys._getframe().f_back)
            try:
                return original(*args, **kwargs)
            except BaseException as error:
                _skip_frame(error)
                raise
            finally:
                if finish:
                    finish()

        self._replace(owner, name, hook)

    def _hook_close(self, kind: type[object]) -> None:
        # A subclass's close() does its damage before it reaches Handler.close, so each one needs a hook.
        owner = _definer(kind, "close")
        if owner is None or "close" in self._patched.get(owner, ()):
            return
        original: Any = vars(owner)["close"]
        if not isinstance(original, FunctionType) or original.__code__.co_flags & _CO_COROUTINE:
            return

        def close(handler: Any, /, *args: object, **kwargs: object) -> object:
            listener = self._listener if isinstance(handler, logging.Handler) else None
            if listener and listener.holds_close(handler, sys._getframe().f_back):
                return None
            try:
                return original(handler, *args, **kwargs)
            except BaseException as error:  # no name of ours is used here: see __reduce__
                error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
                raise

        try:
            self._replace(owner, "close", close)
        except Exception:  # its metaclass forbids it
            pass

    def _lay_tripwire(self, classes: list[type]) -> type:
        """A hidden subclass of all of logging's classes, which saves reading them at every checkpoint.

        Up to 3.12, assigning to a class clears a flag on each subclass, until that one's next lookup.
        """
        leaves = dict.fromkeys(classes)
        for kind in classes:
            leaves.pop(kind.__bases__[-1], None)
        tripwire = type("Tripwire", tuple(leaves), {"__slots__": ()})

        def __subclasses__(cls: type) -> list[type]:
            return without(type.__subclasses__(cls), [tripwire])

        for kind in leaves:
            self._replace(kind, "__subclasses__", classmethod(__subclasses__))
        return tripwire

    def _replace(self, owner: object, name: str, hook: Any) -> None:
        if name in vars(owner):
            functools.update_wrapper(hook, vars(owner)[name])
        setattr(owner, name, hook)
        self._patched.setdefault(owner, set()).add(name)


def existing_handlers() -> list[logging.Handler]:
    """Every handler in use. dictConfig() leaves some that logging no longer lists."""
    loggers = [logging.root, *logging.Logger.manager.loggerDict.copy().values()]
    listed = [ref() for ref in logging._handlerList[:]]  # type: ignore[attr-defined]
    attached = [handler for logger in loggers for handler in getattr(logger, "handlers", ())]
    return [handler for handler in listed + attached if isinstance(handler, logging.Handler)]


def _asks_for_its_own(name: str) -> bool:
    """`logging.getLogger(__name__)`, which nearly every module does."""
    try:
        return bool(sys._getframe(3).f_globals["__name__"] == name)
    except (ValueError, KeyError):
        return False


def _definer(kind: type[object], name: str) -> type[object] | None:
    return next((base for base in kind.__mro__ if name in vars(base)), None)


def _skip_frame(error: BaseException) -> None:
    """Take the hook's own frame out of a traceback that passes through it."""
    if error.__traceback__:
        error.__traceback__ = error.__traceback__.tb_next
