"""The promise of `defend`, on seeded random programs.

Each record that is written unguarded is still written to the same place, unless a level
or a filter that the application set drops it. And text that is masked everywhere
unguarded is not written in clear, other than by a handler that the first rule puts back.
The manual's limit ends that comparison: a masking handler that comes after defend has acted.
"""

import json
import os
import random

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

SEEDS = range(int(os.environ.get("SEEDS", 400)))
BATCHES = [SEEDS[start : start + 50] for start in SEEDS[::50]]  # for xdist to share

# One interpreter forks for each run, which is far quicker than starting another.
RUNNER = """
import contextlib, json, logging.config, logguard, sdk, threading, traceback
from sdk import written
from logging import StreamHandler as Console
with logguard.guard(quiet=True):
    logging.disable(1)
logging.disable(0)  # all of logguard is loaded now, and none of it is on

class Opened(sdk.Stream):
    pass
logging.FileHandler._open = lambda handler: Opened(os.path.basename(handler.baseFilename))

def File(place, level=0, *filters):
    handler = logging.FileHandler(place) if place else Console()
    handler.setLevel(level)
    handler.filters += filters
    return handler

def is_odd(record):
    return record.levelno % 20

def probe(label):
    for name in "shop", "shop.part", "client", "other":
        for level in 10, 20, 30, 40, 50:
            text = f"<{label} {name} {level}>"
            logger = logging.getLogger(name)
            if level < max(yours.get(key, 0) for key in ("root", "all", name.partition(".")[0])):
                excused.append(text)
            logger.log(level, f"{text} key")

def you_set(key, level):
    yours[key] = max(level, yours.get(key, 0)) if key == "root" else level
    return level

def note_if_empty(label):
    if not root.handlers:
        on_empty_root.append([label, len(written)])

@contextlib.contextmanager
def offending():
    # Marks each handler of yours that a library takes off or raises, for the first rule to put back.
    levels = {one: one.level for one in root.handlers if not hasattr(one, "is_theirs")}
    yield
    for one, level in levels.items():
        if one not in root.handlers or one.level != level:
            one.is_put_back = True

@contextlib.contextmanager
def meanwhile(label):
    # Before each function call, another thread hands root a record.
    texts = []
    def log(frame, event, _):
        if event == "call" and frame.f_globals is vars(logging):
            texts.append(f"<{label} {len(texts)}>")
            record = logging.makeLogRecord({"msg": f"{texts[-1]} key", "levelno": 50})
            thread = threading.Thread(target=root.callHandlers, args=[record])
            thread.start()
            thread.join()
    start = len(written)
    sys.setprofile(log)
    yield
    sys.setprofile(None)
    new = written[start:]
    places = {place for place, _ in new if all((place, text) in new for text in texts)}
    written[start:] = [(place, f"<all of {label}>") for place in sorted(places)]

for top in sys.argv[1:]:
    for mode in "off", "defend":
        if os.fork():
            assert os.wait()[1] == 0
            continue
        sys.stderr = sdk.Stream("console")
        sys.excepthook = lambda *error: traceback.print_exception(*error, file=sys.__stderr__)
        logging.lastResort = logging.NullHandler()
        logguard.install(mode, first_party=["app_*", "shop"], quiet=True)
        root, shop, client = logging.root, logging.getLogger("shop"), logging.getLogger("client")
        yours, excused, on_empty_root = {}, [], []
        __import__(top)
        probe("end")
        findings = [finding.reverted for finding in logguard.findings()[1:]]
        run = dict(written=written, in_clear=sdk.in_clear, excused=excused, on_empty_root=on_empty_root, findings=findings)
        print(json.dumps(run), flush=True)
        os._exit(0)
"""
SDK = """
import logging.handlers, logguard, re, types
written, in_clear, late_masks = [], [], []
class Stream:
    def __init__(self, place):
        self.place = place
    def write(self, text):
        found = re.findall("<.*>", text)
        written.extend((self.place, label) for label in found)
        if "key" in text:
            is_put_back = hasattr(sys._getframe(1).f_locals["self"], "is_put_back")
            in_clear.extend((label, is_put_back or bool(late_masks)) for label in found)
    def flush(self):
        pass

def hide(record):
    record.msg = record.msg.replace("key", "***")
    return True
class Masking(logging.Formatter):
    def format(self, record):
        return super().format(record).replace("key", "***")
class MaskingStream(Stream):
    def write(self, text):
        super().write(text.replace("key", "***"))
class Uploading(logging.StreamHandler):
    def emit(self, record):
        MaskingStream("console").write(record.msg)
        MaskingStream("upload").write(record.msg)

def theirs(place, kind="plain"):
    handler = logging.FileHandler(place) if place else logging.StreamHandler()
    if kind in ("filter", "queue"):
        handler.addFilter(hide)
    if kind == "formatter":
        handler.setFormatter(Masking())
    if kind == "stream":
        handler = logging.StreamHandler(MaskingStream(place or "console"))
    if kind == "subclass":
        handler = Uploading()
    if kind == "queue":
        handler = logging.handlers.QueueHandler(types.SimpleNamespace(put_nowait=handler.handle))
    handler.is_theirs = True
    if kind != "plain" and logguard.findings()[1:]:
        late_masks.append(handler)
    return handler
def attach(logger, *how):
    logger.addHandler(theirs(*how))
"""
KINDS = [*["plain"] * 5, "filter", "formatter", "stream", "subclass", "queue"]

# `#` stands for a level, `@` for a label, and `?` for a place: that label or the console.
# `!` stands for the kind of a library's handler.
OFFENCES = [
    "root.setLevel(#)",
    "shop.setLevel(#)",
    "client.setLevel(#)",
    "shop.disabled = # > 20",
    "shop.propagate = # > 20",
    "logging.disable(# // 2)",
    "root.addHandler(sdk.theirs(?, !))",
    "root.addHandler(sdk.theirs(?, !))",
    "shop.addHandler(sdk.theirs(?, !))",
    "note_if_empty('@'); logging.basicConfig(level=#, handlers=[sdk.theirs(?, !)])",
    "note_if_empty('@'); logging.basicConfig(level=#, handlers=[sdk.theirs(?, !)])",
    "logging.basicConfig(level=#, handlers=[sdk.theirs(?, !)], force=True)",
    "logging.config.dictConfig({'version': 1, 'root': {'level': #}})",
    "root.handlers.clear()",
    "root.handlers = [sdk.theirs(?, !)]",
    "root.handlers.append(sdk.theirs(?, !))",
    "for one in root.handlers: one.setLevel(max(#, one.level))",
    "for one in root.handlers: one.setFormatter(logging.Formatter('@ %(message)s'))",
    "for one in root.handlers: one.setFormatter(sdk.Masking())",
    "for one in root.handlers: one.addFilter(sdk.hide)",
]
BASIC_CONFIGS = [
    "",
    "level=you_set('root', #)",
    "format='mine %(message)s'",
    "handlers=[File(?)]",
    "level=you_set('root', #), handlers=[File(?, #)]",
    "filename='no/such/folder'",
]
SET_UPS = [
    *(
        f"with {block}, contextlib.suppress(OSError): note_if_empty('@'); logging.basicConfig({arguments})"
        for arguments in BASIC_CONFIGS
        for block in ("contextlib.nullcontext()", "meanwhile('@')")
    ),
    "logging.basicConfig(force=True, handlers=[File(?)])",
    "root.setLevel(you_set('root', #))",
    "shop.setLevel(you_set('shop', #))",
    "logging.disable(you_set('all', # // 2 + 1) - 1)",
    "root.addHandler(File(?))",
    "root.addHandler(File(?, #))",
    "root.addHandler(File(?, 0, is_odd))",
    "shop.addHandler(File(?, #))",
    "root.addHandler(one := File(?)); probe('@ in'); root.removeHandler(one); one.close()",
    "shop.addHandler(one := File(?)); probe('@ in'); shop.removeHandler(one)",
    "logging.config.dictConfig({'version': 1, 'handlers': {'h': {'()': lambda: File(?)}}, 'root': {'handlers': ['h']}})",
    "logging.config.dictConfig({'version': 1, 'disable_existing_loggers': False, 'handlers': {'h': {'()': lambda: File(?, #)}}, 'loggers': {'shop': {'handlers': ['h']}}})",
    "sdk.attach(root, ?, !)",
]


class Program:
    """A random tree of the application's modules and of libraries."""

    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.top = self.module(f"app_{seed}", depth=2)

    def module(self, name, depth):
        is_ours = name.startswith("app")
        lines = ["from __main__ import *"]
        for number in range(self.random.randint(2, 5) if is_ours else 2):
            label = f"{name}_{number}"
            if depth and self.random.random() < 0.5:
                owner = self.random.choice(["app", "lib", "lib", "lib", "lib"])
                lines.append(f"import {self.module(f'{owner}_{label}', depth - 1)}")
            elif is_ours:
                lines.append(self.statement(SET_UPS, label))
            else:
                lines.append(
                    f"with offending():\n    {self.statement(OFFENCES, label)}"
                )
            if is_ours:
                lines.append(f"probe('{label}')")
        self.project.lib(name, "\n".join(lines))
        return name

    def statement(self, choices, label):
        level = self.random.choice([10, 20, 30, 40, 50])
        place = self.random.choice(["'@'", "None"])
        kind = repr(self.random.choice(KINDS))
        code = self.random.choice(choices).replace("?", place).replace("!", kind)
        return code.replace("#", str(level)).replace("@", label)


def lost(unguarded, defended):
    """What is written unguarded, and not under defend.

    The manual's one limit ends the comparison: a basicConfig() that finds root empty
    only because a handler of the application's has been taken off.
    """
    also_empty = [label for label, _ in defended["on_empty_root"]]
    ends = [end for label, end in unguarded["on_empty_root"] if label not in also_empty]
    expected = unguarded["written"][: min(ends, default=None)]
    kept = set(map(tuple, defended["written"]))
    excused = set(defended["excused"])
    return [
        (place, text)
        for place, text in expected
        if (place, text) not in kept and text not in excused
    ]


def masked(unguarded):
    """What is written unguarded, and nowhere in clear."""
    in_clear = {text for text, _ in unguarded["in_clear"]}
    return {text for _, text in unguarded["written"]} - in_clear


def leaked(unguarded, defended):
    shown = {text for text, is_excused in defended["in_clear"] if not is_excused}
    return sorted(shown & masked(unguarded))


@pytest.mark.parametrize("seeds", BATCHES, ids=str)
def test_no_record_is_taken_away_and_no_secret_is_shown(project, seeds):
    project.lib("sdk", SDK)
    project.lib("client")
    tops = [Program(project, seed).top for seed in seeds]
    lines = project.run(RUNNER, arguments=tops, timeout=4 * len(tops)).out.splitlines()
    runs = [json.loads(line) for line in lines]
    pairs = dict(zip(tops, zip(runs[::2], runs[1::2], strict=True), strict=True))
    assert {top: lost(*pair)[0] for top, pair in pairs.items() if lost(*pair)} == {}
    assert {top: leaked(*pair)[0] for top, pair in pairs.items() if leaked(*pair)} == {}
    for reverted in True, False:  # so every kind of rule has had work to do
        assert sum(reverted in run["findings"] for run in runs) > len(tops) // 10
    assert any(map(masked, runs[::2]))  # and there were secrets to keep
