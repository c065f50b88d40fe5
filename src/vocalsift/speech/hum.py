"""Mains hum: measure its harmonics where the speech does not mask them, and subtract them.

Subtraction leaves the voice as it was, where a notch filter would also take what the voice has at those
frequencies. Hum is what the quietest frames hold while other sounds come and go above it. A held vowel has
nothing above it, so it is never taken for hum, however steady it is.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.dsp.framing import FRAME_RATE, frame_length, frame_samples, hop_length
from vocalsift.dsp.levels import NO_POWER, moments
from vocalsift.dsp.runs import runs
from vocalsift.kernels.lanes import kernel

MAINS = (50, 60)
# The mains may be this many Hz off, or a recorder's clock may make it seem so.
DRIFT = 0.5
# The frequency is looked for in the first few harmonics, and then all of these are measured.
SEARCHED = 6
HARMONICS = 40
# The harmonics are measured this many times a second, each time over two periods.
BLOCK_RATE = 50
SHORTEST_SECONDS = 0.3
# A harmonic counts if its power is this many times what chance would give.
LEAST_EVIDENCE = 14
# Hum with a smaller share of the power (40 dB under it) is left alone.
NEGLIGIBLE = 1e-4
# The power of hum lies within this factor of the quietest frames', and that of the loudest frames beyond it.
FLUCTUATION = 3
# The share of frames at either end that may be outliers, such as a fade or a click.
STRAY_FRAMES = 0.03
# The quietest frames must correlate this well with themselves one period later.
LEAST_REPETITION = 0.4
# If more than this share of what remains is like the hum, both are one note that swells or fades.
MOST_LIKENESS = 0.5
REFINEMENTS = 6
TABLE_LENGTH = 4096  # points in one period
TINY = 1e-20


def without_hum(samples: FloatArray, rate: int, power: FloatArray) -> FloatArray:
    """Return `samples` less their hum, or the same array if they have none. `power` is that of each frame."""
    # Digital silence has no hum, and the hum after it need not be in step with that before.
    for first, last in runs(power > 2 * NO_POWER).tolist():
        span = slice(*frame_samples(first, last, rate))
        if last - first >= SHORTEST_SECONDS * FRAME_RATE:
            hum = _hum(samples[span], rate, power[first:last])
            if hum is not None:
                samples = np.concatenate([samples[: span.start], samples[span] - hum, samples[span.stop :]])
    return samples


def _hum(samples: FloatArray, rate: int, power: FloatArray) -> FloatArray | None:
    order = power.argsort(kind="stable")
    strays = int(STRAY_FRAMES * len(power))
    quiet, loud = power[order[strays]], power[order[-1 - strays]]
    if not NEGLIGIBLE * power.sum() / len(power) < FLUCTUATION * quiet < loud:
        return None
    starts = order[: 2 * strays + 1] * hop_length(rate)
    repetition, mains = max((_repetition(samples, starts, frame_length(rate), round(rate / hz)), hz) for hz in MAINS)
    if repetition < LEAST_REPETITION or (frequency := _steady_frequency(samples, rate, mains)) is None:
        return None

    frequency, amplitudes = _fit(samples, rate, frequency)
    if not quiet / FLUCTUATION < np.sum(np.abs(amplitudes) ** 2) / 2 <= quiet * FLUCTUATION:
        return None
    period = np.fft.irfft(np.append(0, amplitudes / 2), TABLE_LENGTH, norm="forward")
    places = np.arange(len(samples)) * (frequency / rate * TABLE_LENGTH) % TABLE_LENGTH
    hum = np.interp(places, np.arange(TABLE_LENGTH + 1), np.append(period, period[0])).astype(np.float32)
    return hum if _likeness(samples - hum, hum, rate) < MOST_LIKENESS else None


def _likeness(remainder: FloatArray, hum: FloatArray, rate: int) -> float:
    """Return the share of the remainder's energy that is the hum again, at any level in each frame."""
    starts = np.arange(0, len(hum), frame_length(rate))
    products, energies = np.add.reduceat([remainder * hum, hum**2], starts, axis=1, dtype=float)
    return float(np.sum(products**2 / (energies + TINY)) / (np.sum(remainder**2) + TINY))


@kernel
def _repetition(samples: FloatArray, starts: IntArray, length: int, lag: int) -> float:
    """Return how well the frames at these `starts`, less their means, correlate with themselves `lag` samples later."""
    products = squares = 0.0
    for start in starts:
        frame = samples[start : start + length]
        mean, _, _ = moments(frame)
        for n in range(length - lag):
            earlier, later = frame[n] - mean, frame[n + lag] - mean
            products += earlier * later
            squares += (earlier**2 + later**2) / 2
    return products / (squares + TINY)


@lru_cache(maxsize=8)
def _basis(rate: int, frequency: float, count: int) -> FloatArray:
    """Return the matrix from two periods to their harmonics' amplitudes, as pairs of real and imaginary parts.

    Under a Hann window of that length no harmonic leaks into another, and neither does a DC offset.
    """
    cycles = np.arange(np.ceil(2 * rate / frequency)) * frequency / rate
    window = np.sin(np.pi * cycles / 2) ** 2
    waves = np.exp(-2j * np.pi * np.outer(cycles, np.arange(1, count + 1)))
    return (waves * (2 * window / window.sum())[:, None]).astype(np.complex64).view(np.float32)


def _harmonics(samples: FloatArray, rate: int, frequency: float, count: int) -> np.ndarray:
    """Return complex amplitudes shaped (blocks, harmonics), with phases counted from the first sample."""
    basis = _basis(rate, frequency, count)
    blocks = np.ascontiguousarray(sliding_window_view(samples, len(basis))[:: rate // BLOCK_RATE])
    cycles = np.outer(np.arange(len(blocks)) * frequency / BLOCK_RATE, np.arange(1, count + 1))
    return (blocks @ basis).view(np.complex64) * np.exp(-2j * np.pi * cycles)


def _steady_frequency(samples: FloatArray, rate: int, mains: int) -> float | None:
    """Return the frequency near `mains` at which some harmonic keeps its phase throughout, if there is one."""
    amplitudes = _harmonics(samples, rate, mains, SEARCHED)
    weighted = amplitudes * _weights(amplitudes)
    n_bins = 2 << len(weighted).bit_length()
    spectra = np.abs(np.fft.fft(weighted, n_bins, axis=0)) ** 2 / (np.sum(np.abs(weighted) ** 2, axis=0) + TINY)
    shifts = np.arange(-DRIFT, DRIFT, BLOCK_RATE / n_bins / SEARCHED)
    bins = np.rint(np.outer(shifts, np.arange(1, SEARCHED + 1)) * n_bins / BLOCK_RATE).astype(int)
    evidence = spectra[bins, np.arange(SEARCHED)]
    # A single word has few blocks, and fewer without the voice. There the fit decides.
    if evidence.max() < min(LEAST_EVIDENCE, len(weighted) / 8):
        return None
    return float(mains + shifts[np.sum(evidence**2, axis=1).argmax()])


def _fit(samples: FloatArray, rate: int, frequency: float) -> tuple[float, np.ndarray]:
    """Return the exact frequency and the amplitudes, by least squares in which quiet blocks weigh most."""
    measured = _harmonics(samples, rate, frequency, HARMONICS)
    centres = np.arange(len(measured))[:, None] / BLOCK_RATE + 1 / frequency
    radians = 2 * np.pi * np.arange(1, HARMONICS + 1)
    amplitudes = np.zeros(HARMONICS, dtype=np.complex128)
    for _ in range(REFINEMENTS):
        weights = _weights(measured - amplitudes)
        total = weights.sum(axis=0)
        amplitudes = np.sum(weights * measured, axis=0) / total
        significant = np.abs(amplitudes) ** 2 * total > LEAST_EVIDENCE
        # A wrong frequency shows as a phase that grows with time: take one Gauss-Newton step.
        middle = np.sum(weights * centres, axis=0) / total
        slope = 1j * radians * (centres - middle) * amplitudes * significant
        curvature = np.sum(weights * np.abs(slope) ** 2) + TINY
        shift = np.clip(np.sum(weights * (slope.conj() * (measured - amplitudes)).real) / curvature, -DRIFT, DRIFT)
        frequency += shift
        measured *= np.exp(-1j * shift * radians * centres)
        amplitudes *= np.exp(-1j * shift * radians * middle)
    return frequency, amplitudes * significant


def _weights(residuals: np.ndarray) -> FloatArray:
    """Return the inverse of the power around each block, capped so that a few blocks cannot dominate."""
    power = np.abs(np.concatenate([residuals[:1], residuals, residuals[-1:]])) ** 2
    nearby = (power[:-2] + power[1:-1] + power[2:]) / 3
    return 1 / np.maximum(nearby, np.sort(nearby, axis=0)[len(nearby) // 10] + TINY)
