"""Filters with a finite impulse response."""

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.kernels.lanes import WIDTH, kernel, rows


def low_pass(cutoff: float, window: FloatArray) -> FloatArray:
    """Return the taps of a windowed sinc. `cutoff` is in cycles per sample."""
    taps = np.sinc(2 * cutoff * (np.arange(len(window)) - len(window) // 2)) * window
    return (taps / taps.sum()).astype(np.float32)


@kernel
def decimated(samples: FloatArray, taps: FloatArray, stride: int) -> FloatArray:
    """Return Σ taps[k]·samples[stride·n + k] for each n at which all those samples exist."""
    count = (len(samples) - len(taps)) // stride + 1
    length = count + len(taps) + WIDTH
    phases, out = np.zeros((stride, length), np.float32), np.empty(length, np.float32)
    for phase in range(stride):
        for n in range(len(samples[phase::stride])):
            phases[phase, n] = samples[np.uint64(n * stride + phase)]
    for start in range(0, count, WIDTH):
        result = 0.0
        for phase in range(stride):
            sliding = rows(phases, phase * length + start, 1)
            for k, tap in enumerate(taps[phase::stride]):
                result += tap * sliding[k]
        rows(out, start, 0)[0] = result
    return out[:count]
