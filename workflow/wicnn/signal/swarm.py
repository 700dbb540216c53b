"""Particle swarm optimisation with Clerc and Kennedy's constriction coefficients."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

INERTIA, ATTRACTION = 0.7298, 1.49618


class Swarm(NamedTuple):
    positions: Array  # (particles, dimensions): each particle's best, the fittest first
    fitness: Array  # (particles,)
    history: Array  # (iterations,): the best fitness so far


def maximise(
    fitness: Callable[[Array], Array], lower: Array, upper: Array, key: Array, particles: int, iterations: int
) -> Swarm:
    """`fitness` maps (particles, dimensions) to (particles,); a value that is not finite ranks last."""

    def iterate(state: tuple[Array, ...], pulls: Array) -> tuple[tuple[Array, ...], Array]:
        position, velocity, best, best_fitness = state
        value = fitness(position)
        better = jnp.isfinite(value) & (value > best_fitness)
        best = jnp.where(better[:, None], position, best)
        best_fitness = jnp.where(better, value, best_fitness)
        leader = best[jnp.argmax(best_fitness)]
        velocity = INERTIA * velocity + ATTRACTION * (
            pulls[0] * (best - position) + pulls[1] * (leader - position)
        )
        moved = jnp.clip(position + velocity, lower, upper)
        # A wall absorbs the velocity, or particles would stick to it.
        return (moved, moved - position, best, best_fitness), best_fitness.max()

    draws = jax.random.uniform(key, (iterations + 1, 2, particles, len(lower)))
    start, heading = lower + draws[0] * (upper - lower)
    state: tuple[Array, ...] = (start, (heading - start) / 2, start, jnp.full(particles, -jnp.inf))
    (_, _, best, best_fitness), history = jax.lax.scan(iterate, state, draws[1:])
    ranking = jnp.argsort(-best_fitness)
    return Swarm(best[ranking], best_fitness[ranking], history)
