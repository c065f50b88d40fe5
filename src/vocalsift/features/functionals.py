"""Statistics that sum up contours, shaped (contours, frames), whatever their length."""

from functools import cache

import numpy as np
import scipy.fft

from vocalsift.base.arrays import FloatArray
from vocalsift.features.framing import FRAME_RATE, difference

TINY = 1e-6
PERCENTILES = (1, 10, 25, 50, 75, 90, 99)
MODULATION_EDGES = (0, 2, 4, 8, 16, 51)  # Hz: phrases, words, syllables, phones and roughness

Statistics = dict[str, FloatArray]


def describe(contours: FloatArray, *, fine: bool = False, percentiles: bool = False) -> Statistics:
    """Return the level, spread, trend and modulation of each contour, and the spread of its differences.

    `fine` adds higher moments and faster trends. `percentiles` adds those, and ranges between them.
    """
    contours = contours.astype(np.float32)
    changes = difference(contours)
    statistics = {
        "mean": contours.mean(axis=1),
        "d_log_magnitude": np.log(np.abs(changes).mean(axis=1) + TINY),
    }
    centred = contours - statistics["mean"][:, None]
    for prefix, values, deviations in [
        ("", contours, centred),
        ("d_", changes, changes - changes.mean(axis=1)[:, None]),
    ]:
        spread = np.sqrt(np.mean(deviations * deviations, axis=1)) + TINY
        statistics[f"{prefix}log_spread"] = np.log(spread)
        if fine:
            standard = deviations / spread[:, None]
            squares = standard * standard
            statistics[f"{prefix}skew"] = np.arcsinh(np.mean(squares * standard, axis=1))
            statistics[f"{prefix}log_kurtosis"] = np.log(np.mean(squares * squares, axis=1) + 1e-3)
        if percentiles:
            statistics |= {prefix + name: value for name, value in _percentiles(values).items()}
    trends = _trend_basis(contours.shape[1], fine) @ centred.T
    return statistics | {f"trend_{order}": trend for order, trend in enumerate(trends, 1)} | _modulation(centred)


def _percentiles(values: FloatArray) -> Statistics:
    ordered = np.sort(values)
    places = np.array(PERCENTILES) / 100 * (values.shape[1] - 1)
    below, above = ordered[:, np.floor(places).astype(int)], ordered[:, np.ceil(places).astype(int)]
    at = dict(zip(PERCENTILES, (below + (above - below) * (places % 1)).T, strict=True))
    return {f"p{p}": at[p] for p in at} | {f"range_{p}_{100 - p}": at[100 - p] - at[p] for p in PERCENTILES[:3]}


def _trend_basis(length: int, fine: bool) -> FloatArray:
    """Return three Legendre polynomials (slope, curvature and the next), and if `fine` three cosines beyond."""
    t = (np.arange(length, dtype=np.float32) * 2 + 1) / length - 1
    waves = [np.cos(order * np.pi / 2 * (t + 1)) for order in (4, 5, 6)] if fine else []
    return np.array([t, 1.5 * t * t - 0.5, (2.5 * t * t - 1.5) * t, *waves]) / length


@cache
def _modulation_bands(size: int) -> FloatArray:
    band = np.searchsorted(MODULATION_EDGES, np.fft.rfftfreq(size, 1 / FRAME_RATE), side="right") - 1
    members = band == np.arange(len(MODULATION_EDGES) - 1)[:, None]
    return (members / members.sum(axis=1, keepdims=True)).astype(np.float32)


def _modulation(centred: FloatArray) -> Statistics:
    """Return the logarithm of each band's share of the contour's power density."""
    size = max(256, 1 << (centred.shape[1] - 1).bit_length())
    spectra = scipy.fft.rfft(centred, size)
    density = _modulation_bands(size) @ (spectra.real**2 + spectra.imag**2).T / centred.shape[1] + 1e-9
    shares = np.log(density / density.sum(axis=0))
    return {f"modulation_{low}hz": share for low, share in zip(MODULATION_EDGES, shares, strict=False)}


def correlations(contours: FloatArray) -> Statistics:
    """Return the correlation of each pair of contours, and that of their differences."""
    statistics = {}
    pairs = ~np.tri(len(contours), dtype=bool)
    for name, values in {"correlation": contours, "d_correlation": difference(contours)}.items():
        centred = values - values.mean(axis=1, keepdims=True)
        unit = centred / (np.sqrt(np.sum(centred * centred, axis=1, keepdims=True)) + TINY)
        statistics[name] = (unit @ unit.T)[pairs]
    return statistics
