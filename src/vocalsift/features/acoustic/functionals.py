"""Statistics that sum up contours, shaped (contours, frames), whatever their length.

Each function returns an array shaped (statistics, contours), in the order of `names`.
"""

import math
from functools import cache, lru_cache

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray
from vocalsift.dsp.framing import FRAME_RATE
from vocalsift.dsp.levels import moments
from vocalsift.dsp.quantiles import quantiles
from vocalsift.dsp.runs import difference, runs
from vocalsift.dsp.spectrum import next_power_of_two, powers_of
from vocalsift.features.acoustic.names import MODULATION_EDGES, PERCENTILES
from vocalsift.kernels.lanes import kernel, subroutine

TINY = 1e-6
SHARES = [percentile / 100 for percentile in PERCENTILES]
N_RANGES = 3


def describe(contours: FloatArray, changes: FloatArray) -> FloatArray:
    """Return the `FINE` statistics: the level, moments, trends and modulation, and the moments of the `changes`."""
    count, length = contours.shape
    size = max(256, next_power_of_two(length))
    centred = np.zeros((count, size), np.float32)
    table = _levels_and_moments(contours, changes, centred)
    trends = _trend_basis(length) @ centred[:, :length].T
    densities = _modulation_bands(size) @ powers_of(centred) / length + 1e-9
    return np.concatenate([table, trends, np.log(densities / densities.sum(axis=0))], dtype=np.float32)


@subroutine
def _higher_moments(values: FloatArray, mean: float) -> tuple[float, float, float]:
    """Return the spread, skew and kurtosis, each on a scale where it is about normal."""
    second = third = fourth = 0.0
    for n in range(len(values)):
        deviation = values[n] - mean
        square = deviation * deviation
        second += square
        third += square * deviation
        fourth += square * square
    spread = math.sqrt(second / len(values)) + TINY
    skew = third / len(values) / spread**3
    kurtosis = fourth / len(values) / spread**4
    return math.log(spread), math.asinh(skew), math.log(kurtosis + 1e-3)


@kernel
def _levels_and_moments(contours: FloatArray, changes: FloatArray, centred: FloatArray) -> FloatArray:
    """Return the first eight statistics, and write the contours less their means to `centred`."""
    table = np.empty((8, len(contours)), np.float32)
    for row in range(len(contours)):
        values, steps = contours[row], changes[row]
        mean = np.float32(moments(values)[0])
        magnitude = 0.0
        for n in range(len(values)):
            magnitude += abs(steps[n])
            centred[row, n] = values[n] - mean
        table[0, row] = mean
        table[1, row] = math.log(magnitude / len(steps) + TINY)
        table[2, row], table[3, row], table[4, row] = _higher_moments(values, np.float64(mean))
        table[5, row], table[6, row], table[7, row] = _higher_moments(steps, moments(steps)[0])
    return table


@lru_cache(maxsize=512)
def _trend_basis(length: int) -> FloatArray:
    """Return three Legendre polynomials (slope, curvature and the next), and three cosines beyond."""
    t = (np.arange(length, dtype=np.float32) * 2 + 1) / length - 1
    waves = [np.cos(order * np.pi / 2 * (t + 1)) for order in (4, 5, 6)]
    return np.array([t, 1.5 * t * t - 0.5, (2.5 * t * t - 1.5) * t, *waves]) / length


@cache
def _modulation_bands(size: int) -> FloatArray:
    """Return the matrix that averages a spectrum within each band."""
    bands = np.digitize(np.fft.rfftfreq(size, 1 / FRAME_RATE), MODULATION_EDGES)
    inside = bands == np.unique(bands)[:, None]
    return (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)


def order_statistics(contours: FloatArray) -> FloatArray:
    """Return the `PERCENTILES`, and then the ranges between the outer pairs of them."""
    percentiles = quantiles(contours, *SHARES)
    return np.concatenate([percentiles, percentiles[::-1][:N_RANGES] - percentiles[:N_RANGES]])


def correlations(contours: FloatArray) -> FloatArray:
    """Return the correlation of each pair of contours, and that of their differences."""
    return np.array([_correlations(contours.copy()), _correlations(difference(contours))])


@kernel
def _correlations(contours: FloatArray) -> FloatArray:
    """`contours` are left centred and of length 1."""
    count, length = contours.shape
    out = np.empty(count * (count - 1) // 2, np.float32)
    for row in range(count):
        mean, square, _ = moments(contours[row])
        scale = math.sqrt(length * max(square - mean**2, 0)) + TINY
        for n in range(length):
            contours[row, n] = (contours[row, n] - mean) / scale
    pair = 0
    for first in range(count):
        for second in range(first + 1, count):
            total = np.float32(0)
            for n in range(length):
                total += contours[first, n] * contours[second, n]
            out[pair] = total
            pair += 1
    return out


def run_statistics(mask: BoolArray) -> list[float]:
    """Return the `RUN_STATISTICS` of the runs of True, which are 0 if there are none."""
    lengths = [stop - start for start, stop in runs(mask).tolist()]
    count, total = max(len(lengths), 1), sum(lengths)
    spread = math.sqrt(count * sum(length**2 for length in lengths) - total**2) / count
    sizes = total / count, spread, max(lengths, default=0)
    return [total / len(mask), len(lengths) / len(mask), *map(math.log1p, sizes)]
