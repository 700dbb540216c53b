"""The Gramian angular summation field (WI-CNN, Eq. 6–10), kept as its two factors.

With x the window scaled to [0, 1] and φ = arccos x, the field cos(φᵢ + φⱼ) is x xᵀ − s sᵀ, where
s = √(1 − x²). Area averaging acts on each vector, so 2 × size numbers hold the resized image exactly.
"""

import numpy as np

from wicnn.signal.area import area_average


def gramian_factors(windows: np.ndarray, size: int) -> np.ndarray:
    """Windows (n, length) → x and s, float32 (n, 2, size). A constant window counts as all zeros."""
    windows = np.asarray(windows, float)
    low = windows.min(axis=-1, keepdims=True)
    span = windows.max(axis=-1, keepdims=True) - low
    cosine = (windows - low) / np.where(span > 0, span, 1)
    sine = np.sqrt(1 - cosine**2)
    return np.stack([area_average(cosine, size), area_average(sine, size)], axis=-2).astype(np.float32)


def gramian_image(factors: np.ndarray) -> np.ndarray:
    """Factors (..., 2, size) → the field (..., size, size)."""
    outer = factors[..., :, None] * factors[..., None, :]
    return outer[..., 0, :, :] - outer[..., 1, :, :]
