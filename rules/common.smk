import re
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod
from snakemake.utils import min_version

min_version("9.27")

# A checkout runs its own source, even if the environment has another wicnn.
CHECKOUT = Path(str(workflow.current_basedir)).parent / "workflow"
if (CHECKOUT / "wicnn").is_dir():
    sys.path.insert(0, str(CHECKOUT))

from wicnn.experiment.wiring import Wiring
from wicnn.roots import BUILT_IN_CONFIG

STUDY = Path("config/config.yaml")
if workflow.modifier.is_main_snakefile() and STUDY.is_file() and not STUDY.samefile(BUILT_IN_CONFIG):

    configfile: STUDY


GPU = "gpu_jobs" in workflow.global_resources
ENVIRONMENT = f"../envs/{'cuda' if GPU else 'cpu'}.yaml"
CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
grid = Wiring(config, workflow.configfiles, GPU, CONDA)

RESULTS = str(grid.results)
LOGS = f"{RESULTS}/jobs/logs"
SUMMARIES = [f"{RESULTS}/{name}/summary.csv" for name in grid.experiments]
REPORT = f"{RESULTS}/report/index.html"

if workflow.is_main_process:
    for method in sorted(grid.grid.left_out):
        logger.info(f"Leaving out {method}: it needs the gpu profile.")
    if not workflow.dryrun:
        grid.grid.write_plan()


wildcard_constraints:
    key="[0-9a-f]{20}",
    experiment="|".join(map(re.escape, grid.experiments)),


def needs(stage):
    # A job's key already covers its inputs, so their age says nothing.
    return lambda wildcards: [ancient(path) for path in grid.needs(f"{stage}/{wildcards.key}")]


def command(task, gpu=False):
    # Snakemake does not track a parameter that takes `threads`, so a new plan or interpreter reruns nothing.
    return lambda wildcards, threads: grid.command(task.format(**dict(wildcards.items())), gpu)


def memory(stage):
    return lambda wildcards: grid.memory_mb(f"{stage}/{wildcards.key}")


def gpu_share(stage):
    return lambda wildcards: grid.gpu_jobs(f"{stage}/{wildcards.key}")
