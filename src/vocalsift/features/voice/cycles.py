"""Jitter, shimmer and the harmonics-to-noise ratio: how far each glottal cycle differs from the next.

Cycles are found by matching the waveform, which noise disturbs far less than it does the place of a peak.
The definitions and their limits are Praat's, so that the values can be read beside published ones.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.dsp.framing import chunks, excerpt, frame_length, hop_length
from vocalsift.dsp.levels import moments
from vocalsift.dsp.runs import runs
from vocalsift.kernels.lanes import WIDTH, inlined, kernel, rows, stack, subroutine, total, where
from vocalsift.speech.speech import Speech

# The next cycle is sought within this factor of the tracked period.
CYCLE_SEARCH = 1.25
WEAKEST_MATCH = 0.3
# Neighbours that differ by more than these factors are a break in the voice, not a perturbation.
PERIOD_FACTOR = 1.3
AMPLITUDE_FACTOR = 1.6
# A cycle's amplitude is the RMS under a Hann window that reaches this share of a period each way.
AMPLITUDE_REACH = 0.2
HNR_SEARCH = 1.06
HNR_WINDOWS_PER_SECOND = 75
HIGHEST_HNR = 60
SINC_REACH = 12
# What a cycle deviates from: the next one, or the mean of the five around it.
FROM_NEXT = np.array([1.0, -1.0])
FROM_FIVE = np.array([-1, -1, 4, -1, -1]) / 5
_LANE_NUMBERS = np.arange(WIDTH, dtype=np.float32)


def measure_cycles(speech: Speech, voiced: BoolArray) -> dict[str, float]:
    """Some frame must be `voiced`."""
    periods, amplitudes = [], []
    for _, samples, centres, tracked in _voiced_chunks(speech, voiced):
        pulses = _pulses(samples, centres, tracked, hop_length(speech.rate))
        periods.append(np.diff(pulses))
        amplitudes.append(_amplitudes(samples, pulses))
    period, amplitude = np.concatenate(periods), np.concatenate(amplitudes)
    shares = periodic_shares(speech, voiced, speech.rate // HNR_WINDOWS_PER_SECOND)
    harmonic = np.minimum(shares[shares > 0], 1 - 10 ** (-HIGHEST_HNR / 10))
    return {
        "jitter": _perturbation(period, PERIOD_FACTOR, FROM_NEXT),
        "jitter_ppq5": _perturbation(period, PERIOD_FACTOR, FROM_FIVE),
        "shimmer": _perturbation(amplitude, AMPLITUDE_FACTOR, FROM_NEXT),
        "shimmer_apq5": _perturbation(amplitude, AMPLITUDE_FACTOR, FROM_FIVE),
        "hnr": 10 * np.log10(harmonic / (1 - harmonic)).mean() if len(harmonic) else np.nan,
    }


def periodic_shares(speech: Speech, voiced: BoolArray, width: int) -> FloatArray:
    """Return the periodic share of each voiced frame's power: the correlation of `width` samples a period apart."""
    shares = np.zeros(len(voiced))
    for frames, samples, centres, tracked in _voiced_chunks(speech, voiced):
        shares[frames] = _correlate_at_period(samples, centres, tracked, width)
    return shares


def _voiced_chunks(speech: Speech, voiced: BoolArray) -> Iterator[tuple[IntArray, FloatArray, IntArray, FloatArray]]:
    """Yield consecutive frames, samples with room for every search, and in those each frame's centre and period.

    The period is 0 where a frame is not voiced.
    """
    for chunk in chunks(*voiced.nonzero()):
        frames = np.arange(chunk[0], chunk[-1] + 1)
        tracked = speech.rate / np.where(voiced[frames], speech.voicing.f0[frames], np.float64(np.inf))
        length = frame_length(speech.rate)
        samples, starts = excerpt(speech.signal, speech.rate, frames, 3 * math.ceil(tracked.max()) + length)
        yield frames, samples, starts + length // 2, tracked


@inlined
def _are_alike(first: float, second: float, factor: float) -> bool:
    return first < factor * second and second < factor * first


@kernel
def _perturbation(values: FloatArray, factor: float, weights: FloatArray) -> float:
    """Return the mean deviation in percent of the mean value, or NaN. NaN in `values` parts the runs of cycles."""
    deviations = count = unbroken = 0.0
    for n, value in enumerate(values):
        unbroken = unbroken + 1 if n and _are_alike(values[n - 1], value, factor) else 1
        if unbroken >= len(weights):
            deviation = 0.0
            for back, weight in enumerate(weights):
                deviation += weight * values[n - back]
            deviations += abs(deviation)
            count += 1
    return 100 * deviations / count / moments(values[np.isfinite(values)])[0]


@kernel
def _pulses(samples: FloatArray, centres: IntArray, tracked: FloatArray, hop: int) -> FloatArray:
    """Return the place of each cycle in samples, with NaN around each run of cycles.

    It steps from cycle to cycle both ways, from the highest peak in the middle of each voiced run.
    """
    pulses = [np.nan]
    for first, stop in runs(tracked > 0):
        last = stop - 1
        middle = (first + last) // 2
        anchor = start = centres[middle] - int(tracked[middle] / 2)
        for n in range(start, start + int(tracked[middle]) + 1):
            if abs(samples[n]) > abs(samples[anchor]):
                anchor = n
        opening = len(pulses)
        for direction in (-1, 1):
            place, match = float(anchor), 1.0
            while centres[first] - hop / 2 <= place <= centres[last] + hop / 2:
                if direction > 0 or place != anchor:  # both walks start there
                    pulses.insert(len(pulses) if direction > 0 else opening, place if match > WEAKEST_MATCH else np.nan)
                period = tracked[min(first + int((place - centres[first]) / hop + 0.5), last)]
                window = int(place - period / 2 + 0.5)
                lag, match = _best_lag(samples, window, int(period), period, CYCLE_SEARCH, direction)
                place += direction * lag
        pulses.append(np.nan)
    return np.array(pulses)


@subroutine
def _best_lag(
    samples: FloatArray, start: int, width: int, period: float, search: float, direction: int
) -> tuple[float, float]:
    """Return the lag near `period` at which a window best recurs, and the correlation there (0 for no peak)."""
    best_lag, best = period, 0.0
    before = here = 2.0
    for lag in range(int(period / search) - 1, int(period * search) + 3):
        after = _correlation(rows(samples, start, WIDTH), rows(samples, start + direction * lag, WIDTH), width)
        if here > before and here >= after:
            offset = 0.5 * (after - before) / (2 * here - before - after)
            height = here + 0.25 * (after - before) * offset
            if height > best:
                best_lag, best = lag - 1 + offset, height
        before, here = here, after
    return best_lag, best


@inlined
def _correlation(first: Any, second: Any, width: int) -> float:
    """Return the correlation of `width` samples from two sets of rows, in the precision of the `second`."""
    product = energy = other = 0.0
    for row in range(math.ceil(width / WIDTH)):
        inside = rows(_LANE_NUMBERS)[0] < width - row * WIDTH
        y = where(inside, second[row], 0.0)
        x = where(inside, first[row], y)
        product += x * y
        energy += x * x
        other += y * y
    return total(product) / math.sqrt((total(energy) + 1e-18) * (total(other) + 1e-18))


@kernel
def _amplitudes(samples: FloatArray, pulses: FloatArray) -> FloatArray:
    """Return each pulse's amplitude, which is NaN unless it lies between two like periods."""
    amplitudes = np.full(len(pulses), np.nan)
    for k in range(1, len(pulses) - 1):
        place = pulses[k]
        left, right = AMPLITUDE_REACH * (place - pulses[k - 1]), AMPLITUDE_REACH * (pulses[k + 1] - place)
        if _are_alike(left, right, PERIOD_FACTOR):
            energy, weight = 0.0, 1e-30
            for n in range(math.ceil(place - left), int(place + right) + 1):
                phase = (n - place) / (left if n < place else right)
                taper = math.cos(np.float32(math.pi / 2 * phase)) ** 4
                energy += taper * samples[n] ** 2
                weight += taper
            amplitudes[k] = math.sqrt(energy / weight)
    return amplitudes


@kernel
def _correlate_at_period(samples: FloatArray, centres: IntArray, tracked: FloatArray, width: int) -> FloatArray:
    """A period is no whole number of samples, so the later window is interpolated with a windowed sinc."""
    shares, taps = np.zeros(len(centres)), np.empty(2 * SINC_REACH, np.float32)
    n_rows = math.ceil(width / WIDTH)
    later = stack(n_rows)
    for t, period in enumerate(tracked):
        if period:
            start = centres[t] - int((width + period) / 2)
            lag, _ = _best_lag(samples, start, width, period, HNR_SEARCH, 1)
            first = int(lag) - SINC_REACH + 1
            sine = math.sin(math.pi * (first - lag))
            for k in range(len(taps)):
                distance = first + k - lag
                taps[k] = sine / (math.pi * distance) * (1 - (distance / SINC_REACH) ** 2) ** 2 if distance else 1
                sine = -sine
            for row in range(n_rows):
                sliding, summed = rows(samples, start + first + row * WIDTH, 1), 0.0
                for k, tap in enumerate(taps):
                    summed += tap * sliding[k]
                later[row] = summed
            shares[t] = _correlation(rows(samples, start, WIDTH), later, width)
    return shares
