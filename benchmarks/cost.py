"""What the guard costs, against the same work unguarded. `nox -s bench` runs it.

docs/cost.md has the method. Names given as arguments choose rows. The exit status is
1 if a row is over its limit.
"""

import importlib.util
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

VALGRIND = shutil.which("valgrind")
IMPORT_LIMIT = 1.05 if sys.version_info >= (3, 13) else 1.045
START = "import logging"

SET_UP = {
    "logging": """
import flask
logging.basicConfig(level=logging.INFO, stream=void)
log = logging.getLogger("app.part")
""",
    "defended": """
import bossy
logging.basicConfig(level=logging.INFO, format="%(message)s")
log = logging.getLogger("app.part")
""",
    "kept filter": """
import masking
logging.basicConfig(level=logging.INFO)
log = logging.getLogger("app.part")
""",
    "loguru": """
from loguru import logger as log
log.remove()
log.add(void, level="INFO")
""",
    "structlog": """
import structlog
structlog.configure(logger_factory=structlog.WriteLoggerFactory(void))
log = structlog.get_logger()
""",
}
LOG_CALLS = """
ballast = [bytes(size) for size in range(1024) for _ in range({layout})]
import logging, os
void = open(os.devnull, "w")
{set_up}
for number in range({count}):
    log.{method}("request")
"""
MEMORY = """
import gc, torch, tracemalloc
gc.collect()
print(tracemalloc.get_traced_memory()[0])
"""
# It prints the time of one call in seconds, and then how many blocks of memory grew.
GUARDED_CALLS = """
import logging, sys, time, sdk
for _ in range(1000):
    sdk.connect()
blocks, start = sys.getallocatedblocks(), time.perf_counter()
for _ in range(1_000_000):
    sdk.connect()
print((time.perf_counter() - start) / 1_000_000, sys.getallocatedblocks() - blocks)
"""
# It prints the time of one call in seconds.
SET_LEVELS = """
import logging, timeit
log = logging.getLogger("app")
print(min(timeit.repeat(lambda: log.setLevel(10), number=10_000)) / 10_000)
"""
# It prints the time of one log call in seconds, and how many blocks of memory grew.
FOLLOWED_CALLS = """
import logging, sys, timeit
logging.basicConfig(level=logging.INFO, filename="app.log", filemode="w")
log = logging.getLogger("app.part")
def call():
    log.{method}("request %s", 1)
call()
blocks = sys.getallocatedblocks()
fastest = min(timeit.repeat(call, number=1000, repeat={thousands}))
print(fastest / 1000, sys.getallocatedblocks() - blocks)
"""
UNDER_DOCTOR = (sys.executable, "-m", "logguard", "doctor", "--")
COROUTINES = """
import asyncio, logging, logguard
@logguard.guard("revert", quiet=True)
async def connect():
    logging.root.addHandler(logging.StreamHandler())
    await asyncio.sleep(0)
async def main(count):
    await asyncio.gather(*[connect() for _ in range(count)])
asyncio.run(main(2))  # which loads the rules
asyncio.run(main({count}))
assert not logging.root.handlers
"""
CHECK = """
import os, sys
from logguard._cli.main import main
if {one_at_a_time}:
    os.sched_getaffinity = lambda pid: {{0}}
main(["check", "--installed"])
"""
MODULE = """
import logging
logging.getLogger(__name__).addHandler(logging.NullHandler())
logging.getLogger(__name__ + ".part")
"""
MASKING = """
logging.basicConfig()
logging.root.handlers[0].addFilter(lambda record: True)
"""
FINDING = "import logging\nimport bossy"
INSTALL = "import logguard\nlogguard.install('revert')\n"
OWN_SET_UP = "import logging\nlogging.basicConfig(level=logging.INFO)"
PYTEST = "import pytest\nassert not pytest.main(['-q', '-pno:cacheprovider', *{flags}])"
OFFENCE = """
logging.root.addHandler(logging.StreamHandler())
logging.root.setLevel({level})
"""


def python(code, guarded, *, prefix=(), mode="revert", **variables):
    """Run code in a new interpreter, with as little chance in it as can be."""
    environ = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("LOGGUARD", "PYTHON"))
    }
    environ |= {
        "PYTHONHASHSEED": "0",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    environ |= variables
    if guarded:
        environ["LOGGUARD"] = mode
    command = [*prefix, sys.executable, "-c", code]
    return subprocess.run(
        command, env=environ, capture_output=True, text=True, check=True
    )


def seconds(code, guarded, **variables):
    """Return the wall time of one run."""
    start = time.perf_counter()
    python(code, guarded, **variables)
    return time.perf_counter() - start


def instructions(code, guarded, prefix=(), **variables):
    """Return how many instructions one run takes."""
    options = (
        "--tool=cachegrind",
        "--cache-sim=no",
        f"--cachegrind-out-file={os.devnull}",
    )
    prefix = *prefix, VALGRIND, *options
    printed = python(code, guarded, prefix=prefix, **variables).stderr
    return int(re.findall(r"I +refs: +([\d,]+)", printed)[-1].replace(",", ""))


def cost_of(code, guarded=True, **variables):
    """Return the cost of one run."""
    if VALGRIND:
        return instructions(code, guarded, **variables)
    return min(seconds(code, guarded, **variables) for _ in range(8))


def ratio_of(with_guard, without, **variables):
    """Return the cost of a program that starts the guard itself, over another's."""
    for code in with_guard, without:
        python(code, guarded=False, **variables)  # writes the .pyc files
    return cost_of(with_guard, False, **variables) / cost_of(
        without, False, **variables
    )


def ratio(code, less=None, **variables):
    """Return guarded over unguarded, with the cost of `less` taken off each."""

    def cost(measure, guarded):
        base = measure(less, guarded, **variables) if less else 0
        return measure(code, guarded, **variables) - base

    python(code, guarded=True, **variables)  # writes the .pyc files
    if VALGRIND:
        return cost(instructions, True) / cost(instructions, False)
    return statistics.median(
        cost(seconds, True) / cost(seconds, False) for _ in range(21)
    )


def install_library(name, code):
    """Put a module where a package manager would, and return that folder."""
    site = Path(tempfile.mkdtemp(dir="."), "site-packages").absolute()
    info = site / f"{name}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    (info / "RECORD").write_text(f"{name}.py,,\n")
    (site / f"{name}.py").write_text(f"import logging\n{code}\n")
    return str(site)


def finding(with_install=False):
    """Return the ratio for a program whose one import calls basicConfig()."""
    site = install_library("bossy", "logging.basicConfig()")
    if "bossy 1.0 changed" not in python(FINDING, True, PYTHONPATH=site).stderr:
        sys.exit("the program has no finding")
    if with_install:
        return ratio_of(INSTALL + FINDING, FINDING, PYTHONPATH=site)
    return ratio(FINDING, PYTHONPATH=site)


def pytest_run(flags, compared_with):
    """Return the cost of 1,000 trivial tests with some flags, over that with others."""
    tests = (f"def test_{number}(): pass\n" for number in range(1000))
    Path("tests").mkdir(exist_ok=True)
    Path("tests", "test_all.py").write_text("".join(tests))
    with_flags, with_others = (
        PYTEST.format(flags=["tests", flag]) for flag in (flags, compared_with)
    )
    return ratio_of(with_flags, with_others)


def log_calls(set_up, method, count, **variables):
    """Return the ratio for log calls alone, with every library watched."""

    def in_layout(layout):
        fields = {"set_up": SET_UP[set_up], "method": method, "layout": layout}
        work = LOG_CALLS.format(count=count, **fields)
        idle = LOG_CALLS.format(count=0, **fields)
        return ratio(work, less=idle, LOGGUARD_WATCH="loguru,structlog", **variables)

    # Where objects happen to lie moves the work of the allocator and of Python's method
    # cache by as much as the limit. So the ballast comes before the imports.
    return statistics.median(in_layout(layout) for layout in range(7))


def calls_under_defend():
    """Return that ratio once `defend` has put your handler in place of a library's."""
    site = install_library(
        "bossy", 'logging.basicConfig(level=20, format="%(message)s")'
    )
    has_acted = "import logguard\nassert logguard.findings()[0].reverted"
    code = LOG_CALLS.format(set_up=SET_UP["defended"], method="info", layout=0, count=0)
    python(code + has_acted, True, mode="defend", PYTHONPATH=site)
    return log_calls("defended", "info", 20_000, mode="defend", PYTHONPATH=site)


def calls_beside_kept_filter():
    """Return that ratio where `revert` has kept a filter that does next to nothing."""
    site = install_library("masking", MASKING + "logging.root.setLevel(20)")
    return log_calls("kept filter", "info", 20_000, PYTHONPATH=site)


def cost_of_package(size, nested):
    """Return the cost of importing so many modules, of which one in 20 offends."""
    site = Path(f"{size}-{nested}", "site-packages").absolute()
    (site / "big").mkdir(parents=True)
    for number in range(size):
        offence = OFFENCE.format(level=100 + number) if number % 20 == 0 else ""
        (site / "big" / f"m{number}.py").write_text(MODULE + offence)
    loop = f"for n in range({size}): __import__(f'big.m{{n}}')"
    (site / "big" / "__init__.py").write_text(loop if nested else "")
    check = f"import logguard; assert len(logguard.findings()) == {size // 10}"
    code = "\n".join([START, "import big" if nested else loop, check])
    python(code, True, PYTHONPATH=str(site))  # writes the .pyc files
    path = str(site)
    return cost_of(code, PYTHONPATH=path) - cost_of(START, PYTHONPATH=path)


def growth(nested):
    """Return the cost of 5,000 modules, over that of 500."""
    return cost_of_package(5000, nested) / cost_of_package(500, nested)


def growth_of_coroutines():
    """Return the cost of 400 guarded coroutines at once, over that of 40."""
    python(COROUTINES.format(count=0), guarded=True)  # writes the .pyc files
    none, few, many = (cost_of(COROUTINES.format(count=n)) for n in (0, 40, 400))
    return (many - none) / (few - none)


def set_level():
    """Return the microseconds that the hook adds to a setLevel()."""
    guarded, plain = (float(python(SET_LEVELS, flag).stdout) for flag in (True, False))
    return (guarded - plain) * 1e6


def memory():
    """Return the extra memory after importing torch, in kB."""
    python(MEMORY, guarded=True)
    guarded = int(python(MEMORY, True, PYTHONTRACEMALLOC="1").stdout)
    plain = int(python(MEMORY, False, PYTHONTRACEMALLOC="1").stdout)
    return (guarded - plain) / 1000


def guarded_call():
    """Return the microseconds that `calls` adds to a call. Memory must not grow."""
    Path("sdk.py").write_text("def connect(): pass")
    guarded, grown = python(
        GUARDED_CALLS, True, LOGGUARD_CALLS="sdk:connect"
    ).stdout.split()
    plain, _ = python(GUARDED_CALLS, False).stdout.split()
    if int(grown) > 1000:
        sys.exit(f"a million guarded calls left {grown} more blocks of memory")
    return (float(guarded) - float(plain)) * 1e6


def followed_call(method):
    """Return the seconds of a log call under doctor. Memory must not grow."""
    code = FOLLOWED_CALLS.format(method=method, thousands=1000)
    took, grown = python(code, False, prefix=UNDER_DOCTOR).stdout.split()[:2]
    if int(grown) > 1000:
        sys.exit(f"a million calls under doctor left {grown} more blocks of memory")
    return float(took)


def dropped_under_doctor():
    """Return the microseconds that doctor adds to a call below the level."""
    code = FOLLOWED_CALLS.format(method="debug", thousands=1000)
    plain = float(python(code, False).stdout.split()[0])
    return (followed_call("debug") - plain) * 1e6


def written_under_doctor():
    """Return the cost of a written call under doctor, over that without it."""
    followed_call("info")  # for its memory
    measure = instructions if VALGRIND else seconds
    few, many = (FOLLOWED_CALLS.format(method="info", thousands=n) for n in (1, 21))
    followed, plain = (
        measure(many, False, prefix=prefix) - measure(few, False, prefix=prefix)
        for prefix in (UNDER_DOCTOR, ())
    )
    return followed / plain


def parallel_check():
    """Return the wall time of `check --installed`, over that of one at a time."""
    serial, parallel = (CHECK.format(one_at_a_time=flag) for flag in (True, False))
    seconds(parallel, guarded=False)  # writes the .pyc files
    pairs = [(seconds(parallel, False), seconds(serial, False)) for _ in range(3)]
    return statistics.median(together / apart for together, apart in pairs)


class Row(NamedTuple):
    """One figure. It is measured only if the package that it needs is installed."""

    measure: Callable[[], float]
    limit: float | None
    needs: str = "logging"
    unit: str = "x"


def importing(modules):
    """Return the ratio for some imports, less start-up."""
    return ratio(f"{START}, {modules}", less=START)


ROWS = {
    "start-up": Row(lambda: ratio(START), 1.21),
    "install": Row(lambda: ratio_of(INSTALL + START, START), None),
    "own-set-up": Row(lambda: ratio(OWN_SET_UP), None),
    "finding": Row(finding, 2.5),
    "finding-install": Row(lambda: finding(with_install=True), None),
    "pytest-idle": Row(lambda: pytest_run("-q", "-pno:logguard"), None, "pytest"),
    "pytest-strict": Row(lambda: pytest_run("--logguard=strict", "-q"), None, "pytest"),
    "boto3-flask": Row(lambda: importing("boto3, flask"), IMPORT_LIMIT, "boto3"),
    "torch": Row(lambda: importing("torch"), IMPORT_LIMIT, "torch"),
    "calls-shown": Row(lambda: log_calls("logging", "info", 20_000), 1.005, "flask"),
    "calls-filtered": Row(
        lambda: log_calls("logging", "debug", 500_000), 1.005, "flask"
    ),
    "calls-loguru": Row(lambda: log_calls("loguru", "info", 10_000), 1.005, "loguru"),
    "calls-structlog": Row(
        lambda: log_calls("structlog", "info", 10_000), 1.005, "structlog"
    ),
    "calls-defend": Row(calls_under_defend, 1.02),
    "calls-kept": Row(calls_beside_kept_filter, None),
    "growth-flat": Row(lambda: growth(nested=False), 15),
    "growth-nested": Row(lambda: growth(nested=True), 15),
    "growth-tasks": Row(growth_of_coroutines, 40),
    "memory": Row(memory, 1100, "torch", " kB"),
    "set-level": Row(set_level, None, unit=" us"),
    "guarded-call": Row(guarded_call, None, unit=" us"),
    "doctor-dropped": Row(dropped_under_doctor, 2, unit=" us"),
    "doctor-written": Row(written_under_doctor, 1.5),
    "check-parallel": Row(parallel_check, 0.6),
}


def main(names):
    """Print the chosen rows, or all of them, and return the exit status."""
    unknown = set(names) - set(ROWS)
    if unknown:
        sys.exit(f"no row is named {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    method = "instructions" if VALGRIND else "paired wall time"
    print(f"Python {sys.version.split()[0]}; ratios in {method}")
    status = 0
    for name in names or ROWS:
        row = ROWS[name]
        if not importlib.util.find_spec(row.needs):
            print(f"{name:16} not measured: {row.needs} is not installed")
            continue
        value = row.measure()
        line = f"{name:16} {value:9.5g}{row.unit}"
        if row.limit:
            line += f"   limit {row.limit}{row.unit}"
        if row.limit and value > row.limit:
            line += "   OVER"
            status = 1
        print(line, flush=True)
    return status


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        exit_status = main(sys.argv[1:])
        os.chdir(Path(scratch).parent)
    sys.exit(exit_status)
