"""Power spectra, and the cepstra and autocorrelation that follow from them. Arrays have a column for each frame."""

from functools import cache

import numpy as np
import scipy.fft
from python_speech_features import get_filterbanks

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.dsp.framing import Signal, excerpt, frame_length
from vocalsift.kernels.lanes import kernel

ORDER = 16
MEL_BANDS = 26
# Resamplers roll off above this many Hz, so the level there tells more about them than about the voice.
RELIABLE_BANDWIDTH = 7000
# Keeps digital silence finite, far below the quantisation noise of 24-bit audio.
FLOOR = 1e-16


def next_power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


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


def power_spectra(samples: FloatArray, starts: IntArray, window: FloatArray) -> FloatArray:
    """Return |FFT|² of the `window` at each of `starts`, padded with zeros to a power of two."""
    return powers_of(_cut_frames(samples, starts, window, next_power_of_two(len(window))))


def powers_of(signals: FloatArray) -> FloatArray:
    """Return a column of |FFT|² for each float32 row."""
    return _squared_magnitudes(scipy.fft.rfft(signals).view(np.float32).ravel()).reshape(len(signals), -1).T


@kernel
def _cut_frames(samples: FloatArray, starts: IntArray, window: FloatArray, size: int) -> FloatArray:
    frames = np.zeros((len(starts), size), np.float32)
    for t, start in enumerate(starts):
        frame, out = samples[start:], frames[t]
        for n in range(len(window)):
            out[n] = frame[n] * window[n]
    return frames


@kernel
def _squared_magnitudes(pairs: FloatArray) -> FloatArray:
    out = np.empty(len(pairs) // 2, np.float32)
    for n in range(len(out)):
        real, imaginary = pairs[np.uint64(2 * n)], pairs[np.uint64(2 * n + 1)]
        out[n] = real * real + imaginary * imaginary + np.float32(FLOOR)
    return out


def frame_spectra(samples: FloatArray, starts: IntArray, rate: int) -> FloatArray:
    """Return the power spectrum of the frame at each of `starts`, under a Hamming window."""
    return power_spectra(samples, starts, hamming(rate))


@cache
def _inverse_transform(n_bins: int, dtype: type) -> FloatArray:
    """Return the matrix that gives points 0 to `ORDER` of the inverse FFT of a real, even spectrum."""
    return np.ascontiguousarray(scipy.fft.irfft(np.eye(n_bins))[:, : ORDER + 1].T, dtype=dtype)


def autocorrelation(power: FloatArray) -> FloatArray:
    """Return Σ x[n]·x[n+k] of the windowed frames for k = 0 to 16, in float64."""
    return _inverse_transform(len(power), np.float64) @ power.astype(np.float64)


def real_cepstrum(power: FloatArray) -> FloatArray:
    """Return c1 to c16 of the inverse FFT of log|FFT|."""
    return 0.5 * (_inverse_transform(len(power), np.float32)[1:] @ np.log(power))


@cache
def _mel_filters(rate: int) -> FloatArray:
    return get_filterbanks(MEL_BANDS, fft_length(rate), rate).astype(np.float32)


def log_mel(power: FloatArray, rate: int) -> FloatArray:
    """Return the natural logarithm of the power in each mel band. `power` may lack its top."""
    return np.log(_mel_filters(rate)[:, : len(power)] @ power)


_COSINES = scipy.fft.dct(np.eye(MEL_BANDS, dtype=np.float32), norm="ortho", axis=0)[1 : ORDER + 1]


def mel_cepstrum(log_bands: FloatArray) -> FloatArray:
    """Return c1 to c16 of the orthonormal DCT-II of `log_mel`, without liftering."""
    return _COSINES @ log_bands
