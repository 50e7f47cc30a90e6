"""Seeded random programs, against what logging itself does with them."""

import json
import os
import random
from textwrap import indent

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

# One interpreter forks for each run, which is far quicker than starting another.
RUNNER = """
import contextlib, dataclasses, io, json, threading, traceback, logguard
def handler(name):
    made = logging.StreamHandler(io.StringIO())
    made.name = name
    handlers.append(made)
    return made
def in_thread(function, *args):
    thread = threading.Thread(target=function, args=args)
    thread.start()
    thread.join()
def call(code):
    exec(code)
def state():
    for log in root, mine:
        yield log.level, log.disabled, log.propagate, [h.name for h in log.handlers]
    yield first.level, first.formatter and first.formatter._fmt, first._closed
    yield root.manager.disable, logging.getLevelName(20), logging.raiseExceptions
    yield [mine.isEnabledFor(level) for level in (10, 20, 30, 40, 50)]
with logguard.guard(quiet=True):
    logging.disable(1)
    logging.disable(0)
    logging.disable(1)
logging.disable(0)  # all of logguard is loaded now, and none of it is on
for top in sys.argv[1:]:
    for mode, FOREIGN in ("off", False), ("off", True), ("revert", True), ("warn", True):
        if os.fork():
            assert os.wait()[1] == 0
            continue
        logguard.install(mode, first_party="app_*")
        root, mine, handlers = logging.root, logging.getLogger("myapp"), []
        mine.setLevel(20)
        first, second = handler("first"), handler("second")
        root.addHandler(first)
        mine.addHandler(second)
        __import__(top)
        run = {
            "state": list(state()),
            "records": {h.name: h.stream.getvalue() for h in handlers},
            "findings": [dataclasses.asdict(f) for f in logguard.findings()[1:]],
        }
        print(json.dumps(run), flush=True)
        os._exit(0)
"""

APPEND = """
made = logging.Handler()
made.name = "@"
root.handlers.append(made)
""".strip()
# Each statement, and the settings that it can change. `#` stands for a level.
CHANGES = {
    "root.setLevel(#)": {"root.level"},
    "mine.setLevel(#)": {"logger.level"},
    "first.setLevel(#)": {"handler.level"},
    "root.disabled = # > 20": {"root.disabled"},
    "mine.disabled = # > 20": {"logger.disabled"},
    "mine.propagate = # > 20": {"logger.propagate"},
    "root.addHandler(handler('@'))": {"root.handlers"},
    "mine.addHandler(handler('@'))": {"logger.handlers"},
    APPEND: {"root.handlers"},
    "first.setFormatter(logging.Formatter('%(message)s @'))": {"handler.formatter"},
    "logging.disable(#)": {"disable"},
    "logging.addLevelName(20, 'at @')": {"level_names"},
}
# For libraries only: the guard cannot see the application repeat the second.
OFFENCES = CHANGES | {
    "mine.removeHandler(second)": {"logger.handlers"},
    "logging.raiseExceptions = False": {"options"},
    "logging.basicConfig(force=True, level=10)": {
        "root.level",
        "root.handlers",
        "handler.closed",
    },
}
WILD = [
    *(statement for statement in OFFENCES if "append" not in statement),
    "root.handlers.clear()",
    "root.removeHandler(first)\nfirst.close()",
    "logging.basicConfig(handlers=[handler('@')])",
    "import logging.config\nlogging.config.dictConfig({'version': 1})",
    "mine.log(#, '@')",
    "mine.log(#, '@')",
    "root.log(#, '@')",
]


class Program:
    """A random tree of the application's and libraries' modules."""

    def __init__(self, project, seed, wild):
        self.project, self.random, self.wild = project, random.Random(seed), wild
        self.offences = {}  # by module and line
        self.top = self.module(f"app_{seed}", depth=3)

    def module(self, name, depth):
        lines = ["from __main__ import *"]
        for number in range(3, self.random.randint(4, 7)):
            if depth and self.random.random() < 0.5:
                owner = self.random.choice(["app", "lib", "lib"])
                child = self.module(f"{owner}_{name}_{number}", depth - 1)
                lines.append(self.importing(child))
            else:
                line = len(lines) + 2  # the next one, after the header
                lines += self.statement(name, number, line).splitlines()
        self.project.lib(name, "\n".join(lines))
        return name

    def importing(self, module):
        if self.wild and self.random.random() < 0.3:
            return f"in_thread(__import__, {module!r})"
        return f"import {module}"

    def statement(self, module, number, line):
        is_ours = module.startswith("app")
        choices = WILD if self.wild else [*(CHANGES if is_ours else OFFENCES)]
        template = self.random.choice(choices)
        level = self.random.choice([0, 10, 20, 30, 40, 50])
        code = template.replace("#", str(level)).replace("@", f"{module}_{number}")
        if self.wild:  # itself, in a callback of the application's, or in a thread
            ways = [code, f"call({code!r})", f"in_thread(call, {code!r})"]
            return self.random.choice(ways)
        if is_ours:
            return code
        self.offences[module, line + 1] = template  # below the `if`
        return "if FOREIGN:\n" + indent(code, "    ")

    def could_cause(self, finding):
        for (module, line), template in self.offences.items():
            is_unhooked = "append" in template or "raiseExceptions" in template
            place = module, None if is_unhooked else line
            is_there = place == (finding["module"], finding["line"])
            if is_there and finding["setting"] in OFFENCES[template]:
                return True
        return False


def outcomes(project, seeds, wild):
    """Each program, with its runs: without libraries, unguarded, in revert, in warn."""
    programs = [Program(project, seed, wild) for seed in seeds]
    tops = [program.top for program in programs]
    lines = project.run(RUNNER, arguments=tops).out.splitlines()
    runs = [json.loads(line) for line in lines]
    assert len(runs) == 4 * len(programs)
    return [(program, *runs[4 * n : 4 * n + 4]) for n, program in enumerate(programs)]


def batches(count):
    """Seeds in groups, which xdist can share out."""
    groups = [range(start, start + 40) for start in range(0, count, 40)]
    return pytest.mark.parametrize("seeds", groups, ids=str)


@batches(80)
def test_any_mix_of_changes(project, seeds):
    damaged = 0
    for program, alone, unguarded, reverted, warned in outcomes(project, seeds, False):
        assert reverted["state"] == alone["state"], program.top
        assert warned["state"] == unguarded["state"], program.top
        if unguarded["state"] != alone["state"]:
            damaged += 1
            assert reverted["findings"], program.top
            assert warned["findings"], program.top
        for finding in reverted["findings"] + warned["findings"]:
            assert program.could_cause(finding), finding
    assert damaged > 15


@batches(120)
def test_warn_equals_unguarded_with_threads_and_callbacks(project, seeds):
    found = 0
    for program, _, unguarded, _, warned in outcomes(project, seeds, True):
        found += bool(warned["findings"])
        assert warned | {"findings": []} == unguarded, program.top
    assert found > 10
