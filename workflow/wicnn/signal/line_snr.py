"""How far the strongest family of fault lines stands out of a signal's envelope spectrum.

This is the fitness of the enhancers. It takes the best of all candidate faults, so it needs no label.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

HARMONICS = np.arange(1, 4)
SLIP = np.linspace(0.98, 1.02, 21)  # true lines lie within about 2% of the kinematic ones
FLOOR_REACH = 24  # bins on each side of a line
UNKNOWN_BEARING = tuple(np.geomspace(2.0, 12.0, 46))  # 4% apart, so that with slip no order is missed
POINTS_PER_REVOLUTION = 96  # resolves the third harmonic of order 12


class Lines(NamedTuple):
    """Bins of the envelope spectrum, for each recording."""

    peaks: np.ndarray  # (recordings, candidates, slips, harmonics)
    floors: np.ndarray  # (recordings, candidates, harmonics, neighbours)


def envelope_block(samples_per_revolution: float) -> int:
    """Samples to average into one point of the envelope."""
    return max(1, int(samples_per_revolution / POINTS_PER_REVOLUTION))


def fault_lines(revolutions: Sequence[float], candidates: Sequence[Sequence[float]], n_points: int) -> Lines:
    """For envelopes of `n_points` that span `revolutions`, with candidate orders for each recording."""
    centres = np.multiply.outer(np.asarray(revolutions)[:, None] * np.asarray(candidates), HARMONICS)
    peaks = centres[:, :, None, :] * SLIP[:, None]
    floors = centres[..., None] + np.arange(-FLOOR_REACH, FLOOR_REACH + 1)
    return Lines(*(np.clip(np.rint(bins), 1, n_points // 2).astype(np.int32) for bins in (peaks, floors)))


def power_envelope(signals: np.ndarray, block: int) -> np.ndarray:
    """The energy in each `block` samples along the first axis, which is a multiple of it."""
    return np.square(signals - signals.mean(axis=0)).reshape(-1, block, *signals.shape[1:]).sum(axis=1)


@jax.jit
def line_snr_db(envelopes: Array, lines: Lines) -> Array:
    """(points, recordings, systems) → (systems,), as the mean over the recordings."""
    spectrum = jnp.fft.rfft(jnp.moveaxis(envelopes, 0, -1))
    power = jnp.swapaxes(jnp.square(spectrum.real) + jnp.square(spectrum.imag), 1, 2)

    def strongest(power: Array, peaks: np.ndarray, floors: np.ndarray) -> Array:
        # The geometric mean is a floor that the lines themselves barely raise.
        floor = jnp.exp(jnp.log(power[floors]).mean(axis=-2))
        return (power[peaks] / floor[:, None]).mean(axis=-2).max(axis=(0, 1))

    return 10 * jnp.log10(jax.vmap(strongest)(power, lines.peaks, lines.floors)).mean(axis=0)
