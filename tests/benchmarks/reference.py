"""Run a study on one large machine without Snakemake: how `results/reference/` is made.

    PYTHONPATH=workflow python -m tests.benchmarks.reference --workers 16 --gpu-workers 6 [CONFIG]

These are the workflow's own jobs, so Snakemake afterwards finds them done. On a GPU a training takes less
time than starting JAX, so each worker stays alive and takes many runs.
"""

import argparse
import multiprocessing
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from pathlib import Path

from wicnn.stages.launch import limit_threads

PREPARATION = ("fetch", "enhance", "windows", "tensors")


@cache
def runner(plan_file):
    from wicnn.stages.runner import Runner

    return Runner(plan_file)


def work(plan_file, tasks):
    for task in tasks:
        runner(plan_file).run(task)


def run_all(grid, batches, workers, gpu=False):
    """Returns the errors."""
    started = time.perf_counter()
    with ProcessPoolExecutor(
        workers,
        multiprocessing.get_context("spawn"),
        initializer=limit_threads,
        initargs=(gpu, grid.results.absolute() / "jobs" / "compiled"),
    ) as pool:
        futures = [pool.submit(work, grid.plan_file.absolute(), batch) for batch in batches]
    device = "GPU" if gpu else "CPU"
    print(
        f"{sum(map(len, batches))} tasks on the {device}: {time.perf_counter() - started:.0f} s", flush=True
    )
    return [
        f"{batch[0]}: {f.exception()!r}" for batch, f in zip(batches, futures, strict=True) if f.exception()
    ]


def trainings(grid, size, chosen):
    """Batches of runs that share their compiled programs, the slowest networks first."""
    alike = defaultdict(dict)
    for index in grid.indexes.values():
        for row in index["rows"]:
            method = row["pipeline"]
            if chosen(method["network"]["kind"]):
                rank = (not method["needs_gpu"], method["network"]["kind"] not in ("vgg", "wdcnn"))
                jobs = (run["score"] for split in row["splits"] for run in split["runs"])
                alike[rank, str(method["network"]), str(method["encoder"]), row["dataset"]] |= dict.fromkeys(
                    jobs
                )
    groups = [list(jobs) for _, jobs in sorted(alike.items())]
    return [jobs[first : first + size] for jobs in groups for first in range(0, len(jobs), size)]


def main():
    # Not at the top: workers import this file, and must limit their threads before NumPy loads.
    from wicnn.experiment.config import load_config, read_yaml
    from wicnn.experiment.grid import plan_grid

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", type=Path)
    parser.add_argument("--workers", type=int, default=multiprocessing.cpu_count())
    parser.add_argument("--gpu-workers", type=int, default=0, help="how many of the workers share the GPU")
    arguments = parser.parse_args()
    workers, on_gpu = arguments.workers, arguments.gpu_workers
    files = [arguments.config] if arguments.config else []
    grid = plan_grid(load_config(read_yaml(files[0]) if files else {}, files), gpu=on_gpu > 0)
    grid.write_plan()

    errors = run_all(
        grid, [[job] for stage in PREPARATION for job in grid.graph if job.startswith(stage)], workers
    )
    with ThreadPoolExecutor() as devices:
        images = ("gaf_cnn", "vgg") if on_gpu else ()
        halves = [
            devices.submit(
                run_all, grid, trainings(grid, 5, lambda kind: kind not in images), workers - on_gpu
            ),
            devices.submit(
                run_all, grid, trainings(grid, 12, lambda kind: kind in images), on_gpu or 1, True
            ),
        ]
    errors += [error for half in halves for error in half.result()]
    errors += run_all(grid, [[f"index/{name}", f"summarise/{name}"] for name in grid.indexes], workers)
    return "\n".join(errors) or None


if __name__ == "__main__":
    raise SystemExit(main())
