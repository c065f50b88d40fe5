"""Runs of consecutive frames, and differences along them."""

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.kernels.lanes import kernel


@kernel
def runs(mask: BoolArray) -> IntArray:
    """Return where each run of True starts and where it stops (exclusive), shaped (runs, 2)."""
    ends = np.empty((len(mask), 2), np.int64)
    count = 0
    for t in range(len(mask)):
        if mask[t]:
            if t == 0 or not mask[t - 1]:
                ends[count, 0] = t
                count += 1
            ends[count - 1, 1] = t + 1
    return ends[:count]


@kernel
def without_short_runs(mask: BoolArray, shortest: int) -> BoolArray:
    """Return `mask` without the runs of True that are shorter than `shortest`."""
    kept = mask.copy()
    for start, stop in runs(mask):
        kept[start:stop] = stop - start >= shortest
    return kept


def widen(frames: IntArray, before: int, after: int) -> IntArray:
    """Return ascending `frames` together with their neighbours, which may lie off the grid."""
    mask = np.zeros(frames[-1] + 1 - frames[0])
    mask[frames - frames[0]] = 1
    return np.correlate(mask, np.ones(before + 1 + after), "full").nonzero()[0] + (frames[0] - before)


@kernel
def difference(contours: FloatArray) -> FloatArray:
    """Return x[n+1] − x[n−1] along each row, with the end values repeated."""
    out = np.empty_like(contours)
    last = contours.shape[1] - 1
    for row in range(len(contours)):
        x = contours[row]
        for n in range(last - 1):
            out[row, n + 1] = x[n + 2] - x[n]
        out[row, 0] = x[min(1, last)] - x[0]
        out[row, last] = x[last] - x[max(last - 1, 0)]
    return out


@kernel
def difference_within_runs(values: FloatArray, frames: IntArray) -> FloatArray:
    """Return the same difference over each run of consecutive `frames`. `values` has a row for each frame."""
    out = np.empty_like(values)
    for t in range(len(frames)):
        later = t + (t + 1 < len(frames) and frames[t + 1] == frames[t] + 1)
        earlier = t - (t > 0 and frames[t - 1] == frames[t] - 1)
        for column in range(values.shape[1]):
            out[t, column] = values[later, column] - values[earlier, column]
    return out
