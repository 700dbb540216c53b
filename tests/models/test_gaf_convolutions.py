import flax.linen as nn
import jax
import numpy as np
import pytest

from wicnn.models.gaf_convolutions import Weights, convolve
from wicnn.signal.gramian import gramian_factors, gramian_image


def plain(weights, factors):
    images = gramian_image(factors)[..., None]
    x = images - images.mean(axis=(1, 2), keepdims=True)
    for kernel, bias in weights[:2], weights[2:]:
        x = nn.Conv(len(bias), kernel.shape[:2]).apply({"params": {"kernel": kernel, "bias": bias}}, x)
        x = nn.max_pool(nn.relu(x), (4, 4), (4, 4))
    return x


# 16 px is nearly all border; 55 px leaves pixels over after both pools.
@pytest.mark.parametrize(
    ("on_cpu", "size", "first", "second"),
    [(True, 16, 8, 4), (True, 55, 3, 5), (True, 128, 8, 16), (False, 55, 3, 5), (False, 32, 8, 16)],
)
def test_values_and_gradients_equal_the_plain_network(on_cpu, size, first, second):
    rng = np.random.default_rng(size)
    shapes = (8, 12, 1, first), first, (4, 6, first, second), second
    weights = Weights(*(0.2 * rng.standard_normal(shape, np.float32) for shape in shapes))
    factors = gramian_factors(rng.standard_normal((3, 150)), size)
    slopes = rng.standard_normal((3, size // 16, size // 16, second), np.float32)

    def evaluate(function):
        @jax.jit
        def both(weights, factors):
            values, pull_back = jax.vjp(lambda weights: function(weights, factors), weights)
            return values, *pull_back(slopes)[0]

        with jax.default_matmul_precision("highest"):
            return both(weights, factors)

    for ours, theirs in zip(evaluate(lambda *args: convolve(on_cpu, *args)), evaluate(plain), strict=True):
        assert np.abs(theirs).max() > 0
        np.testing.assert_allclose(ours, theirs, atol=2e-5 * np.abs(theirs).max())
