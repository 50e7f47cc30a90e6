"""The two promises of `defend`, on seeded random programs."""

import json
import os
import random

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

# One interpreter forks for each run, which is far quicker than starting another.
RUNNER = """
import io, json, logging.config, logguard, sdk
from sdk import handler, lines
with logguard.guard(quiet=True):
    logging.disable(1)
logging.disable(0)  # all of logguard is loaded now, and none of it is on
def probe(text):
    for name in "shop", "shop.part", "client", "":
        for level in 10, 20, 30, 40, 50:
            logging.getLogger(name or "other").log(level, text)
for top in sys.argv[2:]:
    for mode in sys.argv[1], "defend":
        if os.fork():
            assert os.wait()[1] == 0
            continue
        sys.stderr = io.StringIO()
        logguard.install(mode, first_party=["app_*", "shop"], quiet=sys.argv[1] != "off")
        root, shop, client = logging.root, logging.getLogger("shop"), logging.getLogger("client")
        __import__(top)
        probe("end")
        run = {"lines": lines, "stderr": sys.stderr.getvalue(), "findings": len(logguard.findings()) - 1}
        print(json.dumps(run), flush=True)
        os._exit(0)
"""
SDK = """
lines = []
class Handler(logging.Handler):
    def __init__(self, label):
        super().__init__()
        self.label = label
    def emit(self, record):
        lines.append([self.label, record.name, record.levelname, self.format(record)])
def handler(label):
    return Handler(label)
def attach(logger, label):
    logger.addHandler(Handler(label))
def set_level(logger, level):
    logger.setLevel(level)
"""

# `#` stands for a level, and `@` for a label.
VALUES = [
    "root.setLevel(#)",
    "shop.setLevel(#)",
    "client.setLevel(#)",
    "shop.disabled = # > 20",
    "shop.propagate = # > 20",
    "logging.disable(# // 2)",
    "logging.addLevelName(20, 'at @')",
    "root.addHandler(handler('@'))",
    "shop.addHandler(handler('@'))",
]
OFFENCES = [
    *VALUES,
    "logging.basicConfig(level=#, handlers=[handler('@')])",
    "logging.basicConfig(level=#, handlers=[handler('@')], force=True)",
    "logging.config.dictConfig({'version': 1, 'root': {'level': #}})",
    "root.handlers.clear()",
    "root.handlers.append(handler('@'))",
    "for one in root.handlers: one.setLevel(#)",
    "for one in root.handlers: one.setFormatter(logging.Formatter('@ %(message)s'))",
]
SETTING_NOTHING = ["probe('@')", "sdk.attach(root, '@')", "sdk.set_level(shop, #)"]
SET_UPS = [
    "logging.basicConfig(level=#, handlers=[handler('@')])",
    "logging.basicConfig(handlers=[handler('@')], force=True)",
    "root.addHandler(sdk.Handler('@'))",
    "shop.addHandler(sdk.Handler('@'))",
    "logging.config.dictConfig({'version': 1, 'handlers': {'h': {'()': handler, 'label': '@'}}, 'root': {'handlers': ['h']}})",
]


class Program:
    """A random tree of modules. With `sets_up`, one of the application's sets up logging."""

    def __init__(self, project, seed, sets_up):
        self.project, self.random = project, random.Random(seed)
        self.own = SETTING_NOTHING + (VALUES if sets_up else [])
        self.is_due = sets_up
        self.top = self.module(f"app_{seed}", depth=3)

    def module(self, name, depth):
        is_ours = name.startswith("app")
        lines = ["from __main__ import *"]
        for number in range(self.random.randint(2, 5)):
            label = f"{name}_{number}"
            if depth and self.random.random() < 0.6:
                owner = self.random.choice(["app", "lib", "lib", "lib"])
                lines.append(f"import {self.module(f'{owner}_{label}', depth - 1)}")
            elif is_ours and self.is_due and self.random.random() < 0.2:
                lines += self.set_up(label)
            else:
                lines.append(self.statement(self.own if is_ours else OFFENCES, label))
        if depth == 3 and self.is_due:
            lines += self.set_up(name)
        self.project.lib(name, "\n".join(lines))
        return name

    def set_up(self, label):
        self.is_due = False
        return [
            self.statement(SET_UPS, label),
            "lines.clear()",
            "sys.stderr.truncate(0)",
            "sys.stderr.seek(0)",
        ]

    def statement(self, choices, label):
        level = self.random.choice([10, 20, 30, 40, 50])
        return self.random.choice(choices).replace("#", str(level)).replace("@", label)


def outcomes(project, other_mode, sets_up):
    """Each program's name, its run in the other mode, and its run under defend."""
    project.lib("sdk", SDK)
    project.lib("client")
    tops = [Program(project, seed, sets_up).top for seed in range(150)]
    lines = project.run(RUNNER, arguments=[other_mode, *tops]).out.splitlines()
    runs = [json.loads(line) for line in lines]
    return list(zip(tops, runs[::2], runs[1::2], strict=True))


def test_a_program_that_sets_nothing_logs_as_it_does_unguarded(project):
    runs = outcomes(project, "off", sets_up=False)
    for top, unguarded, defended in runs:
        assert defended == unguarded, top
    by_libraries = [
        any(line[0].startswith("lib") for line in run["lines"]) for _, run, _ in runs
    ]
    assert sum(by_libraries) > 50


def test_one_that_sets_up_logs_from_then_on_as_under_revert(project):
    runs = outcomes(project, "revert", sets_up=True)
    for top, reverted, defended in runs:
        assert defended["lines"] == reverted["lines"], top
        assert defended["stderr"] == reverted["stderr"], top
    assert sum(bool(run["findings"] and run["lines"]) for _, _, run in runs) > 50
