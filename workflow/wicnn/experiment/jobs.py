"""The graph of jobs. A job is named by all that determines its output, so equal work is done once."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from wicnn.files import digest
from wicnn.roots import PACKAGE

DONE = "done.json"
INDEX_FORMAT = 1  # of an experiment's index.json, and of the job outputs that it names


class Job(TypedDict):
    spec: dict[str, Any]
    needs: list[str]  # jobs are named "<stage>/<key>"
    memory_mb: int


class Graph(dict[str, Job]):
    def add(
        self,
        stage: str,
        spec: dict[str, Any],
        needs: Iterable[str | None] = (),
        modules: Sequence[str] = (),
        memory_mb: int = 1000,
        unkeyed: dict[str, Any] | None = None,
    ) -> str:
        """`modules` are those that the stage looks up by kind; `unkeyed` holds this machine's paths."""
        name = f"{stage}/{digest([spec, source_digest(f'wicnn.stages.{stage}', *modules)])}"
        needed = list(dict.fromkeys(filter(None, needs)))
        self.setdefault(name, Job(spec=spec | (unkeyed or {}), needs=needed, memory_mb=memory_mb))
        return name


def job_folder(results: Path, name: str) -> Path:
    return results / "jobs" / name


@cache
def source_digest(*modules: str) -> str:
    """Of these modules and all that they import from the package."""
    digests: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        # Settings count by their values, which are in the spec.
        if module not in digests and not module.endswith("settings"):
            digests[module], imports = _read(module)
            pending += imports
    return digest(digests)


@cache
def _read(module: str) -> tuple[str, list[str]]:
    path = PACKAGE.parent.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(encoding="utf-8")
    return digest(source), re.findall(r"^\s*from (wicnn\.[\w.]+) import", source, re.MULTILINE)
