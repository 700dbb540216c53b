"""WDCNN: a deep 1-D network with a wide first kernel (Zhang et al. 2017, Sensors 17(2):425)."""

import flax.linen as nn
import jax

from wicnn.models.settings import WdcnnSettings
from wicnn.models.targets import Targets


class Wdcnn(nn.Module):
    classes: int

    @nn.compact
    def __call__(self, inputs: jax.Array, train: bool) -> tuple[jax.Array, jax.Array]:
        x = inputs[..., None]
        for channels, kernel, stride, pad in [
            (16, 64, 16, 24),
            (32, 3, 1, 1),
            (64, 3, 1, 1),
            (64, 3, 1, 1),
            (64, 3, 1, 0),
        ]:
            x = nn.Conv(channels, (kernel,), stride, pad)(x)
            x = nn.max_pool(nn.relu(nn.BatchNorm(not train, momentum=0.9)(x)), (2,), (2,))
        x = nn.relu(nn.BatchNorm(not train, momentum=0.9)(nn.Dense(100)(x.reshape(len(x), -1))))
        return nn.Dense(self.classes)(x), x


def build(settings: WdcnnSettings, targets: Targets) -> nn.Module:
    return Wdcnn(len(targets.names))
