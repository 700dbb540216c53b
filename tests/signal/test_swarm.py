import jax
import jax.numpy as jnp
import numpy as np
import pytest

from wicnn.signal.swarm import maximise


def search(fitness):
    return maximise(fitness, jnp.full(2, -4.0), jnp.full(2, 4.0), jax.random.key(0), 40, 200)


@pytest.mark.parametrize(
    ("fitness", "optimum"),
    [
        (lambda p: -((1 - p[:, 0]) ** 2) - 100 * (p[:, 1] - p[:, 0] ** 2) ** 2, [1, 1]),  # Rosenbrock
        (lambda p: -(p**2 - 10 * jnp.cos(2 * np.pi * p)).sum(axis=1), [0, 0]),  # Rastrigin
        (lambda p: p.sum(axis=1), [4, 4]),  # a corner
    ],
)
def test_finds_known_optima(fitness, optimum):
    swarm = search(fitness)
    np.testing.assert_allclose(swarm.positions[0], optimum, atol=0.02)
    assert (np.diff(swarm.history) >= 0).all()


@pytest.mark.parametrize("diverged", [jnp.nan, jnp.inf])
def test_a_diverging_particle_never_leads(diverged):
    swarm = search(lambda p: jnp.where(p[:, 0] > 1, diverged, p[:, 0] - p[:, 1] ** 2))
    np.testing.assert_allclose(swarm.positions[0], [1, 0], atol=0.02)
