"""What `doctor` counts on random trees and calls, against what handlers really wrote."""

import json
import tempfile
from collections import Counter

from harness import Project
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

NAMES = ["root", "a", "a.b", "a.b.c", "z"]
names = st.sampled_from(NAMES)
levels = st.sampled_from([0, 0, 10, 20, 30, 40])
filters = st.sampled_from([None, None, None, "a", "odd"])
writers = st.tuples(
    st.sampled_from(["stream", "stream", "choosy", "own", "null", "broken"]),
    levels,
    filters,
)
feeders = st.tuples(
    st.sampled_from(["queue", "strict queue", "memory"]), levels, filters, writers
)
loggers = st.fixed_dictionaries(
    {
        "level": levels,
        "disabled": st.sampled_from([False, False, False, True]),
        "propagate": st.sampled_from([True, True, False]),
        "filter": filters,
        "handlers": st.lists(writers | feeders, max_size=2),
    }
)
calls = st.tuples(names, st.sampled_from([10, 20, 30, 40]))
rounds = st.fixed_dictionaries(
    {
        "loggers": st.dictionaries(names, loggers),
        "disable": st.sampled_from([0, 0, 0, 20]),
        "calls": st.lists(calls, min_size=5, max_size=15),
    }
)

# Each call's message is its number. The streams note which numbers they were given.
PROGRAM = """
import json, logging.handlers as more, queue
logging.raiseExceptions = False
written, failed, to_stop = set(), set(), []
class Stream:
    def write(self, text):
        written.add(int(text))
class BrokenStream:
    def write(self, text):
        failed.add(int(text))
        raise OSError("full")
class Choosy(logging.StreamHandler):
    def emit(self, record):
        if int(record.msg) % 3:
            super().emit(record)
class Own(logging.Handler):
    def emit(self, record):
        written.add(int(record.msg))
def filtered(holder, kind):
    if kind == "odd":
        holder.addFilter(lambda record: int(record.msg) % 2)
    elif kind:
        holder.addFilter(logging.Filter(kind))
    return holder
def make(kind, level, filter_kind, inner=None):
    if "queue" in kind:
        made = more.QueueHandler(queue.Queue())
        is_strict = "strict" in kind
        listener = more.QueueListener(made.queue, make(*inner), respect_handler_level=is_strict)
        listener.start()
        to_stop.append(listener.stop)
    elif kind == "memory":
        made = more.MemoryHandler(3, target=make(*inner))
        to_stop.append(made.flush)
    elif kind == "null":
        made = logging.NullHandler()
    elif kind == "own":
        made = Own()
    elif kind == "choosy":
        made = Choosy(Stream())
    else:
        made = logging.StreamHandler(Stream() if kind == "stream" else BrokenStream())
    made.setLevel(level)
    return filtered(made, filter_kind)
logging.lastResort = Own(30)
made_calls = []
for one_round in json.load(open("rounds.json")):
    for name, settings in one_round["loggers"].items():
        log = logging.getLogger(name)
        log.filters = []
        filtered(log, settings["filter"])
        log.setLevel(settings["level"])
        log.disabled = settings["disabled"]
        log.propagate = settings["propagate"]
        log.handlers = [make(*handler) for handler in settings["handlers"]]
    logging.disable(one_round["disable"])
    for name, level in one_round["calls"]:
        logging.getLogger(name).log(level, str(len(made_calls)))
        made_calls.append((name, level))
    while to_stop:
        to_stop.pop()()
    for name in one_round["loggers"]:
        logging.getLogger(name).handlers = []
def fate(number):
    if number in failed:
        return "failed"
    return "written" if number in written else "dropped"
with open("fates.json", "w") as file:
    json.dump([[*call, fate(number)] for number, call in enumerate(made_calls)], file)
"""


@settings(
    max_examples=6,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
)
@given(st.lists(rounds, min_size=15, max_size=15))
def test_the_counts_agree_with_what_was_written(some_rounds):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        project.write("rounds.json", json.dumps(some_rounds))
        project.write("main.py", PROGRAM)
        result = project.cli("doctor", "--json", "--", project.python, "main.py")
        real = json.loads((project.app / "fates.json").read_text())
    counted = Counter()
    for record in result.json["records"]:
        counted[record["logger"], record["level"], record["fate"]] += record["count"]
    assert counted == Counter(map(tuple, real))
