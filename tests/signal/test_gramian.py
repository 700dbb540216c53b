import numpy as np
import pytest
from pyts.image import GramianAngularField

from wicnn.signal.gramian import gramian_factors, gramian_image

WINDOWS = np.random.default_rng(0).standard_normal((3, 30))
FIELDS = GramianAngularField(sample_range=(0, 1)).transform(WINDOWS)


def test_by_hand():
    angles = np.radians([90, 60, 0])  # of 0, ½ and 1
    image = gramian_image(gramian_factors(np.array([[2, 4, 6]]), 3))
    np.testing.assert_allclose(image[0], np.cos(angles[:, None] + angles), atol=1e-6)


@pytest.mark.parametrize("size", [30, 10, 7, 41])
def test_equals_the_area_averaged_field_of_pyts(size):
    fine = FIELDS.repeat(size, axis=1).repeat(size, axis=2)
    factors = gramian_factors(WINDOWS, size)
    assert (factors.shape, factors.dtype) == ((3, 2, size), np.float32)
    expected = fine.reshape(3, size, 30, size, 30).mean(axis=(2, 4))
    np.testing.assert_allclose(gramian_image(factors), expected, atol=1e-6)


def test_units_and_offset_do_not_matter():
    np.testing.assert_allclose(
        gramian_factors(WINDOWS * 1e-9 + 1e-3, 8), gramian_factors(WINDOWS, 8), atol=1e-6
    )


def test_a_constant_window_gives_a_constant_field():
    np.testing.assert_allclose(gramian_image(gramian_factors(np.full((1, 9), 5.0), 4)), -1, atol=1e-6)
