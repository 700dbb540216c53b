import numpy as np
import pytest
import scipy.signal

from wicnn.errors import InputError
from wicnn.signal.spectrogram import (
    envelope_images,
    log_kurtosis,
    log_spectrum,
    spectrogram,
    spectrogram_images,
)

NOISE = np.random.default_rng(0).standard_normal((50, 6000))  # more than one block


@pytest.mark.parametrize(("window", "hop"), [(1024, 256), (63, 10)])
def test_spectrogram_equals_scipy(window, hop):
    *_, expected = scipy.signal.spectrogram(NOISE, 1, "hann", window, window - hop, detrend=False)
    np.testing.assert_allclose(spectrogram(NOISE, window, hop), expected, rtol=1e-8)


@pytest.mark.parametrize("length", [6000, 500])
def test_log_spectrum_equals_welch_of_the_standardised_window(length):
    signals, window = NOISE[:, :length], min(length, 1024)
    standard = (signals - signals.mean(axis=1, keepdims=True)) / signals.std(axis=1, keepdims=True)
    _, expected = scipy.signal.welch(standard, 1, "hann", window, window - 256, detrend=False)
    np.testing.assert_allclose(np.exp(log_spectrum(40 * signals + 7)), expected, rtol=1e-3, atol=1e-5)


def test_a_chirp_runs_along_the_diagonal():
    time = np.arange(40_000)
    image = spectrogram_images(scipy.signal.chirp(time, 0, time[-1], 0.5)[None], 32)[0]
    assert np.abs(image.argmax(axis=0) - np.arange(32)).max() <= 1


def test_images_are_standardised_and_ignore_amplitude():
    images = spectrogram_images(NOISE, 40)
    assert (images.shape, images.dtype) == ((50, 40, 40), np.float16)
    np.testing.assert_allclose(images.astype(float).mean(axis=(1, 2)), 0, atol=1e-3)
    np.testing.assert_allclose(images.astype(float).std(axis=(1, 2)), 1, atol=1e-3)
    np.testing.assert_allclose(spectrogram_images(NOISE * 1e-8, 40), images, atol=1e-2)


def test_the_envelope_shows_the_rate_at_which_noise_is_modulated():
    modulation = 1 + np.cos(2 * np.pi * np.arange(6000) * 20 / (128 * 8))  # bin 20 of the envelope's STFT
    images = envelope_images(NOISE * modulation, 65, window=128, hop=32, decimation=8)
    assert images.shape == (50, 65, 32)
    assert set(images.mean(axis=2).argmax(axis=1)) == {20}


def test_kurtosis_has_its_analytic_values_for_noise_a_tone_and_bursts():
    noise, time = NOISE.ravel(), np.arange(NOISE.size)
    tone, bursts = noise + 100 * np.sin(2 * np.pi * time * 9 / 64), noise * (time % 30_000 < 7500)
    found = np.exp(log_kurtosis(np.stack([noise, tone, bursts]), 32))
    np.testing.assert_allclose(found[0, :-1], 2, rtol=0.05)  # the Nyquist bin is real, and so has 3
    assert found[1, 8] == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(found[2, :-1], 2 / 0.25, rtol=0.1)


def test_silence_is_finite():
    silence = np.zeros((1, 2048))
    assert not spectrogram_images(silence, 8).any()
    assert not envelope_images(silence, 8, 64, 16, 4).any()
    assert np.isfinite(log_spectrum(silence)).all()
    assert np.isfinite(log_kurtosis(silence, 32)).all()


def test_short_segments_are_refused():
    with pytest.raises(InputError, match="500 samples are shorter than the STFT window of 1024"):
        spectrogram_images(NOISE[:, :500], 32)
    with pytest.raises(InputError, match="6000 samples are shorter than the STFT window of 512 × 16"):
        envelope_images(NOISE, 32, 512, 64, 16)
