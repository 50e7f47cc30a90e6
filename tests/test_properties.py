"""Seeded random programs, against what logging itself does with them."""

import json
import tempfile

from harness import Project
from hypothesis import given, settings
from hypothesis import strategies as st

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
levels = st.sampled_from([0, 10, 20, 30, 40, 50])
loggers = st.sampled_from(["root", "mine"])

PRELUDE = """
root, mine = logging.root, logging.getLogger("myapp")
mine.setLevel(20)
def handler(name):
    made = logging.StreamHandler(); made.name = name
    return made
first, second = handler("first"), handler("second")
root.addHandler(first); mine.addHandler(second)
"""
STATE = """
print([(log.level, log.disabled, log.propagate, [h.name for h in log.handlers]) for log in (root, mine)])
print(first.level, first.formatter and first.formatter._fmt, root.manager.disable, logging.getLevelName(20))
print(logging.raiseExceptions, [mine.isEnabledFor(level) for level in (10, 20, 30, 40, 50)])
"""
changes = st.one_of(
    st.builds(
        "{}.setLevel({})".format, st.sampled_from(["root", "mine", "first"]), levels
    ),
    st.builds("{}.disabled = {}".format, loggers, st.booleans()),
    st.builds("mine.propagate = {}".format, st.booleans()),
    st.builds("{}.addHandler(handler('@'))".format, loggers),
    st.just(
        "made = logging.StreamHandler(); made.name = '@'; root.handlers.append(made)"
    ),
    st.just("first.setFormatter(logging.Formatter('%(message)s @'))"),
    st.builds("logging.disable({})".format, levels),
    st.just("logging.addLevelName(20, 'at @')"),
)
# These are for libraries only, as the guard cannot see the application repeat what a library has done.
offences = changes | st.sampled_from(
    [
        "mine.removeHandler(second)",
        "logging.raiseExceptions = False",
        "logging.basicConfig(force=True, level=10)",
    ]
)


def bodies(depth, ours):
    """A module's statements. A pair stands for importing a module: whether it is ours, and its body."""
    imports = [
        st.tuples(st.just(o), bodies(depth - 1, o))
        for o in (True, False, False)
        if depth
    ]
    return st.lists(
        st.one_of(changes if ours else offences, *imports), min_size=1, max_size=4
    )


def write_modules(project, body, ours, name, lines):
    """Returns the module's code, and fills `lines` with what each line of each library does."""
    code = ["from __main__ import root, mine, first, second, handler, FOREIGN"]
    for number, statement in enumerate(body, 3):
        if isinstance(statement, str):
            code.append(
                ("" if ours else "if FOREIGN: ")
                + statement.replace("@", f"{name}_{number}")
            )
            lines |= {} if ours else {(name, number): statement}
        else:
            child = f"{'app' if statement[0] else 'lib'}_{name}_{number}"
            project.lib(
                child, write_modules(project, statement[1], statement[0], child, lines)
            )
            code.append(f"import {child}")
    return "\n".join(code)


WORDS = {  # what a line that causes each finding holds
    "root.level": ["root.setLevel", "basicConfig"],
    "root.disabled": ["root.disabled"],
    "root.handlers": ["root.addHandler", "append", "basicConfig"],
    "handler.level": ["first.setLevel"],
    "handler.formatter": ["setFormatter"],
    "handler.closed": ["basicConfig"],
    "logger.level": ["mine.setLevel"],
    "logger.disabled": ["mine.disabled"],
    "logger.propagate": ["propagate"],
    "logger.handlers": ["mine.addHandler", "mine.removeHandler"],
    "disable": ["logging.disable"],
    "level_names": ["addLevelName"],
    "options": ["raiseExceptions"],
}


@seeded
@given(bodies(3, ours=True))
def test_any_mix_of_changes(body):
    with tempfile.TemporaryDirectory() as folder:
        project, lines = Project(folder), {}
        project.lib("app_top", write_modules(project, body, True, "app_top", lines))

        def run(mode, foreign):
            program = f"FOREIGN = {foreign}{PRELUDE}import app_top{STATE}"
            return project.run(program, mode, LOGGUARD_FIRST_PARTY="app_*")

        alone, unguarded = run(None, False), run(None, True)
        reverted, warned = run("revert", True), run("warn", True)
    assert reverted.out == alone.out
    assert warned.out == unguarded.out
    assert warned.findings or unguarded.out == alone.out
    for finding in reverted.findings + warned.findings:
        suspects = [
            s
            for (m, line), s in lines.items()
            if m == finding.module and finding.line in (line, None)
        ]
        assert any(
            word in statement
            for statement in suspects
            for word in WORDS[finding.setting]
        ), finding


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
