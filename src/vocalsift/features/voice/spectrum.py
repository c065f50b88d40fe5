"""Measures from the narrow-band spectra of voiced frames: cepstral peak, harmonics, balance and formants."""

from functools import cache

import numpy as np
import scipy.fft

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.dsp.framing import chunks, excerpt, frame_length
from vocalsift.dsp.spectrum import FLOOR, power_spectra
from vocalsift.features.voice.formants import FORMANT_CEILING, lowest_formants
from vocalsift.kernels.lanes import WIDTH, column_kernel, log, rows, where
from vocalsift.speech.speech import Speech

# A Gaussian window that parts the harmonics of a voice at 60 Hz. Bins are the same at 8 and 16 kHz.
WINDOW_MS = 64
WINDOW_SD_MS = 10.2
BIN_HZ = 1000 / WINDOW_MS
EMPHASIS_FROM_HZ = 50
# Balance and cepstrum are of the band up to here, or of as much as the signal has.
TOP_HZ = 5000
LOWEST_HZ = 50
ALPHA_HZ = 1000
HAMMARBERG_HZ = 2000
HAMMARBERG_BAND_HZ = 100
# A harmonic is the highest bin within this share of F0 from where it should be.
HARMONIC_REACH = np.linspace(-0.1, 0.1, 5)
LOWEST_PEAK_HZ = 60
HIGHEST_PEAK_HZ = 600
TREND_FROM_MS = 1
CEPSTRUM_SMOOTHING_MS = 0.5


def measure_spectrum(speech: Speech, voiced: BoolArray) -> dict[str, float]:
    """Some frame must be `voiced`."""
    top = _bin(TOP_HZ) + 1
    window = _window(speech.rate)
    margin = (len(window) - frame_length(speech.rate)) // 2
    prominences, harmonics, formants, sums = [], [], [], []
    for frames in chunks(*voiced.nonzero()):
        samples, starts = excerpt(speech.signal, speech.rate, frames, margin)
        power = power_spectra(samples, starts - margin, window)[: _bin(FORMANT_CEILING) + 1]
        emphasised = power * _emphasis(len(power))
        prominences.append(_cepstral_prominence(emphasised[:top], frames))
        harmonics.append(_first_over_second_harmonic(power, speech.voicing.f0[frames]))
        formants.append(lowest_formants(emphasised, BIN_HZ))
        sums.append(np.einsum("ij->i", power[:top]))
    average = np.sum(sums, axis=0, dtype=float)
    low, high = average[_bin(LOWEST_HZ) : _bin(ALPHA_HZ)], average[_bin(ALPHA_HZ) :]
    bands = np.convolve(average, np.ones(_bin(HAMMARBERG_BAND_HZ)), "same")
    found = np.concatenate(formants)
    return {
        "cpps": np.concatenate(prominences).mean(),
        "h1_h2": np.concatenate(harmonics).mean(),
        "alpha_ratio": 10 * np.log10(high.sum() / low.sum()),
        "hammarberg": 10 * np.log10(bands[: _bin(HAMMARBERG_HZ)].max() / bands[_bin(HAMMARBERG_HZ) :].max()),
        "spectral_centroid": BIN_HZ * (average @ np.arange(len(average))) / average.sum(),
        **dict(zip(("f1", "f2", "f3"), found.mean(axis=0) if len(found) else (), strict=False)),
    }


def _bin(frequency: float) -> int:
    return round(frequency / BIN_HZ)


@cache
def _window(rate: int) -> FloatArray:
    time = np.linspace(-WINDOW_MS / 2, WINDOW_MS / 2, WINDOW_MS * rate // 1000)
    bell = np.exp(-0.5 * (time / WINDOW_SD_MS) ** 2)
    return (bell - bell[0]).astype(np.float32)


@cache
def _emphasis(n_bins: int) -> FloatArray:
    """Return the power gain of a first difference, which undoes the 6 dB an octave that a voice falls by."""
    pole = np.exp(-np.pi * EMPHASIS_FROM_HZ / (BIN_HZ * (n_bins - 1)))
    return (1 + pole**2 - 2 * pole * np.cos(np.linspace(0, np.pi, n_bins))).astype(np.float32)[:, None]


def _first_over_second_harmonic(power: FloatArray, f0: FloatArray) -> FloatArray:
    near = np.add.outer([1, 2], HARMONIC_REACH)
    bins = np.rint(near[..., None] * (f0 / BIN_HZ)).astype(int)
    first, second = power[bins, np.arange(len(f0))].max(axis=1)
    return 10 * np.log10(first / second)


def _cepstral_prominence(power: FloatArray, frames: IntArray) -> FloatArray:
    """Return in dB how far the peak of each smoothed power cepstrum rises above its straight trend."""
    per_ms = 2 * BIN_HZ * (len(power) - 1) / 1000
    first = round(TREND_FROM_MS * per_ms)
    cepstra = scipy.fft.dct(np.log(power), 1, axis=0)[first:] ** 2
    # Each is smoothed with its voiced neighbours, at half weight. Prominence does not depend on the scale.
    joined = (np.diff(frames) == 1) * np.float32(0.5)
    smooth = cepstra.copy()
    smooth[:, 1:] += joined * cepstra[:, :-1]
    smooth[:, :-1] += joined * cepstra[:, 1:]
    shortest, longest = (round(1000 / hz * per_ms) - first for hz in (HIGHEST_PEAK_HZ, LOWEST_PEAK_HZ))
    return _peak_over_trend(smooth, round(CEPSTRUM_SMOOTHING_MS * per_ms), shortest, longest)[0] * (10 / np.log(10))


@column_kernel
def _peak_over_trend(cepstra: FloatArray, smoothing: int, shortest: int, longest: int) -> FloatArray:
    """Fit a line to the logarithm of a moving average, mirrored at the ends. The result is in the first row."""
    count = len(cepstra)
    for start in range(0, cepstra.shape[1], WIDTH):
        x = rows(cepstra, start)
        mean = slope = place = 0.0
        peak = -np.inf
        for n in range(count):
            summed = 0.0
            for near in range(n - smoothing // 2, n + (smoothing + 1) // 2):
                summed += x[min(max(near, -1 - near), 2 * count - 1 - near)]
            level, quefrency = log(summed / smoothing + FLOOR), n - (count - 1) / 2
            mean += level / count
            slope += level * (12 * quefrency / (count**3 - count))
            if shortest <= n <= longest:
                place, peak = where(level > peak, quefrency, place), np.maximum(level, peak)
        x[0] = peak - mean - slope * place
    return cepstra
