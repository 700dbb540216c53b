"""Resampling, band limits and scaling. scipy.signal is slow to import, so only work that needs it does."""

from fractions import Fraction

import numpy as np

CHUNK = 1 << 20
STOP_BAND_DB = 120  # below spectral leakage, so that no method can read what was removed
TRANSITION = 0.06  # of the band's upper edge


def standardise(samples: np.ndarray) -> np.ndarray:
    """Zero mean and unit variance along the last axis, as float32. A constant becomes zeros."""
    centred = np.empty(samples.shape, np.float32)
    np.subtract(
        samples, samples.mean(axis=-1, keepdims=True, dtype=np.float64), out=centred, casting="unsafe"
    )
    power = np.einsum("...i,...i->...", centred, centred, dtype=np.float64)[..., None] / samples.shape[-1]
    centred /= np.where(power > 0, np.sqrt(power), 1).astype(np.float32)
    return centred


def resample(samples: np.ndarray, rate_hz: float, new_rate_hz: float) -> np.ndarray:
    ratio = Fraction(new_rate_hz / rate_hz).limit_denominator(2000)
    if ratio == 1:
        return samples
    from scipy.signal import resample_poly

    return resample_poly(samples, ratio.numerator, ratio.denominator, padtype="reflect")


def band_pass(samples: np.ndarray, rate_hz: float, low_hz: float, high_hz: float) -> np.ndarray:
    """A zero-phase filter that leaves nothing above `high_hz`. With `low_hz` at 0 it is a low-pass."""
    from scipy.signal import firwin, kaiserord, oaconvolve

    width = TRANSITION * high_hz
    n_taps, beta = kaiserord(STOP_BAND_DB, 2 * width / rate_hz)
    edges = [low_hz, high_hz - width / 2] if low_hz else [high_hz - width / 2]
    taps = firwin(n_taps | 1, edges, window=("kaiser", beta), pass_zero=not low_hz, fs=rate_hz)
    padded = np.pad(samples, len(taps) // 2, mode="reflect")
    output = np.empty(len(samples), np.float32)
    for start in range(0, len(samples), CHUNK):
        output[start : start + CHUNK] = oaconvolve(
            padded[start : start + CHUNK + len(taps) - 1], taps, "valid"
        )
    return output


def envelope(samples: np.ndarray) -> np.ndarray:
    from scipy.fft import next_fast_len
    from scipy.signal import hilbert

    return np.abs(hilbert(samples, next_fast_len(len(samples)))[: len(samples)])
