"""Square spectrogram images."""

import numpy as np

from wicnn.pipeline.settings import SpectrogramSettings
from wicnn.recordings.bearings import FaultOrders
from wicnn.signal.spectrogram import spectrogram_images


def encode(
    windows: np.ndarray,
    sample_rate_hz: float,
    rpm: float | None,
    orders: FaultOrders | None,
    settings: SpectrogramSettings,
) -> np.ndarray:
    return spectrogram_images(windows, settings.size, settings.window, settings.hop)
