"""What is watched in loguru, and the hooks for it. It never imports loguru.

The subject of every setting is the `Core` that all copies of `loguru.logger` share.
"""

from __future__ import annotations

from collections import deque

from .._base.frames import MISSING, get_frame, hide_frame
from .._base.internal import internal_work
from .._guard.process import GUARD
from .._guard.watch.hooks import Library
from .._guard.watch.lock import logging_lock
from .._guard.watch.logging_settings import Filters
from .._guard.watch.setting_types import Holder, Items, Members, Setting, holds, without

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .._guard.pipeline import Pipeline
    from .._guard.watch.hooks import Finish, Recording
    from .._guard.watch.setting_types import Change, Reading

_CORE_ATTRIBUTES = (
    "activation_list",
    "activation_none",
    "enabled",
    "extra",
    "handlers",
    "levels",
    "min_level",
    "patcher",
)
_MOST_UNDONE_IDS = 1000


class _Sinks(Members):
    library = "loguru"
    shares_members = False  # whoever adds a sink gets only its id

    def __init__(self) -> None:
        effect = "loguru's records no longer go to just the sinks that you set up"
        super().__init__(
            "loguru.sinks", Holder.LIBRARY, "handlers", effect, target="sinks"
        )
        # Of sinks that were taken out. Their owner may still remove them.
        self.undone_ids: deque[int] = deque(maxlen=_MOST_UNDONE_IDS)

    def read(self, core: Any) -> Reading:
        return {"handlers": Items.of(core.handlers.values(), None)}

    def write(self, core: Any, key: Any, sinks: Items) -> None:
        self.undone_ids += [sink._id for sink in without(core.handlers.values(), sinks)]
        for sink in without(sinks, core.handlers.values()):
            for level in list(core.levels):  # some may have been added while it was out
                sink.update_format(level)
        core.min_level = min((sink.levelno for sink in sinks), default=float("inf"))
        core.handlers = {sink._id: sink for sink in sinks}

    def let_go(self, sink: Any) -> None:
        """Stop a sink, which drains its queue, ends its thread and closes its file."""
        target = sink._sink
        if hasattr(target, "_handler"):  # one of logging's, which may be in use there
            target.stop = target._handler.flush
        elif hasattr(target, "_tasks"):  # a coroutine's, which stop() would cancel
            target.stop = lambda: None
        if not sink._stopped:
            sink.stop()

    def show(self, sinks: Items) -> str:
        return f"[{', '.join(str(sink._name) for sink in sinks)}]"


class _BothPatchers:
    """A package's patcher, which stays, together with the one that it replaced."""

    def __init__(self, patchers: Items) -> None:
        self.patchers = list(patchers)

    def __call__(self, record: object) -> None:
        for patcher in reversed(self.patchers):  # the earliest has the last word
            patcher(record)


class _Patcher(Filters):
    library = "loguru"

    def read(self, core: Any) -> Reading:
        patcher = core.patcher
        patchers = patcher.patchers if type(patcher) is _BothPatchers else [patcher]
        return {
            "patcher": Items.of(
                (member for member in patchers if member is not None), None
            )
        }

    def write(self, core: Any, key: Any, patchers: Items) -> None:
        if len(patchers) > 1:
            core.patcher = _BothPatchers(patchers)
        else:
            core.patcher = patchers[0] if patchers else None


class _Extra(Setting):
    """Each key of `extra`. A new one stays, since the package's format may need it."""

    library = "loguru"

    def read(self, core: Any) -> Reading:
        return dict(core.extra)

    def stays(self, change: Change) -> bool:
        return change.before is MISSING

    def write(self, core: Any, key: Any, value: Any) -> None:
        if value is MISSING:
            core.extra.pop(key, None)
        else:
            core.extra[key] = value

    def target(self, core: Any, key: Any) -> str:
        return f"extra.{key}"

    def show(self, value: Any) -> str:
        return super().show(value) if value is MISSING else "(a value)"  # may be secret


class _Activation(Setting):
    """What enable() and disable() have said, by module name."""

    library = "loguru"

    def read(self, core: Any) -> Reading:
        names = {
            name.removesuffix("."): status for name, status in core.activation_list
        }
        return {None: core.activation_none, **names}

    def write(self, core: Any, key: Any, value: Any) -> None:
        if key is None:
            core.activation_none = value
        else:
            name = f"{key}." if key else ""
            entries = [entry for entry in core.activation_list if entry[0] != name]
            if value is not MISSING:
                entries.append((name, value))
            core.activation_list = sorted(
                entries, key=lambda entry: -entry[0].count(".")
            )
        core.enabled = {}  # a cache

    def target(self, core: Any, key: Any) -> str:
        return "all modules" if key == "" else str(key)

    def show(self, value: Any) -> str:
        if value is MISSING:
            return super().show(value)
        return "enabled" if value else "disabled"


_EFFECT = "this applies to the records of everyone who uses loguru"
_SINKS = _Sinks()
_PATCHER = _Patcher(
    "loguru.config", Holder.LIBRARY, "patcher", _EFFECT, target="patcher"
)
_EXTRA = _Extra("loguru.config", Holder.LIBRARY, "", _EFFECT)
_ACTIVATION = _Activation("loguru.config", Holder.MODULE_NAME, "", _EFFECT)
_BY_ATTRIBUTE = {
    "handlers": _SINKS,
    "patcher": _PATCHER,
    "activation_list": _ACTIVATION,
    "activation_none": _ACTIVATION,
}


class LoguruHooks(Library):
    """Nearly every change ends in an assignment to the core, so that is hooked."""

    name = "loguru"
    settings = (_SINKS, _PATCHER, _ACTIVATION, _EXTRA)

    def __init__(self, module: Any) -> None:
        """Hook the module. Raises AttributeError if its insides are not known."""
        super().__init__()
        self._logger = module.logger
        logger_class, sink_class = type(module.logger), module._handler.Handler
        for attribute in _CORE_ATTRIBUTES:
            getattr(self._core, attribute)
        for attribute in "levelno", "stop", "update_format":
            getattr(sink_class, attribute)
        self.hook_assignments(type(self._core), set(_BY_ATTRIBUTE), self._assigning)
        self.surround(logger_class, "configure", self._configuring)
        self._hook_remove(logger_class)
        self._hook_stop(sink_class)

    @property
    def _core(self) -> Any:
        return self._logger._core  # which reinstall() replaces in a spawned worker

    def to_store(self, name: str, value: Any) -> object:
        # Up to 0.7.2, remove() goes on editing this dict, where no hook would see it.
        return value.copy() if name == "handlers" else value

    def _assigning(self, subject: object, name: str, frame: FrameType) -> Recording:
        if subject is not self._core or not self.listener:
            return None
        return self.listener.writing(subject, _BY_ATTRIBUTE[name], frame)

    def _configuring(self, kwargs: Any, frame: FrameType) -> Finish:
        """Compare `extra` around configure(), which edits that in place."""
        before = _EXTRA.read(self._core)

        def finish() -> None:
            changes = _EXTRA.diff(self._core, before, _EXTRA.read(self._core))
            if self.listener and not internal_work.is_active():
                frame = get_frame(1)
                with internal_work:
                    recorder = self.listener.recorder()
                    with logging_lock():
                        recorder.enter(changes, frame, seen_by_hook=True)

        return finish if kwargs.get("extra") is not None else None

    def _hook_remove(self, logger_class: Any) -> None:
        original = logger_class.remove

        def remove(logger: Any, handler_id: Any = None) -> object:
            listener = self.listener if logger._core is self._core else None
            finish = None
            if listener and not internal_work.is_active():
                with (
                    internal_work
                ):  # the application must find its sinks as it left them
                    finish = listener.suspend_for_call(_SINKS, get_frame())
            try:
                if listener and self._is_undone(handler_id):
                    _SINKS.undone_ids.remove(handler_id)
                    return None
                return original(logger, handler_id)
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                if finish:
                    with internal_work:
                        finish()

        self.patch(logger_class, "remove", remove)

    def _is_undone(self, handler_id: object) -> bool:
        return handler_id in _SINKS.undone_ids and handler_id not in self._core.handlers

    def _hook_stop(self, sink_class: Any) -> None:
        """Keep a sink running if it is going to be put back. stop() closes its file."""
        original = sink_class.stop

        def stop(sink: object) -> object:
            if self.listener and _will_be_put_back(sink, self.listener):
                return None
            return original(sink)

        self.patch(sink_class, "stop", stop)


def _will_be_put_back(sink: object, pipeline: Pipeline) -> bool:
    """Return whether a sink's removal is going to be undone."""
    with internal_work:
        removals = [
            write
            for write in pipeline.recorder().pending.writes()
            if holds(write.change.removed(), sink)
        ]
        if removals:
            pipeline.judge().review()
        with logging_lock():
            removals = [write for write in removals if write.history.has_lost(sink)]
        return bool(removals) and all(map(pipeline.judge().will_undo, removals))
    return False


def watch() -> None:
    """Hook loguru, which has been imported."""
    if GUARD.pipeline:
        GUARD.pipeline.watch("loguru", LoguruHooks)
