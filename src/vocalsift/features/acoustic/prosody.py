"""Histograms of pitch and loudness, and their profiles over the course of an utterance.

Loud frames have the most weight, since noise and reverberation affect them least.
"""

import math

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray
from vocalsift.features.acoustic.names import HISTOGRAMS, PROFILE_POINTS
from vocalsift.kernels.lanes import kernel

# Octaves in two frames. Slopes are binned evenly below about this, and by their logarithm above.
GENTLE_SLOPE = 0.01
# Pitch farther than this many octaves from the median is likely a mistake of the tracker.
WIDEST_EXCURSION = 0.8


def histograms_and_profiles(energy: FloatArray, kept: BoolArray, pitch: FloatArray) -> FloatArray:
    """Return the `HISTOGRAMS`, and then the profiles of relative pitch, loudness and pitch.

    `energy` is the log power of every frame, and `pitch` has the `PITCH` contours of the `kept` ones.
    """
    octaves, relative, slope = pitch[:3]
    depth = energy[kept] - energy[kept].max()
    amplitudes = np.exp(depth / 2)
    binned = [octaves, relative, np.arcsinh(slope / GENTLE_SLOPE), depth]
    shares = [
        _shared_out((values - bins.first) / bins.step, amplitudes, bins.number)
        for values, bins in zip(binned, HISTOGRAMS, strict=True)
    ]
    times = np.arange(len(energy), dtype=np.float32) * ((PROFILE_POINTS - 1) / max(len(energy) - 1, 1))
    profiles = [
        _profile(times[kept], np.clip(relative, -WIDEST_EXCURSION, WIDEST_EXCURSION), amplitudes),
        _profile(times, np.exp(0.3 * (energy - energy.max())), np.ones_like(energy)),
        _profile(times[kept], octaves, amplitudes),
    ]
    return np.concatenate([np.sqrt(np.concatenate(shares) / amplitudes.sum()), *profiles])


def _profile(times: FloatArray, values: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the weighted mean of `values` around each point in time. Where there are none, it is that of all."""
    totals = _shared_out(times, weights, PROFILE_POINTS)
    sums = _shared_out(times, weights * values, PROFILE_POINTS)
    prior = 0.01 / PROFILE_POINTS
    return (sums + prior * sums.sum()) / (totals + prior * totals.sum())


@kernel
def _shared_out(places: FloatArray, weights: FloatArray, count: int) -> FloatArray:
    """Return the `weights` summed into `count` bins. Each is shared among the three nearest, by a quadratic spline."""
    bins = np.zeros(count)
    for n in range(len(places)):
        place = min(max(places[n], 0), count - 1)
        nearest = math.floor(place + 0.5)
        beyond = place - nearest
        bins[max(nearest - 1, 0)] += weights[n] * (0.5 - beyond) ** 2 / 2
        bins[nearest] += weights[n] * (0.75 - beyond**2)
        bins[min(nearest + 1, count - 1)] += weights[n] * (0.5 + beyond) ** 2 / 2
    return bins
