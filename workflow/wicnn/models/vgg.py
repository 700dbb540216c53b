"""VGG16 (Simonyan and Zisserman 2015, configuration D), at any width."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from wicnn.errors import InputError
from wicnn.models.pooling import halve
from wicnn.models.settings import VggSettings
from wicnn.models.targets import Targets

BLOCKS = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # channels, convolutions
SMALLEST = 2 ** len(BLOCKS)


class Vgg(nn.Module):
    """Takes grey images (n, height, width), and repeats them in the three channels that VGG16 expects."""

    settings: VggSettings
    classes: int

    @nn.compact
    def __call__(self, inputs: jax.Array, train: bool) -> tuple[jax.Array, jax.Array]:
        if inputs.shape[1] < SMALLEST:
            raise InputError(
                f"vgg cannot pool images of {inputs.shape[1]} px. Set a size of at least {SMALLEST}."
            )
        # He et al. 2015. Under Flax's default the signal's power halves in each of the 15 hidden layers.
        he = nn.initializers.he_uniform()
        x = jnp.repeat(inputs.astype(jnp.float32)[..., None], 3, axis=-1)
        for channels, depth in BLOCKS:
            for _ in range(depth):
                x = nn.relu(nn.Conv(round(channels * self.settings.width), (3, 3), kernel_init=he)(x))
            x = halve(halve(x, 1), 2)
        x = x.reshape(len(x), -1)
        for _ in range(2):
            embedding = nn.relu(nn.Dense(self.settings.dense, kernel_init=he)(x))
            x = nn.Dropout(self.settings.dropout, deterministic=not train)(embedding)
        # Small first logits: large wrong ones are soonest mended by silencing the ReLUs, for good.
        return nn.Dense(self.classes, kernel_init=nn.initializers.normal(0.01))(x), embedding


def build(settings: VggSettings, targets: Targets) -> nn.Module:
    return Vgg(settings, len(targets.names))
