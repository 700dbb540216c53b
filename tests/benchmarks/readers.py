"""`wicnn inspect` on each format, start-up included, for a recording and one ten times as long."""

import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pyarrow
import scipy.io
import soundfile
from nptdms import ChannelObject, TdmsWriter
from pyarrow import csv, parquet
from tests.benchmarks.harness import time_command

RATE_HZ = 51200
WICNN = [sys.executable, "-c", "import sys; from wicnn.cli.main import main; sys.exit(main())"]


def table(samples):
    return pyarrow.table({"time (s)": np.arange(len(samples)) / RATE_HZ, "acc": samples})


def write_hdf5(path, samples):
    with h5py.File(path, "w") as file:
        file["acc"] = samples


def write_tdms(path, samples):
    with TdmsWriter(path) as writer:
        for start in range(0, len(samples), RATE_HZ):
            writer.write_segment([ChannelObject("rig", "acc", samples[start : start + RATE_HZ])])


WRITERS = {
    "wav": lambda path, samples: soundfile.write(path, samples, RATE_HZ, subtype="PCM_24"),
    "flac": lambda path, samples: soundfile.write(path, samples, RATE_HZ, subtype="PCM_24"),
    "npy": np.save,
    "mat": lambda path, samples: scipy.io.savemat(path, {"acc": samples}),
    "h5": write_hdf5,
    "tdms": write_tdms,
    "parquet": lambda path, samples: parquet.write_table(table(samples), path),
    "csv": lambda path, samples: csv.write_csv(table(samples), path),
}


def rows(lengths_s=(36, 360), suffixes=tuple(WRITERS)):
    for seconds in lengths_s:
        samples = np.random.default_rng(0).normal(0, 0.1, seconds * RATE_HZ).round(6)
        for suffix in suffixes:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"recording.{suffix}")
                WRITERS[suffix](path, samples)
                case = f"{suffix}, {seconds} s at 51.2 kHz"
                yield time_command("read", [*WICNN, "inspect", path], case=case, n_samples=len(samples))
