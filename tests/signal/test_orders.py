import numpy as np
import pytest
from scipy import signal

from wicnn.signal.filters import standardise
from wicnn.signal.orders import (
    OrderSpectra,
    band_envelope,
    faded_spectra,
    local_floor,
    order_spectra,
    prewhiten,
    read_orders,
)


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def test_band_envelope_is_the_magnitude_of_the_analytic_signal():
    spectrum = np.fft.rfft(noise(1, 1024))
    spectrum[:, :128] = spectrum[:, 257:] = 0
    envelope = band_envelope(spectrum, (0.25, 0.5), cycles=127)
    assert envelope.shape == (1, 256)
    expected = np.abs(signal.hilbert(np.fft.irfft(spectrum)))[:, ::4]
    np.testing.assert_allclose(envelope / 512, expected, atol=1e-5)


def test_floor_follows_the_noise_and_ignores_lines():
    level = np.linspace(1, 5, 4000)
    power = np.random.default_rng(0).exponential(level, (200, 4000))
    power[:, ::100] = 1e6
    np.testing.assert_allclose(local_floor(power, 200).mean(axis=0)[100:-100], level[100:-100], rtol=0.06)


def test_the_ratio_of_noise_is_exponential():
    ratio = order_spectra(prewhiten(noise(10, 12000)), 30, 20).ratio
    assert ratio.mean() == pytest.approx(1, abs=0.05)
    assert (ratio > 4).mean() == pytest.approx(np.exp(-4), rel=0.15)


@pytest.mark.parametrize(("length", "revolutions"), [(12000, 30), (51200, 15), (4099, 11.3)])
def test_a_modulation_shows_at_its_order(length, revolutions):
    turns = np.arange(length) / length * revolutions
    windows = noise(3, length) * (1 + 0.5 * np.cos(2 * np.pi * 3.58 * turns))
    spectra = order_spectra(prewhiten(windows), revolutions, 12)
    assert spectra.ratio.mean(axis=(0, 1)).argmax() * spectra.step == pytest.approx(3.58, abs=spectra.step)


def test_whitening_removes_the_beat_of_two_tones():
    time = np.arange(12000) / 12000
    windows = noise(4, 12000) + np.sin(2 * np.pi * 3000 * time) + np.sin(2 * np.pi * 3120 * time)
    plain, whitened = (
        read_orders(order_spectra(spectra, 30, 12), np.array(4.0))[:, 0].mean()
        for spectra in (faded_spectra(windows), prewhiten(windows))
    )
    assert plain > 100
    assert whitened < 4


def test_orders_off_the_axis_read_as_the_floor():
    spectra = OrderSpectra(np.array([[[5.0, 6, 7]]]), step=0.5)
    assert read_orders(spectra, np.array([0.1, 0.9, 2, -1])).tolist() == [[[5, 7, 1, 1]]]


def test_a_constant_window_stays_finite():
    windows = np.full((1, 4096), 3.0, np.float32)
    assert not standardise(windows).any()
    assert not order_spectra(prewhiten(windows), 10, 12).ratio.any()
