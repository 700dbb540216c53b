"""The WI-CNN paper's network, fed with the two factors of each Gramian angular field."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from wicnn.models.settings import GafCnnSettings
from wicnn.models.targets import Targets


class GafCnn(nn.Module):
    settings: GafCnnSettings
    classes: int

    @nn.compact
    def __call__(self, inputs: jax.Array, train: bool) -> tuple[jax.Array, jax.Array]:
        x = jnp.einsum("nri,nrj,r->nij", inputs, inputs, jnp.array([1.0, -1.0]))[..., None]
        x = x - x.mean(axis=(1, 2), keepdims=True)
        for channels, kernel in (
            (self.settings.first_channels, (8, 12)),
            (self.settings.second_channels, (4, 6)),
        ):
            x = nn.relu(nn.max_pool(nn.Conv(channels, kernel)(x), (4, 4), (4, 4)))
        x = nn.relu(nn.Dense(self.settings.dense)(x.reshape(len(x), -1)))
        return nn.Dense(self.classes)(x), x


def build(settings: GafCnnSettings, targets: Targets) -> nn.Module:
    return GafCnn(settings, len(targets.names))
