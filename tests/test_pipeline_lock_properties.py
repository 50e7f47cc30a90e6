"""What ends unguarded ends guarded, on seeded random programs of several threads.

A program is a list of steps, each in one thread. Events hand the turn from one step to
the next, so a thread may wait for another in the middle of an import, of dictConfig()
or of emit(). SEEDS=500 runs more of them.
"""

import os
import random
from textwrap import indent

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

SEEDS = range(int(os.environ.get("SEEDS", 24)))
MODES = "off", "warn", "revert", "defend"
STEPS = 16

# It forks for each mode, and has none of logguard's late parts loaded as it does.
RUNNER = """
import faulthandler, gc, logging.config, signal, threading, warnings
from logguard import install
warnings.simplefilter("ignore")  # of forking with threads
gc.disable()  # it takes logging's lock to free a handler, in any thread and at any time
root, shop, spare = logging.root, logging.getLogger("shop"), logging.Handler()
done = [threading.Event() for _ in range(100)]
may_fork = [threading.Event() for _ in done]
steps = {}
def end_step():
    step = steps.pop(threading.get_ident(), None)
    if step is not None:
        may_fork[step].set()
        done[step].set()
def turn(step, is_fork=False):
    end_step()
    for earlier in range(step):
        (may_fork if is_fork and earlier == step - 1 else done)[earlier].wait()
    steps[threading.get_ident()] = step
def audit(event, arguments):
    # No event of the program's can place a fork inside one of logguard's own imports.
    if event == "import" and arguments[0].startswith("logguard."):
        may_fork[steps.get(threading.get_ident(), -1)].set()
def fork():
    child = os.fork()
    if not child:
        signal.alarm(SECONDS)
        logging.basicConfig()
        import in_child
        logging.error("from the child")
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0, "the child did not end"
def configure(body):
    def build():
        body()
        return logging.NullHandler()
    handlers = {"built": {"()": build}}
    logging.config.dictConfig({"version": 1, "handlers": handlers, "root": {"handlers": ["built"]}})
def emit(body):
    handler = logging.Handler()
    handler.emit = lambda record: body()
    handler.handle(logging.makeLogRecord({}))
def play(*bodies):
    threads = [threading.Thread(target=lambda body=body: (body(), end_step())) for body in bodies]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
def run(mode):
    signal.alarm(SECONDS)
    faulthandler.register(signal.SIGALRM, chain=True)
    threading.excepthook = lambda failure: (print(failure, flush=True), os._exit(1))
    sys.addaudithook(audit)
    install(mode)
    import program
    program.main()
    os._exit(0)
SECONDS = int(os.environ.get("SECONDS_TO_END", 40))
children = {mode: os.fork() or run(mode) for mode in sys.argv[1:]}
print([mode for mode, child in children.items() if os.waitpid(child, 0)[1]])
"""

WITHOUT_LOCK = [
    "pass",
    "pass",
    "root.level = 10",
    "shop.propagate = False",
    "logging.raiseExceptions = not logging.raiseExceptions",
    "spare.setFormatter(logging.Formatter())",
]
WITH_LOCK = [
    "root.setLevel(20)",
    "logging.basicConfig(level=10)",
    "root.addHandler(logging.StreamHandler())",
    "logging.getLogger('other').setLevel(40)",
    "shop.warning('a record')",
]


class Program:
    """It takes only such steps as cannot block an unguarded program."""

    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.bodies = {name: [] for name in ("first", "second", "third")}
        self.stacks = [[name] for name in self.bodies]  # of each thread's bodies
        self.step = 0
        for _ in range(STEPS):
            self.act(self.random.choice(self.stacks))
        while inside := [stack for stack in self.stacks if len(stack) > 1]:
            self.leave(self.random.choice(inside))
        self.write()

    def act(self, stack):
        actions = [self.enter_import] * 3 + [self.change] * 2
        if len(stack) > 1:
            actions += [self.leave] * 2
        if not self.is_open("configure", outside=stack):
            actions += [self.enter_emit, self.fork]
            if not self.is_open("emit", outside=stack):  # whose handler it would flush
                actions += [self.enter_configure] * 2
        self.random.choice(actions)(stack)

    def is_open(self, kind, outside):
        others = [stack for stack in self.stacks if stack is not outside]
        return any(name.startswith(kind) for stack in others for name in stack)

    def add(self, stack, statement, is_fork=False):
        self.bodies[stack[-1]] += [f"turn({self.step}, {is_fork})", statement]
        self.step += 1

    def enter(self, stack, kind, statement):
        name = f"{kind}_{self.step}"
        self.add(stack, statement.format(name))
        self.bodies[name] = []
        stack.append(name)

    def enter_import(self, stack):
        self.enter(stack, "lib", "import {}")

    def enter_configure(self, stack):
        self.enter(stack, "configure", "configure(program.{})")

    def enter_emit(self, stack):
        self.enter(stack, "emit", "emit(program.{})")

    def leave(self, stack):
        self.add(stack, "pass")
        stack.pop()

    def change(self, stack):
        is_locked = self.is_open("configure", outside=stack)
        self.add(stack, self.random.choice(WITHOUT_LOCK + WITH_LOCK * (not is_locked)))

    def fork(self, stack):
        self.add(stack, "fork()", is_fork=True)

    def write(self):
        start = ["from __main__ import *", "import program"]
        functions = []
        for name, lines in self.bodies.items():
            if name.startswith("lib"):
                self.project.lib(name, "\n".join(start + lines))
            else:
                functions += [
                    f"def {name}():",
                    indent("\n".join([*lines, "pass"]), "    "),
                ]
        main = "def main(): play(first, second, third)"
        self.project.write("program.py", "\n".join([*start, *functions, main]))


@pytest.mark.parametrize("seed", SEEDS)
def test_what_ends_unguarded_ends_in_every_mode(project, seed):
    project.lib("in_child", "logging.disable(5)")
    Program(project, seed)
    result = project.run(RUNNER, arguments=MODES)
    assert result.out == "[]\n", result
