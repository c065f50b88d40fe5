"""Formants as the poles of a linear predictor with two for each formant, as phoneticians measure them.

Unlike the peaks of the predictor's spectrum, two poles stay two where the formants lie close together.
"""

import math
from typing import Any

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.dsp.linear_prediction import levinson
from vocalsift.dsp.spectrum import autocorrelation
from vocalsift.kernels.lanes import WIDTH, anywhere, broadcast, column_kernel, inlined, rows

FORMANT_CEILING = 5500
FORMANT_SPACING = 1100
# A long vocal tract can have one more formant under the ceiling, and without poles for it the others are
# misplaced. They are added to a frame that they fit this much better.
EXTRA_FORMANT_GAIN_DB = 2
# Poles this close to either end of the band shape its slope, and are no formants.
EDGE_HZ = 50
REPORTED = 3
MOST_STEPS = 60


def lowest_formants(power: FloatArray, bin_hz: float) -> FloatArray:
    """Return F1 to F3 in Hz, shaped (frames, 3), for the frames that have three, in no set order.

    `power` holds pre-emphasised spectra from 0 Hz to the ceiling, shaped (bins, frames).
    """
    ceiling = bin_hz * (len(power) - 1)
    order = round(2 * ceiling / FORMANT_SPACING)
    lags = autocorrelation(power)
    usual = levinson(lags[: order + 1])
    longer = levinson(lags[: order + 3])
    crowded = usual.error > longer.error * 10 ** (EXTRA_FORMANT_GAIN_DB / 10)
    groups = (usual.polynomial[:, ~crowded], longer.polynomial[:, crowded])
    return np.concatenate([_formants(filters, ceiling) for filters in groups])


def _formants(filters: FloatArray, ceiling: float) -> FloatArray:
    poles = _roots(filters).T
    frequencies = np.arctan2(poles[:, 1::2], poles[:, ::2]) * (ceiling / np.pi)
    frequencies[(frequencies < EDGE_HZ) | (frequencies > ceiling - EDGE_HZ)] = np.inf
    lowest = np.sort(frequencies, axis=1)[:, :REPORTED]
    return lowest[np.isfinite(lowest[:, -1])]


@column_kernel
def _roots(filters: FloatArray) -> FloatArray:
    """Weierstrass's method on zⁿ + a₁zⁿ⁻¹ + … + aₙ. Real and imaginary parts alternate in the result."""
    order = len(filters) - 1
    roots = np.empty((2 * order, filters.shape[1]))
    for start in range(0, filters.shape[1], WIDTH):
        a, x, y = rows(filters, start), rows(roots[::2], start), rows(roots[1::2], start)
        for k in range(order):
            # The turn breaks the symmetry, without which two real roots could never become a complex pair.
            angle = 2 * math.pi * k / order + 0.4
            x[k], y[k] = 0.9 * math.cos(angle), 0.9 * math.sin(angle)
        for _ in range(MOST_STEPS):
            largest = 0.0
            for k in range(order):
                value_x, value_y = a[0], broadcast(0.0)
                distance_x, distance_y = broadcast(1.0), value_y
                for j in range(order):
                    value_x, value_y = _product(value_x, value_y, x[k], y[k])
                    value_x += a[j + 1]
                    if j != k:
                        distance_x, distance_y = _product(distance_x, distance_y, x[k] - x[j], y[k] - y[j])
                scale = 1 / (distance_x * distance_x + distance_y * distance_y + 1e-100)
                step_x, step_y = _product(value_x, value_y, scale * distance_x, -scale * distance_y)
                x[k] -= step_x
                y[k] -= step_y
                largest = np.maximum(largest, abs(step_x) + abs(step_y))
            if not anywhere(largest > 1e-4):  # convergence is quadratic
                break
    return roots


@inlined
def _product(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """Return the real and the imaginary part of (a + ib)(c + id)."""
    return a * c - b * d, a * d + b * c
