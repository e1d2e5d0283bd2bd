"""Seeded files, and the timing of whole processes."""

import compileall
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

import auditor

AUDIT = str(Path(sys.executable).with_name("audit"))


class Timing(NamedTuple):
    seconds: float
    megabytes: float


def compile_auditor() -> None:
    """Without bytecode, imports take several times as long as they do for users."""
    compileall.compile_dir(Path(auditor.__file__).parent, quiet=1)


def predictions(rows: int, groups: int = 2, seed: int = 0) -> pa.Table:
    """Skewed scores that differ by group; two groups are split 70 to 30."""
    rng = np.random.default_rng([seed, rows, groups])
    codes = (rng.random(rows) < 0.3) * 1 if groups == 2 else rng.integers(0, groups, rows)
    scores = rng.lognormal(3 + 0.3 * codes / (groups - 1), 0.5)
    names = ["male", "female"] if groups == 2 else [f"group {n}" for n in range(groups)]
    return pa.table(
        {
            "y_true": (scores * rng.lognormal(0, 0.3, rows)).round(2),
            "y_pred": scores.round(5),
            "sex": pa.array(names).take(codes),
        }
    )


def time_once(command: list[str | Path]) -> Timing:
    """Wall time and peak memory."""
    # Linux starts a child's peak memory at its parent's, so a small process does the measuring.
    measure = (
        "import os, subprocess, sys, time\n"
        "start = time.perf_counter()\n"
        "child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)\n"
        "_, status, usage = os.wait4(child.pid, 0)\n"
        "print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))"
    )
    done = subprocess.run([sys.executable, "-c", measure, *command], capture_output=True, text=True)
    seconds, peak, exit_code = map(float, done.stdout.split())
    if exit_code:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return Timing(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def timed(command: list[str | Path], runs: int = 5, patience: float = 20) -> Timing:
    """The median time and top peak of several runs, or of fewer after `patience` seconds."""
    deadline = time.monotonic() + patience
    timings = [time_once(command)]
    while len(timings) < runs and time.monotonic() < deadline:
        timings.append(time_once(command))
    return Timing(statistics.median(t.seconds for t in timings), max(t.megabytes for t in timings))
