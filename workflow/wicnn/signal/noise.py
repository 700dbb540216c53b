"""White noise at a stated signal-to-noise ratio."""

import numpy as np


def add_noise(samples: np.ndarray, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    """The ratio is to the variance of `samples`, over the whole band."""
    noisy = rng.standard_normal(len(samples), np.float32)
    noisy *= float(samples.std()) * 10 ** (-snr_db / 20)
    noisy += samples
    return noisy
