"""The part of the `acoustic` set that needs the samples: values for each frame."""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy.fft

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.dsp import linear_prediction, spectrum, teager
from vocalsift.dsp.framing import chunks
from vocalsift.dsp.runs import difference
from vocalsift.kernels.lanes import inlined, kernel
from vocalsift.speech.speech import Speech

# Pairs of bands in Hz whose balance is a contour: the alpha ratio, Hammarberg's index and the low slope.
BALANCES = [((1000, 5000), (50, 1000)), ((2000, 5000), (0, 2000)), ((0, 500), (500, 1500))]
HIGHEST_CEPSTRAL_F0 = 600
LEVEL_ROW = 5


class FrameContours(NamedTuple):
    """float32 arrays shaped (contours, frames). The last three cover only the frames that the voicing keeps."""

    mel: FloatArray
    shape: FloatArray  # `names.SHAPE` from flux to flatness
    harmonics: FloatArray
    formants: FloatArray
    teo: FloatArray


def frame_contours(speech: Speech, frames: IntArray, emphasis: float) -> FrameContours:
    """Return the contours of consecutive `frames`."""
    parts = [_of_chunk(speech, chunk, emphasis) for chunk in chunks(frames)]
    return FrameContours(*(np.concatenate(pieces, axis=1, dtype=np.float32) for pieces in zip(*parts, strict=True)))


def _of_chunk(speech: Speech, frames: IntArray, emphasis: float) -> FrameContours:
    rate, voicing = speech.rate, speech.voicing
    samples, starts = spectrum.emphasised_excerpt(speech.signal, rate, frames, emphasis, teager.filter_reach(rate))
    power = spectrum.reliable_part(spectrum.frame_spectra(samples, starts, rate), rate)
    logarithms = np.log(power)
    shape = _shape(power, logarithms, rate)
    (kept,) = voicing.kept[frames].nonzero()
    f0_bins = voicing.f0[frames].astype(float) * (spectrum.fft_length(rate) / rate)
    harmonics = _harmonic_levels(logarithms, shape[LEVEL_ROW], kept, f0_bins)
    formants: FloatArray = np.empty((linear_prediction.FORMANTS, 0))
    teo: FloatArray = np.empty((len(teager.CENTRES), 0))
    if len(kept):
        formants = np.log(linear_prediction.formants(power.T[kept].T, rate, frames[kept]))
        teo = teager.envelope_areas(samples, rate, starts[kept])
    return FrameContours(spectrum.log_mel(power, rate), shape, harmonics, formants, teo)


@cache
def _summing_rows(rate: int, n_bins: int) -> FloatArray:
    """Return the rows that sum a spectrum into its total, two moments, and the bands of `BALANCES`."""
    hz = spectrum.bin_frequencies(rate)[:n_bins]
    bands = [(hz >= low) & (hz < high) for pair in BALANCES for low, high in pair]
    return np.array([np.ones(n_bins), hz, hz**2, *bands], np.float32)


def _shape(power: FloatArray, logarithms: FloatArray, rate: int) -> FloatArray:
    n_bins = len(power)
    sums = _summing_rows(rate, n_bins) @ power
    total = sums[0]
    centroid = sums[1] / total
    level = np.log(total)
    shortest = round(2 * (n_bins - 1) * rate / spectrum.fft_length(rate) / HIGHEST_CEPSTRAL_F0)
    cepstral_peak = scipy.fft.dct(logarithms.T, 1)[:, shortest:-1].max(axis=1) / spectrum.fft_length(rate)
    # The distance between the spectra before and after each frame, both scaled to length 1.
    steps = difference(np.sqrt(power * (1 / total)))
    flux = np.sqrt(np.einsum("ij,ij->j", steps, steps))
    balances = np.log(sums[3::2] / sums[4::2])
    bandwidth = np.sqrt(np.abs(sums[2] / total - centroid**2))
    entropy = level - np.einsum("ij,ij->j", power, logarithms) / total
    flatness = np.einsum("ij->j", logarithms) / n_bins - level
    log_peak = np.log(np.maximum(cepstral_peak, 0) + 1e-3)
    return np.array([flux, log_peak, *balances, level, np.log(centroid + 1), np.log(bandwidth + 1), entropy, flatness])


@kernel
def _harmonic_levels(logarithms: FloatArray, level: FloatArray, kept: IntArray, f0_bins: FloatArray) -> FloatArray:
    """Return the first harmonic's level, its share, and how far it tops the second, and the second the fourth."""
    out = np.empty((4, len(kept)), np.float32)
    for column, frame in enumerate(kept):
        bins, f0 = logarithms[:, frame], f0_bins[frame]
        first, second, fourth = _peak_at(bins, f0), _peak_at(bins, 2 * f0), _peak_at(bins, 4 * f0)
        for row, value in enumerate((first, first - level[frame], first - second, second - fourth)):
            out[row, column] = value
    return out


@inlined
def _peak_at(bins: FloatArray, place: float) -> float:
    centre, top = round(place), len(bins) - 1
    return max(bins[min(centre - 1, top)], bins[min(centre, top)], bins[min(centre + 1, top)])
