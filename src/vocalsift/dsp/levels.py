"""The level of short stretches of samples, with or without what changes too slowly to be a voice."""

import math

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.dsp.framing import HOPS_PER_FRAME
from vocalsift.kernels.lanes import inlined, kernel

# The power that marks digital silence.
NO_POWER = 1e-15
NO_POWER_DB = 10 * math.log10(NO_POWER)


@inlined
def moments(values: FloatArray) -> tuple[float, float, float]:
    """Return the mean, the mean square, and the part of it that the slope of a straight line explains."""
    count = len(values)
    total = squares = tilt = 0.0
    for n in range(count):
        value = np.float64(values[n])
        total += value
        squares += value * value
        tilt += (n - (count - 1) / 2) * value
    return total / count, squares / count, 12 * tilt**2 / (count**4 - count**2)


@kernel
def block_moments(samples: FloatArray, size: int) -> FloatArray:
    """Return the mean and the mean square of each whole block of `size` samples, shaped (2, blocks)."""
    out = np.empty((2, len(samples) // size), np.float32)
    for n in range(out.shape[1]):
        block = samples[n * size : (n + 1) * size]
        total = squares = np.float32(0)
        for k in range(len(block)):
            total += block[k]
            squares += block[k] * block[k]
        out[0, n], out[1, n] = total / size, squares / size
    return out


@kernel
def frame_power(samples: FloatArray, hop: int) -> FloatArray:
    """Return each frame's variance, which a DC offset does not change. The features use this level."""
    power = np.empty(len(samples) // hop - HOPS_PER_FRAME + 1, np.float32)
    for t in range(len(power)):
        mean, square, _ = moments(samples[t * hop : (t + HOPS_PER_FRAME) * hop])
        power[t] = max(square - mean**2, NO_POWER)
    return power


@kernel
def detrended_levels(samples: FloatArray, hop: int) -> FloatArray:
    """Return each frame's level in dB above about 150 Hz. Pauses are found in it, since rumble and hum fill none.

    A straight line is taken out of each half of a hop.
    """
    size, halves = hop // 2, 2 * HOPS_PER_FRAME
    power = np.empty(len(samples) // size)
    for n in range(len(power)):
        mean, square, sloping = moments(samples[n * size : (n + 1) * size])
        power[n] = square - mean**2 - sloping
    levels = np.empty(max(len(samples) // hop - HOPS_PER_FRAME + 1, 0), np.float32)
    for t in range(len(levels)):
        levels[t] = 10 * math.log10(max(moments(power[2 * t : 2 * t + halves])[0], NO_POWER))
    return levels
