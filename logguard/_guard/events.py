"""The moments at which features, `doctor` and pytest join in the guard's work.

The guard does not know who listens. Features are listed in `_features/__init__.py`,
pytest and `check` listen through a `Driver`, and `doctor` through its `respond.py`. The
comment on each event gives the arguments that its listeners get.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Event(list["Any"]):
    """A list of functions that listen."""

    def tell(self, *details: object) -> Any:
        """Call the listeners in order, until one returns an answer other than None."""
        for listener in self:
            answer = listener(*details)
            if answer is not None:
                return answer
        return None


# The guard as a whole.

# (options): install() or uninstall() has run. None means off, or not read yet.
installed = Event()
forking = Event()  # (): the process is about to fork
shadowing = Event()  # (name): the program is about to import its own json.py or such
by_module: dict[str, Event] = {}


def imported(module: str) -> Event:
    """Return the event for the end of a module's import. It has no arguments."""
    return by_module.setdefault(module, Event())


# 1. An import runs.

running = Event()  # (scope): this thread starts or goes on in it, or in none

# 2. A change is recorded.

recording = Event()  # (): a new Recorder is about to be made
# (arguments, at_end): basicConfig() starts. Append to the list what is to follow it.
configuring = Event()
# (arguments, frame): it is about to do nothing. Answer with a context for the call.
ignoring = Event()
writing = Event()  # (subject, setting): a hook is about to write
# The next three come under logging's lock, so their listeners must import nothing.
written = Event()  # (changes, frame): a hook has written
changed = Event()  # (): anything has changed, whether a hook saw it or not
committed = Event()  # (change, origin): nothing is going to undo that change
after_change = Event()  # (frame): the hook or the import is done, and the lock is free

# 3. It is judged.

judged = Event()  # (write, blame, case): answer with a `Decision` to overrule the rules

# 4. It is undone.

undoing = Event()  # (change, blame): it is about to be. This comes under the lock too.
resuming = Event()  # (change): it was undone only for a while. Under the lock too.
# (scope, lasting): the scope's changes have been undone, or left. Append any more.
settled = Event()

# 5. It is reported.

reporting = Event()  # (result): answer True to keep it from stderr, and from raising
# (text, is_fault): logguard has a line on its own work. Answer as for `reporting`.
saying = Event()
