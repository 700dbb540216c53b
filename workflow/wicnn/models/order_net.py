"""`order_net`: a fault detector that knows no machine, times an expert that knows one."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from wicnn.models.envelope_rule import comb_height_db
from wicnn.models.fault_names import named_faults
from wicnn.models.order_settings import OrderNetSettings
from wicnn.models.targets import Targets

Inputs = dict[str, jax.Array]


class OrderNet(nn.Module):
    faults: tuple[tuple[bool, ...] | None, ...]
    settings: OrderNetSettings

    @nn.compact
    def __call__(self, inputs: Inputs, train: bool) -> tuple[jax.Array, jax.Array]:
        features = comb_height_db(inputs["lines"]) / 4
        if "spectrum" in inputs:
            features = jnp.concatenate([features, inputs["spectrum"], inputs["envelope"]], axis=1)
        return nn.Dense(len(self.faults), kernel_init=nn.initializers.zeros)(features), features


def build(settings: OrderNetSettings, targets: Targets) -> nn.Module:
    return OrderNet(tuple(map(named_faults, targets.names)), settings)
