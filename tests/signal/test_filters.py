import numpy as np
import pytest

from wicnn.signal import filters
from wicnn.signal.line_snr import fault_lines, line_snr_db, power_envelope
from wicnn.signal.noise import add_noise


def tone(hertz, rate, seconds=1):
    return np.sin(2 * np.pi * hertz * np.arange(rate * seconds) / rate)


def test_resampling_keeps_the_band_and_does_not_alias():
    resampled = filters.resample(tone(1000, 48000) + tone(9000, 48000), 48000, 12000)
    np.testing.assert_allclose(resampled[50:-50], tone(1000, 12000)[50:-50], atol=5e-3)


def test_band_pass_keeps_the_phase_across_chunks(monkeypatch):
    monkeypatch.setattr(filters, "CHUNK", 5000)
    mixed = tone(200, 12000) + tone(3000, 12000) + tone(5200, 12000)
    filtered = filters.band_pass(mixed, 12000, 1000, 5200)
    np.testing.assert_allclose(filtered[300:-300], tone(3000, 12000)[300:-300], atol=1e-5)


def test_standardising_survives_an_offset_and_a_constant():
    rows = filters.standardise(np.stack([1e6 + 1e-3 * tone(50, 1000), np.full(1000, 3.0)]))
    np.testing.assert_allclose(rows, [np.sqrt(2) * tone(50, 1000), np.zeros(1000)], atol=1e-4)


def test_noise_has_the_stated_ratio():
    clean = 5 * tone(50, 100_000).astype(np.float32)
    noise = add_noise(clean, -6, np.random.default_rng(0)) - clean
    assert 10 * np.log10(clean.var() / noise.var()) == pytest.approx(-6, abs=0.05)


def test_line_snr_sees_modulation_only_at_a_candidate_order():
    carrier = np.random.default_rng(0).standard_normal(16384)
    turns = np.linspace(0, 40, len(carrier), endpoint=False)
    signals = np.stack([carrier * (1 + np.cos(2 * np.pi * order * turns)) for order in (3.58, 4.4)], axis=-1)
    at_fault, elsewhere = line_snr_db(
        power_envelope(signals[:, None], 4), fault_lines([40], [[3.58, 5.42]], 4096)
    )
    assert at_fault > elsewhere + 15
