"""What the Snakemake rules ask of a planned grid."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wicnn.errors import InputError
from wicnn.experiment.config import load_config
from wicnn.experiment.grid import plan_grid
from wicnn.experiment.jobs import DONE, job_folder, source_digest
from wicnn.files import digest, write_json
from wicnn.roots import PACKAGE, code_version


class Wiring:
    def __init__(
        self, overrides: Mapping[str, Any], files: Sequence[str | Path], gpu: bool, conda: bool
    ) -> None:
        try:
            self.grid = plan_grid(load_config(overrides, [Path(file) for file in files]), gpu)
        except InputError as error:
            sys.exit(f"wicnn: nothing was run.\n{error}")
        self.results = self.grid.results
        self.experiments = list(self.grid.indexes)
        self._digests = {name: digest(index) for name, index in self.grid.indexes.items()}
        self._plan_file = (
            job_folder(self.results, "plans")
            / f"{digest([self._digests, str(Path.cwd()), self._places()])}.json"
        )
        # Under conda, naming this interpreter would bypass the rule's environment.
        self.python = "python" if conda else shlex.quote(sys.executable)
        self.launch = (
            f"{self.python} -P {shlex.join([str(PACKAGE / 'stages' / 'launch.py'), str(self._plan_file)])}"
        )
        self.device = "--gpu" if gpu else ""

    def write_plan(self) -> None:
        """Jobs read their settings from this file: a split can be too long for a command line."""
        plan = {"code_version": code_version(), "jobs": self.grid.graph, "indexes": self.grid.indexes}
        write_json(self._plan_file, plan)

    def done(self, job: str) -> str:
        return str(job_folder(self.results, job) / DONE)

    def needs(self, job: str) -> list[str]:
        return [self.done(name) for name in self.grid.graph[job]["needs"]]

    def memory_mb(self, job: str) -> int:
        return self.grid.graph[job]["memory_mb"]

    def last_jobs(self, experiment: str) -> list[str]:
        return [self.done(name) for name in self.grid.last_jobs[experiment]]

    def fingerprint(self, experiment: str) -> str:
        """Changes whenever the experiment's tables would."""
        return digest([self._digests[experiment], source_digest("wicnn.stages.summarise")])

    def _places(self) -> list[Any]:
        return [job["spec"]["entries"] for name, job in self.grid.graph.items() if name.startswith("fetch/")]
