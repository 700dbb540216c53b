"""Resizing by area averaging."""

import numpy as np


def area_average(values: np.ndarray, size: int, axis: int = -1) -> np.ndarray:
    """Resize `axis` to `size` equal cells, each the mean of the step function through `values` over it."""
    length = values.shape[axis]
    values = np.moveaxis(values, axis, -1)
    # Each cell sums the few samples that it overlaps; edges are counted in 1/size of a sample, so exactly.
    edges = np.arange(size + 1)[:, None] * length
    samples = edges[:-1] // size + np.arange(-(-length // size) + 1)
    overlap = np.minimum(edges[1:], (samples + 1) * size) - np.maximum(edges[:-1], samples * size)
    weights = (np.maximum(overlap, 0) / length).astype(values.dtype)
    cells = np.einsum("...ck,ck->...c", values.take(samples, axis=-1, mode="clip"), weights)
    return np.moveaxis(cells, -1, axis)
