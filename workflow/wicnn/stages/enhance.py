"""Tune the enhancer on the training parts."""

from pathlib import Path
from typing import Any

from wicnn.experiment.store import Store
from wicnn.experiment.traces import FITTED, load_step, load_trace
from wicnn.files import write_json


def run(spec: dict[str, Any], store: Store, folder: Path) -> None:
    enhancer = load_step(store, "enhancer", spec["enhancer"])
    write_json(folder / FITTED, enhancer.fit(load_trace(store, part) for part in spec["parts"]).fitted)
