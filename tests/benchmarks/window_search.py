"""The mean correlation of every window length from 1.5 to 2.5 revolutions, against a SciPy loop."""

from functools import partial

import numpy as np
from scipy.stats import pearsonr
from tests.benchmarks.harness import compare

from wicnn.signal.windows import cut, mean_correlations


def rows():
    for rate, rpm, seconds in (12000, 1730, 8), (51200, 900, 4):
        samples = np.random.default_rng(0).standard_normal(rate * seconds, np.float32)
        lengths = np.arange(round(90 * rate / rpm), round(150 * rate / rpm) + 1)
        yield compare(
            "window_search",
            "scipy",
            partial(mean_correlations, samples, lengths),
            partial(loop_over_lengths, samples, lengths),
            case=f"{seconds} s at {rate} Hz, {len(lengths)} lengths",
            check=partial(np.testing.assert_allclose, atol=1e-5),
        )


def loop_over_lengths(samples, lengths):
    means = []
    for length in lengths:
        blocks = len(samples) // length - 1
        peaks = length * np.arange(blocks) + samples[: blocks * length].reshape(blocks, length).argmax(axis=1)
        segments = cut(samples, peaks, length)
        means.append(pearsonr(segments[:1], segments[1:], axis=1).statistic.mean())
    return np.array(means)
