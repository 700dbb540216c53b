"""Logistic regression on features standardised with the training set's statistics."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from wicnn.models.settings import LinearSettings
from wicnn.models.targets import Targets


class Linear(nn.Module):
    """Takes features (n, bins). Its embedding is the standardised features."""

    settings: LinearSettings
    targets: Targets

    @nn.compact
    def __call__(self, inputs: jax.Array, train: bool) -> tuple[jax.Array, jax.Array]:
        mean = self.variable("constants", "mean", jnp.zeros, inputs.shape[1:]).value
        scale = self.variable("constants", "scale", jnp.ones, inputs.shape[1:]).value
        features = (inputs - mean) / scale
        # The problem is convex, so a random start would only add noise.
        layer = nn.Dense(len(self.targets.names), kernel_init=nn.initializers.zeros, name="output")
        return layer(features), features

    @nn.nowrap
    def constants(self, inputs: np.ndarray) -> dict[str, np.ndarray]:
        spread = inputs.std(axis=0, dtype=float)
        return {
            "mean": inputs.mean(axis=0, dtype=float).astype(np.float32),
            "scale": np.where(spread > 1e-6, spread, 1).astype(np.float32),
            "examples": np.array(len(inputs), np.float32),
        }

    @nn.nowrap
    def penalty(self, variables: dict[str, Any]) -> jax.Array:
        """scikit-learn's objective, divided by the number of terms that the loss averages.

        Adam's weight decay is no substitute: it evens out the weights of telling and of noisy bins.
        """
        terms = variables["constants"]["examples"] * (
            len(self.targets.names) if self.targets.multilabel else 1
        )
        return self.settings.l2 * (variables["params"]["output"]["kernel"] ** 2).sum() / (2 * terms)


def build(settings: LinearSettings, targets: Targets) -> nn.Module:
    return Linear(settings, targets)
