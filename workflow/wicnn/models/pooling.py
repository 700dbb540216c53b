"""Max-pooling by two."""

import jax
import jax.numpy as jnp


def halve(x: jax.Array, axis: int) -> jax.Array:
    """The larger of each pair along `axis`, dropping an odd last entry.

    It equals `nn.max_pool`, whose gradient is a scatter that a CPU runs one value at a time.
    """
    pairs = x.shape[axis] // 2
    x = jax.lax.slice_in_dim(x, 0, 2 * pairs, axis=axis)
    first, second = jnp.unstack(x.reshape(*x.shape[:axis], pairs, 2, *x.shape[axis + 1 :]), axis=axis + 1)
    return jnp.where(first >= second, first, second)
