"""Run planned jobs, first building any input that is missing or damaged."""

import importlib
import os
import platform
import resource
import sys
import time
from pathlib import Path
from typing import Any

from filelock import FileLock

from wicnn.errors import InputError
from wicnn.experiment.jobs import DONE
from wicnn.experiment.store import Store, checksum
from wicnn.files import read_json, write_json


class Runner:
    def __init__(self, plan_file: Path) -> None:
        self.plan = read_json(plan_file)
        self.store = Store(plan_file.parents[2], self.build)

    def run(self, task: str) -> None:
        """`task` is a job's name, `index/<experiment>` or `summarise/<experiment>`."""
        stage, name = task.split("/", 1)
        if stage == "index":
            write_json(self.store.results / name / "index.json", self.plan["indexes"][name])
        elif stage == "summarise":
            from wicnn.stages.summarise import write_tables

            write_tables(self.plan["indexes"][name], self.store)
        else:
            self.build(task)

    def build(self, name: str) -> None:
        folder, spec = self.store.folder(name), self.plan["jobs"][name]["spec"]
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            if self.store.is_sound(name):
                return
            for leftover in folder.glob(".*.partial*"):
                leftover.unlink()
            started = time.perf_counter()
            try:
                importlib.import_module(f"wicnn.stages.{name.split('/')[0]}").run(spec, self.store, folder)
            except InputError as error:
                raise InputError(f"{self._owner(name)}{error}") from None
            files = {path.name: checksum(path) for path in sorted(folder.glob("[!.]*")) if path.name != DONE}
            write_json(
                folder / DONE, {"files": files, "seconds": time.perf_counter() - started, **self._machine()}
            )

    def _owner(self, name: str) -> str:
        for experiment, index in self.plan["indexes"].items():
            for row in index["rows"]:
                if name in str(row["splits"]):
                    return f"{experiment}, {row['method']} ({row['variant']}): "
        return ""

    def _machine(self) -> dict[str, Any]:
        """Weights differ in their last digits between devices, thread pools and JAX versions."""
        jax = sys.modules.get("jax")
        return {
            "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            >> (20 if sys.platform == "darwin" else 10),
            "code_version": self.plan["code_version"],
            "python": platform.python_version(),
            "jax": jax and jax.__version__,
            "device": jax.devices()[0].device_kind if jax else "cpu",
            "threads": os.environ.get("PJRT_NPROC"),
        }
