"""Logistic regression on features standardised with the training set's statistics."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from wicnn.models.settings import LinearSettings
from wicnn.models.targets import Targets


class Linear(nn.Module):
    """Features (n, bins) → logits, and the standardised features as the embedding."""

    classes: int

    @nn.compact
    def __call__(self, inputs: jax.Array, train: bool) -> tuple[jax.Array, jax.Array]:
        mean = self.variable("constants", "mean", jnp.zeros, inputs.shape[1:]).value
        scale = self.variable("constants", "scale", jnp.ones, inputs.shape[1:]).value
        features = (inputs - mean) / scale
        # The problem is convex, and a random start would stay in the directions that no example spans.
        return nn.Dense(self.classes, kernel_init=nn.initializers.zeros)(features), features

    @nn.nowrap
    def constants(self, inputs: np.ndarray) -> dict[str, np.ndarray]:
        mean, spread = inputs.mean(axis=0, dtype=float), inputs.std(axis=0, dtype=float)
        return {
            "mean": mean.astype(np.float32),
            "scale": np.where(spread > 1e-6, spread, 1).astype(np.float32),
        }


def build(settings: LinearSettings, targets: Targets) -> nn.Module:
    return Linear(len(targets.names))
