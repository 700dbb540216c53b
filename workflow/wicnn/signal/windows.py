"""Where windows start, and the paper's search for their length (Eq. 4)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def cut(samples: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    return sliding_window_view(samples, length)[starts]


def evenly(n_available: int, count: int) -> np.ndarray:
    """At most `count` distinct indices, spread evenly below `n_available`."""
    return np.rint(np.linspace(0, n_available - 1, max(0, min(count, n_available)))).astype(np.int64)


def window_starts(samples: np.ndarray, length: int, reach: int, count: int, overlap: bool) -> np.ndarray:
    """At most `count` starts, each at the highest of `reach` samples. A reach of 1 ignores peaks."""
    room = len(samples) - length - reach + 2
    if overlap:
        anchors = evenly(room, count)
        return np.unique(anchors + cut(samples, anchors, reach).argmax(axis=1)) if room > 0 else anchors
    if reach == 1:
        return length * evenly(len(samples) // length, count)
    starts, anchor = [], 0
    while anchor < room:
        starts.append(anchor + int(samples[anchor : anchor + reach].argmax()))
        anchor = starts[-1] + length
    return np.array(starts, np.int64)[evenly(len(starts), count)]


def mean_correlations(samples: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each length, the mean Pearson correlation of the peak-aligned segments with the first one.

    The signal is divided into blocks of that length, and a segment starts at each block's peak. `lengths`
    ascend, the longest is at most twice the shortest, and the signal holds three of the longest.
    """
    blocks = len(samples) // lengths - 1  # the last block only completes the segment before it
    which = np.repeat(np.arange(len(lengths)), blocks)
    firsts = np.cumsum(blocks) - blocks
    length = lengths[which]
    starts = _highest(samples, (np.arange(len(which)) - firsts[which]) * length, length)

    centred = samples - samples.mean(dtype=np.float64)
    sums, squares = (np.concatenate([[0], np.cumsum(values)]) for values in (centred, centred**2))
    total = sums[starts + length] - sums[starts]
    spread = squares[starts + length] - squares[starts] - total**2 / length

    # Most lengths pick the same few peaks, so one running product per pair of peaks serves them all.
    padded = np.pad(centred, (0, lengths[-1]))
    products, row_of_peak = np.empty(len(which)), np.empty(len(samples), np.int32)
    for first in np.unique(starts[firsts]):
        chosen = np.repeat(starts[firsts] == first, blocks)
        own_starts, own_lengths = starts[chosen], length[chosen]
        peaks = np.flatnonzero(np.bincount(own_starts) > 0)
        row_of_peak[peaks] = np.arange(len(peaks))
        # Up to the shortest length one product will do, and it is much faster than a running sum.
        shared, longest = own_lengths[0] - 1, own_lengths[-1]
        running = cut(padded, peaks + shared, longest - shared) * padded[first + shared : first + longest]
        running[:, 0] += cut(padded, peaks, shared) @ padded[first : first + shared]
        np.cumsum(running, axis=1, out=running)
        products[chosen] = running[row_of_peak[own_starts], own_lengths - 1 - shared]

    reference = firsts[which]
    scale = np.sqrt(np.maximum(spread * spread[reference], np.finfo(float).tiny))
    correlation = np.clip((products - total * total[reference] / length) / scale, -1, 1)
    correlation[firsts] = 0
    return np.add.reduceat(correlation, firsts) / (blocks - 1)


def _highest(samples: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The index of the first maximum in each range: two lookups in a table of sliding maxima."""
    bits = (samples.astype(np.float32) + np.float32(0)).view(np.int32)
    # Value above, index below: integers that sort like the samples, and carry their position along.
    table = np.left_shift(bits ^ ((bits >> 31) & 0x7FFFFFFF), 32, dtype=np.int64)
    spare = np.arange(0x7FFFFFFF, 0x7FFFFFFF - len(samples), -1)
    table |= spare
    width, shortest = 1, lengths.min()
    while width < shortest:
        shift = min(width, shortest - width)
        table, spare = np.maximum(table[:-shift], table[shift:], out=spare[: len(table) - shift]), table
        width += shift
    return 0x7FFFFFFF - (np.maximum(table[starts], table[starts + lengths - width]) & 0x7FFFFFFF)
