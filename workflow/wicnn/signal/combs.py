"""Fault signatures read off order spectra: combs of harmonics and sidebands, at the speed that fits best.

The spectra here are `OrderSpectra` of evidence, (n, views, bins): the natural logarithm of a line's height
over the lines and noise around it, so zero where there is nothing.
"""

import math

import numpy as np

from wicnn.signal.orders import (
    OVERSAMPLING,
    OrderSpectra,
    faded_spectra,
    order_spectra,
    prewhiten,
    read_orders,
)

# Slip smears a line by some tenths of a percent, so a finer order axis than this would only split it.
SEGMENT_REVOLUTIONS = 32
SHAFT_HARMONICS = 20
SMEAR = 0.002  # of a line's order, by the speed's wander
VIEWS = 4  # (plain, whitened) × (mean band, best band)


def evidence_spectra(windows: np.ndarray, revolutions: float, max_order: float) -> OrderSpectra:
    """Evidence (n, VIEWS, bins) for windows (n, length) that each span `revolutions` turns.

    Whitening finds impacts under loud tones, but flattens a fault whose impacts are so regular that they are
    tones themselves, so the plain signal is read too. The mean over the bands finds weak broadband impacts,
    and the best band those that ring one narrow resonance.
    """
    count, length = windows.shape
    span = (
        length
        if revolutions < 1.5 * SEGMENT_REVOLUTIONS
        else round(length * SEGMENT_REVOLUTIONS / revolutions)
    )
    starts = np.linspace(0, length - span, 1 + math.ceil(1.33 * (length - span) / span)).astype(int)
    segments = windows[:, starts[:, None] + np.arange(span)].reshape(-1, span)
    turns = revolutions * span / length
    plain = faded_spectra(segments)
    # The shaft's own harmonics would beat with each other, at every whole order.
    plain[:, : min(round(SHAFT_HARMONICS * turns), plain.shape[1] // 4)] = 0
    views = []
    for spectra in (plain, prewhiten(segments, limit=0.1)):
        ratio, step = order_spectra(spectra, turns, max_order)
        ratio = ratio.reshape(count, len(starts), *ratio.shape[1:]).mean(axis=1)
        views += [ratio.mean(axis=1), ratio.max(axis=1)]
    evidence = np.log(np.maximum(np.stack(views, axis=1), 0.1))
    return OrderSpectra(evidence - np.median(evidence, axis=-1, keepdims=True), step)


def best_comb(
    evidence: OrderSpectra, orders: np.ndarray, weights: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Stretch `orders` by up to ± `tolerance` until the evidence on them, times `weights`, is greatest.

    Returns each window's stretch (n,), and its evidence there (n, views, *orders.shape).
    """
    steps = math.ceil(tolerance * orders.max() / evidence.step)  # the highest line moves a bin at a time
    stretches = np.linspace(1 - tolerance, 1 + tolerance, 2 * steps + 1)
    # Nearest to the stated speed first, so that it wins a tie.
    stretches = stretches[np.argsort(np.abs(stretches - 1), kind="stable")]
    lines = read_orders(evidence, np.abs(np.multiply.outer(stretches, orders)))
    best = (lines.sum(axis=1) * weights).reshape(len(lines), len(stretches), -1).sum(axis=-1).argmax(axis=1)
    return stretches[best], lines[np.arange(len(lines)), :, best]


def without_shaft_comb(evidence: OrderSpectra, tolerance: float) -> OrderSpectra:
    """Lower every shaft harmonic by the mean height of the two beside it.

    A knock once per revolution raises all harmonics alike, and so goes. A fault line that falls on one
    of them (a 6203's lie within 2% of 3, 4 and 5) keeps what it has over its neighbours.
    """
    axis = np.arange(evidence.ratio.shape[-1]) * evidence.step
    harmonics = np.arange(1, max(3, int(axis[-1] / (1 + tolerance))) + 1)
    speed, heights = best_comb(evidence, harmonics, 1 / np.sqrt(harmonics), tolerance)
    beside = np.pad(heights, ((0, 0), (0, 0), (1, 1)), mode="reflect")
    expected = np.maximum(0, (beside[..., :-2] + beside[..., 2:]) / 2)
    nearest = np.clip(np.rint(axis / speed[:, None]), 1, len(harmonics))
    cells = (axis - nearest * speed[:, None]) / np.hypot(OVERSAMPLING * evidence.step, SMEAR * axis)
    shape = np.exp(-2 * cells**2)[:, None]  # a line's main lobe
    comb = np.log1p(shape * np.take_along_axis(np.expm1(expected), nearest.astype(int)[:, None] - 1, axis=-1))
    lowered = np.maximum(evidence.ratio - comb, np.minimum(evidence.ratio, 0))
    return OrderSpectra(lowered.astype(np.float32), evidence.step)
