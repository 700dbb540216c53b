"""Run a study on one large machine without Snakemake: how `results/reference/` is made.

    PYTHONPATH=workflow python -m tests.benchmarks.reference --gpu --workers 16 [CONFIG] [--only NAME...]

These are the workflow's own jobs, so Snakemake afterwards finds them done. On a GPU a training takes less time
than starting JAX, so each worker stays alive and takes all the seeds of a row.
"""

import argparse
import multiprocessing
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from wicnn.experiment.config import load_config, read_yaml
from wicnn.experiment.grid import plan_grid
from wicnn.stages.launch import limit_threads
from wicnn.stages.runner import Runner

PREPARATION = ("fetch", "enhance", "windows", "tensors")
RUNS_PER_TASK = 25

runner = cache(Runner)


def work(plan_file, tasks):
    for task in tasks:
        runner(plan_file).run(task)


def run_all(title, grid, batches, workers, gpu):
    started = time.perf_counter()
    limit_threads(gpu, grid.results.absolute() / "jobs" / "compiled")  # the workers inherit this
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        futures = [pool.submit(work, grid.plan_file.absolute(), batch) for batch in batches]
    errors = [(batch[0], f.exception()) for batch, f in zip(batches, futures, strict=True) if f.exception()]
    print(f"{title}: {time.perf_counter() - started:.0f} s", *errors, sep="\n", flush=True)
    return not errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", help="experiments")
    parser.add_argument("--workers", type=int, default=multiprocessing.cpu_count())
    parser.add_argument("--gpu", action="store_true")
    arguments = parser.parse_args()
    files = [arguments.config] if arguments.config else []
    overrides = read_yaml(files[0]) if files else {}
    if arguments.only:
        overrides["experiments"] = dict.fromkeys(arguments.only)
    grid = plan_grid(load_config(overrides, files), arguments.gpu)
    grid.write_plan()

    # Runs of one network on one dataset mostly share their compiled programs.
    alike = defaultdict(dict)
    for index in grid.indexes.values():
        for row in index["rows"]:
            method = row["pipeline"]
            program = (
                not method["needs_gpu"],
                str(method["network"]),
                str(method["encoder"]),
                row["dataset"],
            )
            alike[program] |= dict.fromkeys(run["score"] for split in row["splits"] for run in split["runs"])
    trainings = []
    for (light, *_), jobs in sorted(alike.items()):
        size = RUNS_PER_TASK if light else RUNS_PER_TASK // 2
        trainings += [list(jobs)[first : first + size] for first in range(0, len(jobs), size)]

    preparation = [[job] for stage in PREPARATION for job in grid.graph if job.startswith(stage)]
    tables = [[f"index/{name}", f"summarise/{name}"] for name in grid.indexes]
    phases = [
        ("preparation", preparation, False),
        ("training", trainings, arguments.gpu),
        ("tables", tables, False),
    ]
    return not all([run_all(title, grid, batches, arguments.workers, gpu) for title, batches, gpu in phases])


if __name__ == "__main__":
    raise SystemExit(main())
