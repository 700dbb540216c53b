import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import pearsonr

from wicnn.signal.windows import mean_correlations, window_starts


def brute_force(samples, length):
    blocks = range(0, (len(samples) // length - 1) * length, length)
    first, *others = (samples[(s := b + samples[b : b + length].argmax()) : s + length] for b in blocks)
    return np.mean([pearsonr(first, other).statistic for other in others])


@pytest.mark.parametrize("seed", range(4))
def test_search_equals_brute_force(seed):
    samples = np.random.default_rng(seed).standard_normal(700) * 3 - 20 * seed
    samples = (
        np.round(samples) if seed % 2 else samples.astype(np.float32).astype(float)
    )  # ties between peaks
    lengths = np.arange(30, 51)
    np.testing.assert_allclose(
        mean_correlations(samples, lengths), [brute_force(samples, n) for n in lengths]
    )


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, 400), st.integers(2, 60), st.integers(1, 30), st.integers(1, 30), st.booleans())
def test_windows_stay_inside_and_evaluation_windows_never_overlap(size, length, reach, count, overlap):
    samples = np.random.default_rng(size).standard_normal(size)
    starts = window_starts(samples, length, reach, count, overlap)
    assert (len(starts) > 0) == (size >= length + reach - 1)
    assert len(starts) <= count
    assert ((starts >= 0) & (starts + length <= size)).all()
    assert (np.diff(starts) >= (1 if overlap else length)).all()


@pytest.mark.parametrize("overlap", [False, True])
def test_windows_start_at_peaks(overlap):
    samples = np.zeros(1000)
    samples[7::50] = 1
    starts = window_starts(samples, 80, 50, 6, overlap)
    assert len(starts) == 6
    assert (starts % 50 == 7).all()
