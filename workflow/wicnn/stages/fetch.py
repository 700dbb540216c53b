"""Download, decode and check the recordings of one condition."""

from pathlib import Path
from typing import Any

import numpy as np

from wicnn.experiment.store import Store
from wicnn.files import atomic
from wicnn.recordings.entry import Entry
from wicnn.recordings.loading import load_samples


def run(spec: dict[str, Any], store: Store, folder: Path) -> None:
    for name, entry in zip(spec["recordings"], spec["entries"], strict=True):
        samples = load_samples(Entry(**entry), store.folder("downloads"))
        with atomic(folder / f"{name}.npy") as partial:
            # The offset goes first, since single precision would lose a small signal on a large offset.
            np.save(partial, np.subtract(samples, samples[0], out=np.empty(len(samples), np.float32)))
