"""Signs of a bad measurement: clipping, missing values and stretches where the signal sticks."""

from collections.abc import Iterator

import numpy as np

STUCK_SAMPLES = 100  # equal values in a row that count as a gap
_BLOCK = 1 << 20


def describe(samples: np.ndarray) -> dict[str, float | int | None]:
    """Spread, clipping and gaps of `samples`, shape (n,), in blocks so that a long one is never copied."""

    def finite_blocks() -> Iterator[np.ndarray]:
        for start in range(0, len(samples), _BLOCK):
            block = samples[start : start + _BLOCK]
            yield block[np.isfinite(block)]

    count = sum(map(len, finite_blocks()))
    low = min((block.min() for block in finite_blocks() if len(block)), default=None)
    high = max((block.max() for block in finite_blocks() if len(block)), default=None)
    mean = sum(block.sum() for block in finite_blocks()) / max(count, 1)
    variance = sum(np.square(block - mean).sum() for block in finite_blocks()) / max(count, 1)
    return {
        "mean": float(mean) if count else None,
        "std": float(np.sqrt(variance)) if count else None,
        "min": None if low is None else float(low),
        "max": None if high is None else float(high),
        "clipped_samples": sum(_clipped(samples, limit) for limit in {low, high} if limit is not None),
        "missing_samples": len(samples) - count,
        "stuck_stretches": _stuck_stretches(samples),
    }


def _clipped(samples: np.ndarray, limit: float) -> int:
    """A signal reaches its extreme once or twice, unless something holds it there."""
    count = int(np.count_nonzero(samples == limit))
    return count if count > 2 else 0


def _stuck_stretches(samples: np.ndarray) -> int:
    same = np.concatenate([[False], samples[1:] == samples[:-1], [False]])
    edges = np.flatnonzero(same[1:] != same[:-1])
    return int(np.count_nonzero(edges[1::2] - edges[::2] >= STUCK_SAMPLES - 1))
