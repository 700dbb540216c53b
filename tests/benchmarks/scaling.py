"""The workflow up to spectrum_linear's summary, over tenfold steps in length and in the number of files.

`peak_mb` is that of the largest job. Planning is timed twice, since only the first time reads the files.
"""

import tempfile
from pathlib import Path

import numpy as np
import soundfile
import yaml
from tests.benchmarks.harness import time_command
from tests.benchmarks.readers import RATE_HZ, WICNN

# The seconds of each recording. One long one has a short one beside it, as the second class.
CASES = {
    "a 6-minute recording": [360, 10],
    "a one-hour recording": [3600, 10],
    "200 files of 2 s": [2] * 200,
    "2,000 files of 2 s": [2] * 2000,
}
STUDY = {
    "seeds": 1,
    "datasets": {"mine": {"pattern": "../data/{label}/*.wav"}},
    "experiments": {"mine": {"dataset": "mine", "methods": ["spectrum_linear"]}},
}


def write_study(folder, lengths_s):
    random = np.random.default_rng(0)
    for number, seconds in enumerate(lengths_s):
        path = folder / f"data/{'ab'[number % 2]}/{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, random.integers(-9999, 9999, seconds * RATE_HZ, np.int16), RATE_HZ)
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(yaml.safe_dump(STUDY))


def rows(cases=tuple(CASES)):
    run = [*WICNN, "run", "results/mine/summary.csv", "--cores", "1", "--quiet", "all"]
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            write_study(Path(folder), CASES[case])
            yield time_command("first_plan", [*run, "--dry-run"], case=case, cwd=folder)
            yield time_command("later_plan", [*run, "--dry-run"], case=case, cwd=folder)
            yield time_command("workflow", run, case=case, cwd=folder)
