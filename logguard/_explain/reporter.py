"""When a process writes its reply.

It does so at exit, and also after each change, since it may be killed first. To catch
SIGTERM instead would change how the program ends.
"""

from __future__ import annotations

import os
import time

from .._base.internal import internal_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .exchange import Exchange

# The replies before the last may take this long in all, and this share of the rest.
_FREE_SECONDS = 1.0
_SHARE = 0.1


class Reporter:
    """Writes what `content` returns, or the text of its ValueError."""

    def __init__(
        self, link: Exchange, content: Callable[[], dict[str, object]]
    ) -> None:
        self._link = link
        self._content = content
        self._started = time.monotonic()
        self._spent = 0.0

    def start(self) -> None:
        """Also reply at os._exit(), and in each forked child."""
        exit_at_once = os._exit

        def _exit(status: int) -> None:
            self.finish()
            exit_at_once(status)

        _exit.__module__, _exit.__qualname__ = "os", "_exit"  # so that it pickles
        os._exit = _exit  # type: ignore[assignment]
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forked)

    def update(self) -> None:
        """Reply now, unless that has taken too much of the program's time."""
        now = time.monotonic()
        if self._spent < _FREE_SECONDS + _SHARE * (now - self._started):
            self.write()
            self._spent += time.monotonic() - now

    def write(self) -> None:
        """Reply now."""
        with internal_work:
            from .._report import ranks

            try:
                reply = self._content()
            except ValueError as error:
                reply = {"error": str(error)}
            self._link.reply({**reply, "rank": ranks.label()})

    def finish(self) -> None:
        """Reply for the last time."""
        self.write()
        self._link.leave()

    def _forked(self) -> None:
        if 0 < self._spent < _FREE_SECONDS:
            self.update()
