"""The outputs of jobs on disk, checked as they are read."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wicnn.errors import InputError
from wicnn.experiment.jobs import DONE, job_folder
from wicnn.files import atomic, read_json


def checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            value = zlib.crc32(block, value)
    return value


def write_arrays(path: Path, **arrays: Any) -> None:
    with atomic(path) as partial:
        np.savez(partial, **arrays)


@dataclass(frozen=True)
class Store:
    results: Path
    rebuild: Callable[[str], None] | None = None  # runs a job whose output is missing or damaged

    def folder(self, job: str) -> Path:
        return job_folder(self.results, job)

    def is_sound(self, job: str, name: str | None = None) -> bool:
        """Whether the job finished and this file, or every file, is as it wrote it."""
        try:
            recorded = read_json(self.folder(job) / DONE)["files"]
            return all(
                checksum(self.folder(job) / file) == recorded[file] for file in ([name] if name else recorded)
            )
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return False

    def path(self, job: str, name: str) -> Path:
        if not self.is_sound(job, name):
            if self.rebuild is None:
                raise InputError(
                    f"{self.folder(job) / name}: missing or damaged. Delete its folder and run again."
                )
            self.rebuild(job)
        return self.folder(job) / name

    def json(self, job: str, name: str) -> Any:
        return read_json(self.path(job, name))

    def arrays(self, job: str, name: str) -> dict[str, np.ndarray]:
        with np.load(self.path(job, name), allow_pickle=False) as archive:
            return dict(archive)
