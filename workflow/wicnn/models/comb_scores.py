"""One score for each fault, from the lines that the order encoder read."""

import jax
import jax.numpy as jnp
import numpy as np

Inputs = dict[str, jax.Array]

# The encoder's four views as they are, then without the shaft's harmonics, which a knock cannot fool.
VIEW_WEIGHTS = np.repeat([1.0, 2.0], 4) / 12
HARMONIC_WEIGHTS = np.array([0.35, 0.3, 0.2, 0.15])
SIDEBAND_WEIGHTS = np.array([0.5, 0, 0.5])  # an outer defect stays in the load zone, so it needs none
RIVALRY = 0.3  # a strong fault's harmonics and sidebands also fall on the other faults' orders
LOGITS_PER_SCORE = 5.0


def line_score(evidence: jax.typing.ArrayLike) -> jax.Array:
    """Concave, so that a row of modest harmonics counts for more than one tall line, which may be hum."""
    return jnp.log1p(2 * evidence)


def comb_scores(
    lines: jax.Array,
    view_weights: jax.typing.ArrayLike = VIEW_WEIGHTS,
    harmonic_weights: jax.typing.ArrayLike = HARMONIC_WEIGHTS,
) -> jax.Array:
    """Evidence (n, 3, views, harmonics, 3) → scores (n, 3): about 0.4 for noise, 2 for a clear fault."""
    heights = jnp.einsum("nfvhs,v->snfh", jnp.maximum(lines, 0), view_weights)
    sidebands = SIDEBAND_WEIGHTS[:, None] * (heights[0] + heights[2]) / 2
    scores = jnp.dot(line_score(heights[1] + sidebands), harmonic_weights)
    rivals = jnp.maximum(jnp.roll(scores, 1, axis=1), jnp.roll(scores, 2, axis=1))
    return scores - RIVALRY * jnp.maximum(rivals - scores, 0)


def lines_were_read(inputs: Inputs) -> jax.Array:
    """(n, 1). Without a bearing or a speed the lines are all zero, which is no sign of health."""
    return inputs["lines"].any(axis=(1, 2, 3, 4))[:, None]
