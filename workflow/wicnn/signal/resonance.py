"""The underdamped bistable system of the WI-CNN paper (Eq. 1–3).

x'' = a·x − b·x³ − γ·x' + y(t) + sqrt(2D)·ξ(t)
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

CHUNK = 1 << 15  # one compiled shape, and bounded memory, for recordings of any length


class System(NamedTuple):
    """Arrays of parameters describe many systems, which are integrated side by side."""

    a: ArrayLike
    b: ArrayLike
    damping: ArrayLike


def at_rest(system: System) -> tuple[Array, Array]:
    """Position and velocity at the bottom of the right-hand well."""
    position = jnp.sqrt(jnp.asarray(system.a) / system.b)
    return position, jnp.zeros_like(position)


def thermal_force(key: Array, shape: tuple[int, ...], intensity: ArrayLike, step: float) -> Array:
    """The force that adds Euler–Maruyama's sqrt(2·D·h)·ξ to the velocity in one step."""
    return jnp.sqrt(2 * jnp.asarray(intensity) / step) * jax.random.normal(key, shape)


@jax.jit
def integrate(
    system: System, force: Array, step: float, state: tuple[Array, Array]
) -> tuple[tuple[Array, Array], Array]:
    """The last state, and the position after each of the (time, …) forces."""
    # The step is folded into the coefficients: fewer operations on the serial path.
    linear, cubic, kept = (step * step * system.a, step * step * system.b, 1 - step * system.damping)

    def advance(state: tuple[Array, Array], push: Array) -> tuple[tuple[Array, Array], Array]:
        position, stride = state
        # Velocity first, then position: the explicit order gains energy and blows up at low damping.
        stride = kept * stride + push + position * (linear - cubic * position * position)
        return (position + stride, stride), position + stride

    shape = jnp.broadcast_shapes(jnp.shape(state[0]), force.shape[1:])
    start = (jnp.broadcast_to(state[0], shape), jnp.broadcast_to(step * state[1], shape))
    (position, stride), positions = jax.lax.scan(advance, start, step * step * force)
    return (position, stride / step), positions


def respond(
    system: System, samples: np.ndarray, step: float, intensity: float = 0, seed: int = 0, substeps: int = 1
) -> np.ndarray:
    """One system's position after each sample; not finite from the point where it diverges."""
    state = at_rest(system)
    output = np.empty(len(samples), np.float32)
    for start in range(0, len(samples), CHUNK):
        chunk = samples[start : start + CHUNK]
        force = jnp.asarray(np.pad(chunk, (0, CHUNK - len(chunk))).repeat(substeps))
        if intensity:
            key = jax.random.fold_in(jax.random.key(seed), start // CHUNK)
            force += thermal_force(key, force.shape, intensity, step / substeps)
        state, positions = integrate(system, force, step / substeps, state)
        output[start : start + CHUNK] = np.asarray(positions)[substeps - 1 :: substeps][: len(chunk)]
    return output


def well_crossings(system: System, positions: np.ndarray) -> int:
    """Passages from one well to the other; wobbling on top of the barrier does not count."""
    sides = np.sign(positions[np.abs(positions) > 0.5 * np.sqrt(np.divide(system.a, system.b))])
    return int(np.count_nonzero(np.diff(sides)))


def analytic_snr(system: System, amplitude: float = 0.1, omega: float = 0.005, noise: float = 0.3) -> Array:
    """Eq. 3 as printed. It depends neither on the signal nor on the damping."""
    a, b = jnp.asarray(system.a), jnp.asarray(system.b)
    escape = jnp.exp(-(a**2) / (4 * b * noise))
    share = (
        2 * (a * amplitude * escape) ** 2 / (2 * b * noise**2 * (2 * a * escape**2 + (jnp.pi * omega) ** 2))
    )
    return a * amplitude**2 * jnp.sqrt(2 * a) / (4 * b * noise**2) * escape / (1 - share)
