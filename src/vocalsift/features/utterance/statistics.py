"""Computes the 90 utterance features, in the order of `names`."""

from functools import cache

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.dsp import linear_prediction, spectrum
from vocalsift.dsp.framing import FRAME_RATE, chunks, excerpt
from vocalsift.dsp.levels import moments
from vocalsift.dsp.quantiles import quantile
from vocalsift.features.utterance.contours import FALLING, PLATEAU, RISING, contour_parts
from vocalsift.features.utterance.names import BANDS, LAYOUT, RATIOS
from vocalsift.kernels.lanes import kernel
from vocalsift.settings.speech import ContoursSettings
from vocalsift.speech.speech import Speech

# The ripple of background noise is no slope: for finding parts, energy is held this far under its peak.
ENERGY_DEPTH_DB = 40
_KINDS = np.c_[[PLATEAU, RISING, FALLING]]
_PARTS = ("", "_plateau", "_rising", "_falling", "_plateau_duration", "_rising_duration", "_falling_duration")
_STATISTICS = ("min", "max", "mean", "median", "iqr", "p90", "variance", "percent")


def extract(speech: Speech, emphasis: float, settings: ContoursSettings) -> FloatArray:
    """Return the 90 features, in Hz, dB, seconds and mean square amplitude. A statistic of no values is NaN."""
    voicing = speech.voicing
    tracks = np.hstack([_formants(speech, chunk, emphasis) for chunk in chunks(*voicing.kept.nonzero())])
    described = {f"formant{number}": row for number, row in enumerate(_described(tracks), 1)}
    pitch, energy = np.where(voicing.voiced, voicing.f0, np.nan), voicing.decibels
    floored = np.maximum(energy, energy.max() - ENERGY_DEPTH_DB)
    described |= _by_part("pitch", pitch, *contour_parts(12 * np.log2(pitch), settings.smoothing, settings.pitch_slope))
    described |= _by_part("energy", energy, *contour_parts(floored, settings.smoothing, settings.energy_slope))
    described["pitch_existence"] = described["pitch"]  # the percentage of frames that have a pitch
    bands = dict(zip(BANDS, _band_energies(speech), strict=True))
    return np.array([
        *(described[sample][_STATISTICS.index(name)] for sample, statistics in LAYOUT for name in statistics),
        *bands.values(),
        *(bands[upper] / bands[lower] for upper, lower in RATIOS),
    ])  # fmt: skip


def _formants(speech: Speech, frames: IntArray, emphasis: float) -> FloatArray:
    samples, starts = spectrum.emphasised_excerpt(speech.signal, speech.rate, frames, emphasis)
    return linear_prediction.formants(spectrum.frame_spectra(samples, starts, speech.rate), speech.rate, frames)


def _by_part(name: str, values: FloatArray, kinds: IntArray, lengths: IntArray) -> dict[str, list[float]]:
    """Describe the `_PARTS`: all the values of a contour, those in each kind of part, and the durations of those."""
    inside = np.where(kinds == _KINDS, 1.0, np.nan)
    durations = np.where(lengths, lengths / FRAME_RATE, np.nan)
    table = _described(np.concatenate([values[None], inside * values, inside * durations]))
    return {name + part: row for part, row in zip(_PARTS, table, strict=True)}


def _described(samples: FloatArray) -> list[list[float]]:
    """Return the `_STATISTICS` of the values in each row that are not NaN. The last is their share of the row."""
    samples.sort()
    return _of_ordered(samples).tolist()


@kernel
def _of_ordered(samples: FloatArray) -> FloatArray:
    table = np.empty((len(samples), len(_STATISTICS)))
    for number in range(len(samples)):
        row, count = samples[number], 0
        for value in row:
            count += not np.isnan(value)
        x = row[: max(count, 1)]  # a NaN, if there is nothing else
        mean = moments(x)[0]
        iqr = quantile(x, 0.75) - quantile(x, 0.25)
        variance = moments(x - mean)[1]
        found = x[0], x[-1], mean, quantile(x, 0.5), iqr, quantile(x, 0.9), variance, 100 * count / len(row)
        for column, value in enumerate(found):
            table[number, column] = value
    return table


@cache
def _band_weights(rate: int) -> FloatArray:
    """Return the matrix from a power spectrum to the mean square amplitude in each band (Parseval)."""
    centres = spectrum.bin_frequencies(rate)
    low, high = np.array(BANDS).T[..., None]
    overlap = np.minimum(high, centres + centres[1] / 2) - np.maximum(low, centres - centres[1] / 2)
    return np.maximum(overlap, 0) * 2 / (rate * np.sum(spectrum.hamming(rate) ** 2))


def _band_energies(speech: Speech) -> FloatArray:
    rate, n_frames = speech.rate, len(speech.voicing.power)
    sums = []
    for frames in chunks(np.arange(n_frames)):
        samples, starts = excerpt(speech.signal, rate, frames, 0)
        sums.append(spectrum.frame_spectra(samples - samples.mean(), starts, rate).sum(axis=1))
    return _band_weights(rate) @ np.sum(sums, axis=0, dtype=float) / n_frames
