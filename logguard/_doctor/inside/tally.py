"""Counts log calls by line, logger, level and fate, and sends the counts."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from .. import exchange, model
from ..exchange import Sender
from ..model import DROPPED
from .fate import Fate
from .log_call import LogCall


class Counter:
    """The count of one entry. The hooks add to it themselves, as that is quickest."""

    __slots__ = ("count", "due", "last", "number", "sender")

    def __init__(self, number: int, sender: Sender) -> None:
        self.number = number
        self.sender = sender
        self.count = 0
        self.last = 0  # the number of its latest call, among all of the process's
        self.due = 1

    def send(self) -> None:
        """Send the count each time that it doubles, as the process may be killed."""
        self.due = 2 * self.count
        self.sender.tell(exchange.COUNTS, f"[[{self.number},{self.count},{self.last}]]")


class Tally:
    """The entries of one process. Past `most` of them, the rest are summed by fate."""

    def __init__(self, sender: Sender, most: int) -> None:
        self._sender = sender
        self._most = most
        self._numbers = itertools.count()
        self._counters: dict[object, Counter] = {}

    def counter(
        self, place: object, call: LogCall, fate: Fate, new: Callable[[], model.Record]
    ) -> Counter:
        """Return the counter for a call at a place. `new` describes a new entry."""
        # The text of an error, or of a handler, may differ for every call.
        reason = fate.reason if fate.name == DROPPED else call.error and call.error.kind
        key: object = place, str(call.logger.name), call.level, fate.name, reason
        is_past_limit = key not in self._counters and len(self._counters) >= self._most
        if is_past_limit:
            key = fate.name
        if key not in self._counters:
            record = _rest(fate, self._most) if is_past_limit else new()
            counter = Counter(next(self._numbers), self._sender)
            kept = self._counters.setdefault(key, counter)  # a thread may be first
            if kept is counter:
                self._sender.send(exchange.RECORD, [counter.number, record])
        return self._counters[key]

    def send_counts(self) -> None:
        """Send every count."""
        counters = list(self._counters.values())
        counts = [[counter.number, counter.count, counter.last] for counter in counters]
        self._sender.send(exchange.COUNTS, counts)


def record_of(
    call: LogCall,
    fate: Fate,
    by_user: bool = False,
    places: list[tuple[str, str]] | None = None,
) -> model.Record:
    """Return the entry for a call, with a count of one."""
    return model.Record(
        logger=str(call.logger.name),
        level=int(call.level),
        file=str(call.file),
        line=call.line,
        fate=fate.name,
        reason=fate.reason,
        count=1,
        last=0,
        has_record=call.has_record,
        by_user=by_user,
        places=places,
        sighting=None,
    )


def _rest(fate: Fate, most: int) -> model.Record:
    return model.Record(
        logger="",
        level=0,
        file=None,
        line=None,
        fate=fate.name,
        reason=f"the sum of the calls past the first {most:,} entries of a process",
        count=1,
        last=0,
        has_record=False,
        by_user=False,
        places=None,
        sighting=None,
    )
