"""From raw windows through the first convolution, pool and ReLU, against pyts images in a JAX convolution."""

import flax.linen as nn
import jax
import numpy as np
from tests.benchmarks.harness import compare

from wicnn.models.gaf_convolutions import FIRST_KERNEL, Weights, _each, _first_stage, _shifted_factors, _value
from wicnn.signal.gramian import gramian_factors
from wicnn.xla import compiled

LENGTH = 832


def rows():
    from pyts.image import GramianAngularField  # its import compiles for a quarter of a minute

    rng = np.random.default_rng(0)
    windows = rng.standard_normal((8, LENGTH))
    kernel, bias = (0.1 * rng.standard_normal(shape, np.float32) for shape in ((*FIRST_KERNEL, 1, 8), 8))
    # At full size, since pyts shrinks the series where the product shrinks the field.
    field = GramianAngularField(sample_range=(0, 1))

    @compiled
    def from_factors(factors):
        on_cpu, weights = jax.default_backend() == "cpu", Weights(kernel, bias, None, None)
        packed = _each(
            on_cpu, lambda shifts: _first_stage(on_cpu, weights, *shifts), _shifted_factors(factors)
        )
        return _value(packed).swapaxes(2, 3)

    @jax.jit
    def from_images(images):
        centred = (images - images.mean(axis=(1, 2), keepdims=True))[..., None]
        outputs = nn.Conv(8, FIRST_KERNEL).apply({"params": {"kernel": kernel, "bias": bias}}, centred)
        return nn.relu(nn.max_pool(outputs, (4, 4), (4, 4)))

    yield compare(
        "gramian",
        "pyts",
        lambda: np.asarray(from_factors(gramian_factors(windows, LENGTH))),
        lambda: np.asarray(from_images(field.transform(windows).astype(np.float32))),
        case=f"{len(windows)} windows of {LENGTH} samples",
        atol=1e-4,
    )
