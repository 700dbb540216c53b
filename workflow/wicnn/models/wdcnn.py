"""WDCNN: a deep 1-D network with a wide first kernel (Zhang et al. 2017, Sensors 17(2):425)."""

from functools import partial

import flax.linen as nn
import jax

from wicnn.errors import InputError
from wicnn.models.pooling import halve
from wicnn.models.settings import WdcnnSettings
from wicnn.models.targets import Targets

# channels, kernel, stride, padding
LAYERS = ((16, 64, 16, 24), (32, 3, 1, 1), (64, 3, 1, 1), (64, 3, 1, 1), (64, 3, 1, 0))
SHORTEST = 1024  # samples that leave one value after the last pool


class Wdcnn(nn.Module):
    """Takes standardised windows (n, length). At the published 2048 and ten classes: 54,510 parameters."""

    classes: int

    @nn.compact
    def __call__(self, inputs: jax.Array, train: bool) -> tuple[jax.Array, jax.Array]:
        if inputs.shape[1] < SHORTEST:
            raise InputError(
                f"wdcnn cannot pool windows of {inputs.shape[1]} samples. Use at least {SHORTEST}."
            )
        normalise = partial(nn.BatchNorm, use_running_average=not train, momentum=0.9)
        x = inputs[..., None]
        for channels, kernel, stride, padding in LAYERS:
            x = nn.Conv(channels, (kernel,), stride, padding)(x)
            x = nn.relu(halve(normalise()(x), 1))
        embedding = nn.relu(normalise()(nn.Dense(100)(x.reshape(len(x), -1))))
        return nn.Dense(self.classes)(embedding), embedding


def build(settings: WdcnnSettings, targets: Targets) -> nn.Module:
    return Wdcnn(len(targets.names))
