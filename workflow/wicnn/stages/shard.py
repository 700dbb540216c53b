"""Train and score several quick runs in one process."""

from pathlib import Path
from typing import Any

from wicnn.experiment.store import Store


def run(spec: dict[str, Any], store: Store, folder: Path) -> None:
    for job in spec["jobs"]:
        store.path(job, "scores.json")  # builds what is missing
