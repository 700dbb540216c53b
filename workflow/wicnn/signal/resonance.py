"""The underdamped bistable system of the WI-CNN paper (Eq. 1–3).

x'' = a·x − b·x³ − γ·x' + y(t) + sqrt(2D)·ξ(t)
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from wicnn.xla import apart

CHUNK = 1 << 15  # one compiled shape, and bounded memory, for recordings of any length

State = tuple[Array, Array]  # position and velocity
Sums = tuple[State, Array, Array]  # with the running sums of the position and its square


class System(NamedTuple):
    """Arrays of parameters describe many systems, which are integrated side by side."""

    a: ArrayLike
    b: ArrayLike
    damping: ArrayLike


def at_rest(system: System) -> State:
    """At the bottom of the right-hand well."""
    position = jnp.sqrt(jnp.asarray(system.a) / system.b)
    return position, jnp.zeros_like(position)


def thermal_force(key: Array, shape: tuple[int, ...], intensity: ArrayLike, step: float) -> Array:
    """The force that adds Euler–Maruyama's sqrt(2·D·h)·ξ to the velocity in one step."""
    return jnp.sqrt(2 * jnp.asarray(intensity) / step) * jax.random.normal(key, shape)


def _advance(system: System, step: float, state: State, force: Array) -> State:
    """One semi-implicit Euler step. The explicit order, position first, blows up at low damping."""
    position, velocity = state
    restoring = position * (system.a - system.b * position * position)
    velocity = velocity * (1 - step * jnp.asarray(system.damping)) + step * (force + restoring)
    return position + step * velocity, velocity


def _side_by_side(state: State, shape: tuple[int, ...]) -> State:
    position, velocity, _ = jnp.broadcast_arrays(*state, jnp.empty(shape))
    return position, velocity


@jax.jit
def integrate(system: System, force: Array, step: float, state: State) -> tuple[State, Array]:
    """The last state, and the position after each of the (time, …) forces."""

    def advance(state: State, force: Array) -> tuple[State, Array]:
        state = _advance(system, step, state, force)
        return state, state[0]

    return jax.lax.scan(advance, _side_by_side(state, force.shape[1:]), force)


def output_envelope(system: System, force: Array, step: float, block: int) -> Array:
    """`line_snr.power_envelope` of the response from rest, up to a constant, without storing the response."""
    rest = _side_by_side(at_rest(system), force.shape[1:])

    def advance_block(stacked: Array, forces: Array) -> tuple[Array, Any]:
        def advance(carry: Sums, force: Array) -> tuple[Sums, None]:
            state = _advance(system, step, carry[0], force)
            offset = state[0] - rest[0]  # squaring the position itself would lose a deep well's small swings
            return (state, carry[1] + offset, carry[2] + offset**2), None

        start = (stacked[0], stacked[1]), rest[1], rest[1]
        (state, total, squares), _ = jax.lax.scan(advance, start, forces, unroll=8)
        return jnp.stack(state), (total, squares)  # XLA carries one array through a loop faster than two

    blocks = force.reshape(-1, block, *force.shape[1:])
    _, (totals, squares) = jax.lax.scan(advance_block, jnp.stack(rest), blocks)
    mean = totals.mean(axis=0)
    return apart(lambda: squares - 2 * totals * mean / block)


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
