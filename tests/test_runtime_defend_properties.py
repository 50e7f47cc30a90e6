"""The promises of `defend`, on seeded random programs."""

import json
import os
import random
import re
from collections import Counter

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

SEEDS = range(int(os.environ.get("SEEDS", 150)))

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
        # The promise leaves out a library that has overwritten what the application set.
        spoilt = "root.handlers", "handler.level", "handler.formatter", "handler.closed"
        run["overwrote"] = any(one.setting in spoilt for one in logguard.findings())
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
    "client.setLevel(# // 2)",  # which is no quieting: `defend` would let that stand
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
# The first two rows of the table.
ADDING = [
    *SETTING_NOTHING,
    "sdk.Handler('@')",
    "root.addHandler(sdk.Handler('@'))",
    "shop.addHandler(sdk.Handler('@'))",
    "logging.getLogger('shop.part').addHandler(sdk.Handler('@'))",
    "shop.addHandler(one := sdk.Handler('@')); probe('@'); shop.removeHandler(one); one.close()",
    "root.addHandler(one := sdk.Handler('@')); probe('@'); root.removeHandler(one)",
    "client.handlers = [*client.handlers, sdk.Handler('@')]",
]
TAKING_OVER = [
    "logging.basicConfig(level=#, handlers=[handler('@')])",
    "logging.basicConfig(handlers=[handler('@')], force=True)",
    "logging.config.dictConfig({'version': 1, 'handlers': {'h': {'()': handler, 'label': '@'}}, 'root': {'handlers': ['h']}})",
]


class Program:
    """A random tree of modules. With `takes_over`, the application does that once."""

    def __init__(self, project, seed, own, takes_over):
        self.project, self.random = project, random.Random(seed)
        self.own = own
        self.is_due = takes_over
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
            self.statement(TAKING_OVER, label),
            "lines.clear()",
            "sys.stderr.truncate(0)",
            "sys.stderr.seek(0)",
        ]

    def statement(self, choices, label):
        level = self.random.choice([10, 20, 30, 40, 50])
        return self.random.choice(choices).replace("#", str(level)).replace("@", label)


def outcomes(project, other_mode, own, takes_over=False):
    """Each program's name, its run in the other mode, and its run under defend."""
    project.lib("sdk", SDK)
    project.lib("client")
    tops = [Program(project, seed, own, takes_over).top for seed in SEEDS]
    lines = project.run(
        RUNNER, arguments=[other_mode, *tops], timeout=4 * len(tops)
    ).out.splitlines()
    runs = [json.loads(line) for line in lines]
    return list(zip(tops, runs[::2], runs[1::2], strict=True))


def test_a_program_that_sets_nothing_logs_as_it_does_unguarded(project):
    runs = outcomes(project, "off", SETTING_NOTHING)
    for top, unguarded, defended in runs:
        assert defended == unguarded, top
    by_libraries = [
        any(line[0].startswith("lib") for line in run["lines"]) for _, run, _ in runs
    ]
    assert sum(by_libraries) > 50


def test_one_that_only_adds_handlers_loses_no_record(project):
    runs = outcomes(project, "off", ADDING)
    compared = [run for run in runs if not run[2]["overwrote"]]
    for top, unguarded, defended in compared:
        assert not written(unguarded) - written(defended), top
    assert sum(bool(run["findings"]) for _, _, run in compared) > 20


def written(run):
    """How often each record came to each handler, or to lastResort."""
    last_resort = [
        line for line in run["stderr"].splitlines() if re.fullmatch(r"\w+", line)
    ]
    return Counter([*map(tuple, run["lines"]), *last_resort])


def test_one_that_takes_root_over_logs_from_then_on_as_under_revert(project):
    runs = outcomes(project, "revert", SETTING_NOTHING + VALUES, takes_over=True)
    for top, reverted, defended in runs:
        assert defended["lines"] == reverted["lines"], top
        assert defended["stderr"] == reverted["stderr"], top
    assert sum(bool(run["findings"] and run["lines"]) for _, _, run in runs) > 50
