"""Timing for the benchmarks.

A benchmark is a module in this folder with `rows()`, which yields the dicts made here.
"""

import os
import statistics
import subprocess
import sys
import time

import numpy as np

# Linux reports a child's peak memory as at least its parent's, so a small process starts the command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def compare(name, baseline, ours, theirs, *, case="", check=None, rtol=1e-4, atol=1e-6, seconds=3.0, **extra):
    """Check that `ours()` and `theirs()` give equal results, then time them in turn.

    Both must finish their work before they return. Their first calls, which may compile, are not timed.
    `check(our_result, their_result)` replaces the default comparison of two arrays.
    """
    if check is None:
        np.testing.assert_allclose(ours(), theirs(), rtol=rtol, atol=atol)
    else:
        check(ours(), theirs())
    our_time, their_time = _median_times([ours, theirs], seconds)
    speedup = round(their_time / our_time, 2)
    return _row(
        name, case, our_time, baseline=baseline, baseline_seconds=their_time, speedup=speedup, **extra
    )


def time_call(name, function, *, case="", seconds=1.0, **extra):
    """Time `function()` alone, after one call to warm up."""
    function()
    return _row(name, case, _median_times([function], seconds)[0], **extra)


def time_command(name, command, *, case="", repeats=1, cwd=None, env=None, **extra):
    """Median wall `seconds` of a command (a list of arguments), and `peak_mb` of its largest process."""
    launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    env = {**os.environ, **(env or {})}
    runs = [subprocess.check_output(launch, cwd=cwd, env=env).split() for _ in range(repeats)]
    peak = max(int(run[1]) for run in runs) * (1 if sys.platform == "darwin" else 1024)
    wall = statistics.median(float(run[0]) for run in runs)
    return _row(name, case, wall, peak_mb=round(peak / 1e6), **extra)


def _median_times(functions, seconds):
    """Take turns, so that a busy spell slows all alike. Each is long enough to warm the caches."""
    times = [[] for _ in functions]
    end = time.perf_counter() + seconds
    while len(times[0]) < 3 or time.perf_counter() < end:
        for function, record in zip(functions, times, strict=True):
            calls = []
            while sum(calls) < 0.2:
                start = time.perf_counter()
                function()
                calls.append(time.perf_counter() - start)
            record.append(statistics.median(calls))
    return [statistics.median(record) for record in times]


def _row(name, case, seconds, **extra):
    return {"name": name, "case": case, "baseline": None, "speedup": None, "seconds": seconds, **extra}
