"""Measures by which speech differs from other sounds. None depends on the level, or on what a telephone cuts off."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.features import spectrum
from vocalsift.features.framing import FRAME_RATE, Signal, chunks, excerpt, runs
from vocalsift.features.voicing import Voicing
from vocalsift.kernels.lanes import kernel

# A spectrum is taken at every second frame, and summed in bands with these edges in Hz.
STEP = 2
EDGES = (250, 500, 800, 1150, 1550, 2050, 2700, 3500)
# An adult's first formant lies in the lowest three bands.
FIRST_FORMANT = slice(0, 3)
# A median over this many spectra (100 ms) keeps syllables and removes ticks.
MEDIAN = 5
# What changes more slowly than this many spectra (half a second) is no syllable.
TREND = 25
# As shares of the power: bands are floored 30 dB down, and spectra within 15 dB of the loudest are strong.
DEPTH = 1e-3
STRONG = 0.03
NOTHING = 1e-16
# Pitch and level are compared with those 40 ms later. A smaller step is no change of level.
LAG = 4
LEAST_STEP_DB = 1
# The top of the speaking range, in Hz.
SPEAKING_F0 = 350
# A partial covers this many bins on each side of its centre.
PARTIAL = 2
# F0 was tracked too low if every second or third of this many harmonics holds this share of their power.
SIEVED = 6
OVERWHELMING = 0.97


class Cues(NamedTuple):
    """Levels are in dB. All but the first five describe the strong spectra or the clearly voiced frames."""

    seconds: float
    rhythm: float  # how far the bands rise and fall at the pace of syllables
    abruptness: float  # the power of everything over that of what lasts for 100 ms
    fading: float  # the share of its changes in which the level falls
    filled: float  # the share of frames that are loud
    calls: int  # runs of strong spectra
    call_seconds: float  # their mean length
    articulation: float  # how far the spectrum's shape varies
    resonance: float  # how far its shape departs from a smooth curve
    in_band: float  # the power within the bands over that of the whole
    first_formant: float  # the power in `FIRST_FORMANT` over that of all bands
    overtones: float  # the power beside the strongest partial over that of the whole, in its upper quartile
    voiced: float  # the share that is clearly voiced
    melody: float  # the median change of pitch, in semitones a second; NaN if nothing is voiced for long enough
    speaking: float  # the share of voiced frames within the speaking range; 0 if there are none


class _Spectra(NamedTuple):
    """Each has a row for each spectrum."""

    bands: FloatArray
    whole: FloatArray
    overtones: FloatArray
    f0: FloatArray


def measure_cues(signal: Signal, rate: int, voicing: Voicing) -> Cues:
    """Measure the frames of `voicing` from the first loud one to the last."""
    spoken = voicing.spoken
    frames = spoken[::STEP]
    parts = [_spectra(signal, rate, chunk, voicing.f0[chunk]) for chunk in chunks(frames)]
    spectra = _Spectra(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    bands = np.empty_like(spectra.bands)
    _running_median(spectra.bands, np.empty(MEDIAN, np.float32), bands)
    power = bands.sum(axis=1)
    strong = power >= STRONG * power.max()
    levels = 10 * np.log10(bands + DEPTH / 3 * power.max())
    shapes = 10 * np.log10(bands[strong] / power[strong, None] + DEPTH)
    shapes -= shapes.mean(axis=1, keepdims=True)
    clear = voicing.clear
    is_voiced = clear[frames]
    calls = len(runs(strong)[0])
    return Cues(
        seconds=len(spoken) / FRAME_RATE,
        rhythm=_root_mean_square(levels - _running_mean(levels)),
        abruptness=_decibels(spectra.bands.sum(), power.sum()),
        fading=_fading(voicing.power[spoken]),
        filled=_share(voicing.f0[spoken] > 0),
        calls=calls,
        call_seconds=int(np.count_nonzero(strong)) / calls * STEP / FRAME_RATE,
        articulation=_root_mean_square(shapes - shapes.mean(axis=0)),
        resonance=_root_mean_square(shapes @ _without_parabola()),
        in_band=_decibels(spectra.bands[strong].sum(), spectra.whole[strong].sum()),
        first_formant=_decibels(bands[strong, FIRST_FORMANT].sum(), power[strong].sum()),
        overtones=_decibels(_quantile((spectra.overtones / spectra.whole)[strong], 0.75), 1.0),
        voiced=_share(is_voiced[strong]),
        melody=_melody(voicing.f0, clear),
        speaking=_share(spectra.f0[is_voiced] < SPEAKING_F0),
    )


def _spectra(signal: Signal, rate: int, frames: IntArray, f0: FloatArray) -> _Spectra:
    samples, starts = excerpt(signal, rate, frames, 0)
    power = spectrum.power_spectra(samples, rate, starts)[0]
    overtones, multiples = np.empty((2, len(frames)), dtype=np.float32)
    _measure_partials(power, f0 * np.float32(spectrum.fft_length(rate) / rate), overtones, multiples)
    return _Spectra(power @ _band_columns(rate), np.einsum("ij->i", power), overtones, f0 * multiples)


@kernel
def _measure_partials(power: FloatArray, f0_bins: FloatArray, overtones: FloatArray, multiples: FloatArray) -> None:
    """Write the power beside each spectrum's strongest partial, and the factor that makes its F0 true.

    The tracker follows a call above its range at a half or a third.
    """
    for row in range(len(power)):
        bins = power[row]
        strongest = 0
        for n in range(len(bins)):
            if bins[n] > bins[strongest]:
                strongest = n
        beside = np.float32(0)
        for n in range(len(bins)):
            beside += bins[n] * np.float32(abs(n - strongest) > PARTIAL)
        overtones[row] = beside

        every = seconds = thirds = 0.0
        for number in range(1, SIEVED + 1):
            harmonic = bins[min(int(number * f0_bins[row] + 0.5), len(bins) - 1)]
            every += harmonic
            seconds += harmonic * (number % 2 == 0)
            thirds += harmonic * (number % 3 == 0)
        multiples[row] = 1
        if thirds > OVERWHELMING * every:
            multiples[row] = 3
        elif seconds > OVERWHELMING * every:
            multiples[row] = 2


def _fading(power: FloatArray) -> float:
    decibels = 10 * np.log10(np.maximum(power, DEPTH * power.max()))
    steps = decibels[LAG:] - decibels[:-LAG]
    return _share(steps[np.abs(steps) > LEAST_STEP_DB] < 0)


def _melody(f0: FloatArray, clear: BoolArray) -> float:
    # A voice above the tracker's range is held at its top, and would seem to stand still.
    clear = clear & (f0 < f0.max())
    pairs = clear[LAG:] & clear[:-LAG]
    semitones = 12 * np.abs(np.log2(f0[LAG:][pairs] / f0[:-LAG][pairs]))
    return _quantile(semitones, 0.5) * FRAME_RATE / LAG if len(semitones) else np.nan


@cache
def _band_columns(rate: int) -> FloatArray:
    hz = spectrum.bin_frequencies(rate)[:, None]
    return ((hz >= EDGES[:-1]) & (hz < EDGES[1:])).astype(np.float32)


@cache
def _without_parabola() -> FloatArray:
    """Return the matrix that takes the best-fitting parabola out of a row of band levels."""
    parabolas = np.vander(np.arange(len(EDGES) - 1.0), 3)
    return np.eye(len(parabolas)) - parabolas @ np.linalg.pinv(parabolas)


@kernel
def _running_median(values: FloatArray, ordered: FloatArray, out: FloatArray) -> None:
    """Take the median down each column, by sorting into `ordered`. There is silence beyond the ends."""
    for row in range(len(values)):
        for column in range(values.shape[1]):
            for count in range(MEDIAN):
                other = row + count - MEDIAN // 2
                value = values[other, column] if 0 <= other < len(values) else np.float32(NOTHING)
                for place in range(count):
                    ordered[place], value = min(ordered[place], value), max(ordered[place], value)
                ordered[count] = value
            out[row, column] = ordered[MEDIAN // 2]


def _running_mean(values: FloatArray) -> FloatArray:
    """The window shrinks at the ends."""
    sums = np.cumsum(np.concatenate([np.zeros_like(values[:1]), values]), axis=0, dtype=np.float64)
    starts = np.maximum(np.arange(len(values)) - TREND // 2, 0)
    stops = np.minimum(np.arange(len(values)) + TREND // 2 + 1, len(values))
    return (sums[stops] - sums[starts]) / (stops - starts)[:, None]


def _share(mask: BoolArray) -> float:
    return int(np.count_nonzero(mask)) / max(len(mask), 1)


def _quantile(values: FloatArray, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))])


def _root_mean_square(values: FloatArray) -> float:
    return math.sqrt(np.square(values).sum() / values.size)


def _decibels(power: float, reference: float) -> float:
    return 10 * math.log10(power / reference)
