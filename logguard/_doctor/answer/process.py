"""What each process has told `why` or `doctor`, read from the file of `exchange.py`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from ..._base.cached import cached_property
from ..._base.json_text import from_json
from ..._base.paths import read_bytes
from .. import exchange, incident, model


class Start(NamedTuple):
    """A process has started another program, or has become one by exec()."""

    child: model.Child
    moment: int
    is_exec: bool


class Process:
    """One Python process of the command. A moment is the number of a message."""

    def __init__(self, name: str, moment: int) -> None:
        self.pid = int(name.partition("-")[0])
        self.parent: Process | None = None
        self.began = moment  # for a fork, which shares its files, that is the parent's
        self.first_heard = moment
        self.last_heard = moment
        self.parent_pid: int | None = None
        self.program: model.Program | None = None
        self.has_run_project = False
        self.starts: list[Start] = []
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
        return (
            dict(from_json(exchange.expand(self.raw_state))) if self.raw_state else {}
        )

    @property
    def name(self) -> str:
        """Return the name of its program."""
        return self.program["name"] if self.program else f"process {self.pid}"

    @property
    def is_typed(self) -> bool:
        """Return whether its code came by `-c` or stdin."""
        return self.program is not None and self.program["is_typed"]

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

    def take_state(self, content: bytes) -> None:
        """Keep a new state. An empty one is as the last. Raises ValueError."""
        if b" " in content:
            raise ValueError("two messages are on one line")
        self.raw_state = content or self.raw_state
        vars(self).pop("state", None)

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
        self._is_garbled = False
        self._moment = 0
        self._by_name: dict[str, Process] = {}
        self._by_pid: dict[int, Process] = {}

    def processes(self) -> list[Process]:
        """Return every process so far, oldest first."""
        while line := self._file.readline():
            if not line.endswith(b"\n"):  # it is still being written
                self._file.seek(-len(line), 1)
                break
            self._moment += 1
            try:
                name, kind, content = line.removesuffix(b"\n").split(b" ", 2)
                self._hear(self._process(name.decode()), kind.decode(), content)
            except ValueError:  # a message was cut short, and the next has joined it
                self._is_garbled = True
        return list(self._by_name.values())

    def is_whole(self) -> bool:
        """Return whether every message has come through."""
        return not self._is_garbled and read_bytes(self._file.name, 1) == exchange.WHOLE

    def _process(self, name: str) -> Process:
        if name not in self._by_name:
            process = Process(name, self._moment)
            earlier = self._by_pid.get(process.pid)
            if earlier and earlier.starts and earlier.starts[-1].is_exec:
                process.parent = earlier
            self._by_name[name] = self._by_pid[process.pid] = process
        return self._by_name[name]

    def _hear(self, process: Process, kind: str, content: bytes) -> None:
        process.last_heard = self._moment
        match kind:
            case exchange.STARTED:
                process.parent_pid = int(content)
                process.parent = process.parent or self._by_pid.get(int(content))
            case exchange.PROGRAM:
                process.program = json.loads(content)
            case exchange.PROJECT:
                process.has_run_project = True
            case exchange.STARTS | exchange.BECOMES:
                is_exec = kind == exchange.BECOMES
                process.starts.append(Start(json.loads(content), self._moment, is_exec))
                process.has_ended |= is_exec
            case exchange.FORKED:
                _inherit(process, self._process(content.decode()))
            case exchange.STATE:
                process.take_state(content)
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
    child.program = parent.program
    child.has_run_project = parent.has_run_project
