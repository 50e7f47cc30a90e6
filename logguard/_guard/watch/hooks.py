"""The base class of a watched logging library, with the tools to hook one."""

from __future__ import annotations

import functools
import weakref
from types import MethodType, SimpleNamespace

from ..._base.frames import get_frame, hide_frame, is_logguards
from ..._base.internal import internal_work
from .lock import logging_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from contextlib import AbstractContextManager
    from types import FrameType
    from typing import Any

    from ..pipeline import Pipeline
    from .setting_types import Setting

    Finish = Callable[[], None] | None  # to be called once the hooked code has run
    Recording = AbstractContextManager[None] | None  # to be entered around a write

# Several settings may share a name, as those of "patched" do. This has the first.
SETTINGS_BY_NAME: dict[str, Setting] = {}


class Library:
    """The settings of one logging library, and the hooks that announce writes."""

    name: str
    settings: tuple[Setting, ...]

    def __init_subclass__(cls) -> None:
        for setting in cls.settings:
            if setting.name:
                SETTINGS_BY_NAME.setdefault(setting.name, setting)

    def __init__(self) -> None:
        self.listener: Pipeline | None = None  # without one, hooks only pass calls on
        # Classes come and go, so they are held weakly.
        self._patched: weakref.WeakKeyDictionary[Any, set[str]]
        self._patched = weakref.WeakKeyDictionary()

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as an idle stand-in, which needs no logguard to be unpickled.

        cloudpickle sends a script's handler class whole, with the hook on it.
        """
        return SimpleNamespace, (), {"listener": None}

    def swept(self) -> Iterable[tuple[object, Setting]]:
        """Return each object and setting that can change unseen by any hook."""
        return ()

    def containers(self) -> Iterable[object]:
        """Return more objects for `Snapshot.is_unchanged()` to look into."""
        return ()

    def to_store(self, name: str, value: Any) -> object:
        """Return what a recorded assignment stores in place of a value."""
        return value

    def unhook(self) -> None:
        """Put the original functions back.

        A hook that someone has wrapped since must stay, and only passes calls on.
        """
        self.listener = None
        for owner, names in list(self._patched.items()):
            for name in names:
                _restore(owner, name)

    def is_patched(self, owner: object, name: str) -> bool:
        """Return whether `patch()` has replaced this attribute."""
        return name in self._patched.get(owner, ())

    def patch(self, owner: object, name: str, hook: Any) -> None:
        """Replace a function of a class or a module, until `unhook()`."""
        if name in vars(owner):
            functools.update_wrapper(hook, vars(owner)[name])
        setattr(owner, name, hook)
        self._patched.setdefault(owner, set()).add(name)

    def surround(
        self, owner: object, name: str, begin: Callable[[Any, FrameType], Finish]
    ) -> None:
        """Hook a function: call `begin` before the function, and its result after.

        `begin` takes the keyword arguments, and the hook's frame.
        """
        original = getattr(owner, name)

        def hook(*args: object, **kwargs: object) -> object:
            finish = None
            try:
                finish = begin(kwargs, get_frame())
            except RecursionError:
                internal_work.was_too_deep = True
            try:
                return original(*args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                if finish:
                    finish()

        self.patch(owner, name, hook)

    def hook_writes(
        self,
        owner: object,
        name: str,
        begin: Callable[[Any, Any, FrameType], Recording],
        takes_lock: bool,
    ) -> None:
        """Hook a function that writes a setting, and have the write recorded.

        `begin` takes the arguments, the keyword arguments and the hook's frame.
        `takes_lock` says that the function itself waits for logging's lock.
        """
        original = getattr(owner, name)

        def hook(*args: object, **kwargs: object) -> object:
            recording = None
            try:
                recording = begin(args, kwargs, get_frame())
            except RecursionError:
                internal_work.was_too_deep = True
            try:
                if not recording:
                    return original(*args, **kwargs)
                with logging_lock(must_wait=takes_lock), recording:
                    return original(*args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                if recording and self.listener:
                    self.listener.after_change(get_frame())

        self.patch(owner, name, hook)

    def hook_assignments(
        self,
        owner: type[Any],
        names: set[str],
        begin: Callable[[Any, str, FrameType], Recording],
    ) -> None:
        """Hook assignments to some attributes of a class's objects.

        It is `hook_writes()` with a short way for every other attribute.
        """
        original = vars(owner).get("__setattr__")

        def __setattr__(subject: Any, name: str, value: object) -> object:
            recording = None
            try:
                if name in names and self.listener:
                    recording = begin(subject, name, get_frame())
            except RecursionError:
                internal_work.was_too_deep = True
            assign: Callable[[str, object], object]
            try:
                if original:
                    assign = MethodType(original, subject)
                else:
                    assign = super(owner, subject).__setattr__
                if not recording:
                    return assign(name, value)
                with logging_lock(), recording:
                    return assign(name, self.to_store(name, value))
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                if recording and self.listener:
                    self.listener.after_change(get_frame())

        self.patch(owner, "__setattr__", __setattr__)


def _restore(owner: object, name: str) -> None:
    hook: Any = vars(owner).get(name)
    if not is_logguards(hook):
        return
    if hasattr(hook, "__wrapped__"):
        setattr(owner, name, hook.__wrapped__)
        _restore(owner, name)  # basicConfig() has several hooks
    else:
        delattr(owner, name)
