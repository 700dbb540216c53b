"""The inputs of `order_net` and `envelope_rule`. Nothing is fitted, and each window stands alone."""

import math

import numpy as np

from wicnn.errors import InputError
from wicnn.models.order_settings import OrdersSettings
from wicnn.recordings.bearings import FaultOrders
from wicnn.signal.area import area_average
from wicnn.signal.combs import VIEWS, best_comb, evidence_spectra, without_shaft_comb
from wicnn.signal.orders import STOP_BAND, OrderSpectra, faded_spectra, local_floor

HARMONICS = np.arange(1, 5)
SIDEBANDS = np.arange(-1, 2)
MODULATED = np.array([0.3, 1, 0.3])  # how far each sideband counts in the search for the speed
STEADY = np.array([0, 1.0, 0])
LEAST_ORDERS = 16  # fewer would give the floor too little to go by
SAMPLES_AT_ONCE = 2**17  # keeps the envelopes of all bands within a few tens of MB


def encode(
    windows: np.ndarray,
    sample_rate_hz: float,
    rpm: float,
    orders: FaultOrders | None,
    settings: OrdersSettings,
) -> dict[str, np.ndarray]:
    """Float32 features of windows (n, length). Their shapes depend on `settings` alone.

    - `lines` (n, 3, 2 × views, harmonics, sidebands): evidence for an inner, an outer and a ball fault, in
      each view and then in each without the shaft's harmonics. It is zero if the bearing is unknown.
    - `modulation` (n, 2, views, harmonics): evidence at the cage's and the shaft's orders.
    - `spectrum` (n, bins): log power up to the Nyquist frequency, for a known machine only.
    """
    revolutions = windows.shape[1] / sample_rate_hz * rpm / 60
    if orders is None and not settings.known_machine:
        raise InputError(
            "The bearing is unknown, and only its fault orders carry over to a new machine. "
            "Name the bearing or give its geometry, or set known_machine: true in the encoder."
        )
    parts = np.array_split(windows, min(len(windows), math.ceil(windows.size / SAMPLES_AT_ONCE)))
    features = [_encode(part, revolutions, orders, settings) for part in parts]
    return {name: np.concatenate([part[name] for part in features], dtype=np.float32) for name in features[0]}


def _encode(
    windows: np.ndarray, revolutions: float, orders: FaultOrders | None, settings: OrdersSettings
) -> dict[str, np.ndarray]:
    tolerance = settings.speed_tolerance
    highest = max(LEAST_ORDERS, HARMONICS[-1] * max(orders) + SIDEBANDS[-1] if orders else 0)
    evidence = evidence_spectra(windows, revolutions, (highest + 1) * (1 + tolerance))
    shaft = best_comb(evidence, HARMONICS, np.ones(1), tolerance)[1]
    if orders is None:
        lines = np.zeros((len(windows), 3, 2 * VIEWS, len(HARMONICS), len(SIDEBANDS)))
        cage = np.zeros_like(shaft)
    else:
        both = np.concatenate([evidence.ratio, without_shaft_comb(evidence, tolerance).ratio], axis=1)
        lines = _fault_lines(OrderSpectra(both, evidence.step), orders, tolerance)
        cage = best_comb(evidence, orders.cage * HARMONICS, np.ones(1), tolerance)[1]
    features = {"lines": lines, "modulation": np.stack([cage, shaft], axis=1)}
    if settings.known_machine:
        features["spectrum"] = _log_spectrum(windows, settings.spectrum_bins)
    return features


def _fault_lines(evidence: OrderSpectra, orders: FaultOrders, tolerance: float) -> np.ndarray:
    # An inner defect passes the load zone once per turn of the shaft, and a ball once per turn of the cage.
    combs = ((orders.inner, 1, MODULATED), (orders.outer, 1, STEADY), (orders.ball, orders.cage, MODULATED))
    lines = [
        best_comb(evidence, order * HARMONICS[:, None] + spacing * SIDEBANDS, weights, tolerance)[1]
        for order, spacing, weights in combs
    ]
    return np.stack(lines, axis=1)


def _log_spectrum(windows: np.ndarray, bins: int) -> np.ndarray:
    """The mean logarithm of the power in `bins` equal bands: it follows resonances, and mutes tones."""
    spectra = faded_spectra(windows, 2 * bins)[:, 1:]
    power = np.abs(spectra) ** 2 / windows.shape[1]
    # With the floor added, the chance dips of single bins no longer swamp the logarithm.
    floor = local_floor(power, 32 * power.shape[1] * 2 // windows.shape[1]) + 100 * STOP_BAND
    return area_average(np.log(power + floor), bins)
