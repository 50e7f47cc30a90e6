"""What `why` says of random logger trees, against what real records do."""

import json
import tempfile

from harness import Project
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

NAMES = ["root", "a", "a.b", "a.b.c", "a.x", "z"]
levels = st.sampled_from([0, 10, 20, 30, 40, 50])
filters = st.sampled_from([None, None, None, None, "a", "a.b", True, False])
handlers = st.recursive(
    st.tuples(
        st.sampled_from(["out", "err", "file", "shared", "null"]), levels, filters
    ),
    lambda inner: st.tuples(
        st.sampled_from(["queue", "strict queue", "memory"]), levels, filters, inner
    ),
    max_leaves=1,
)
loggers = st.tuples(
    levels,
    st.sampled_from([0, 0, 0, 1]),
    st.booleans(),
    filters,
    st.lists(handlers, max_size=2),
)
trees = st.fixed_dictionaries(
    {
        "loggers": st.dictionaries(st.sampled_from(NAMES), loggers),
        "disable": st.sampled_from([0, 0, 0, 10, 30]),
        "last_resort": st.booleans(),
    }
)

ASK_AND_TRY = """
import collections, json, logging.handlers as more, logguard
class Stream(logging.StreamHandler):
    terminator = ""
    def format(self, record):
        written["console"] += 1
        return ""
class File(logging.FileHandler):
    def format(self, record):
        written["file"] += 1
        return ""
class Own(logging.Handler):
    def emit(self, record):
        written[self] += 1
class Queue:
    def put_nowait(self, record):
        self.listener.handle(record)
def filtered(holder, verdict):
    if verdict is not None:
        holder.addFilter(logging.Filter(verdict) if type(verdict) is str else lambda _: verdict)
    return holder
def make(kind, level, verdict, inner=None):
    if kind == "shared":
        return shared
    if "queue" in kind:
        made = more.QueueHandler(Queue())
        made.listener = made.queue.listener = more.QueueListener(
            made.queue, make(*inner), respect_handler_level="strict" in kind
        )
    elif kind == "memory":
        made = more.MemoryHandler(1, target=make(*inner))
    elif kind == "file":
        made = File("a.log", delay=True)
    elif kind == "null":
        made = logging.NullHandler()
    else:
        made = Stream(getattr(sys, f"std{kind}"))
    made.setLevel(level)
    return filtered(made, verdict)
for tree in json.load(sys.stdin):
    root, shared = logging.root, Own()
    root.manager.loggerDict.clear()
    root.handlers.clear()
    root.filters.clear()
    root.setLevel(30)
    root.disabled = False
    for name, (level, disabled, propagate, verdict, handlers) in tree["loggers"].items():
        log = filtered(logging.getLogger(name), verdict)
        log.setLevel(level)
        log.disabled, log.propagate = disabled, propagate
        for handler in handlers:
            log.addHandler(make(*handler))
    logging.disable(tree["disable"])
    logging.lastResort = Own(30) if tree["last_resort"] else None
    for name in sys.argv[1:]:
        for level in 0, 10, 25, 30, 50:
            answer, written = logguard.why(name, level), collections.Counter()
            logging.getLogger(name).log(level, "")
            drops = "false" in json.dumps([log[3:] for log in tree["loggers"].values()])
            print(json.dumps([answer, max(written.values(), default=0), drops]))
"""


def times_claimed(first_line):
    if first_line.startswith("HIDDEN"):
        return 0
    often = first_line.partition(" in one place")[0].rpartition(", ")[2]
    if often.endswith(" times"):
        return int(often.split()[0])
    return 2 if often == "twice" else 1


@settings(
    max_examples=12,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
)
@given(st.lists(trees, min_size=20, max_size=20), st.sampled_from([None, "warn"]))
def test_why_agrees_with_logging(forest, mode):
    with tempfile.TemporaryDirectory() as folder:
        result = Project(folder).run(
            ASK_AND_TRY, mode, arguments=NAMES, stdin=json.dumps(forest)
        )
    tries = [json.loads(line) for line in result.out.splitlines()]
    assert len(tries) == len(forest) * len(NAMES) * 5
    for answer, times, a_filter_drops in tries:
        first_line = answer.partition("\n")[0]
        if "unless a filter drops" in first_line and a_filter_drops:
            assert times <= times_claimed(first_line), answer
        else:
            assert times == times_claimed(first_line), answer
        assert "not followed" not in first_line, answer
