"""VGG16 (Simonyan and Zisserman 2015, configuration D), at any width."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from wicnn.models.settings import VggSettings
from wicnn.models.targets import Targets

BLOCKS = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # channels, convolutions


class Vgg(nn.Module):
    settings: VggSettings
    classes: int

    @nn.compact
    def __call__(self, inputs: jax.Array, train: bool) -> tuple[jax.Array, jax.Array]:
        he = nn.initializers.he_uniform()
        x = jnp.repeat(inputs.astype(jnp.float32)[..., None], 3, axis=-1)
        for channels, depth in BLOCKS:
            for _ in range(depth):
                x = nn.relu(nn.Conv(round(channels * self.settings.width), (3, 3), kernel_init=he)(x))
            x = nn.max_pool(x, (2, 2), (2, 2))
        x = x.reshape(len(x), -1)
        for _ in range(2):
            embedding = nn.relu(nn.Dense(self.settings.dense, kernel_init=he)(x))
            x = nn.Dropout(self.settings.dropout, deterministic=not train)(embedding)
        return nn.Dense(self.classes)(x), embedding


def build(settings: VggSettings, targets: Targets) -> nn.Module:
    return Vgg(settings, len(targets.names))
