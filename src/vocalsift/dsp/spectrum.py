"""Power spectra, and the cepstra and autocorrelation that follow from them. Arrays have a column for each frame."""

from functools import cache

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.dsp.fourier import next_power_of_two, power_spectra
from vocalsift.dsp.framing import Signal, excerpt, frame_length
from vocalsift.kernels.lanes import WIDTH, broadcast, column_kernel, rows, stack

ORDER = 16
MEL_BANDS = 26
# The mel scale is the logarithm of the frequency plus this many Hz.
MEL_KNEE = 700
# Resamplers roll off above this many Hz, so the level there tells more about them than about the voice.
RELIABLE_BANDWIDTH = 7000


def fft_length(rate: int) -> int:
    """Return 512 or 256, which leave a frame room for `ORDER` lags that do not wrap round."""
    return next_power_of_two(frame_length(rate))


def bin_frequencies(rate: int) -> FloatArray:
    return np.fft.rfftfreq(fft_length(rate), 1 / rate)


def reliable_part(power: FloatArray, rate: int) -> FloatArray:
    return power[: RELIABLE_BANDWIDTH * fft_length(rate) // rate + 1]


def emphasised_excerpt(
    signal: Signal, rate: int, frames: IntArray, emphasis: float, margin: int = 0
) -> tuple[FloatArray, IntArray]:
    """Return `framing.excerpt` after the filter 1 − emphasis·z⁻¹."""
    samples, starts = excerpt(signal, rate, frames, margin + 1)
    samples[1:] -= emphasis * samples[:-1]
    return samples, starts


@cache
def hamming(rate: int) -> FloatArray:
    return np.hamming(frame_length(rate)).astype(np.float32)


def frame_spectra(samples: FloatArray, starts: IntArray, rate: int) -> FloatArray:
    """Return the power spectrum of the frame at each of `starts`, under a Hamming window."""
    return power_spectra(samples, starts, hamming(rate))


@cache
def _inverse_transform(n_bins: int, dtype: type) -> FloatArray:
    """Return the matrix that gives points 0 to `ORDER` of the inverse FFT of a real, even spectrum."""
    return np.ascontiguousarray(np.fft.irfft(np.eye(n_bins))[:, : ORDER + 1].T, dtype=dtype)


def autocorrelation(power: FloatArray) -> FloatArray:
    """Return Σ x[n]·x[n+k] of the windowed frames for k = 0 to 16, in float64."""
    return _symmetric_sums(power, _inverse_transform(len(power), np.float64))


@column_kernel
def _symmetric_sums(power: FloatArray, cosines: FloatArray) -> FloatArray:
    """Return `cosines @ power`, for an odd number of bins.

    The cosines are even and odd by turns about the middle bin, which halves the work.
    """
    lags = np.empty((len(cosines), power.shape[1]))
    middle = len(power) // 2
    folded = stack(middle)
    for start in range(0, power.shape[1], WIDTH):
        bins = rows(power, start)
        for parity in range(2):
            for n in range(middle):
                folded[n] = bins[n] + broadcast((-1) ** parity) * bins[2 * middle - n]
            for k in range(parity, len(cosines), 2):
                lag = broadcast(cosines[k, middle]) * bins[middle]
                for n in range(middle):
                    lag += cosines[k, n] * folded[n]
                rows(lags, start)[k] = lag
    return lags


def real_cepstrum(power: FloatArray) -> FloatArray:
    """Return c1 to c16 of the inverse FFT of log|FFT|."""
    return 0.5 * (_inverse_transform(len(power), np.float32)[1:] @ np.log(power))


@cache
def _mel_filters(rate: int) -> FloatArray:
    """Return triangles whose corners lie evenly on the mel scale, each rounded down to a bin."""
    hz = np.geomspace(MEL_KNEE, MEL_KNEE + rate / 2, MEL_BANDS + 2) - MEL_KNEE
    corners, bins = (fft_length(rate) + 1) * hz // rate, np.arange(fft_length(rate) // 2 + 1)
    return np.array([np.interp(bins, corners[n : n + 3], [0, 1, 0]) for n in range(MEL_BANDS)], np.float32)


def log_mel(power: FloatArray, rate: int) -> FloatArray:
    """Return the natural logarithm of the power in each mel band. `power` may lack its top."""
    return np.log(_mel_filters(rate)[:, : len(power)] @ power)


_ANGLES = np.outer(np.arange(1, ORDER + 1), np.arange(0.5, MEL_BANDS)) * np.pi / MEL_BANDS
_COSINES = (np.cos(_ANGLES) * np.sqrt(2 / MEL_BANDS)).astype(np.float32)


def mel_cepstrum(log_bands: FloatArray) -> FloatArray:
    """Return c1 to c16 of the orthonormal DCT-II of `log_mel`, without liftering."""
    return _COSINES @ log_bands
