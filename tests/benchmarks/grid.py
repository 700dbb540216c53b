"""The built-in grid under Snakemake at `--cores 64`, with jobs that only sleep, so that two cores will do.

In `rows()` they sleep for no time, which leaves Snakemake's own pace. In `python -m tests.benchmarks.grid
RESULTS` each sleeps for as long as it took in that folder, which estimates the grid's time on 64 cores.
"""

import argparse
import sys
import tempfile
from functools import cache
from pathlib import Path

from tests.benchmarks.harness import time_command
from tests.benchmarks.readers import WICNN

from wicnn.experiment.config import load_config
from wicnn.experiment.grid import plan_grid
from wicnn.experiment.jobs import DONE, job_folder
from wicnn.files import read_json, write_json
from wicnn.roots import WORKFLOW

START_S = 3  # a job's imports, which a worker that stays alive has not paid
TABLES_S, REPORT_S = 15, 60  # these tasks record no time, so they get more than any was seen to take
SNAKEMAKE = [sys.executable, "-m", "snakemake", "all", "--cores", "64", "--quiet", "all"]
SLEEPING = f"""
include: {str(WORKFLOW / "Snakefile")!r}

from wicnn.files import read_json

SECONDS = read_json(Path("seconds.json"))

def sleep(task, gpu):
    stage, _, name = task.partition("/")
    outputs = {{"index": rules.index.output, "summarise": rules.summarise.output, "report": [REPORT]}}
    paths = [path.format(experiment=name) for path in outputs.get(stage, [grid.done(task)])]
    return f"sleep {{SECONDS.get(task, 0)}} && touch {{' '.join(paths)}}"

grid.command = sleep
publisher.start = publisher.finish = lambda: None
"""


def rows():
    yield time_command("help", [*WICNN, "--help"], case="wicnn --help", repeats=5)
    yield rehearse("dry_run", {}, "--dry-run")
    yield rehearse("scheduling", {}, "--scheduler", "greedy")


def rehearse(name, seconds, *options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Snakefile").write_text(SLEEPING, encoding="utf-8")
        write_json(Path(folder, "seconds.json"), seconds)
        row = time_command(name, [*SNAKEMAKE, *options], case="the whole CPU grid", cwd=folder)
        assert Path(folder, "results/report/index.html").exists() == ("--dry-run" not in options)
        return row


def measured_seconds(grid, results):
    """For each task that Snakemake starts. A seed that was not run takes as long as the first."""
    first_seed = {
        run[stage]: split["runs"][0][stage]
        for index in grid.indexes.values()
        for row in index["rows"]
        for split in row["splits"]
        for run in split["runs"]
        for stage in ("train", "score")
    }

    def took(job):
        if job.startswith("shard/"):
            scores = grid.graph[job]["spec"]["jobs"]
            return sum(took(score) + took(grid.graph[score]["spec"]["train"]) for score in scores)
        ran = job if (job_folder(results, job) / DONE).exists() else first_seed.get(job, job)
        return read_json(job_folder(results, ran) / DONE)["seconds"]

    seconds, pending = {}, [job for jobs in grid.last_jobs.values() for job in jobs]
    while pending:
        if (job := pending.pop()) not in seconds:
            seconds[job] = START_S + took(job)
            pending += grid.graph[job]["needs"]
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="of the built-in grid, with one seed or more")
    parser.add_argument("--scheduler", default="ilp", help="default: ilp, as in Snakemake")
    arguments = parser.parse_args()
    grid = plan_grid(load_config({}))
    seconds = measured_seconds(grid, arguments.results)

    @cache
    def chain(job):
        return seconds[job] + max(map(chain, grid.graph[job]["needs"]), default=0)

    print(f"{len(seconds):,} jobs, {sum(seconds.values()) / 3600:.1f} core-hours")
    print(f"The longest chain of jobs: {max(map(chain, seconds)) / 60:.1f} minutes", flush=True)
    others = {f"summarise/{name}": TABLES_S for name in grid.indexes} | {"report": REPORT_S}
    row = rehearse("grid", seconds | others, "--scheduler", arguments.scheduler)
    print(f"On 64 cores (estimate): {row['seconds'] / 60:.1f} minutes")


if __name__ == "__main__":
    main()
