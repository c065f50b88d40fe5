"""The parts of a pitch or energy contour: rising slopes, falling slopes and plateaux at maxima."""

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.dsp.framing import FRAME_RATE
from vocalsift.dsp.levels import moments
from vocalsift.dsp.runs import runs
from vocalsift.kernels.lanes import kernel, subroutine

FLAT, PLATEAU, RISING, FALLING = range(4)
# Neighbours that differ by less are level: a floored contour has exact ties, which rounding must not decide.
ROUNDING = 1e-9


@kernel
def contour_parts(values: FloatArray, smoothing: int, threshold: float) -> tuple[IntArray, IntArray]:
    """Return the kind of part that each frame lies in, and at its first frame each part's length (else 0).

    Each run of values between NaNs is smoothed by a moving average of `smoothing` frames. A slope
    moves faster than `threshold` units a second. A plateau at a maximum is a flat stretch that no fall
    leads into and no rise leads out of; the top of a sharp peak is a plateau of one frame.
    """
    kinds, lengths = np.zeros((2, len(values)), np.int64)
    for start, stop in runs(np.isfinite(values)):
        _mark_slopes(_smoothed(values[start:stop], smoothing // 2), threshold / FRAME_RATE, kinds[start:stop])
        _mark_parts(kinds[start:stop], lengths[start:stop])
    return kinds, lengths


@subroutine
def _smoothed(values: FloatArray, reach: int) -> FloatArray:
    """The window shrinks evenly at the ends, so that a straight line stays straight."""
    smooth = np.empty(len(values))
    for t in range(len(values)):
        near = min(reach, t, len(values) - 1 - t)
        smooth[t], _, _ = moments(values[t - near : t + near + 1])
    return smooth


@subroutine
def _mark_slopes(smooth: FloatArray, step: float, kinds: IntArray) -> None:
    for t in range(len(smooth)):
        before, after = max(t - 1, 0), min(t + 1, len(smooth) - 1)
        slope = (smooth[after] - smooth[before]) / max(after - before, 1)
        is_peak = smooth[t] > max(smooth[before], smooth[after]) + ROUNDING
        if abs(slope) > step and not is_peak:
            kinds[t] = RISING if slope > 0 else FALLING


@subroutine
def _mark_parts(kinds: IntArray, lengths: IntArray) -> None:
    """Write each part's length at its start, and turn the flat parts that lie at a maximum into plateaux."""
    first = 0
    for t in range(1, len(kinds) + 1):
        if t < len(kinds) and kinds[t] == kinds[first]:
            continue
        lengths[first] = t - first
        entered_from_above = first > 0 and kinds[first - 1] == FALLING
        left_upwards = t < len(kinds) and kinds[t] == RISING
        if kinds[first] == FLAT and not entered_from_above and not left_upwards:
            kinds[first:t] = PLATEAU
        first = t
