"""Short-time power spectra, as images for VGG16 and averaged for the linear baseline."""

from collections.abc import Iterator

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from wicnn.errors import InputError
from wicnn.signal.area import area_average

# 60 dB under the mean level. Below it lie only filters' stop bands, which identify the recorder.
POWER_FLOOR = 1e-6
BLOCK_SAMPLES = 2**18  # transformed at once, to bound memory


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
    for rows, power in _spectrograms(windows, window, hop):
        levels = np.log(area_average(area_average(power, size, axis=1), size, axis=2) + POWER_FLOOR)
        images[rows] = _standardised(levels.reshape(len(levels), -1)).reshape(levels.shape)
    return images


def log_spectrum(windows: np.ndarray, window: int = 1024, hop: int = 256) -> np.ndarray:
    """Signals (n, length) → the log of Welch's power spectrum, float32 (n, window // 2 + 1).

    A signal shorter than `window` is one frame, and has length // 2 + 1 bins.
    """
    window = min(window, windows.shape[1])
    spectra = np.empty((len(windows), window // 2 + 1), np.float32)
    for rows, power in _spectrograms(windows, window, hop):
        spectra[rows] = np.log(power.mean(axis=2) + POWER_FLOOR)
    return spectra


def _spectrograms(windows: np.ndarray, window: int, hop: int) -> Iterator[tuple[slice, np.ndarray]]:
    """Blocks of rows with their spectrograms. Each row is standardised, as amplitude gives classes away."""
    block = max(1, BLOCK_SAMPLES // windows.shape[1])
    for start in range(0, len(windows), block):
        rows = slice(start, start + block)
        yield rows, spectrogram(_standardised(windows[rows]), window, hop)


def _standardised(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=1, keepdims=True, dtype=float)
    spread = centred.std(axis=1, keepdims=True)
    return (centred / np.where(spread > 0, spread, 1)).astype(np.float32)
