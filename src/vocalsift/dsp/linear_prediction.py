"""Levinson's recursion, and the descriptions of the vocal tract that follow from it at order 16.

The inverse filter is A(z) = 1 + a₁z⁻¹ + … + a₁₆z⁻¹⁶. Arrays are shaped (coefficients, frames).
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import cheb2poly

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.dsp.spectrum import ORDER, RELIABLE_BANDWIDTH, autocorrelation, reliable_part
from vocalsift.kernels.lanes import WIDTH, anywhere, column_kernel, rows, stack, where

TAPS = ORDER + 1
HALF = ORDER // 2
TERMS = HALF + 1
FORMANTS = 4
FORMANT_GRID = 128
FORMANT_CEILING = 5500
# Noise this far (-90 dB) under the frame keeps the filter of a pure tone stable.
WHITE_NOISE = 1e-9


class LinearPredictor(NamedTuple):
    """The inverse filter from a₀ = 1, its reflection coefficients, and the residual's energy."""

    polynomial: FloatArray
    reflection: FloatArray
    error: FloatArray


def levinson(lags: FloatArray) -> LinearPredictor:
    """Solve the normal equations, given the lags from 0 to the order, which is at most 16."""
    taps, out = len(lags), _levinson(lags)
    return LinearPredictor(out[:taps], out[taps:-1], out[-1])


@column_kernel
def _levinson(lags: FloatArray) -> FloatArray:
    taps, n_frames = lags.shape
    out = np.empty((2 * taps, n_frames))
    earlier = stack(taps)
    for start in range(0, n_frames, WIDTH):
        r = rows(lags, start)
        a = rows(out[:taps], start)
        reflection = rows(out[taps:], start)
        a[0] = 1.0
        error = r[0] * (1 + WHITE_NOISE)
        for order in range(1, taps):
            correlation = 0.0
            for j in range(order):
                correlation += a[j] * r[order - j]
                earlier[j] = a[j]
            k = -correlation / error
            for j in range(1, order):
                a[j] += k * earlier[order - j]
            a[order] = reflection[order - 1] = k
            error *= 1.0 - k * k
        reflection[taps - 1] = error
    return out


@column_kernel
def lpc_cepstrum(filters: FloatArray) -> FloatArray:
    """Return c1 to c17 of the cepstrum of 1/A(z)."""
    out = np.empty(filters.shape)
    for start in range(0, filters.shape[1], WIDTH):
        a = rows(filters, start)
        c = rows(out, start)
        for order in range(1, TAPS + 1):
            value = -a[order] if order < TAPS else 0.0
            for k in range(1, order):
                value -= (k / order) * c[k - 1] * a[order - k]
            c[order - 1] = value
    return out


@cache
def _line_polynomials() -> FloatArray:
    """Return the matrix that turns A(z) into two polynomials in cos ω whose roots are the LSFs.

    They are A(z) ± z⁻¹⁷A(1/z) with the root at z = ∓1 divided out, from the highest power down.
    """
    extended = np.eye(TAPS + 1, TAPS)
    powers = np.array([np.pad(cheb2poly(unit[: k + 1]), (0, HALF - k)) for k, unit in enumerate(np.eye(TERMS))])
    halves = []
    for sign in (1.0, -1.0):
        alternating = ((-sign) ** np.arange(TAPS + 1))[:, None]
        quotient = alternating * np.cumsum(alternating * (extended + sign * extended[::-1]), axis=0)
        series = quotient[HALF::-1] * np.r_[1, [2] * HALF][:, None]
        halves.append((powers.T @ series)[::-1])
    return np.vstack(halves)


def line_spectral_frequencies(polynomial: FloatArray) -> FloatArray:
    """Return the 16 line spectral frequencies in radians, ascending."""
    return np.arccos(_interleaved_roots(_line_polynomials() @ polynomial))


@column_kernel
def _interleaved_roots(coefficients: FloatArray) -> FloatArray:
    """Laguerre's method. All roots are real, so from the right it cannot miss the largest one left."""
    out = np.empty((ORDER, coefficients.shape[1]))
    for start in range(0, coefficients.shape[1], WIDTH):
        for half in range(2):
            p = rows(coefficients[half * TERMS :], start)
            roots = rows(out[half::2], start)
            x = 1.0
            for degree in range(HALF, 0, -1):
                for _ in range(30):
                    value = p[0]
                    slope = bend = 0.0
                    for j in range(1, degree + 1):
                        bend = bend * x + slope
                        slope = slope * x + value
                        value = value * x + p[j]
                    spread = (degree - 1) * ((degree - 1) * slope * slope - 2 * degree * value * bend)
                    step = degree * value / (abs(slope) + math.sqrt(np.maximum(spread, 0.0)) + 1e-300)
                    x -= step
                    if not anywhere(abs(step) > 1e-6):  # convergence is cubic
                        break
                roots[HALF - degree] = np.minimum(np.maximum(x, -1.0), 1.0)
                for j in range(1, degree):
                    p[j] += p[j - 1] * x
    return out


@cache
def _formant_grid(rate: int) -> tuple[FloatArray, float]:
    spacing = min(rate / 2, FORMANT_CEILING) / FORMANT_GRID
    angles = 2 * np.pi * spacing / rate * np.arange(FORMANT_GRID + 1)
    return np.cos(np.outer(angles, np.arange(TAPS))) * np.r_[1, [2] * ORDER], spacing


def formants(power: FloatArray, rate: int, frames: IntArray) -> FloatArray:
    """Return, in Hz, the four lowest peaks of the LPC spectrum that fits the reliable part of `power`.

    A peak that a frame lacks is interpolated from its neighbours among `frames`.
    One that they all lack is that of a uniform tube, or lies 500 Hz above the formant below.
    """
    filters = levinson(autocorrelation(reliable_part(power, rate))).polynomial
    found = _spectral_peaks(filters, *_formant_grid(min(rate, 2 * RELIABLE_BANDWIDTH)))
    for number in np.flatnonzero(found.min(axis=1) == 0):
        present = found[number] > 0
        if present.any():
            found[number] = np.interp(frames, frames[present], found[number, present])
        else:
            below = found[number - 1] if number else 0
            found[number] = np.maximum(500 + 1000 * number, below + 500)
    return np.minimum(np.sort(found, axis=0), rate / 2)


@column_kernel
def _spectral_peaks(filters: FloatArray, cosines: FloatArray, spacing: float) -> FloatArray:
    """Return the first minima of |A|², which is close to a parabola around each pole, and 0 where there are no more."""
    out = np.zeros((FORMANTS, filters.shape[1]))
    lags = stack(TAPS)
    for start in range(0, filters.shape[1], WIDTH):
        a = rows(filters, start)
        peaks = rows(out, start)
        for k in range(TAPS):
            lags[k] = 0.0
            for j in range(TAPS - k):
                lags[k] += a[j] * a[j + k]
        before = here = count = 0.0
        for point in range(len(cosines)):
            after = 0.0
            for k in range(TAPS):
                after += cosines[point, k] * lags[k]
            is_peak = (here < before * (1 - 1e-9)) & (here <= after)  # rounding ripples in a flat spectrum
            if point > 2 and anywhere(is_peak):
                place = (point - 1) + 0.5 * (before - after) / (before + after - 2.0 * here)
                for number in range(FORMANTS):
                    peaks[number] = where(is_peak & (count == number), spacing * place, peaks[number])
                count += where(is_peak, 1.0, 0.0)
            before, here = here, after
    return out
