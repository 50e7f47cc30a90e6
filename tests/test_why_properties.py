"""What `why` says of random logger trees, against what real records do."""

import json
import tempfile

from harness import Project
from hypothesis import given, settings
from hypothesis import strategies as st

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
levels = st.sampled_from([0, 10, 20, 30, 40, 50])

NAMES = ["root", "a", "a.b", "a.b.c", "a.x", "z"]
handlers = st.lists(st.tuples(st.sampled_from(["real", "null"]), levels), max_size=2)
trees = st.fixed_dictionaries(
    {
        "loggers": st.dictionaries(
            st.sampled_from(NAMES),
            st.tuples(levels, st.sampled_from([0, 0, 0, 1]), st.booleans(), handlers),
        ),
        "disable": st.sampled_from([0, 0, 0, 10, 30]),
        "last_resort": st.booleans(),
    }
)
ASK_AND_TRY = """
import json, logguard
class Real(logging.Handler):
    def emit(self, record): shown.append(record)
for tree in json.load(sys.stdin):
    logging.root.manager.loggerDict.clear(); logging.root.handlers.clear()
    logging.root.setLevel(30); logging.root.disabled = False
    for name, (level, disabled, propagate, handlers) in tree["loggers"].items():
        log = logging.getLogger(name)
        log.setLevel(level); log.disabled, log.propagate = disabled, propagate
        for kind, threshold in handlers:
            log.addHandler((Real if kind == "real" else logging.NullHandler)(threshold))
    logging.disable(tree["disable"])
    logging.lastResort = Real(30) if tree["last_resort"] else None
    for name in sys.argv[1:]:
        for level in 0, 5, 10, 20, 25, 30, 50:
            answer, shown = logguard.why(name, level), []
            logging.getLogger(name).log(level, "")
            assert answer.startswith("SHOWN" if shown else "HIDDEN"), (tree, answer)
            print(bool(shown))
"""


@settings(seeded, max_examples=25)
@given(st.lists(trees, min_size=20, max_size=20), st.sampled_from([None, "warn"]))
def test_why_agrees_with_logging(forest, mode):
    with tempfile.TemporaryDirectory() as folder:
        result = Project(folder).run(
            ASK_AND_TRY, mode, arguments=NAMES, stdin=json.dumps(forest)
        )
    assert len(result.out.split()) == len(forest) * len(NAMES) * 7
