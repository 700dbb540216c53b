import numpy as np
import pytest

from wicnn.signal.combs import best_comb, evidence_spectra, without_shaft_comb
from wicnn.signal.orders import OrderSpectra, read_orders

STEP = 1 / 64
HARMONICS = np.arange(1, 5)


def with_lines(*combs):
    """Evidence with lines of the given (orders, height)."""
    evidence = np.zeros(1400)
    for orders, height in combs:
        bins_away = np.abs(np.arange(1400) - np.reshape(orders, (-1, 1)) / STEP).min(axis=0)
        evidence = np.maximum(evidence, height - bins_away**2 / 2)  # a Gaussian lobe, in logarithms
    return OrderSpectra(evidence[None, None], STEP)


@pytest.mark.parametrize("speed", [0.955, 1, 1.03])
def test_the_search_finds_the_true_speed(speed):
    found, lines = best_comb(with_lines((3.58 * speed * HARMONICS, 2)), 3.58 * HARMONICS, np.ones(1), 0.06)
    assert found[0] == pytest.approx(speed, abs=0.001)
    np.testing.assert_allclose(lines, [[[2, 2, 2, 2]]], atol=0.3)


def test_the_search_stays_within_its_tolerance():
    found, lines = best_comb(with_lines((3.58 * 1.04 * HARMONICS, 2)), 3.58 * HARMONICS, np.ones(1), 0.02)
    assert found[0] == 1
    assert not lines.any()


def test_a_knock_goes_but_a_fault_on_a_shaft_harmonic_keeps_its_excess():
    shaft = 1.02 * np.arange(1, 22)
    cleared = without_shaft_comb(with_lines((shaft, 3), (shaft[[2, 5]], 5), (np.array(4.5), 2)), 0.06)
    heights = read_orders(cleared, np.array([*shaft[[2, 5, 9, 14]], 4.5]))[0, 0]
    np.testing.assert_allclose(heights, [2, 2, 0, 0, 2], atol=0.3)


def test_a_long_window_is_averaged_on_the_same_axis():
    windows = np.random.default_rng(0).standard_normal((2, 48000)).astype(np.float32)
    short, long = evidence_spectra(windows[:, :12000], 32, 16), evidence_spectra(windows, 128, 16)
    assert long.step == short.step
    assert long.ratio.std() < 0.7 * short.ratio.std()
