"""Two ways to get faster loops from XLA on a CPU. Neither changes what is computed."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp

# XLA's own loops use only half of an AVX-512 register unless told otherwise.
compiled = partial(jax.jit, compiler_options={"xla_cpu_prefer_vector_width": 512})


def apart(compute: Callable[[], jax.Array]) -> jax.Array:
    """Keep `compute` in a loop of its own: fused into its readers it would be repeated, and not vectorised.

    XLA's CPU backend drops barriers before it fuses, but never fuses across a conditional.
    """
    traced = jax.jit(compute)
    always = jax.lax.optimization_barrier(True)
    return jax.lax.cond(always, traced, lambda: jnp.zeros_like(traced.eval_shape()))
