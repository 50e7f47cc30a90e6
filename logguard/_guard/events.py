"""The moments at which features, `doctor` and pytest join in the guard's work.

The guard does not know who listens. Features are listed in `_features/__init__.py`,
pytest and `check` listen through a `Driver`, and `doctor` through its `respond.py`.
Each event's type gives the arguments that its listeners get.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any, ParamSpec, TypeVar

    from .._config.options import Options
    from .blame.case import Blame, Case, Decision
    from .record.history import Write
    from .record.origins import Origin
    from .report.results import ScopeResult
    from .undo.undoer import LastingChange
    from .watch.hooks import Finish, Recording
    from .watch.scopes import Scope
    from .watch.setting_types import Change, Setting

    Details = ParamSpec("Details")
    Answer = TypeVar("Answer")
    Listening = tuple[list[Any], Callable[..., object]]  # an event, and its listener


class Event(list["Callable[Details, object]"]):
    """A list of functions that are told of something. Their results are ignored."""

    def tell(self, *args: Details.args, **kwargs: Details.kwargs) -> None:
        """Call every listener, in order."""
        for listener in self:
            listener(*args, **kwargs)


class Question(list["Callable[Details, Answer | None]"]):
    """A list of functions that may have an answer."""

    def ask(self, *args: Details.args, **kwargs: Details.kwargs) -> Answer | None:
        """Call the listeners in order, and return the first result other than None."""
        for listener in self:
            answer = listener(*args, **kwargs)
            if answer is not None:
                return answer
        return None


# The guard as a whole.

# install() or uninstall() has run. None means off, or that no option is read yet.
installed: Event[Options | None] = Event()
forking: Event[[]] = Event()  # the process is about to fork
shadowing: Event[str] = Event()  # the program is about to import its own json or such
by_module: dict[str, Event[[]]] = {}


def imported(module: str) -> Event[[]]:
    """Return the event for the end of a module's import."""
    return by_module.setdefault(module, Event())


# 1. An import runs.

running: Event[Scope | None] = Event()  # this thread now runs that scope's code

# 2. A change is recorded.

recording: Event[[]] = Event()  # a new Recorder is about to be made
# basicConfig() starts, with these arguments. Append any step that must follow the call.
configuring: Event[dict[str, Any], list[Finish]] = Event()
# basicConfig() is about to do nothing. Answer with a context to enter around the call.
ignoring: Question[[dict[str, Any], FrameType], Recording] = Question()
writing: Event[object, Setting] = Event()  # a hook is about to write that setting
# The next three come under logging's lock, so their listeners must import nothing.
written: Event[list[Change], FrameType] = Event()  # a hook has written
changed: Event[[]] = Event()  # anything has changed, whether or not a hook saw that
committed: Event[Change, Origin] = Event()  # nothing is going to undo this change
after_change: Event[FrameType] = Event()  # a hook or an import is done, and has no lock

# 3. The change is judged.

judged: Question[[Write, Blame, Case], Decision] = Question()  # an answer overrules

# 4. The change is undone. The first two come under the lock too.

undoing: Event[Change, Blame] = Event()  # a change is about to be undone
resuming: Event[Change] = Event()  # a change was undone for a while, and is back
# A scope's changes have been undone, or left. Append any more that are to be reported.
settled: Event[Scope, list[LastingChange]] = Event()

# 5. The change is reported. Answer True to keep the words from stderr.

reporting: Question[[ScopeResult], bool] = Question()  # True also stops strict's error
saying: Question[[str, bool], bool] = Question()  # a line, and whether it is a fault
