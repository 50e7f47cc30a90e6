"""Keeps logguard's own work, and its faults, away from the program."""

from __future__ import annotations

import _thread
import sys

from .frames import STDLIB_FOLDERS, get_frame, is_running, raise_if_programs, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import FrameType

_get_ident = _thread.get_ident  # bound now, as gevent may replace it later

_TOO_DEEP = "the program was near its recursion limit, so a change may be missed"


def current_thread() -> int:
    """Return a number for the running thread or, under gevent or eventlet, greenlet.

    A thread's first greenlet counts as the thread, since gevent may be imported in the
    middle of a block.
    """
    if "gevent" in sys.modules or "eventlet" in sys.modules:
        try:
            greenlet = sys.modules["greenlet"].getcurrent()
        except (KeyError, AttributeError, RuntimeError):  # as it loads, or at exit
            return _get_ident()
        if greenlet.parent is not None:
            return id(greenlet)
    return _get_ident()


class InternalWork:
    """Marks logguard's own work, as in `with internal_work:`.

    Inside it the hooks pass calls straight on, so an undo is not taken for a change.
    An exception does not leave it: that becomes one line on stderr.

    The mark is the frame that has the `with`, and counts only while that frame runs.
    So a mark that Ctrl-C has left behind does no harm.
    """

    def __init__(self) -> None:
        # The guard puts its own here, which returns whether it has said the line.
        self.say: Callable[[str, bool], bool] = lambda text, is_fault: False
        self._marks: dict[int, FrameType] = {}  # by thread
        self._borrowed_names: list[str] = []
        self._said: set[object] = set()
        self.was_too_deep = False

    def __enter__(self) -> None:
        self.begin(get_frame(1))

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        try:
            try:
                if isinstance(error, Exception):
                    self.report_fault(error)
            finally:
                self.end(get_frame(1))
        except RecursionError:
            self.was_too_deep = True
        return isinstance(error, Exception)

    def is_active(self) -> bool:
        """Return whether this thread is at work for logguard."""
        mark = self._marks.get(current_thread()) if self._marks else None
        return mark is not None and is_running(mark)

    def begin(self, frame: FrameType) -> None:
        """Mark all that `frame` calls from now on as internal."""
        if not self.is_active():
            self._marks[current_thread()] = frame

    def end(self, frame: FrameType) -> None:
        """Take off the mark that `begin()` put on this frame."""
        if self._marks.get(current_thread()) is not frame:
            return
        self.mention_recursion()
        del self._marks[current_thread()]
        while self._borrowed_names:
            forget_package(self._borrowed_names.pop())

    def unshadow(self, spec: ModuleSpec) -> None:
        """Turn one of our own imports from a script such as copy.py to the real module.

        The script gets its name back when the work ends.
        """
        if spec.name not in sys.stdlib_module_names:
            return
        from importlib.machinery import PathFinder

        real = PathFinder.find_spec(spec.name, STDLIB_FOLDERS)
        if real:
            vars(spec).update(vars(real))
            self._borrowed_names.append(spec.name)

    def report_fault(self, error: Exception) -> None:
        """Say, once for each type of error, that logguard itself has failed.

        An error that is meant for the program is raised again.
        """
        if sys.is_finalizing():  # when modules go, in no set order
            return
        raise_if_programs(error)
        if isinstance(error, RecursionError):
            self.was_too_deep = True  # there is no room to say it here
        else:
            text = "internal error, so a change may be missed; the program goes on"
            self.say_once(f"{text}: {error!r}", type(error))

    def mention_recursion(self) -> None:
        """Say that work was given up at the recursion limit, if any was."""
        if self.was_too_deep:
            self.say_once(_TOO_DEEP, RecursionError)

    def say_once(self, text: str, topic: object = None, is_fault: bool = True) -> None:
        """Say one line, unless there has been one on this topic.

        A fault means that something was not guarded, so a strict `run` does not pass.
        """
        if topic in self._said:
            return
        try:
            if self.say(text, is_fault):
                self._said.add(topic)
        except Exception as error:
            raise_if_programs(error)


def forget_package(package: str) -> None:
    """Unload a package with its modules. Those that have imported them keep them."""
    for module in list(sys.modules):
        if within(module, package):
            sys.modules.pop(module, None)


internal_work = InternalWork()
