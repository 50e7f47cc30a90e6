"""What the guard costs, against the same work unguarded. Run by `nox -s bench`; docs/cost.md has the method.

Names given as arguments choose rows. The exit status is 1 if a row is over its limit.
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
from pathlib import Path

VALGRIND = shutil.which("valgrind")
# From 3.13, the cheap test of each checkpoint costs more.
IMPORT_LIMIT = 1.05 if sys.version_info >= (3, 13) else 1.04
START = "import logging"
CALLS = """
import logging, os, flask
logging.basicConfig(level=logging.INFO, stream=open(os.devnull, "w"))
log = logging.getLogger("app.part")
for number in range({count}):
    log.{method}("request %s", number)
"""
MEMORY = """
import gc, torch, tracemalloc
gc.collect()
print(tracemalloc.get_traced_memory()[0])
"""


def python(code, guarded, *, prefix=(), **variables):
    environ = {
        k: v for k, v in os.environ.items() if not k.startswith(("LOGGUARD", "PYTHON"))
    }
    environ |= {
        "PYTHONHASHSEED": "0",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        **variables,
    }
    environ |= {"LOGGUARD": "revert"} if guarded else {}
    command = [*prefix, sys.executable, "-c", code]
    return subprocess.run(
        command, env=environ, capture_output=True, text=True, check=True
    )


def seconds(code, guarded, **variables):
    start = time.perf_counter()
    python(code, guarded, **variables)
    return time.perf_counter() - start


def instructions(code, guarded, **variables):
    prefix = (
        VALGRIND,
        "--tool=cachegrind",
        "--cache-sim=no",
        f"--cachegrind-out-file={os.devnull}",
    )
    counts = re.findall(
        r"I +refs: +([\d,]+)", python(code, guarded, prefix=prefix, **variables).stderr
    )
    return int(counts[-1].replace(",", ""))


def ratio(code, less=None):
    """Guarded over unguarded, with the cost of `less` taken off each."""

    def pair(measure):
        guarded, plain = (
            measure(code, g) - (measure(less, g) if less else 0) for g in (True, False)
        )
        return guarded / plain

    python(code, guarded=True)  # writes the .pyc files
    return (
        pair(instructions)
        if VALGRIND
        else statistics.median(pair(seconds) for _ in range(21))
    )


def calls(method, count):
    return ratio(
        CALLS.format(method=method, count=count),
        less=CALLS.format(method=method, count=0),
    )


def growth(nested):
    """The cost of 5,000 modules, 10,000 loggers and 250 offenders, over that of a tenth of each."""
    costs = []
    for size in 5000, 500:
        site = Path(f"{size}-{nested}", "site-packages").absolute()
        (site / "big").mkdir(parents=True)
        for n in range(size):
            offence = "logging.root.addHandler(logging.StreamHandler())\nlogging.root.setLevel(%d)\n"
            (site / "big" / f"m{n}.py").write_text(
                "import logging\nlogging.getLogger(__name__).addHandler(logging.NullHandler())\n"
                "logging.getLogger(__name__ + '.part')\n"
                + (offence % (100 + n) if n % 20 == 0 else "")
            )
        loop = f"for n in range({size}): __import__(f'big.m{{n}}')\n"
        (site / "big" / "__init__.py").write_text(loop if nested else "")
        check = f"import logguard\nassert len(logguard.findings()) == {size // 10}"
        code = f"{START}\n{'import big' if nested else loop}\n{check}"
        python(code, True, PYTHONPATH=str(site))  # writes the .pyc files
        measure, runs = (instructions, 1) if VALGRIND else (seconds, 8)
        work, start = (
            min(measure(c, True, PYTHONPATH=str(site)) for _ in range(runs))
            for c in (code, START)
        )
        costs.append(work - start)
    return costs[0] / costs[1]


def memory():
    python(MEMORY, guarded=True)
    guarded, plain = (
        int(python(MEMORY, g, PYTHONTRACEMALLOC="1").stdout) for g in (True, False)
    )
    return (guarded - plain) / 1000


ROWS = {  # what it measures, the package that it needs, its limit, and its unit
    "start-up": (lambda: ratio(START), None, 1.20, "x"),
    "boto3-flask": (
        lambda: ratio("import logging, boto3, flask", less=START),
        "boto3",
        IMPORT_LIMIT,
        "x",
    ),
    "torch": (
        lambda: ratio("import logging, torch", less=START),
        "torch",
        IMPORT_LIMIT,
        "x",
    ),
    "calls-shown": (lambda: calls("info", 20_000), "flask", 1.005, "x"),
    "calls-filtered": (lambda: calls("debug", 500_000), "flask", 1.005, "x"),
    "growth-flat": (lambda: growth(nested=False), None, 15, "x"),
    "growth-nested": (lambda: growth(nested=True), None, 15, "x"),
    "memory": (memory, "torch", 1000, " kB"),
}


def main(names):
    if unknown := set(names) - set(ROWS):
        sys.exit(f"no row is named {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    print(
        f"Python {sys.version.split()[0]}; ratios in {'instructions' if VALGRIND else 'paired wall time'}"
    )
    over = False
    for name in names or ROWS:
        measure, package, limit, unit = ROWS[name]
        if package and not importlib.util.find_spec(package):
            print(f"{name:15} not measured: {package} is not installed")
            continue
        value = measure()
        over |= value > limit
        print(
            f"{name:15} {value:9.5g}{unit}   limit {limit}{unit}{'   OVER' * (value > limit)}",
            flush=True,
        )
    return int(over)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        status = main(sys.argv[1:])
        os.chdir(Path(scratch).parent)
    sys.exit(status)
