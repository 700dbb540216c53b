import numpy as np
import pytest

from wicnn.signal.area import area_average


@pytest.mark.parametrize(("length", "size"), [(12, 4), (13, 5), (5, 13), (7, 7), (1, 3), (9, 1), (832, 128)])
def test_equals_block_means_on_a_common_grid(length, size):
    values = np.random.default_rng(0).standard_normal((2, length, 3))
    expected = np.repeat(values, size, axis=1).reshape(2, size, length, 3).mean(axis=2)
    np.testing.assert_allclose(area_average(values, size, axis=1), expected, atol=1e-12)
