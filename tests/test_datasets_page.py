"""Run the commands of docs/datasets.md, from a folder of CSV files to the report."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import scipy.io

ROOT = Path(__file__).parents[1]
CLASSES = {"N": "normal", "B": "ball", "I": "inner", "O": "outer"}


def follow_the_page(folder, samples_of):
    """The validation accuracy, after saving `samples_of(letter, rpm)` in a folder per class."""
    for letter, label in CLASSES.items():
        (folder / "recordings" / label).mkdir(parents=True)
        for rpm in (800, 1000, 1200):
            lines = map(repr, samples_of(letter, rpm).tolist())
            (folder / f"recordings/{label}/{letter}_{rpm}_1.csv").write_text("\n".join(lines))
    commands = re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs/datasets.md").read_text(encoding="utf-8"), re.DOTALL
    )
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(
        ["sh", "-e", "-c", "".join(commands)], cwd=folder, env=os.environ | {"PATH": path}, check=True
    )

    with (folder / "study/config/datasets/mine.csv").open(encoding="utf-8-sig") as file:
        drafted = {(row["label"], row["rpm"]) for row in csv.DictReader(file)}
    assert drafted == {(label, rpm) for label in CLASSES.values() for rpm in ("800", "1000", "1200")}
    assert "spectrum_linear" in (folder / "study/results/report/index.html").read_text(encoding="utf-8")
    with (folder / "study/results/mine/summary.csv").open(encoding="utf-8-sig") as file:
        (row,) = (
            r for r in csv.DictReader(file) if (r["evaluation"], r["metric"]) == ("validation", "accuracy")
        )
    return float(row["mean"])


def test_with_a_tone_per_class(tmp_path):
    random = np.random.default_rng(0)

    def tone(letter, _):
        hertz = 1000 * (1 + list(CLASSES).index(letter))
        return np.sin(2 * np.pi * hertz * np.arange(60000) / 20000) + random.normal(0, 0.1, 60000)

    assert follow_the_page(tmp_path, tone) > 0.9


def test_with_uestc(tmp_path, shared):
    def recording(letter, rpm):
        return scipy.io.loadmat(shared / f"data/uestc/{letter}_{rpm}_1.mat")["Data"].ravel()

    assert follow_the_page(tmp_path, recording) > 0.5  # chance is 0.25
