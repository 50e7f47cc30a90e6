"""What each process has told `why` or `doctor`, read from the file of `exchange.py`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from ..._base.cached import cached_property
from ..._base.json_text import from_json
from .. import exchange, incident, model


class Process:
    """One Python process of the command. A moment is the number of a message."""

    def __init__(self, name: str, moment: int) -> None:
        self.pid = int(name.partition("-")[0])
        self.parent: Process | None = None
        self.began = moment  # for a fork, which shares its files, that is the parent's
        self.last_heard = moment
        self.is_fork = False
        self.has_ended = False
        self.unread = ""
        self.uncounted = ""
        self.raw_state = b""  # only the last one is parsed
        self.forecasts: dict[object, model.Record] = {}  # by file and line
        self.counted: dict[int, model.Record] = {}  # by number
        self.incidents: list[
            tuple[int, incident.Incident]
        ] = []  # each after its moment

    @cached_property
    def state(self) -> dict[str, Any]:
        """Return its last state. `inquiries.py` says what that holds."""
        return dict(from_json(self.raw_state.decode() or "{}"))

    @property
    def rank(self) -> int | None:
        """Return the number that its launcher gave it."""
        return self.state.get("rank")

    @property
    def tree(self) -> model.Tree | None:
        """Return its loggers, if it has sent them."""
        answer = self.state.get("examination") or self.state.get("question") or {}
        return answer.get("tree")

    @property
    def root(self) -> model.Logger | None:
        """Return its root logger."""
        return self.tree["loggers"][0] if self.tree else None

    @property
    def is_set_up(self) -> bool:
        """Return whether anyone has configured its root logger."""
        return self.tree is not None and model.is_set_up(self.tree)

    @property
    def records(self) -> list[model.Record]:
        """Return its log calls."""
        return [*self.counted.values(), *self.forecasts.values()]

    @property
    def examined(self) -> list[incident.Incident]:
        """Return the incidents that its last state shows."""
        packed = self.state.get("examination", {}).get("incidents", ())
        return list(map(incident.unpack, packed))

    @property
    def trouble(self) -> str:
        """Return why its answer is not whole, or ""."""
        return self.unread or self.uncounted

    def ancestors(self) -> Iterator[Process]:
        """Yield its parent, and so on, as far as they are Python."""
        if self.parent:
            yield self.parent
            yield from self.parent.ancestors()


class Receiver:
    """Reads the messages as they come."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._file.readline()  # the request
        self._moment = 0
        self._by_name: dict[str, Process] = {}
        self._by_pid: dict[int, Process] = {}

    def processes(self) -> list[Process]:
        """Return every process so far, oldest first."""
        while line := self._file.readline():
            if not line.endswith(b"\n"):  # it is still being written
                self._file.seek(-len(line), 1)
                break
            name, kind, content = line.removesuffix(b"\n").split(b" ", 2)
            self._moment += 1
            self._hear(self._process(name.decode()), kind.decode(), content)
        return list(self._by_name.values())

    def _process(self, name: str) -> Process:
        if name not in self._by_name:
            process = Process(name, self._moment)
            self._by_name[name] = self._by_pid[process.pid] = process
        return self._by_name[name]

    def _hear(self, process: Process, kind: str, content: bytes) -> None:
        process.last_heard = self._moment
        match kind:
            case exchange.STARTED:
                process.parent = self._by_pid.get(int(content))
            case exchange.FORKED:
                _inherit(process, self._process(content.decode()))
            case exchange.STATE:
                process.raw_state = content
                process.unread = ""
            case exchange.UNREAD:
                process.unread = content.decode()
            case exchange.UNCOUNTED:
                process.uncounted = content.decode()
            case exchange.FORECAST:
                record = json.loads(content)
                process.forecasts[record["file"], record["line"]] = record
            case exchange.RECORD:
                number, record = json.loads(content)
                process.counted[number] = record
                process.forecasts.pop((record["file"], record["line"]), None)
            case exchange.COUNTS:
                for number, count, last in json.loads(content):
                    if number in process.counted:
                        process.counted[number].update({"count": count, "last": last})
            case exchange.INCIDENT:
                process.incidents.append(
                    (self._moment, incident.unpack(json.loads(content)))
                )
            case exchange.ENDED:
                process.has_ended = True
                process.forecasts.clear()


def _inherit(child: Process, parent: Process) -> None:
    child.parent = parent
    child.is_fork = True
    child.began = parent.began
    child.raw_state = parent.raw_state
    child.unread = parent.unread
