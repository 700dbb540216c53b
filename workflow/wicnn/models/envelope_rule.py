"""Classical envelope analysis: a fault is there if its first harmonics stand clear of the floor."""

import math

import flax.linen as nn
import jax
import jax.numpy as jnp

from wicnn.errors import InputError
from wicnn.models.fault_names import named_faults
from wicnn.models.order_settings import EnvelopeRuleSettings
from wicnn.models.targets import Targets

DB = 10 / math.log(10)  # per unit of evidence


def comb_height_db(lines: jax.Array) -> jax.Array:
    """The encoder's `lines` → (n, 3): the mean height of each fault's first three harmonics."""
    return DB * lines[..., :3, lines.shape[-1] // 2].mean(axis=(-2, -1))


class EnvelopeRule(nn.Module):
    """A class scores one logit for each dB by which its faults' combs pass the threshold."""

    faults: tuple[tuple[bool, ...], ...]  # for each class
    threshold_db: float

    def __call__(self, inputs: dict[str, jax.Array], train: bool) -> tuple[jax.Array, jax.Array]:
        heights = comb_height_db(inputs["lines"])
        return (heights - self.threshold_db) @ jnp.array(self.faults, jnp.float32).T, heights


def build(settings: EnvelopeRuleSettings, targets: Targets) -> nn.Module:
    faults = []
    for name in targets.names:
        if (named := named_faults(name)) is None:
            raise InputError(
                f"envelope_rule learns nothing, so it cannot know what the label {name!r} means. Use labels "
                "that name the fault, such as normal, inner, outer_7 or inner+ball, or leave this method out."
            )
        faults.append(named)
    return EnvelopeRule(tuple(faults), settings.threshold_db)
