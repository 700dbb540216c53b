"""The control for stochastic resonance: a linear band-pass filter, tuned for the same fitness."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import jax
import numpy as np

from wicnn.pipeline.enhancers.excerpts import excerpts
from wicnn.pipeline.settings import BandPassSettings
from wicnn.pipeline.trace import Trace
from wicnn.signal.filters import band_pass
from wicnn.signal.line_snr import line_snr_db

EDGES = np.linspace(0, 0.5, 9)  # of the sample rate


def fit(traces: Sequence[Trace], settings: BandPassSettings) -> dict[str, Any]:
    signals, lines, block = excerpts(traces)
    rate = traces[0].sample_rate_hz
    bands = list(combinations((EDGES * rate).tolist(), 2))
    filtered = np.array(
        [[band_pass(signal, rate, *band) for signal in signals[..., 0].T] for band in bands]
    ).T
    measure = jax.jit(line_snr_db, static_argnames="block")
    before, *after = np.mean(
        measure(np.concatenate([signals, filtered], axis=-1), lines, block), axis=0
    ).tolist()
    low, high = bands[int(np.argmax(after))]
    return {
        "parameters": {"low_hz": low, "high_hz": high},
        "measures": {"snr_in_db": before, "snr_out_db": max(after), "snr_gain_db": max(after) - before},
    }


def apply(trace: Trace, settings: BandPassSettings, fitted: dict[str, Any]) -> Trace:
    return replace(trace, samples=band_pass(trace.samples, trace.sample_rate_hz, **fitted["parameters"]))
