"""The one lock, which is logging's own."""

from __future__ import annotations

import logging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager

_GLOBALS = vars(logging)


def logging_lock() -> AbstractContextManager[object]:
    """Return the lock under which logguard reads and writes logging's state.

    With no second lock there is no order to get wrong, and logging renews this one
    after a fork. Do not keep it, since gevent replaces it. Import nothing while it is
    held: another thread may be logging as it imports.
    """
    lock: AbstractContextManager[object] = _GLOBALS["_lock"]
    return lock
