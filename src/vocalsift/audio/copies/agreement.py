"""How far the samples of two recordings agree at one delay, for as long as both last."""

import math
from typing import NamedTuple

import numpy as np

from vocalsift.audio.signals import NARROW_RATE
from vocalsift.base.arrays import FloatArray

# Every codec and telephone keeps the waveform within this band.
LOWEST_HZ, HIGHEST_HZ = 300, 2000
FRAME = NARROW_RATE // 20
# The delay is sought within this many samples of the one that is given.
REACH = NARROW_RATE // 10
# Two frames agree if their correlation is above this, which it is while a noise is weaker than what they share.
AGREEING = 0.7
# A recording has a sound that the other lacks if, in a few of the frames that disagree, its residual is ten times that
# of a typical agreeing frame. `ROUNDING`, a share of the loudest frame's energy, is added to the typical residual.
FEWEST_OWN_FRAMES, OWN_POWER, ROUNDING = 2, 10, 1e-6
# A frame is loud if it has this share of the loudest one's energy (20 dB less).
LOUD = 0.01
# Samples at the ends that stay under this share of the peak (80 dB less) are padding, and no part of the recording.
PADDING = 1e-4
# In more samples than `LONG` the ends hardly count, so the peak of the cross-correlation is about the final
# correlation. If it is under `UNRELATED`, a tenth of what could confirm a copy, the frames are not compared.
LONG, UNRELATED = 30 * NARROW_RATE, 0.05


class SampleAgreement(NamedTuple):
    correlation: float = 0.0
    seconds: float = 0.0  # of the loud frames
    n_diverging: int = 2  # how many of the two have a sound of their own


def agreement(one: FloatArray, other: FloatArray, delay_ms: int) -> SampleAgreement:
    """Compare two signals at `NARROW_RATE`. What they may share is about `delay_ms` later in `other`."""
    from scipy.fft import ifft, next_fast_len, rfft

    own_span, other_span = _without_padding(one), _without_padding(other)
    delay = delay_ms * NARROW_RATE // 1000 + own_span.start - other_span.start
    signals = _at_the_same_time(one[own_span], other[other_span], delay)
    length = signals.shape[1]
    if length < FRAME:
        return SampleAgreement()
    size = next_fast_len(length + REACH)
    # As complex signals, the two agree whatever their polarity, and whatever a filter did to their common phase.
    spectra = rfft(signals, size)[:, : HIGHEST_HZ * size // NARROW_RATE + 1]
    spectra[:, : math.ceil(LOWEST_HZ * size / NARROW_RATE)] = 0
    lags = np.arange(-REACH, REACH + 1)
    products = ifft(spectra[0].conj() * spectra[1], size)[lags]
    best = np.abs(products).argmax()
    if length > LONG and abs(products[best]) < UNRELATED * np.linalg.norm(spectra, axis=1).prod() / size:
        return SampleAgreement()
    first, second = (ifft(spectrum, size)[:length] for spectrum in spectra)
    phase = np.complex64(np.exp(1j * np.angle(products[best])))
    return _by_frames(_at_the_same_time(first * phase, second, lags[best]))


def _without_padding(signal: FloatArray) -> slice:
    magnitudes = np.abs(signal)
    sounds = magnitudes > PADDING * magnitudes.max()
    return slice(sounds.argmax(), len(signal) - sounds[::-1].argmax())


def _at_the_same_time(one: np.ndarray, other: np.ndarray, delay: int) -> np.ndarray:
    """Return the parts of the two that overlap, as two rows."""
    one, other = one[max(-delay, 0) :], other[max(delay, 0) :]
    length = min(len(one), len(other))
    return np.stack([one[:length], other[:length]])


def _by_frames(signals: np.ndarray) -> SampleAgreement:
    n_frames = signals.shape[1] // FRAME
    frames = signals[:, : n_frames * FRAME].reshape(2, n_frames, FRAME)
    energies = np.vecdot(frames, frames).real.astype(float) + 1e-20
    products = np.vecdot(frames[0], frames[1]).real
    correlations = np.clip(products / np.sqrt(energies.prod(axis=0)), 0, 1)
    agree = correlations > AGREEING
    if not agree.any():
        return SampleAgreement()
    n_diverging = 0
    for energy in energies:
        residuals = energy * (1 - correlations**2)
        typical = np.quantile(residuals[agree], 0.5, weights=energy[agree], method="inverted_cdf")
        n_own = np.sum(residuals[~agree] > OWN_POWER * (typical + ROUNDING * energy.max()))
        n_diverging += int(n_own >= FEWEST_OWN_FRAMES)
    correlation = products.sum() / np.sqrt(energies.sum(axis=1).prod())
    n_loud = (energies > LOUD * energies.max(axis=1, keepdims=True)).all(axis=0).sum()
    return SampleAgreement(float(correlation), int(n_loud) * FRAME / NARROW_RATE, n_diverging)
