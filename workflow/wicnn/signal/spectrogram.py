"""Short-time power spectra, as images for VGG16, and their mean and kurtosis over time."""

from collections.abc import Iterator

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from wicnn.errors import InputError
from wicnn.signal.area import area_average
from wicnn.signal.filters import standardise

# 60 dB under the mean level. Below it lie only filters' stop bands, which identify the recorder.
POWER_FLOOR = 1e-6
BLOCK_SAMPLES = 2**18  # transformed at once, to bound memory
ENVELOPE_FRAMES = 32  # the fewest that VGG16 can pool: lines need resolution in frequency, not in time


def spectrogram(windows: np.ndarray, window: int = 1024, hop: int = 256) -> np.ndarray:
    """Signals (..., length) → one-sided power density at unit sample rate (..., window // 2 + 1, frames).

    Frames are Hann-tapered, and neither padded nor detrended.
    """
    if windows.shape[-1] < window:
        raise InputError(
            f"Segments of {windows.shape[-1]} samples are shorter than the STFT window of {window}. "
            "Use longer segments or a shorter STFT window."
        )
    taper = np.hanning(window + 1)[:-1].astype(np.result_type(windows, np.float32))
    spectra = scipy.fft.rfft(sliding_window_view(windows, window, axis=-1)[..., ::hop, :] * taper)
    power = (spectra.real**2 + spectra.imag**2) / (taper @ taper)
    power[..., 1 : (window + 1) // 2] *= 2  # the negative frequencies' share
    return power.swapaxes(-1, -2)


def spectrogram_images(windows: np.ndarray, size: int, window: int = 1024, hop: int = 256) -> np.ndarray:
    """Signals (n, length) → standardised log-power images, float16 (n, size, size), frequency by time."""
    images = np.empty((len(windows), size, size), np.float16)
    for rows, block in _blocks(windows):
        power = _resized(spectrogram(block, window, hop), size, size)
        images[rows] = _standardised(np.log(power + POWER_FLOOR))
    return images


def envelope_images(windows: np.ndarray, size: int, window: int, hop: int, decimation: int) -> np.ndarray:
    """Signals (n, length) → spectrograms of their squared envelopes, float16 (n, size, 32).

    Faults that ring the same resonance differ only in their rate of impacts, which a plain spectrogram
    blurs in time and in frequency, and which this one shows as lines. `window` and `hop` count samples of
    the envelope, whose rate is the signal's over `decimation`.
    """
    length = windows.shape[1] // decimation
    if length < window:
        raise InputError(
            f"Segments of {windows.shape[1]} samples are shorter than the STFT window of {window} × "
            f"{decimation}. Use longer segments, a shorter STFT window or less decimation."
        )
    images = np.empty((len(windows), size, ENVELOPE_FRAMES), np.float16)
    for rows, block in _blocks(windows):
        squares = np.diff(block, append=block[:, -1:]) ** 2  # the difference quiets the shaft's tones
        envelopes = scipy.fft.irfft(scipy.fft.rfft(squares), length)  # keeps the lowest frequencies
        power = _resized(spectrogram(_standardised(envelopes), window, hop), size, ENVELOPE_FRAMES)
        # A floor at the median hides the noise's dips, which a logarithm would show as clearly as the lines.
        images[rows] = _standardised(np.log(power + np.median(power, (1, 2), keepdims=True) + POWER_FLOOR))
    return images


def log_spectrum(windows: np.ndarray, window: int = 1024, hop: int = 256) -> np.ndarray:
    """Signals (n, length) → the log of Welch's power spectrum, float32 (n, window // 2 + 1).

    A signal shorter than `window` is one frame, and has length // 2 + 1 bins.
    """
    window = min(window, windows.shape[1])
    spectra = np.empty((len(windows), window // 2 + 1), np.float32)
    for rows, block in _blocks(windows):
        spectra[rows] = np.log(spectrogram(block, window, hop).mean(axis=2) + POWER_FLOOR)
    return spectra


def log_kurtosis(windows: np.ndarray, bins: int) -> np.ndarray:
    """Signals (n, length) → each band's log(mean power² / (mean power)²), float32 (n, bins).

    This is the spectral kurtosis, scaled to 0 for a tone and ln 2 for Gaussian noise.
    """
    window = 2 * bins
    padded = np.pad(standardise(windows), ((0, 0), (0, max(0, window - windows.shape[1]))))
    kurtosis = np.empty((len(windows), bins), np.float32)
    for rows, block in _blocks(padded):
        power = spectrogram(block, window, max(1, window // 4))[:, 1:] + 10 * POWER_FLOOR
        kurtosis[rows] = np.log((power**2).mean(axis=2) / power.mean(axis=2) ** 2)
    return kurtosis


def _blocks(windows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """A few rows at a time, each standardised, as amplitude gives classes away."""
    count = max(1, BLOCK_SAMPLES // windows.shape[1])
    for start in range(0, len(windows), count):
        rows = slice(start, start + count)
        yield rows, _standardised(windows[rows])


def _resized(power: np.ndarray, bins: int, frames: int) -> np.ndarray:
    return area_average(area_average(power, bins, axis=1), frames, axis=2)


def _standardised(examples: np.ndarray) -> np.ndarray:
    return standardise(examples.reshape(len(examples), -1)).reshape(examples.shape)
